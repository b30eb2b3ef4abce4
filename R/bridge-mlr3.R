#' smelt's forest as mlr3 learners
#'
#' Once smelt and mlr3 are both loaded, `mlr3::lrn()` knows `"classif.smelt"` and `"regr.smelt"`.
#' They take factors, text, missing values and weights, and have `$importance()` and
#' `$oob_error()`. Their parameters are arguments of [randomForest()]. As with ranger, `nodesize`
#' counts a row as often as it was drawn, and is 10 by default under `predict_type = "prob"`. The
#' learners need mlr3 1.0.0 or later.
#'
#' @name mlr3-learners
#' @examplesIf requireNamespace("mlr3", quietly = TRUE)
#' learner <- mlr3::lrn("classif.smelt", ntree = 100, predict_type = "prob")
#' learner$train(mlr3::tsk("iris"))$oob_error()
NULL

# R6 binds these inside the methods.
utils::globalVariables(c("self", "private", "super"))

register_mlr3_learners <- function() {
  learners <- list(
    classif.smelt = mlr3_learner("LearnerClassifSmelt", mlr3::LearnerClassif),
    regr.smelt = mlr3_learner("LearnerRegrSmelt", mlr3::LearnerRegr)
  )
  Map(mlr3::mlr_learners$add, names(learners), learners)
}

mlr3_learner <- function(name, parent) {
  is_classifier <- name == "LearnerClassifSmelt"
  public <- list(
    initialize = function() {
      super$initialize(
        id = if (is_classifier) "classif.smelt" else "regr.smelt",
        param_set = mlr3_parameters(is_classifier),
        predict_types = c("response", if (is_classifier) "prob"),
        feature_types = c("logical", "integer", "numeric", "character", "factor", "ordered"),
        properties = c(
          "weights", "missings", "importance", "oob_error",
          if (is_classifier) c("twoclass", "multiclass")
        ),
        packages = "smelt", label = "Random Forest", man = "smelt::mlr3-learners"
      )
    },
    importance = function() {
      table <- required_importance(open_model(self$model))$table
      sort(set_names(table$importance, table$feature), decreasing = TRUE)
    },
    oob_error = function() mlr3_oob_error(self$model)
  )
  hidden <- list(
    .train = function(task) {
      x <- as_predictors(as.data.frame(task$data(cols = task$feature_names)))
      weights <- private$.get_weights(task)
      settings <- self$param_set$get_values(tags = "train")
      settings$nodesize <- settings[["nodesize"]] %||% if (self$predict_type == "prob") 10
      settings$nodesize_counts <- "draws"
      do.call(function(...) randomForest(x, task$truth(), weights = weights, ...), settings)
    },
    .predict = function(task) {
      x <- task$data(cols = task$feature_names)
      threads <- self$param_set$values$num.threads
      if (self$predict_type == "prob") {
        shares <- unclass(predict(self$model, x, "prob", num.threads = threads))
        return(list(prob = `rownames<-`(shares, NULL)))
      }
      list(response = unname(predict(self$model, x, num.threads = threads)))
    },
    .extract_oob_error = function() mlr3_oob_error(self$model)
  )
  R6::R6Class(name, public, hidden, inherit = parent, parent_env = environment())
}

mlr3_oob_error <- function(forest) {
  metrics <- held_out_metrics(open_model(forest))
  if (has_classes(forest)) 1 - metrics[["accuracy"]] else metrics[["rmse"]]^2
}

mlr3_parameters <- function(is_classifier) {
  count <- function(...) paradox::p_int(1L, ..., tags = "train")
  flag <- function(default) paradox::p_lgl(default = default, tags = "train")
  shared <- list(
    ntree = count(default = 500L), mtry = count(), nodesize = count(), minbucket = count(),
    maxnodes = count(), max_depth = count(), sampsize = paradox::p_uty(tags = "train"),
    monotone = paradox::p_uty(tags = "train"), replace = flag(TRUE), importance = flag(FALSE),
    num.threads = paradox::p_int(1L, tags = c("train", "predict", "threads"))
  )
  do.call(paradox::ps, c(shared, if (is_classifier) list(calibrate = flag(FALSE))))
}
