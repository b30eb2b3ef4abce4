#' smelt's forest as a parsnip engine
#'
#' Once smelt is loaded, `parsnip::rand_forest()` has the engine `"smelt"`, for classification,
#' regression and quantile regression. `mtry`, `trees` and `min_n` are the `mtry`, `ntree` and
#' `nodesize` of [randomForest()]. As with ranger, `min_n` counts a row as often as it was drawn,
#' and is 10 by default in classification, which gives better probabilities. Other arguments go in
#' `set_engine()`, and `minbucket`, `maxnodes` and `max_depth` can be tuned there. In regression,
#' `type = "pred_int"` gives prediction intervals.
#'
#' The engine needs parsnip 1.1.0 or later, and quantile regression needs 1.4.0.
#'
#' Factors and missing values need no preparation, and case weights decide how often rows are drawn.
#' parsnip's own `fit()` by formula drops incomplete rows before the engine sees them; `fit_xy()`
#' and workflows do not.
#'
#' @name parsnip-engine
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::rand_forest("classification", "smelt", trees = 100)
#' fit <- parsnip::fit(model, Species ~ ., iris)
#' predict(fit, head(iris), type = "prob")
NULL

# An engine without its arguments would ignore them, so a failure takes back what came before it.
register_parsnip_engine <- function() {
  if ("smelt" %in% parsnip::get_from_env("rand_forest")$engine) {
    return(invisible())
  }
  registry <- parsnip::get_model_env()
  before <- as.list(registry, all.names = TRUE)
  withCallingHandlers(add_parsnip_engine(), error = function(error) list2env(before, registry))
}

add_parsnip_engine <- function() {
  modes <- c("classification", "regression", "quantile regression")
  for (mode in intersect(modes, parsnip::get_from_env("rand_forest_modes"))) {
    register_parsnip_mode(mode)
  }
  originals <- c(mtry = "mtry", trees = "ntree", min_n = "nodesize")
  for (name in names(originals)) {
    parsnip::set_model_arg(
      "rand_forest", "smelt", name, originals[[name]], list(pkg = "dials", fun = name), FALSE
    )
  }
  ranges <- c(minbucket = "min_n", maxnodes = "max_nodes", max_depth = "tree_depth")
  for (name in names(ranges)) {
    parsnip::set_model_arg(
      "rand_forest", "smelt", name, name, list(pkg = "dials", fun = ranges[[name]]), FALSE
    )
  }
}

register_parsnip_mode <- function(mode) {
  parsnip::set_model_engine("rand_forest", mode, "smelt")
  parsnip::set_dependency("rand_forest", "smelt", "smelt", mode)
  parsnip::set_fit("rand_forest", mode, "smelt", list(
    interface = "data.frame", protect = c("x", "y", "weights"),
    func = c(
      pkg = "smelt", fun = if (mode == "classification") "parsnip_classifier" else "randomForest"
    ),
    defaults = if (mode == "quantile regression") list(keep_quantiles = TRUE) else list()
  ))
  parsnip::set_encoding("rand_forest", mode, "smelt", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = TRUE
  ))
  add_prediction <- function(kind, post = NULL, ...) {
    threads <- quote(rlang::eval_tidy(object$spec$eng_args$num.threads))
    args <- list(object = quote(object$fit), newdata = quote(new_data), ..., num.threads = threads)
    parsnip::set_pred("rand_forest", mode, "smelt", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"), args = args
    ))
  }
  add_prediction("raw")
  if (mode == "quantile regression") {
    as_quantiles <- function(x, object) {
      as_tidy(
        list(.pred_quantile = hardhat::quantile_pred(unname(x), object$spec$quantile_levels)),
        nrow(x)
      )
    }
    levels <- quote(object$spec$quantile_levels)
    return(add_prediction("quantile", as_quantiles, type = "quantile", quantiles = levels))
  }
  if (mode == "regression") {
    as_interval <- function(x, object) as_tidy(list(.pred_lower = x$lower, .pred_upper = x$upper))
    level <- quote(object$spec$method$pred$pred_int$extras$level)
    add_prediction("pred_int", as_interval, type = "interval", level = level)
  }
  add_prediction(if (mode == "regression") "numeric" else "class", function(x, object) unname(x))
  if (mode == "classification") {
    add_prediction("prob", function(x, object) as_tidy(as.data.frame(unclass(x))), type = "prob")
  }
}

#' The forest that parsnip fits in classification
#'
#' [randomForest()] with a default node size that suits probabilities. See [parsnip-engine].
#'
#' @param x A data frame or a matrix of predictors.
#' @param y A factor: the response.
#' @param ... Other arguments of [randomForest()].
#' @param nodesize,nodesize_counts A whole number and a string, as in [randomForest()].
#' @returns A forest.
#' @keywords internal
#' @export
parsnip_classifier <- function(x, y, ..., nodesize = 10, nodesize_counts = "draws") {
  randomForest(x, y, ..., nodesize = nodesize, nodesize_counts = nodesize_counts)
}
