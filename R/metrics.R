#' Metrics that judge predictions
#'
#' The `metric` argument of [select_features()] and of other functions says how predictions are
#' compared with the outcome. It is one of these names, or a function.
#'
#' | Outcome | Metric | Definition | Better |
#' |---|---|---|---|
#' | Classes | `"brier"` (default) | Mean squared error of the probabilities | Smaller |
#' | | `"log_loss"` | Mean of minus the log of the true class's probability | Smaller |
#' | | `"auc"` | Area under the ROC curve | Larger |
#' | | `"accuracy"` | Share of rows whose predicted class, under any `cutoff`, is right | Larger |
#' | Numbers | `"rmse"` (default) | Root mean squared error | Smaller |
#' | | `"mae"` | Mean absolute error | Smaller |
#' | Survival | `"concordance"` (default) | Harrell's concordance of the risk | Larger |
#'
#' The Brier score is half the sum over the classes, which for two classes is the usual score of
#' either one. The log loss counts a probability below \eqn{10^{-15}} as that. With more than two
#' classes, the AUC is the mean over the classes of each one against the rest.
#'
#' Accuracy says little when a class is rare, because a model that never predicts that class is
#' then nearly always right.
#'
#' @section Your own metric:
#' A function is called with the true outcomes and the predictions, and returns one number. For
#' classes, the predictions are a matrix of probabilities with a named column for each class.
#' If the rows have [weights][roles], it gets them in its argument `weights`, or without one it gets
#' each row repeated in proportion.
#' smelt learns whether larger is better by calling it on some good and some bad predictions.
#'
#' @name metrics
#' @examples
#' worst_error <- function(truth, predicted) max(abs(truth - predicted))
#' select_features(mpg ~ ., mtcars, k = 1:3, folds = 4, metric = worst_error)$performance
NULL

# A metric has its `name`, its `label` and `larger_is_better`. `value(truth, predicted, weights)`
# gives one number. Where that is `finish()` of a mean over rows, `by_row(truth, predicted)` gives
# the rows' terms. Predictions of classes are a matrix with a column for each level of `truth`.
# `view(forest)` is the forest whose scores it judges.
new_metric <- function(name, label, larger_is_better, by_row = NULL, finish = identity,
                       value = NULL, view = identity) {
  value <- value %||% function(truth, predicted, weights) {
    finish(weighted_mean(by_row(truth, predicted), weights))
  }
  list(
    name = name, label = label, larger_is_better = larger_is_better, by_row = by_row,
    finish = finish, value = value, view = view
  )
}

# The metrics that suit an outcome. The first is the default. A forest's `outcome` says how it
# decides between classes.
metrics_for <- function(y, outcome = NULL) {
  metrics <- if (is.factor(y)) {
    list(
      new_metric("brier", "Brier score", FALSE, brier_terms),
      new_metric("log_loss", "log loss", FALSE, log_loss_terms),
      new_metric("auc", "AUC", TRUE, value = mean_auc, view = ranking_forest),
      new_metric("accuracy", "accuracy", TRUE, decisions(outcome), view = deciding_forest)
    )
  } else if (is_survival(y)) {
    value <- function(truth, predicted, weights) concordance_index(truth, predicted, weights)
    list(new_metric("concordance", "concordance", TRUE, value = value))
  } else {
    list(
      new_metric("rmse", "RMSE", FALSE, function(truth, predicted) (predicted - truth)^2, sqrt),
      new_metric("mae", "MAE", FALSE, function(truth, predicted) abs(predicted - truth))
    )
  }
  set_names(metrics, vapply(metrics, `[[`, "", "name"))
}

# The metric that a user asked for, or the default, for the outcome `y`.
as_metric <- function(metric, y, arg = "metric", outcome = NULL) {
  if (is.function(metric)) {
    return(custom_metric(metric, y, arg))
  }
  metrics <- metrics_for(y, outcome)
  if (is_string(metric)) {
    metric <- sub("^logloss$", "log_loss", sub("^roc_auc$", "auc", tolower(metric)))
  }
  metrics[[check_choice(metric %||% names(metrics)[1], names(metrics), arg)]]
}

