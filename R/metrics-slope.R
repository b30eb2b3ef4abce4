# The calibration slope: that of the outcome on the prediction, in the model that suits the outcome.

# For survival, the predictions are the chances of surviving some time.
slope_metric <- function(y, class = NULL) {
  measure <- if (is.factor(y)) {
    one_against_rest(logistic_slope, class)
  } else {
    if (is_survival(y)) cox_slope else linear_slope
  }
  new_metric(
    "calibration_slope", "calibration slope", NA,
    measure = measure, is_pooled = TRUE, limits = c(-Inf, Inf)
  )
}

# A forest's votes can be unanimous, but no logarithm can take them at their word.
least_chance <- 0.001

without_certainty <- function(chances) {
  chances + least_chance * ((chances <= 0) - (chances >= 1))
}

linear_slope <- function(truth, predicted, weights) {
  x <- predicted - weighted_mean(predicted, weights)
  y <- truth - weighted_mean(truth, weights)
  variance <- weighted_mean(x^2, weights)
  slope <- if (min(x) < max(x)) weighted_mean(x * y, weights) / variance else NA_real_
  new_measure(slope, function() {
    scale <- variance * total_weight(weights, x)
    list(slopes = x * (y - slope * x) / scale, reach = squares_reach)
  })
}

# Newton's method from no effect. `fit(at)` gives the `likelihood`, the `score` and the
# `information`. The result is the best fit with its `at`, or NULL if the likelihood rises for ever.
maximum_likelihood <- function(fit, at) {
  best <- fit(at)
  for (round in 1:30) {
    if (!isTRUE(rcond(as.matrix(best$information)) > 1e-14)) {
      break
    }
    step <- solve(best$information, best$score)
    if (max(abs(step)) < 1e-9) {
      return(c(best, list(at = at)))
    }
    for (halving in 1:20) {
      tried <- fit(at + step)
      if (isTRUE(tried$likelihood >= best$likelihood - 1e-10 * abs(best$likelihood))) break
      step <- step / 2
    }
    at <- at + step
    best <- tried
  }
  NULL
}

logistic_slope <- function(tally) {
  x <- cbind(1, stats::qlogis(without_certainty(tally$scores)))
  rows <- tally$cases + tally$controls
  overlaps <- function(a, b) min(x[a > 0, 2]) < max(x[b > 0, 2])
  fit <- function(at) {
    odds <- drop(x %*% at)
    log_chances <- stats::plogis(odds, log.p = TRUE)
    chances <- exp(log_chances)
    list(
      likelihood = sum(rows * log_chances - tally$controls * odds), chances = chances,
      score = drop(crossprod(x, tally$cases - rows * chances)),
      information = crossprod(x, x * (rows * chances * (1 - chances)))
    )
  }
  best <- if (overlaps(tally$cases, tally$controls) && overlaps(tally$controls, tally$cases)) {
    maximum_likelihood(fit, c(stats::qlogis(sum(tally$cases) / sum(rows)), 0))
  }
  new_measure(best$at[2] %||% NA_real_, function() {
    pull <- drop(x %*% solve(best$information)[, 2])
    list(slopes = tally$by_row(pull * (1 - best$chances), -pull * best$chances))
  })
}

# Ties are Breslow's.
cox_slope <- function(truth, predicted, weights) {
  x <- log(-log(without_certainty(predicted)))
  targets <- survival_targets(truth)
  order <- order(targets, decreasing = TRUE)
  x <- (x - mean(x))[order]
  weights <- weights[order] %||% rep(1, length(x))
  is_event <- targets[order] %% 2 == 0
  # An event's rows at risk are all up to the last one with its target.
  runs <- rle(targets[order])$lengths
  ends <- rep(cumsum(runs), runs)[is_event]
  events <- weights[is_event]
  fit <- function(at) {
    risks <- weights * exp(at * x)
    at_risk <- cumsum(risks)[ends]
    means <- cumsum(risks * x)[ends] / at_risk
    list(
      likelihood = sum(events * (at * x[is_event] - log(at_risk))),
      score = sum(events * (x[is_event] - means)), means = means, hazards = events / at_risk,
      information = sum(events * (cumsum(risks * x^2)[ends] / at_risk - means^2))
    )
  }
  best <- if (min(x) < max(x)) maximum_likelihood(fit, 0)
  new_measure(best$at %||% NA_real_, function() {
    while_at_risk <- function(terms) rev(cumsum(rev(cell_sums(ends, length(x), terms))))
    expected <- x * while_at_risk(best$hazards) - while_at_risk(best$hazards * best$means)
    residuals <- replace(0 * x, is_event, x[is_event] - best$means) - exp(best$at * x) * expected
    list(slopes = replace(x, order, residuals / best$information))
  })
}
