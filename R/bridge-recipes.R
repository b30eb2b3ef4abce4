#' recipes steps for preprocessing and selection
#'
#' `step_smelt_preprocess()` learns [preProcess()] on the chosen columns. `step_smelt_screen()`
#' and `step_smelt_select()` drop those that [screen_features()] or [select_features()] do not
#' keep. `tidy()` on a trained step gives the [tidy()][tidy.smelt_preprocess] table of its result.
#'
#' @section Tuning:
#' `num_comp`, `threshold`, `neighbors`, `degree` and `num_terms` can be `tune()`, and have
#' the dials parameters of those names.
#'
#' @param recipe A recipe.
#' @param ... Selectors of the columns, as in [recipes::selections].
#' @param method The `method` of [preProcess()] or of [select_features()].
#' @param num_comp `NULL`, or a whole number of principal or independent components.
#' @param threshold `NULL`, or a number: the share of variance that components must hold, the
#'   correlation that makes a column redundant, or the score that a kept column must exceed.
#' @param neighbors A whole number of neighbours, for `"knnImpute"`.
#' @param degree A whole number: the degree of `"poly"`.
#' @param num_terms `NULL`, or a whole number: the most columns to keep.
#' @param outcome A string: the target's column. The default is the recipe's only outcome.
#' @param options A named list of further arguments of the smelt function.
#' @param role A string: the role of new columns.
#' @param skip `TRUE` or `FALSE`: skip the step when new data are baked?
#' @param id A string that identifies the step.
#' @returns The recipe, with the step added.
#' @examplesIf requireNamespace("recipes", quietly = TRUE)
#' steps <- recipes::recipe(Temp ~ ., airquality) |>
#'   step_smelt_preprocess(recipes::all_predictors(), method = c("YeoJohnson", "knnImpute")) |>
#'   step_smelt_select(recipes::all_predictors(), method = "mrmr", num_terms = 2) |>
#'   recipes::prep()
#' recipes::bake(steps, head(airquality))
#' recipes::tidy(steps, 2)
#' @export
step_smelt_preprocess <- function(recipe, ..., method = c("center", "scale"), num_comp = NULL,
                                  threshold = 0.95, neighbors = 5, degree = 2, outcome = NULL,
                                  options = list(), role = "predictor", skip = FALSE, id = NULL) {
  add_smelt_step(
    recipe, "smelt_preprocess", enquos(...), options, role, skip, id,
    method = method, num_comp = num_comp, threshold = threshold, neighbors = neighbors,
    degree = degree, outcome = outcome
  )
}

#' @rdname step_smelt_preprocess
#' @export
step_smelt_screen <- function(recipe, ..., threshold = 0.8, options = list(), skip = FALSE,
                              id = NULL) {
  add_smelt_step(recipe, "smelt_screen", enquos(...), options, NA, skip, id, threshold = threshold)
}

#' @rdname step_smelt_preprocess
#' @export
step_smelt_select <- function(recipe, ..., method = "auto", num_terms = NULL, threshold = NULL,
                              outcome = NULL, options = list(), skip = FALSE, id = NULL) {
  add_smelt_step(
    recipe, "smelt_select", enquos(...), options, NA, skip, id,
    method = method, num_terms = num_terms, threshold = threshold, outcome = outcome
  )
}

add_smelt_step <- function(recipe, kind, terms, options, role, skip, id, ...) {
  check_package("recipes", "A recipe step")
  check_that(inherits(recipe, "recipe"), recipe, "a recipe", "recipe")
  check_that(is.list(options) && is_named2(options), options, "a named list", "options")
  id <- id %||% recipes::rand_id(kind)
  step <- recipes::step(
    kind,
    terms = terms, role = role, trained = FALSE, ..., options = self_contained(options),
    columns = NULL, result = NULL, skip = check_flag(skip),
    id = check_that(is_string(id), id, "a string", "id")
  )
  class(step) <- append(class(step), "step_smelt", 1)
  recipes::add_step(recipe, step)
}

step_kind <- function(step) {
  sub("step_smelt_", "", class(step)[1], fixed = TRUE)
}

#' @exportS3Method recipes::prep
prep.step_smelt <- function(x, training, info = NULL, ...) {
  x$columns <- unname(recipes::recipes_eval_select(x$terms, training, info))
  x$trained <- TRUE
  if (length(x$columns) == 0) {
    return(x)
  }
  outcome <- x$outcome %||% info$variable[info$role %in% "outcome"]
  y <- if (length(outcome) == 1) training[[outcome]]
  data <- training[x$columns]
  learn <- switch(step_kind(x),
    preprocess = function(...) {
      preProcess(
        data, x$method,
        thresh = x$threshold, pcaComp = x$num_comp, k = x$neighbors, outcome = y,
        n.comp = if (is.numeric(x$num_comp)) x$num_comp, degree = x$degree, ...
      )
    },
    screen = function(...) screen_features(data, max_correlation = x$threshold, ...),
    select = function(...) {
      check_that(!is.null(y), x$outcome, "the name of one column", "outcome")
      select_features(data, y, x$method, k = x$num_terms, threshold = x$threshold, ...)
    }
  )
  x$result <- do.call(learn, x$options)
  x
}

#' @exportS3Method recipes::bake
bake.step_smelt <- function(object, new_data, ...) {
  result <- object$result
  if (is.null(result)) {
    return(new_data)
  }
  if (is_selection(result)) {
    return(new_data[!names(new_data) %in% setdiff(object$columns, result$selected)])
  }
  predict(result, new_data)
}

#' @export
print.step_smelt <- function(x, width = max(20, getOption("width") - 30), ...) {
  titles <- c(preprocess = "Preprocessing", screen = "Screening", select = "Selection")
  title <- paste(titles[[step_kind(x)]], "by smelt on ")
  recipes::print_step(x$columns, x$terms, x$trained, title, width)
  invisible(x)
}

# recipes rebuilds an updated step from a single class name.
#' @exportS3Method stats::update
update.step_smelt <- function(object, ...) {
  classes <- class(object)
  class(object) <- setdiff(classes, "step_smelt")
  `class<-`(stats::update(object, ...), classes)
}

#' @exportS3Method generics::tidy
tidy.step_smelt <- function(x, ...) {
  table <- if (is.null(x$result)) {
    list(terms = if (x$trained) character() else recipes::sel2char(x$terms))
  } else {
    generics::tidy(x$result)
  }
  names(table)[1] <- "terms"
  as_tidy(c(table, list(id = rep(x$id, length(table$terms)))))
}

#' @exportS3Method generics::tunable
tunable.step_smelt <- function(x, ...) {
  parameters <- list(
    num_comp = list(fun = "num_comp", range = c(1L, 4L)), threshold = list(fun = "threshold"),
    neighbors = list(fun = "neighbors"), degree = list(fun = "degree_int"),
    num_terms = list(fun = "num_terms", range = c(1L, 10L))
  )
  parameters <- parameters[names(parameters) %in% names(x)]
  each <- function(value) rep(value, length(parameters))
  as_tidy(list(
    name = names(parameters),
    call_info = lapply(unname(parameters), function(info) c(list(pkg = "dials"), info)),
    source = each("recipe"), component = each(class(x)[1]), component_id = each(x$id)
  ))
}

#' @exportS3Method generics::required_pkgs
required_pkgs.step_smelt <- function(x, ...) {
  "smelt"
}
