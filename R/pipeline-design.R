# Whether a pipeline is judged out of bag or in folds.

# Why bags can't stand for new rows, as the start of a sentence.
fold_reasons <- c(
  supervised = "A stage of the pipeline has used the response",
  timed = "The pipeline is to predict later rows",
  tuned = "The pipeline's bags have chosen its forest's settings",
  listed = "The pipeline is judged in the folds that were listed",
  bags = "The pipeline's bags hardly ever leave out one of the classes"
)

# The name of the first of those that is known before fitting, or NULL.
first_fold_reason <- function(job, roles, folds) {
  holds <- c(
    supervised = length(supervised_stages(job$spec)) > 0, timed = !is.null(roles[["time"]]),
    tuned = job$tune, listed = is.list(folds)
  )
  if (any(holds)) names(which(holds))[1]
}

fold_reason <- function(model) {
  stages <- model$smelt$stages
  if (isTRUE(stages[["is_supervised"]])) "supervised" else stages[["fold_reason"]]
}

# Whether a model's held-out predictions come from folds.
uses_folds <- function(model) {
  !is.null(fold_reason(model))
}

reason_for_folds <- function(model) {
  fold_reasons[[fold_reason(model)]]
}

is_timed <- function(forest) {
  !is.null(forest$smelt$training$roles[["time"]])
}

# NULL for no folds, or else their number or their list.
check_folds <- function(folds, reason, job, data) {
  roles <- copies_as_groups(data$roles)
  most <- if (is.null(roles[["time"]])) {
    max(roles[["groups"]] %||% NROW(data$y))
  } else {
    max(length(period_starts(roles, 5, tested_share)), 1)
  }
  folds <- if (!isFALSE(folds)) folds %||% if (!is.null(reason)) min(5, most)
  if (is.null(folds)) {
    ok <- is.null(job$metric) || job$tune
    check_that(ok, job$metric, "NULL, unless there are folds or tuning", "metric")
    learns <- names(Filter(isTRUE, job$arguments[c("calibrate", "corr.bias", "keep_quantiles")]))
    if (!is.null(reason) && length(learns) > 0) {
      stop_argument(
        "{fold_reasons[[reason]]}, so {.arg {learns}} must be learned from {.arg folds}.",
        arg = "folds"
      )
    }
  }
  folds
}

# Whether every fold trains only on rows above those that it tests, as slices of a sorted table do.
are_in_turn <- function(folds) {
  length(folds) > 0 && all(vapply(folds, function(fold) max(fold$train) < min(fold$test), NA))
}
