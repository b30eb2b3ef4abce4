# Calibrating a forest's probabilities on its held-out votes.
#
# A class's calibrated log odds are a log(p + floor) + b p + c, where p is its share of the votes.
# The slopes a and b are common to all classes, and a is positive, so with two classes the rows keep
# their order. The offsets c undo a shift in how often the classes were drawn.

# Enough rows, and rows times classes, for three parameters and one more a class.
calibration_rows <- 50000
calibration_cells <- 1e6

least_calibration_slope <- 0.01

# The `parameters`, and those learned without each fold of the training rows, `by_fold`. A
# calibration that `keeps_decisions` leaves the predicted classes to the votes.
learn_calibration <- function(forest, keeps_decisions = FALSE) {
  totals <- forest$smelt$held_out
  classes <- ncol(totals$votes)
  labels <- class_targets(forest$smelt$outcome, judged_response(forest))
  model <- list(
    floor = 0.5 / max(mean(totals$times), 1), is_met = tabulate(labels + 1, classes) > 0,
    keeps_decisions = keeps_decisions
  )
  is_known <- totals$times > 0 & !is.na(labels)
  folds <- dealt_calibration_folds(forest)
  found <- fit_calibration(forest, which(is_known), labels, folds, model$floor)
  warm_up <- totals[["warm_up"]]
  if (!is.null(warm_up)) {
    forest$smelt$held_out$votes[warm_up$rows, ] <- warm_up$votes
    forest$smelt$held_out$times[warm_up$rows] <- rowSums(warm_up$votes)
    is_known <- forest$smelt$held_out$times > 0 & !is.na(labels)
  }
  # In a forecast, later rows would tell each fold how common the classes had become.
  earlier <- lapply(forecast_folds(forest), function(fold) {
    rows <- fold$train[is_known[fold$train]]
    if (any(model$is_met & tabulate(labels[rows] + 1, classes) == 0)) {
      return(c(1, numeric(classes + 1)))
    }
    fit_calibration(forest, rows, labels, folds, model$floor)[1, ]
  })
  c(model, list(parameters = found[1, ], by_fold = do.call(rbind, earlier) %||% found[-1, ]))
}

# The parameters of some `rows`, and below them those without each of the `folds`.
fit_calibration <- function(forest, rows, labels, folds, floor) {
  totals <- forest$smelt$held_out
  classes <- ncol(totals$votes)
  rows <- evenly_from(rows, min(calibration_rows, max(calibration_cells %/% classes, 10 * classes)))
  weights <- as_row_counts(training_weights(forest)[rows]) %||% rep(1, length(rows))
  # Copies of a row say no more than it does.
  copies <- forest$smelt$training$roles[["copies"]][rows]
  if (!is.null(copies)) {
    weights <- weights * effective_rows(c(rowsum(weights, copies))) / sum(weights)
  }
  # Folds that selected nothing say nothing of the slope, and then the votes deserve no trust.
  votes <- list(
    shares = take_rows(totals$votes, rows) / totals$times[rows], classes = classes,
    labels = labels[rows], floor = floor, least_slope = least_calibration_slope,
    expected_slope = if (is.null(totals[["folds"]])) 1 else least_calibration_slope
  )
  found <- run_core(rust_calibrate, votes, weights, folds[rows], cross_folds, task = "Calibrating")
  matrix(found, ncol = 2 + classes, byrow = TRUE)
}

# Each training row's set of the parameters `by_fold`.
calibration_folds <- function(forest) {
  forecast_fold_of_rows(forest) %||% dealt_calibration_folds(forest)
}

# Stratified folds would leak the classes' shares.
dealt_calibration_folds <- function(forest) {
  units <- independent_units(forest$smelt$training$roles)[["groups"]]
  if (is.null(units)) {
    return(deal_folds(length(forest$smelt$training$y), 1) + 1)
  }
  deal_folds(max(units), 1)[units] + 1
}

# Each row's votes, shared out by its calibrated probabilities. A row takes the parameters that were
# learned without its one of the `folds`, if it has one.
calibrated_votes <- function(totals, model, folds = NULL) {
  parameters <- t(rbind(model$parameters, model[["by_fold"]]))
  parameters[2 + which(!model$is_met), ] <- -Inf
  run_core(
    rust_calibrated_votes, totals, parameters, model$floor, folds,
    task = "Calibrating", rows = length(totals$times)
  )
}

calibrate_shares <- function(shares, model) {
  calibrated_votes(list(votes = shares, times = rep(1, nrow(shares))), model)
}

# The totals of training rows have their `positions`, so that no row is calibrated by its own class.
calibrated <- function(totals, forest) {
  model <- forest$smelt$adjustment$calibration
  if (is.null(model)) {
    return(totals)
  }
  positions <- if (!is.null(model[["by_fold"]])) totals[["positions"]]
  folds <- if (!is.null(positions)) calibration_folds(forest)[positions]
  list(votes = calibrated_votes(totals, model, folds), times = totals$times)
}

# The forest as it decides between the classes.
deciding_forest <- function(forest) {
  if (isTRUE(forest$smelt$adjustment$calibration$keeps_decisions)) {
    forest$smelt$adjustment$calibration <- NULL
  }
  if (is.null(forest$smelt$settings[["goal"]])) forest else on_final_scale(forest)
}

# A chosen cutoff is for the final calibration, from which those of forecasts can lie far.
on_final_scale <- function(forest) {
  if (isTRUE(forest$smelt$stages[["may_forecast"]])) ranking_forest(forest) else forest
}

# The forest as it orders the rows, which the calibrations of different folds would shuffle.
ranking_forest <- function(forest) {
  if (!is.null(forest$smelt$adjustment$calibration)) {
    forest$smelt$adjustment$calibration$by_fold <- NULL
  }
  forest
}

check_calibration_rows <- function(forest) {
  classes <- classes_in_every_bag(forest)
  if (length(classes) > 0) {
    message <- if (is.null(stored_folds(forest))) {
      c(
        "The rows of {.val {classes}} are hardly ever out of bag, so {.arg calibrate} has nothing
        to learn from.",
        i = "Lower {.arg sampsize}, or use {.fn fit_pipeline}, whose default learns from folds."
      )
    } else {
      c(
        "No fold tests a row of {.val {classes}}, so {.arg calibrate} has nothing to learn from.",
        i = "Give {.arg folds} that test some of them, or leave {.arg calibrate} out."
      )
    }
    stop_argument(message, arg = "calibrate")
  }
  forest
}

# Carries SHAP values of the shares, which add up to the way from the `baseline` to the rows' own
# `shares`, through the calibration. The result is a function of a list of arrays, one a class,
# whose first side is the rows. Each step is replaced by its secant, so the sums stay exact.
calibration_secant <- function(shares, baseline, model) {
  start <- matrix(baseline, nrow(shares), ncol(shares), byrow = TRUE)
  shares <- pmax(shares, 0)
  slopes <- model$parameters[1] / logarithmic_mean(shares + model$floor, start + model$floor) +
    model$parameters[2]
  means <- logarithmic_mean(calibrate_shares(shares, model), calibrate_shares(start, model))
  function(parts) {
    classes <- seq_along(parts)
    moves <- lapply(classes, function(class) parts[[class]] * slopes[, class] * means[, class])
    common <- Reduce(`+`, moves) / rowSums(means)
    lapply(classes, function(class) moves[[class]] - means[, class] * common)
  }
}

logarithmic_mean <- function(a, b) {
  ifelse(abs(a - b) <= 1e-6 * a, (a + b) / 2, (a - b) / (log(a) - log(b)))
}
