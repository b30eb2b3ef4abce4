# How weights and groups reach the methods that do not take them.

# Equal weights, and groups of one row each, say nothing.
effective_roles <- function(roles) {
  weights <- roles$weights
  groups <- roles$groups
  roles$weights <- if (any(weights != weights[1])) weights / max(weights)
  roles$groups <- if (anyDuplicated(groups) > 0) number_as_met(groups)
  roles
}

has_roles <- function(task) {
  length(task$roles) > 0
}

# Rows below this share of the greatest weight are left out, if together they hold below that share
# of all weight. Otherwise they would still count as values, levels and neighbours.
negligible_weight <- 1e-3
negligible_total <- 1e-3

# Those of some `rows` that have weight. A target `y` keeps its light rows if only they vary.
counted_rows <- function(rows, weights, y = NULL) {
  if (is.null(weights)) {
    return(rows)
  }
  rows <- rows[weights[rows] > 0]
  weights <- weights[rows]
  is_light <- weights < negligible_weight * max(weights, 0)
  varies <- is.null(y) || NROW(unique(y[rows[!is_light]])) > 1
  if (varies && sum(weights[is_light]) < negligible_total * sum(weights)) rows[!is_light] else rows
}

# Calls a user's function, with those of the `roles` that it has an argument for.
call_with_roles <- function(fn, x, y, roles) {
  inject(fn(x, y, !!!roles[takes_role(fn, names(roles))]))
}

takes_role <- function(fn, role) {
  role %in% names(formals(args(fn)))
}

# Systematic sampling: each row comes its `expected` number of times, rounded up or down.
systematic_rows <- function(expected, start = 0.5) {
  rep(seq_along(expected), diff(floor(cumsum(c(start, expected)))))
}

# The task on some `rows` that stand for its weights. Copies of a row are one group.
unweighted_rows <- function(task, rows) {
  task$roles <- list(groups = task$roles$groups %||% seq_len(task$table$rows))
  if (is.null(task$y)) feature_rows(task, rows) else task_rows(task, rows)
}

# A row is repeated so often on average, and less where that would take more than so many cells.
mean_repeats <- 10
max_repeated_cells <- 2e7

# Each row, repeated in proportion to its weight. Small whole ratios are kept exactly.
repeated_rows <- function(weights, width) {
  most <- min(max(max_repeated_cells / length(weights) / width, 2), mean_repeats)
  ratios <- weights / min(weights)
  is_exact <- mean(ratios) <= 2 * most && all(abs(ratios - round(ratios)) < 1e-6)
  systematic_rows(if (is_exact) round(ratios) else most * weights / mean(weights))
}

repeated_by_weight <- function(task) {
  weights <- task$roles$weights
  if (is.null(weights)) task else unweighted_rows(task, repeated_rows(weights, length(task$scales)))
}

# Enough samples for the lightest row to be in one, within these limits.
sample_counts <- c(8, 32)

# The findings of `score(task)`, averaged over samples that hold a row as often as its weight says.
# No sample holds a row twice, as a copy would be its nearest neighbour and a reason for a cut.
sampled_by_weight <- function(task, score) {
  weights <- task$roles$weights
  task$roles$weights <- NULL
  found <- score(task)
  if (is.null(weights)) {
    return(found)
  }
  count <- min(max(round(1 / min(weights)), sample_counts[1]), sample_counts[2])
  samples <- lapply((seq_len(count) - 0.5) / count, systematic_rows, expected = weights)
  samples <- Filter(function(rows) NROW(unique(task$y[rows])) > 1, samples)
  each <- lapply(samples, function(rows) score(unweighted_rows(task, rows)))
  is_scored <- !is.na(found$score)
  for (part in c("score", "excess")) {
    values <- matrix(vapply(each, `[[`, found$score, part), length(is_scored))
    means <- rowMeans(values, na.rm = TRUE)
    found[[part]][is_scored] <- replace(means, is.nan(means), NA)[is_scored]
  }
  found$note[is_scored & is.na(found$score)] <- "too_few_rows"
  found
}

# A shuffle of the rows. A group takes all its rows from one other, so that a column keeps its
# variation between groups and within them.
shuffled_rows <- function(task) {
  rows <- sample.int(task$table$rows)
  groups <- task$roles$groups
  if (is.null(groups)) {
    return(rows)
  }
  members <- split(rows, groups[rows])
  unsplit(Map(rep_len, members[sample.int(length(members))], lengths(members)), groups)
}
