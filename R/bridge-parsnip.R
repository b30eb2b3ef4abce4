#' smelt's forest as a parsnip engine
#'
#' Once smelt is loaded, `parsnip::rand_forest()` has the engine `"smelt"`, for classification
#' and regression. `mtry`, `trees` and `min_n` are the `mtry`, `ntree` and `nodesize` of
#' [randomForest()], whose other arguments go in `set_engine()`. Factors and missing values
#' need no preparation, and case weights decide how often rows are drawn. parsnip's own `fit()`
#' by formula drops incomplete rows before the engine sees them; `fit_xy()` and workflows do not.
#'
#' @name parsnip-engine
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::rand_forest("classification", "smelt", trees = 100)
#' fit <- parsnip::fit(model, Species ~ ., iris)
#' predict(fit, head(iris), type = "prob")
NULL

register_parsnip_engine <- function() {
  if ("smelt" %in% parsnip::get_from_env("rand_forest")$engine) {
    return(invisible())
  }
  for (mode in c("classification", "regression")) {
    register_parsnip_mode(mode)
  }
  originals <- c(mtry = "mtry", trees = "ntree", min_n = "nodesize")
  for (name in names(originals)) {
    parsnip::set_model_arg(
      "rand_forest", "smelt", name, originals[[name]], list(pkg = "dials", fun = name), FALSE
    )
  }
}

register_parsnip_mode <- function(mode) {
  parsnip::set_model_engine("rand_forest", mode, "smelt")
  parsnip::set_dependency("rand_forest", "smelt", "smelt", mode)
  parsnip::set_fit("rand_forest", mode, "smelt", list(
    interface = "data.frame", protect = c("x", "y", "weights"),
    func = c(pkg = "smelt", fun = "randomForest"), defaults = list()
  ))
  parsnip::set_encoding("rand_forest", mode, "smelt", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = TRUE
  ))
  add_prediction <- function(kind, post = NULL, ...) {
    args <- list(object = quote(object$fit), newdata = quote(new_data), ...)
    parsnip::set_pred("rand_forest", mode, "smelt", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"), args = args
    ))
  }
  add_prediction("raw")
  add_prediction(if (mode == "regression") "numeric" else "class", function(x, object) unname(x))
  if (mode == "classification") {
    add_prediction("prob", function(x, object) as_tidy(as.data.frame(unclass(x))), type = "prob")
  }
}
