# The test of one column against the target, for the scores that have none of their own.

# Enough to see a curve, and few enough to leave the test some power.
curve_bins <- 5

is_discovery <- function(log_p) {
  stats::p.adjust(exp(log_p), "BH") < significance & !is.na(log_p)
}

# Each column's log p-value: that of "auto", or that of a test of bins if it is better.
marginal_test <- function(task) {
  log_p <- selector_auto$score(task, list())$log_p
  columns <- which(task$scales == interval_scale)
  if (length(columns) == 0 || is_survival(task$y)) {
    return(log_p)
  }
  binned <- with_columns(task, columns, function(x) binned_column(plain_numbers(x)))
  curved <- automatic_scores(binned)$log_p
  if (!is.factor(task$y)) {
    # A column may change the target's spread alone.
    curved <- pmin(
      curved, automatic_scores(replace(binned, "y", list(binned_column(task$y))))$log_p
    )
    curved <- curved + log(2)
  }
  # Most associations are monotone, so that test gets most of the level.
  log_p[columns] <- pmin(log_p[columns] - log(0.8), curved - log(0.2), 0, na.rm = TRUE)
  replace(log_p, log_p %in% 0, NA)
}

binned_column <- function(x) {
  sorted <- sort.int(x, method = "radix")
  breaks <- sorted[ceiling(length(sorted) * seq_len(curve_bins - 1) / curve_bins)]
  codes <- findInterval(x, breaks, left.open = TRUE) + 1L
  structure(codes, levels = as.character(seq_len(curve_bins)), class = "factor")
}

# A key that sorts the discoveries first, as equals, and then the rest by their `log_p`.
discoveries_first <- function(log_p) {
  replace(log_p, is_discovery(log_p), -Inf)
}
