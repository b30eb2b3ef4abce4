#' @rdname randomForest
#' @export
randomForest.formula <- function(formula, data = NULL, ..., subset, na.action = NULL,
                                 xtest = NULL, weights = NULL, strata = NULL, groups = NULL) {
  job <- forest_job.formula(
    formula, data, ...,
    subset = {{ subset }}, na.action = na.action, xtest = xtest, weights = {{ weights }},
    strata = {{ strata }}, groups = {{ groups }}
  )
  fit_forest(c(job, list(call = forest_call(match.call()))))
}

#' @export
forest_job.formula <- function(formula, data = NULL, ..., subset, na.action = NULL, xtest = NULL,
                               weights = NULL, strata = NULL, groups = NULL) {
  by_row <- list(weights = enquo(weights), strata = enquo(strata), groups = enquo(groups))
  model <- formula_model(formula, data, enquo(subset), na.action, by_row)
  if (!is.null(xtest)) {
    xtest <- formula_predictors(model$recipe, names(model$predictors), xtest, "xtest")
  }
  job <- forest_job.default(
    model$predictors, model$response, ...,
    xtest = xtest, weights = model$weights, strata = model$strata, groups = model$groups
  )
  if (is.null(dim(job$training$y)) && !is.null(model$response)) {
    names(job$training$y) <- job$training$labels
  }
  schema <- job$training$schema
  check_monotone_terms(schema$names[which(job$settings$monotone != 0)], model$recipe)
  job$training$role_columns <- model$role_columns
  if (!is.null(model$unfilled)) {
    # Rows are known as they were given.
    job$training$keys <- row_keys(coded_rows(as_table(model$unfilled), schema)$frame, schema$names)
  }
  c(job, list(model = model[c("recipe", "terms", "omitted")]))
}

# update.formula() needs time and memory in the square of the number of predictors.
#' @exportS3Method stats::update
update.smelt_forest <- function(object, formula., ..., evaluate = TRUE) {
  call <- open_object(object)$call
  if (!missing(formula.)) {
    old <- object[["terms"]] %||% stop_object("The forest was not grown from a formula.")
    call$formula <- updated_formula(old, stats::as.formula(formula.))
  }
  changes <- as.list(match.call(expand.dots = FALSE)$...)
  check_all_named(names2(changes))
  call[names(changes)] <- changes
  if (!evaluate) {
    return(call)
  }
  call[[1]] <- if (is_pipeline(object)) fit_pipeline else randomForest
  model <- eval(call, parent.frame())
  goal <- check_forest(object)$smelt$settings[["goal"]]
  if (is.null(goal) || "cutoff" %in% names(changes) || !has_classes(check_forest(model))) {
    return(model)
  }
  if (!missing(formula.) || !all(names(changes) %in% c("ntree", "num.threads"))) {
    inform_smelt("The earlier model's cutoff is kept. {.fn choose_cutoff} can fit it to this one.")
  }
  with_goal(model, goal)
}

#' @exportS3Method stats::update
update.smelt_pipeline <- update.smelt_forest

updated_formula <- function(old, new) {
  fill <- function(side, dot) do.call(substitute, list(side, list(. = dot)))
  response <- if (length(old) == 3) old[[2]]
  right <- fill(new[[length(new)]], call("(", old[[length(old)]]))
  check_removals(right, character(), all.vars(response))
  variables <- summed_variables(right, character())
  right <- if (length(variables) > 0) sum_of(unname(variables)) else right
  as.call(c(quote(`~`), if (length(new) == 3) fill(new[[2]], response) else response, right))
}