# The metric over the rows that have a prediction and some weight, or NA if there are none.
metric_value <- function(metric, truth, predicted, weights = NULL) {
  is_used <- !is.na(if (is.matrix(predicted)) predicted[, 1] else predicted) & (weights %||% 1) > 0
  if (!any(is_used)) {
    return(NA_real_)
  }
  if (!all(is_used)) {
    return(metric$value(truth[is_used], take_rows(predicted, is_used), weights[is_used]))
  }
  metric$value(truth, predicted, weights)
}

# Values of a metric, with the sign that makes smaller better.
as_loss <- function(metric, values) {
  if (metric$larger_is_better) -values else values
}

true_class_probability <- function(truth, predicted) {
  predicted[seq_along(truth) + (as.integer(truth) - 1) * length(truth)]
}

brier_terms <- function(truth, predicted) {
  (rowSums(predicted^2) + 1) / 2 - true_class_probability(truth, predicted)
}

log_loss_terms <- function(truth, predicted) {
  -log(pmax(true_class_probability(truth, predicted), 1e-15))
}

# A tie between classes earns its share, so the order of the levels does not matter.
accuracy_terms <- function(truth, predicted) {
  top <- true_class_probability(max.col(predicted, "first"), predicted)
  (true_class_probability(truth, predicted) == top) / rowSums(predicted == top)
}

# The terms of the accuracy of a forest's own decisions, under its cutoff.
decisions <- function(outcome) {
  if (is.null(outcome)) {
    return(accuracy_terms)
  }
  function(truth, predicted) {
    totals <- list(votes = predicted[, outcome$order, drop = FALSE])
    as.double(as.integer(majority_vote(totals, outcome, NULL)) == as.integer(truth))
  }
}

mean_auc <- function(truth, predicted, weights) {
  classes <- which(tabulate(truth, nlevels(truth)) > 0)
  if (length(classes) < 2) {
    return(NA_real_)
  }
  area <- function(class) binary_auc(as.integer(truth) == class, predicted[, class], weights)
  mean(vapply(if (nlevels(truth) == 2) 2L else classes, area, 1))
}

# The share of pairs of a case and a control in which the case scores higher. Ties count half.
binary_auc <- function(is_case, scores, weights = NULL) {
  order <- order(scores)
  weights <- (weights %||% rep(1, length(scores)))[order]
  scores <- scores[order]
  ends <- c(which(scores[-1] != scores[-length(scores)]), length(scores))
  cases <- cumsum(weights * is_case[order])[ends]
  controls <- cumsum(weights * !is_case[order])[ends]
  below <- (controls + c(0, controls[-length(ends)])) / 2
  sum(diff(c(0, cases)) * below) / (cases[length(ends)] * controls[length(ends)])
}

custom_metric <- function(metric, y, arg) {
  takes_weights <- takes_role(metric, "weights")
  value <- function(truth, predicted, weights) {
    if (is.factor(truth)) {
      colnames(predicted) <- levels(truth)
    }
    if (!is.null(weights) && !takes_weights) {
      kept <- repeated_rows(weights, 1)
      return(value(truth[kept], take_rows(predicted, kept), NULL))
    }
    result <- if (takes_weights) {
      metric(truth, predicted, weights = weights %||% rep(1, NROW(truth)))
    } else {
      metric(truth, predicted)
    }
    ok <- length(result) == 1 && (is.numeric(result) || is.na(result))
    as.double(check_that(ok, result, "a function that returns one number", arg))
  }
  trial <- vapply(trial_predictions(y), value, 1, truth = y, weights = NULL)
  if (anyNA(trial) || trial[["good"]] == trial[["bad"]]) {
    stop_argument("{.arg {arg}} does not tell good predictions from bad ones.", arg = arg)
  }
  new_metric("custom", "custom metric", trial[["good"]] > trial[["bad"]], value = value)
}

trial_predictions <- function(y) {
  if (is.factor(y)) {
    leaning_to <- function(class) 0.9 * outer(class, seq_len(nlevels(y)), "==") + 0.1 / nlevels(y)
    class <- as.integer(y)
    return(list(good = leaning_to(class), bad = leaning_to(class %% nlevels(y) + 1)))
  }
  if (is_survival(y)) {
    return(list(good = -unclass(y)[, "time"], bad = unclass(y)[, "time"]))
  }
  # The bad predictions are the outcomes in reverse order of size, and a little off.
  list(good = y, bad = replace(y, order(y), sort(y, decreasing = TRUE)) + stats::sd(y) / 10)
}
