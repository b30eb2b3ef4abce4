# Forests of right-censored times. Their totals are means of the leaves' risk.

survival_kind <- new_kind(
  accepts = function(y) is_survival(y),
  new = function(y, options) list(event_times = event_times(y)),
  features = "xtest",
  defaults = function(width) list(mtry = ceiling(sqrt(width)), nodesize = 15, counts_in_bag = TRUE),
  # A curve takes several rows to estimate. But a small sample must still be split.
  minbucket = function(nodesize, draws) max(floor(min(10, 2 * nodesize / 3, draws / 10)), 1),
  response = function(outcome, y, rows) {
    list(targets = survival_targets(y), event_times = length(outcome$event_times))
  },
  aggregate = function(pass, outcome, truth = NULL, earlier = NULL) {
    aggregate_means(pass, NULL, earlier)
  },
  field_names = c("concordance", "integrated_brier", "event_times"),
  fields = function(totals, forest, rows, title) {
    risk <- set_names(known_means(totals), rows$labels)
    concordance <- if (!is.null(rows[["y"]])) concordance_index(rows$y, risk, rows[["weights"]])
    list(predicted = risk, concordance = concordance)
  },
  as_totals = means_as_totals,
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
      times <- c(0, match(outcome$event_times, pooled$event_times))
      list(entries = rep(2 * times, each = 2) + 1:2, event_times = length(pooled$event_times))
    }
  },
  # A risk is a sum over the event times, of which a fold has fewer.
  convert = function(totals, from, to) {
    replace(totals, "means", list(totals$means * length(to$event_times) / length(from$event_times)))
  },
  learn = function(forest) {
    if (!is.null(forest$smelt$leaves) && !is.null(forest[["forest"]])) {
      survival <- function(times) held_out_curves(forest, times)
      forest$smelt$held_out$integrated_brier <-
        integrated_brier(judged_response(forest), survival, training_weights(forest))
    }
    forest
  },
  figures = function(forest) unlist(forest$smelt$held_out["integrated_brier"]),
  profiles = function(fold, pass, outcome, truth) {
    survival_curves(fold, pass, profile_times(outcome))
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

concordance_index <- function(y, risk, weights = NULL) {
  value <- call_core(rust_concordance, survival_targets(y), as.double(risk), weights)
  if (is.nan(value)) NA_real_ else value
}

predict_survival <- function(forest, pass, labels, outcome, request) {
  if (request$type == "risk") {
    return(set_names(forest_scores_of(forest, pass), labels))
  }
  kept_trees(forest)
  profiles <- if (is.null(pass)) forest$smelt$held_out[["profiles"]]
  if (request$type == "time" && !is.null(profiles)) {
    return(set_names(profile_times(outcome)[rowSums(profiles > 0.5) + 1], labels))
  }
  if (request$type == "time") {
    rows <- pass %||% out_of_bag_rows(forest)
    found <- run_core(rust_median_times, rows, length(outcome$event_times), task = "Predicting")
    return(set_names(outcome$event_times[found], labels))
  }
  times <- request$times %||% outcome$event_times
  check_that(length(times) > 0 && are_within(times, 0, Inf), times, "times of at least 0", "times")
  check_size(3 * length(labels) * length(times), "The curves", "Ask for fewer {.arg times}.")
  # R can overwrite a result that has no name yet, which saves a copy.
  curves <- function() {
    if (is.null(pass)) held_out_curves(forest, times) else survival_curves(forest, pass, times)
  }
  found <- if (request$type == "hazard") abs(log(curves() + least_survival)) else curves()
  dimnames(found) <- list(labels, make.unique(as.character(times)))
  found
}

# It keeps the hazard finite where the chance of survival is 0, and is too small to change a 1.
least_survival <- 1e-16

# Folds keep their rows' curves at these times.
profile_times <- function(outcome) {
  evenly_from(outcome$event_times, 250)
}

held_out_curves <- function(forest, times) {
  profiles <- forest$smelt$held_out[["profiles"]]
  if (is.null(profiles)) {
    return(survival_curves(forest, out_of_bag_rows(forest), times))
  }
  places <- findInterval(times, profile_times(forest$smelt$outcome)) + 1
  cbind(0 * profiles[, 1] + 1, profiles)[, places, drop = FALSE]
}

survival_curves <- function(forest, rows, times) {
  events <- forest$smelt$outcome$event_times
  passed <- findInterval(times, events)
  run_core(rust_survival_curves, rows, length(events), passed, task = "Predicting")
}

# The `entries` of a tree's leaves, as the shares of events and censorings at each `time`.
leaf_shares <- function(entries, outcome) {
  target <- entries$index - 1
  is_first <- c(TRUE, diff(entries$node) != 0 | diff(target %/% 2) != 0)
  is_censored <- target %% 2
  shares <- unname(rowsum(entries$value * cbind(1 - is_censored, is_censored), cumsum(is_first)))
  list(
    node = entries$node[is_first], time = c(-Inf, outcome$event_times)[target[is_first] %/% 2 + 1],
    events = shares[, 1], censored = shares[, 2]
  )
}
