#' @rdname randomForest
#' @export
randomForest.formula <- function(formula, data = NULL, ..., subset, na.action = NULL,
                                 xtest = NULL, weights = NULL, strata = NULL, groups = NULL) {
  by_row <- list(weights = enquo(weights), strata = enquo(strata), groups = enquo(groups))
  model <- formula_model(formula, data, enquo(subset), na.action, by_row)
  if (!is.null(xtest)) {
    xtest <- formula_predictors(model$recipe, names(model$predictors), xtest, "xtest")
  }
  forest <- randomForest.default(
    model$predictors, model$response, ...,
    xtest = xtest, weights = model$weights, strata = model$strata, groups = model$groups
  )
  forest$call <- forest_call(match.call())
  forest$terms <- model$terms
  forest$na.action <- model$omitted
  forest$smelt$recipe <- model$recipe
  add_checksum(forest)
}
