# Judging and drawing survival curves.

# The Kaplan-Meier estimate, as a function of time. Rows that are `gone` at their time are not at
# risk of the event there.
kaplan_meier <- function(time, is_event, weights = NULL, is_gone = FALSE) {
  weights <- weights %||% rep(1, length(time))
  sums <- unname(rowsum(cbind(weights, weights * is_event, weights * is_gone), time))
  at_risk <- rev(cumsum(rev(sums[, 1]))) - sums[, 3]
  survival <- c(1, cumprod(ifelse(sums[, 2] > 0, 1 - sums[, 2] / at_risk, 1)))
  times <- sort(unique(time))
  function(at, before = FALSE) survival[findInterval(at, times, left.open = before) + 1]
}

brier_times <- 50

# The times over which the Brier score is integrated, or NULL if there are too few events.
brier_grid <- function(y, weights) {
  events <- event_times(y)
  if (length(events) < 2) {
    return(NULL)
  }
  is_known <- !is.na(rowSums(unclass(y)))
  time <- unclass(y)[is_known, "time"]
  # At the very end, a few rows would stand for all the censored ones.
  time_outlasted <- if (is.null(weights)) {
    stats::quantile(time, 0.95, names = FALSE)
  } else {
    exchangeable_quantile(new_sample(time, weights[is_known]), 0.95)
  }
  last <- max(min(max(events), time_outlasted), events[2])
  as.double(seq(events[1], last, length.out = brier_times))
}

# The mean over time of the squared error in the chance of survival, with rows weighted against
# censoring (Graf and others, 1999). `survival(times)` gives a matrix of rows by times.
integrated_brier <- function(y, survival, weights = NULL) {
  times <- brier_grid(y, weights)
  if (is.null(times)) {
    return(NA_real_)
  }
  y <- unclass(y)
  is_known <- !is.na(y[, "time"] + y[, "status"])
  is_event <- y[is_known, "status"] == 1
  uncensored <- kaplan_meier(y[is_known, "time"], !is_event, weights[is_known], is_event)
  rows <- list(
    times = y[, "time"], ended_weights = y[, "status"] / uncensored(y[, "time"], before = TRUE),
    weights = weights
  )
  errors <- call_core(rust_brier_scores, survival(times), rows, times, 1 / uncensored(times))
  mean((errors[-1] + errors[-brier_times]) / 2)
}

plot_survival <- function(forest, newdata = NULL, ...) {
  events <- forest$smelt$outcome$event_times
  times <- unique(c(0, events[round(seq(1, length(events), length.out = 200))]))
  if (is.null(newdata)) {
    held_out_totals(forest)
  }
  rows <- if (is.null(newdata)) forest$smelt$training else new_rows(forest, newdata)
  request <- list(type = "survival", times = times)
  curves <- predict_survival(forest, rows[["pass"]], rows$labels, forest$smelt$outcome, request)
  weights <- training_weights(forest)
  if (is.null(newdata)) {
    risks <- without_weightless(forest_scores_of(forest), weights)
    ranks <- rank(risks, na.last = "keep", ties.method = "first")
    quarter <- ceiling(4 * ranks / max(ranks, na.rm = TRUE))
    members <- split(seq_along(quarter), quarter)
    mean_curve <- function(rows) weighted_mean(take_rows(curves, rows), weights[rows])
    curves <- t(vapply(members, mean_curve, times))
    rownames(curves) <- c("Lowest risk", "Second", "Third", "Highest risk")[sort(unique(quarter))]
  }
  colours <- class_colours(nrow(curves))
  draw(graphics::matplot, list(
    times, t(curves),
    type = "s", lty = 1, lwd = 2, col = colours, ylim = 0:1, xlab = "Time", ylab = "Survival"
  ), ...)
  for (index in if (is.null(newdata)) seq_along(members)) {
    y <- take_rows(unclass(rows$y), members[[index]])
    shown <- times[times <= max(y[, "time"])]
    observed <- kaplan_meier(y[, "time"], y[, "status"] == 1, weights[members[[index]]])(shown)
    graphics::lines(shown, observed, type = "s", lty = 3, col = colours[index])
  }
  if (nrow(curves) <= 12) {
    note <- if (is.null(newdata)) "Kaplan-Meier"
    graphics::legend(
      "topright", c(rownames(curves), note),
      col = c(colours, "black"), lty = c(rep(1, nrow(curves)), 3), lwd = 2, bty = "n", cex = 0.8
    )
  }
  invisible(curves)
}
