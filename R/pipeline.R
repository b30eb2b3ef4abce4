#' Screen, preprocess, select and grow a forest, in one object
#'
#' Learns each stage that is asked for, in that order, and then a forest. The result predicts from
#' raw rows and is saved as one object, so no stage can be forgotten. It needs no other package.
#'
#' @section Honest performance:
#' Selection, and preprocessing by a method such as `"targetEncode"`, use the response of every
#' training row. The forest's out-of-bag error would then be too good, so such a pipeline has none,
#' and gives no intervals or quantiles. Use `folds`, which learns all the stages again without each
#' fold and judges them on it.
#'
#' If the selection keeps nothing within a fold, that fold is predicted without features. If it
#' keeps nothing on all the rows, that is an error.
#'
#' @param formula A formula, such as `y ~ .`.
#' @param data A data frame that holds the formula's variables.
#' @param screen `FALSE`, `TRUE`, or a list of arguments for [screen_features()].
#' @param preProcess `NULL`, or the `method` of [preProcess()].
#' @param select `NULL`; the name of a method of [select_features()]; a list of its arguments; or a
#'   function of `x` and `y` that returns a selection or column names.
#' @param ... For `fit_pipeline()`, arguments of [randomForest()]. For `predict()`, those of
#'   [predict.smelt_forest()], such as `type`.
#' @param preprocess_options A list of further arguments for [preProcess()].
#' @param folds `NULL`, a whole number of folds, or a list of each fold's held-out rows.
#' @param metric `NULL` for all the [metrics] that suit the response, or one of them.
#' @param weights,strata,groups As in [randomForest()]: a value for each row, or a column of `data`.
#'   The rows of a group also stay in one fold.
#' @returns A list of class `smelt_pipeline`, with the fitted `screen`, `preprocess`, `selection`
#'   and `forest`, and with `folds` the cross-validated `performance`. [shap_values()],
#'   [partial_dependence()], [feature_importance()] and [importance()] accept it. `summary()`
#'   prints the stages and the leading features.
#' @examples
#' set.seed(1)
#' pipeline <- fit_pipeline(
#'   Temp ~ ., airquality,
#'   screen = TRUE, preProcess = "medianImpute", select = list(k = 3), folds = 5
#' )
#' pipeline
#' predict(pipeline, head(airquality))
#' @export
fit_pipeline <- function(formula, data, screen = FALSE, preProcess = NULL, select = NULL, ...,
                         preprocess_options = list(), folds = NULL, metric = NULL, weights = NULL,
                         strata = NULL, groups = NULL) {
  check_that(
    inherits(formula, "formula") && length(formula) == 3, formula, "a formula with a response",
    "formula"
  )
  check_stages(preProcess, select)
  check_that(is.list(preprocess_options), preprocess_options, "a list", "preprocess_options")
  settings <- list(...)
  check_all_named(names2(settings))
  refused <- intersect(names(settings), c("xtest", "ytest", "subset", "na.action", "keep.forest"))
  if (length(refused) > 0) {
    stop_argument("A pipeline does not take {.arg {refused}}.", arg = refused[1])
  }
  spec <- list(
    screen = if (is.list(screen)) screen else if (check_flag(screen %||% FALSE, "screen")) list(),
    preProcess = preProcess, options = preprocess_options, select = select
  )
  by_row <- list(weights = enquo(weights), strata = enquo(strata), groups = enquo(groups))
  model <- formula_model(formula, data, quo(), NULL, by_row)
  job <- list(
    x = model$predictors, y = model$response, spec = spec,
    arguments = c(settings, Filter(Negate(is.null), model[names(by_row)]))
  )
  fit <- learn_pipeline(job)
  is_supervised <- length(supervised_stages(spec)) > 0
  fields <- list(
    forest = if (is_supervised) without_out_of_bag_results(fit$forest) else fit$forest,
    performance = if (!is.null(folds)) validate_pipeline(job, folds, metric),
    call = forest_call(match.call()), terms = model$terms, recipe = model$recipe,
    inputs = names(job$x), is_supervised = is_supervised, format_version = format_version
  )
  fields$call[[1]] <- quote(fit_pipeline)
  add_checksum(structure(c(fit$record, fields), class = "smelt_pipeline"))
}

is_pipeline <- function(x) {
  inherits(x, "smelt_pipeline")
}

learn_pipeline <- function(job) {
  y <- job$y
  learned <- learn_stages(job$spec, job$x, y, job$arguments[["groups"]])
  x <- as_predictors(learned$x)
  arguments <- job$arguments
  # The stages decide how many columns there are.
  if (is.numeric(arguments[["mtry"]])) {
    arguments$mtry <- pmin(arguments$mtry, ncol(x))
  }
  forest <- do.call(function(...) randomForest(x, y, ...), arguments)
  forest$call <- quote(randomForest(x = x, y = y))
  list(record = learned$record, forest = forest)
}

