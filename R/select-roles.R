# How weights and groups reach the methods that do not take them.

has_roles <- function(task) {
  length(task$roles) > 0
}

# The task on some `rows` that stand for its weights. Copies of a row are one group.
unweighted_rows <- function(task, rows) {
  task$roles <- list(groups = task$roles$groups %||% seq_len(task$table$rows))
  if (is.null(task$y)) feature_rows(task, rows) else task_rows(task, rows)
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
