# The one loop over folds. A fold has its `train` and its `test` rows.

# Calls `learn(train, test)` for each fold, and has the `results` of that.
resample <- function(y, roles, folds, learn) {
  results <- lapply(folds, function(fold) without_warnings(learn(fold$train, fold$test)))
  c(new_resampled(y, roles[["weights"]], folds), list(results = results))
}

# What is needed to judge the folds' predictions, with the `baselines` that no features predict.
new_resampled <- function(y, weights, folds) {
  list(
    y = y, weights = weights, tests = lapply(folds, `[[`, "test"),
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

# The figures of each fold's `predictions`, and the `baseline`.
held_out_figures <- function(resampled, metric, predictions = resampled$results) {
  baseline <- fold_figures(resampled, metric, resampled$baselines)[["mean"]]
  c(fold_figures(resampled, metric, predictions), baseline = baseline)
}

# The `mean` of a metric for each fold's `predictions`, and its `std_error` between the folds.
fold_figures <- function(resampled, metric, predictions) {
  value <- function(rows, x) metric_value(metric, resampled$y[rows], x, resampled$weights[rows])
  tests <- resampled$tests
  sizes <- fold_sizes(resampled)
  each <- mapply(value, tests, predictions)[sizes > 0]
  pooled <- if (!metric$is_pooled && !anyNA(each)) {
    # Each fold has its own model, so ranks are not comparable between folds.
    stats::weighted.mean(each, sizes[sizes > 0])
  } else {
    value(unlist(tests), do.call(if (is.factor(resampled$y)) rbind else c, predictions))
  }
  freedom <- length(each) / fold_repeats(tests) - 1
  error <- if (freedom > 1e-9) sqrt(mean((each - mean(each))^2) / freedom) else NA
  c(mean = pooled, std_error = error)
}

fold_sizes <- function(resampled) {
  vapply(resampled$tests, function(rows) sum(resampled$weights[rows] %||% length(rows)), 1)
}

# How often a row is held out, on average. Holding it out again brings no new evidence.
fold_repeats <- function(tests) {
  sum(lengths(tests)) / length(unique(unlist(tests)))
}
