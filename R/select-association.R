# Tests of association with the target, for stopping rules to use.

# Enough to see a curve, and few enough to leave the test some power.
curve_bins <- 5

# Each round looks again at what the columns found so far leave unexplained.
residual_rounds <- 3

is_discovery <- function(log_p) {
  stats::p.adjust(exp(log_p), "BH") < significance & !is.na(log_p)
}

# Each column's log p-value: that of "auto" or, if `is_curved`, the better of it and a test of bins.
marginal_test <- function(task, is_curved = TRUE) {
  log_p <- selector_auto$score(task, list())$log_p
  columns <- which(task$scales == interval_scale)
  if (!is_curved || length(columns) == 0 || is_survival(task$y)) {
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

# Whether each column is associated with the target, alone or beside the others that are.
is_associated <- function(task, is_curved = TRUE) {
  discoveries <- function(log_p) is_discovery(replace(log_p, is.na(log_p), 0))
  is_found <- discoveries(marginal_test(task, is_curved))
  for (round in seq_len(if (is_survival(task$y) || nlevels(task$y) > 2) 0 else residual_rounds)) {
    width <- design_width(task, which(is_found))
    if (width == 0 || all(is_found) || width > min(length(task$y) / 3, 1000)) {
      break
    }
    y <- as.double(task$y)
    found <- new_features(finite_columns(task_data(task, which(is_found))))
    residuals <- y - linear_fitted(c(found, list(y = y, roles = task$roles)))
    if (stats::sd(residuals) < 1e-6 * stats::sd(y)) {
      break
    }
    more <- discoveries(marginal_test(replace(task, "y", list(residuals)), is_curved = FALSE))
    if (!any(more & !is_found)) {
      break
    }
    is_found <- is_found | more
  }
  is_found
}

# A key that sorts the discoveries first, as equals, and then the rest by their `log_p`.
discoveries_first <- function(log_p) {
  replace(log_p, is_discovery(log_p), -Inf)
}

finite_columns <- function(x) {
  x[] <- lapply(x, function(x) if (is.double(x)) replace(x, is.infinite(x), NA) else x)
  x
}

linear_fitted <- function(task) {
  drop(fit_linear(task, seq_along(task$scales))$scores)
}
