# Means by weight, and rows that stand for weights where a method takes none.

# The mean of `x`, or of each of its columns, over rows that count by their `weights`.
weighted_mean <- function(x, weights = NULL) {
  if (is.null(weights)) {
    return(if (is.matrix(x)) colMeans(x) else .colMeans(x, length(x), 1L))
  }
  drop(crossprod(take_rows(x, weights > 0), weights[weights > 0])) / sum(weights)
}

# So many rows of equal weight would give a mean that is as precise (Kish, 1965).
effective_rows <- function(weights) {
  sum(weights)^2 / sum(weights^2)
}

# The `mean` of `x` or of each of its columns, its standard `error`, and the degrees of `freedom` of
# that. Rows count by their weights, and the rows of a group are not independent.
mean_with_error <- function(x, roles = list()) {
  x <- as.matrix(x)
  weights <- roles[["weights"]] %||% rep(1, nrow(x))
  mean <- weighted_mean(x, roles[["weights"]])
  deviations <- (x - rep(mean, each = nrow(x))) * weights
  if (!is.null(roles[["groups"]])) {
    deviations <- rowsum(deviations, roles$groups)
    weights <- c(rowsum(weights, roles$groups))
  }
  units <- effective_rows(weights)
  error <- sqrt(colSums(deviations^2) * units / (units - 1)) / sum(weights)
  list(mean = mean, error = error, freedom = units - 1)
}

# Weights in units of rows, so that they add up to the effective number of those.
as_row_counts <- function(weights) {
  if (!is.null(weights)) weights * effective_rows(weights) / sum(weights)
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

# Systematic sampling: each row comes its `expected` number of times, rounded up or down.
systematic_rows <- function(expected, start = 0.5) {
  rep(seq_along(expected), diff(floor(cumsum(c(start, expected)))))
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
