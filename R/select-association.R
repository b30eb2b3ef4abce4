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
  binned <- binned_task(task, columns)
  curved <- automatic_scores(binned)$log_p
  if (!is.factor(task$y)) {
    # A column may change the target's spread alone.
    codes <- c(binned_frame(matrix_frame(as.matrix(task$y)))$data) + 1L
    binned$y <- structure(codes, levels = as.character(seq_len(curve_bins)), class = "factor")
    curved <- pmin(curved, automatic_scores(binned)$log_p) + log(2)
  }
  # Most associations are monotone, so that test gets most of the level.
  log_p[columns] <- pmin(log_p[columns] - log(0.8), curved - log(0.2), 0, na.rm = TRUE)
  replace(log_p, log_p %in% 0, NA)
}

# As much of a task as tests need, with some `columns` of numbers cut into levels.
binned_task <- function(task, columns) {
  list(
    frame = binned_frame(frame_subset(task$frame, columns)),
    scales = rep(nominal_scale, length(columns)), schema = list(names = task$schema$names[columns]),
    y = task$y, roles = task$roles
  )
}

binned_frame <- function(frame) {
  matrix_frame(run_core(rust_quantile_codes, frame, as.integer(curve_bins), task = "Binning"))
}

# A key that sorts the discoveries first, as equals, and then the rest by their `log_p`.
discoveries_first <- function(log_p) {
  replace(log_p, is_discovery(log_p), -Inf)
}
