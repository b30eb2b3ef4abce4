# The one loop over folds. A fold has its `train` and its `test` rows.

# Calls `learn(train, test)` for each fold. The result has the `results` of that, the `baselines`
# that no features predict, and what is needed to judge predictions.
resample <- function(y, roles, folds, learn) {
  weights <- roles[["weights"]]
  list(
    y = y, weights = weights, tests = lapply(folds, `[[`, "test"),
    results = lapply(folds, function(fold) without_warnings(learn(fold$train, fold$test))),
    baselines = lapply(folds, function(fold) {
      baseline_predictions(y[fold$train], weights[fold$train], length(fold$test))
    })
  )
}

# What is predicted without features: the classes' shares, the mean, or the same risk for all.
baseline_predictions <- function(y, weights, rows) {
  if (!is.factor(y)) {
    return(rep(if (is_survival(y)) 0 else weighted_mean(y, weights), rows))
  }
  counts <- if (is.null(weights)) tabulate(y, nlevels(y)) else vapply(split(weights, y), sum, 1)
  matrix(counts / sum(counts), rows, nlevels(y), byrow = TRUE)
}

# The `mean` of a metric for each fold's `predictions`, its `std_error` between the folds, and the
# `baseline`.
held_out_figures <- function(resampled, metric, predictions = resampled$results) {
  value <- function(rows, x) metric_value(metric, resampled$y[rows], x, resampled$weights[rows])
  tests <- resampled$tests
  sizes <- fold_sizes(resampled)
  figures <- function(predictions) {
    each <- mapply(value, tests, predictions)[sizes > 0]
    pooled <- if (is.null(metric$by_row) && !anyNA(each)) {
      # Each fold has its own model, so ranks are not comparable between folds.
      stats::weighted.mean(each, sizes[sizes > 0])
    } else {
      value(unlist(tests), do.call(if (is.factor(resampled$y)) rbind else c, predictions))
    }
    freedom <- length(each) / fold_repeats(tests) - 1
    error <- if (freedom > 1e-9) sqrt(mean((each - mean(each))^2) / freedom) else NA
    c(mean = pooled, std_error = error)
  }
  c(figures(predictions), baseline = figures(resampled$baselines)[["mean"]])
}

fold_sizes <- function(resampled) {
  vapply(resampled$tests, function(rows) sum(resampled$weights[rows] %||% length(rows)), 1)
}

# How often a row is held out, on average. Holding it out again brings no new evidence.
fold_repeats <- function(tests) {
  sum(lengths(tests)) / length(unique(unlist(tests)))
}