without_out_of_bag_results <- function(forest) {
  spoilt <- c(
    "predicted", "votes", "oob.times", "err.rate", "confusion", "mse", "rsq", "concordance",
    "integrated_brier"
  )
  forest[intersect(spoilt, names(forest))] <- list(NULL)
  forest$smelt[c("totals", "leaves")] <- NULL
  add_checksum(forest)
}

validate_pipeline <- function(job, folds, metric) {
  rows <- nrow(job$x)
  y <- read_response(job$y, rows, allow_survival = TRUE)$values
  metrics <- if (is.null(metric)) metrics_for(y) else list(as_metric(metric, y))
  groups <- if (!is.list(folds)) job$arguments[["groups"]]
  folds <- as_folds(folds, list(y = y, known = seq_len(rows)), rows, groups)
  baselines <- lapply(folds, function(test) baseline_predictions(y[-test], length(test)))
  predictions <- Map(function(test, baseline) {
    train <- seq_len(rows)[-test]
    part <- replace(job, c("x", "y", "arguments"), list(
      as_predictors(take_rows(job$x, train)), y[train],
      subset_row_arguments(job$arguments, train, rows)
    ))
    fit <- tryCatch(without_warnings(learn_pipeline(part)), smelt_error_data = function(error) {
      if (!isTRUE(error$has_no_features)) stop(error)
    })
    if (is.null(fit)) {
      return(baseline)
    }
    held_out <- without_warnings(
      new_rows(fit$forest, apply_stages(fit$record, take_rows(job$x, test)))
    )
    scores <- forest_scores_of(fit$forest, held_out$pass)
    if (is.factor(y)) class_columns(scores, y) else scores
  }, folds, baselines)
  figures <- function(predictions) {
    vapply(metrics, held_out_figures, numeric(2), y, folds, predictions)
  }
  found <- figures(predictions)
  performance <- data.frame(
    metric = vapply(metrics, `[[`, "", "name"), mean = found[1, ], std_error = found[2, ],
    baseline = figures(baselines)[1, ], row.names = NULL
  )
  structure(performance, folds = length(folds))
}

#' @export
prediction_parts.smelt_pipeline <- function(object) {
  c(some_fields(object, "recipe", "inputs", "names"), list(!vapply(
    some_fields(object, "screen", "preprocess", "forest"), is.null, TRUE
  )))
}

# Raw rows as the pipeline's forest sees them.
staged_rows <- function(pipeline, newdata) {
  pipeline <- unclass(open_for_prediction(pipeline))
  needed <- pipeline$inputs
  if (is.null(pipeline[["preprocess"]])) {
    needed <- pipeline$names
    pipeline$screen <- NULL
  } else if (!is.null(pipeline[["screen"]])) {
    needed <- open_for_prediction(pipeline$screen)$selected
  }
  apply_stages(pipeline, formula_predictors(pipeline$recipe, needed, newdata, "newdata"))
}

#' @rdname fit_pipeline
#' @param object A pipeline.
#' @param newdata A data frame, a matrix, an Arrow Dataset or a Spark table of raw rows.
#' @inheritParams predict.smelt_preprocess
#' @export
predict.smelt_pipeline <- function(object, newdata, ..., path = NULL, overwrite = FALSE) {
  object <- open_for_prediction(object)
  check_that(!missing(newdata), NULL, "a data frame or a matrix", "newdata")
  if (is_source(newdata)) {
    inputs <- function(table) c(object$recipe$inputs, object$inputs)
    return(predict_source(object, newdata, inputs, path, overwrite, ..., apply = with_predictions))
  }
  check_no_path(path)
  predict(object$forest, staged_rows(object, newdata), ...)
}

#' @export
importance.smelt_pipeline <- function(x, ...) {
  importance(open_object(x)$forest, ...)
}

#' @export
print.smelt_pipeline <- function(x, ...) {
  x <- open_object(x)
  writeLines(cli::format_inline("A pipeline from {length(x$inputs)} predictor{?s} to a forest"))
  for (stage in Filter(is.list, unclass(x)[c("screen", "preprocess", "selection")])) {
    cat("\n")
    print(stage)
  }
  cat("\n")
  print(forest_report(x$forest))
  if (!is.null(x$performance)) {
    cat(
      "\nOn held-out rows, learning every stage again in", attr(x$performance, "folds"), "folds:\n"
    )
    print_table(x$performance)
  } else if (x$is_supervised) {
    cat("\nA stage has used the response, so only `folds` can estimate the performance.\n")
  }
  invisible(x)
}

#' @export
summary.smelt_pipeline <- function(object, ...) {
  object <- open_object(object)
  leading <- leading_features(object, parent.frame())
  print(object)
  print_leading_features(leading)
  invisible(leading$features)
}
