#' smelt's forest as a caret model
#'
#' Stands in for caret's `"rf"`, with the same default grid of `mtry`. It gives probabilities
#' and [caret::varImp()], and supports out-of-bag resampling. Case weights decide how often rows
#' are drawn. Further arguments of `train()` go to [randomForest()], and `strata` and `groups`
#' follow their rows into each resample.
#'
#' @param nodesize `TRUE` or `FALSE`: tune `nodesize` too? caret needs to know a model's parameters
#'   beforehand. smelt's [train()] sets this when the `tuneGrid` has such a column.
#' @returns A caret model list, for the `method` of [caret::train()].
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' set.seed(1)
#' caret::train(Species ~ ., iris, caret_forest(), trControl = caret::trainControl("oob"))
#' @export
caret_forest <- function(nodesize = FALSE) {
  tuned <- c(TRUE, check_flag(nodesize))
  list(
    method = "smelt_forest", label = "Random Forest",
    library = NULL, loop = NULL, type = c("Classification", "Regression"),
    parameters = data.frame(
      parameter = c("mtry", "nodesize")[tuned], class = "numeric",
      label = c("#Randomly Selected Predictors", "Node Size")[tuned]
    ),
    grid = function(x, y, len = NULL, search = "grid") {
      if (search == "grid") {
        values <- list(mtry = caret::var_seq(ncol(x), is.factor(y), len), nodesize = c(1, 5, 20))
        return(expand.grid(values[tuned], KEEP.OUT.ATTRS = FALSE))
      }
      grid <- data.frame(mtry = sample.int(ncol(x), len, replace = TRUE))
      grid$nodesize <- if (tuned[2]) sample.int(30, len, replace = TRUE)
      unique(grid)
    },
    fit = function(x, y, wts, param, lev, last, classProbs, ..., .sampled = NULL) {
      arguments <- resampled_arguments(list(...), wts, .sampled)
      # The grid is made before preprocessing, which may leave fewer columns.
      param$mtry <- min(param$mtry, ncol(x))
      forest_with(x, y, c(as.list(param), arguments))
    },
    predict = function(modelFit, newdata, submodels = NULL) {
      if (is.null(newdata)) predict(modelFit) else predict(modelFit, newdata)
    },
    prob = function(modelFit, newdata, submodels = NULL) {
      if (is.null(newdata)) {
        class_probabilities(modelFit)
      } else {
        class_probabilities(modelFit, newdata)
      }
    },
    oob = function(x) {
      figures <- caret::postResample(x$predicted, x$y)[1:2]
      if (is.factor(x$y)) figures else replace(figures, 2, x$rsq[x$ntree])
    },
    varImp = function(object, ...) varImp.smelt_forest(object, ...),
    predictors = function(x, ...) predictors.smelt_forest(x),
    levels = function(x) x[["classes"]],
    sort = function(x) x[order(x$mtry, -(x$nodesize %||% x$mtry)), , drop = FALSE]
  )
}

# The data stay out of the forest's call.
forest_with <- function(x, y, arguments) {
  do.call(randomForest.default, c(list(quote(x), quote(y)), lapply(arguments, enquote_code)))
}

enquote_code <- function(x) {
  if (is.language(x)) enquote(x) else x
}

class_probabilities <- function(forest, ...) {
  as.data.frame(unclass(predict(forest, ..., type = "prob")))
}

#' Function sets for caret's `rfe()` and `sbf()`
#'
#' Both fit smelt's forest, and keep factors whole. `rfe_functions()` ranks by permutation
#' importance. `sbf_functions()` filters by a score of each column on its own.
#'
#' @param method A string or a function: the `method` of [score_features()].
#' @param p_value A number that a kept column's p-value must be below.
#' @param threshold `NULL`, or a number that its score must exceed instead.
#' @returns A list for the `functions` of [caret::rfeControl()] or [caret::sbfControl()]. With
#'   `multivariate = TRUE` there, all columns are scored in one call, which is faster.
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' set.seed(1)
#' control <- caret::rfeControl(rfe_functions(), method = "cv", number = 3)
#' caret::rfe(iris[1:4], iris$Species, sizes = 1:3, rfeControl = control)
#'
#' control <- caret::sbfControl(sbf_functions("spearman"), method = "cv", number = 3)
#' caret::sbf(mtcars[-1], mtcars$mpg, sbfControl = control)
#' @export
rfe_functions <- function() {
  check_package("caret", "Elimination by caret")
  list(
    summary = caret::defaultSummary,
    fit = function(x, y, first, last, ...) {
      forest_with(x, y, replace(resampled_arguments(list(...)), "importance", TRUE))
    },
    pred = caret_predictions,
    rank = function(object, x, y) {
      values <- importance(object, type = 1, scale = FALSE)
      data.frame(Overall = values[, 1], var = rownames(values))[order(-values), ]
    },
    selectSize = caret::pickSizeBest, selectVar = caret::pickVars
  )
}

#' @rdname rfe_functions
#' @export
sbf_functions <- function(method = "auto", p_value = 0.05, threshold = NULL) {
  check_package("caret", "Filtering by caret")
  check_that(length(as_score_methods(method)) == 1, method, "one method", "method")
  check_number(p_value, 0, 1)
  field <- if (is.null(threshold)) "p_value" else "score"
  check_number(threshold %||% 0, arg = "threshold")
  score_columns <- function(x, y) {
    scores <- score_features(x, y, method)
    if (field == "p_value" && all(is.na(scores$p_value)) && !all(is.na(scores$rank))) {
      stop_argument("A method that is not a test needs a {.arg threshold}.", arg = "threshold")
    }
    set_names(replace(scores[[field]], is.na(scores$rank), NA), colnames(x))
  }
  list(
    summary = caret::defaultSummary,
    fit = function(x, y, ...) {
      if (ncol(x) == 0) {
        return(caret::nullModel(y = y))
      }
      forest_with(x, y, resampled_arguments(list(...)))
    },
    pred = caret_predictions,
    # For its final model, caret turns every column into text if any is a factor.
    score = function(x, y) if (is.character(x)) NA_real_ else score_columns(x, y),
    filter = function(score, x, y) {
      # One column of few values does not show which rows a bootstrap has copied.
      score <- score_columns(x, y)
      !is.na(score) & if (is.null(threshold)) score < p_value else score > threshold
    }
  )
}

caret_predictions <- function(object, x) {
  predicted <- predict(object, x)
  if (!is.factor(predicted)) {
    return(predicted)
  }
  cbind(pred = predicted, class_probabilities(object, x))
}
