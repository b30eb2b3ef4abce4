# Forests of right-censored times. Their totals are means of the leaves' risk.

survival_kind <- new_kind(
  accepts = function(y) is_survival(y),
  new = function(y, options) list(event_times = event_times(y)),
  features = "xtest",
  defaults = function(width) list(mtry = ceiling(sqrt(width)), nodesize = 15, counts_draws = TRUE),
  response = function(outcome, y, rows) {
    list(targets = survival_targets(y), event_times = length(outcome$event_times))
  },
  aggregate = function(pass, outcome, truth = NULL, earlier = NULL) {
    aggregate_means(pass, NULL, earlier)
  },
  field_names = c("concordance", "integrated_brier", "event_times"),
  fields = function(totals, forest, truth, labels, title) {
    risk <- set_names(known_means(totals), labels)
    list(predicted = risk, concordance = if (!is.null(truth)) concordance_index(truth, risk))
  },
  stored = stored_means,
  pool = function(total, more, outcome, truth) pool_means(total, more),
  types = c("risk", "survival", "hazard", "time"),
  predict = function(...) predict_survival(...),
  scores = function(totals, forest) known_means(totals),
  titles = function(splitrule) list(impurity = "LogRank", permutation = "MeanDecreaseConcordance"),
  report = function(forest) {
    figures <- c(
      "Number of events" = if (!is.null(forest[["y"]])) sum(unclass(forest$y)[, "status"]),
      "OOB concordance" = forest[["concordance"]],
      "OOB integrated Brier score" = forest[["integrated_brier"]],
      "Test set concordance" = forest$test$concordance
    )
    Map(print_line, names(figures), round(as.double(figures), 4), 36)
  },
  curves = function(forest) {
    if (!is.null(forest[["concordance"]])) {
      cbind(OOB = replace(rep(NA, forest$ntree), forest$ntree, 1 - forest$concordance))
    }
  },
  align = function(outcome, other) {
    outcome$event_times <- sort(union(outcome$event_times, other$event_times))
    outcome
  },
  recoding = function(outcome, pooled) {
    if (!identical(outcome$event_times, pooled$event_times)) {
      list(
        entries = match(outcome$event_times, pooled$event_times),
        entry_weights = rev(seq_along(pooled$event_times))
      )
    }
  },
  finish = function(forest) {
    forest$event_times <- forest$smelt$outcome$event_times
    if (!is.null(forest$smelt$leaves) && !is.null(forest[["forest"]])) {
      forest$integrated_brier <- integrated_brier(judged_response(forest), function(times) {
        exp(-cumulative_hazards(forest, out_of_bag_rows(forest), times))
      })
    }
    forest
  },
  keeps_leaves = TRUE,
  plot = function(...) plot_survival(...)
)

event_times <- function(y) {
  y <- unclass(y)
  sort(unique(y[which(y[, "status"] == 1), "time"]))
}

# Twice the number of event times up to a row's own, plus 1 if it is censored.
survival_targets <- function(y) {
  2 * findInterval(unclass(y)[, "time"], event_times(y)) + 1 - unname(unclass(y)[, "status"])
}

concordance_index <- function(y, risk) {
  value <- call_core(rust_concordance, survival_targets(y), as.double(risk), NULL)
  if (is.nan(value)) NA_real_ else value
}

predict_survival <- function(forest, pass, labels, outcome, request) {
  if (request$type == "risk") {
    return(set_names(forest_scores_of(forest, pass), labels))
  }
  kept_trees(forest)
  rows <- pass %||% out_of_bag_rows(forest)
  if (request$type == "time") {
    found <- run_core(rust_median_times, rows, length(outcome$event_times), task = "Predicting")
    return(set_names(outcome$event_times[found + 1], labels))
  }
  times <- request$times %||% outcome$event_times
  check_that(length(times) > 0 && are_within(times, 0, Inf), times, "times of at least 0", "times")
  check_size(3 * length(labels) * length(times), "The curves", "Ask for fewer {.arg times}.")
  hazards <- cumulative_hazards(forest, rows, times)
  dimnames(hazards) <- list(labels, make.unique(as.character(times)))
  if (request$type == "hazard") hazards else exp(-hazards)
}

cumulative_hazards <- function(forest, rows, times) {
  sorted <- sort(unique(times))
  first <- findInterval(forest$smelt$outcome$event_times, sorted, left.open = TRUE) + 1
  found <- run_core(rust_cumulative_hazards, rows, first, length(sorted), task = "Predicting")
  t(matrix(found, length(sorted))[match(times, sorted), , drop = FALSE])
}

# The Kaplan-Meier estimate, as a function of time. Rows that are `gone` at their time are not at
# risk of the event there.
kaplan_meier <- function(time, is_event, is_gone = logical(length(time))) {
  times <- sort(unique(time[is_event]))
  at <- function(rows) tabulate(match(time[rows], times), length(times))
  at_risk <- length(time) - findInterval(times, sort(time), left.open = TRUE) - at(is_gone)
  survival <- c(1, cumprod(1 - at(is_event) / at_risk))
  function(at, before = FALSE) survival[findInterval(at, times, left.open = before) + 1]
}

brier_times <- 50

# The mean over time of the squared error in the chance of survival, with rows weighted against
# censoring (Graf and others, 1999). `survival(times)` gives a matrix of rows by times.
integrated_brier <- function(y, survival) {
  events <- event_times(y)
  if (length(events) < 2) {
    return(NA_real_)
  }
  y <- unclass(y)
  is_known <- !is.na(y[, "time"] + y[, "status"])
  time <- y[is_known, "time"]
  is_event <- y[is_known, "status"] == 1
  # At the very end, a few rows would stand for all the censored ones.
  last <- max(min(max(events), stats::quantile(time, 0.95, names = FALSE)), events[2])
  times <- seq(events[1], last, length.out = brier_times)
  uncensored <- kaplan_meier(time, !is_event, is_event)
  own_weights <- is_event / uncensored(time, before = TRUE)
  predicted <- survival(times)[is_known, , drop = FALSE]
  errors <- vapply(seq_along(times), function(index) {
    is_alive <- time > times[index]
    weights <- replace(own_weights, is_alive, 1 / uncensored(times[index]))
    mean(weights * (is_alive - predicted[, index])^2, na.rm = TRUE)
  }, 1)
  mean((errors[-1] + errors[-brier_times]) / 2)
}

plot_survival <- function(forest, newdata = NULL, ...) {
  events <- forest$smelt$outcome$event_times
  times <- unique(c(0, events[round(seq(1, length(events), length.out = 200))]))
  curves <- predict(forest, newdata, "survival", times = times)
  if (is.null(newdata)) {
    ranks <- rank(forest$predicted, na.last = "keep", ties.method = "first")
    quarter <- ceiling(4 * ranks / max(ranks, na.rm = TRUE))
    members <- split(seq_along(quarter), quarter)
    curves <- t(vapply(members, function(rows) colMeans(take_rows(curves, rows)), times))
    rownames(curves) <- c("Lowest risk", "Second", "Third", "Highest risk")[sort(unique(quarter))]
  }
  colours <- class_colours(nrow(curves))
  draw(graphics::matplot, list(
    times, t(curves),
    type = "s", lty = 1, lwd = 2, col = colours, ylim = 0:1, xlab = "Time", ylab = "Survival"
  ), ...)
  for (index in if (is.null(newdata)) seq_along(members)) {
    y <- take_rows(unclass(forest$y), members[[index]])
    shown <- times[times <= max(y[, "time"])]
    observed <- kaplan_meier(y[, "time"], y[, "status"] == 1)(shown)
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
