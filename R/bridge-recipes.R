#' recipes steps for preprocessing and selection
#'
#' `step_smelt_preprocess()` learns [preProcess()] on the chosen columns. `step_smelt_screen()`
#' and `step_smelt_select()` drop those that [screen_features()] or [select_features()] do not
#' keep. `tidy()` on a trained step gives the [tidy()][tidy.smelt_preprocess] table of its result.
#'
#' A step takes the recipe's case weights as its `weights`. If it does not use the outcome,
#' frequency weights count a row exactly that many times. The outcome is never changed. Under
#' `"targetEncode"`, `prep()` encodes each training row without its own outcome, and `bake()` knows
#' such a row again by all its predictors.
#'
#' @section Tuning:
#' `num_comp`, `threshold`, `neighbors`, `degree` and `num_terms` can be `tune()`, and have
#' the dials parameters of those names.
#'
#' @param recipe A recipe.
#' @param ... Selectors of the columns, as in [recipes::selections].
#' @param method The `method` of [preProcess()] or of [select_features()].
#' @param num_comp `NULL`, or a whole number of principal or independent components. With 0,
#'   the columns stay as they are.
#' @param threshold `NULL` for the default, or a number: the share of variance that components
#'   must hold, or else the correlation that makes a column redundant, or the score that a kept
#'   column must exceed.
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
                                  threshold = NULL, neighbors = 5, degree = 2, outcome = NULL,
                                  options = list(), role = "predictor", skip = FALSE, id = NULL) {
  add_smelt_step(
    recipe, "smelt_preprocess", enquos(...), options, role, skip, id,
    method = method, num_comp = num_comp, threshold = threshold, neighbors = neighbors,
    degree = degree, outcome = outcome
  )
}

#' @rdname step_smelt_preprocess
#' @export
step_smelt_screen <- function(recipe, ..., threshold = NULL, options = list(), skip = FALSE,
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
  recipes::add_step(recipe, step)
}

step_kind <- function(step) {
  sub("step_smelt_", "", class(step)[1], fixed = TRUE)
}

#' @rawNamespace S3method(recipes::prep, step_smelt_preprocess, prep_step)
#' @rawNamespace S3method(recipes::prep, step_smelt_screen, prep_step)
#' @rawNamespace S3method(recipes::prep, step_smelt_select, prep_step)
prep_step <- function(x, training, info = NULL, ...) {
  x$columns <- unname(recipes::recipes_eval_select(x$terms, training, info))
  x$trained <- TRUE
  if (length(x$columns) == 0) {
    return(x)
  }
  outcome <- x$outcome %||% info$variable[info$role %in% "outcome"]
  y <- if (length(outcome) == 1) training[[outcome]]
  data <- weighted_step_rows(x, training[x$columns], y, recipes::get_case_weights(info, training))
  learn <- switch(step_kind(x),
    preprocess = function(...) {
      predictors <- union(x$columns, info$variable[info$role %in% "predictor"])
      is_readable <- is_survival(y) || column_kind(standard_column(y)) != "other"
      preProcess(
        data$x[setdiff(x$columns, if (length(outcome) > 1 || !is_readable) outcome)], ...,
        outcome = if (is_readable) data$y else FALSE, .with_folds = TRUE,
        .keyed = if (uses_outcome(x)) training[predictors]
      )
    },
    screen = function(...) screen_features(data$x, ...),
    select = function(...) {
      check_that(!is.null(y), x$outcome, "the name of one column", "outcome")
      select_features(data$x, y, x$method, k = x$num_terms, threshold = x$threshold, ...)
    }
  )
  # A role may name any of the recipe's columns.
  options <- x$options
  named <- role_columns(options[names(options) %in% names(role_readers)])
  options[names(named)] <- read_roles(as.list(named), nrow(training), as_table(training))
  weights <- if (is.null(x$options[["weights"]])) data[names(data) == "weights"]
  result <- do.call(learn, c(step_arguments(x), weights, options))
  x$result <- if (is_selection(result)) result else result$fit
  if (step_kind(x) == "preprocess") {
    # recipes bakes the training rows next, as it would any others. That call empties this.
    x$pending <- new_environment(list(rows = training[x$columns], folds = result$folds))
  }
  x
}

step_arguments <- function(step) {
  if (step_kind(step) != "preprocess") {
    is_set <- step_kind(step) == "screen" && !is.null(step$threshold)
    return(if (is_set) list(max_correlation = step$threshold))
  }
  method <- step$method
  is_components <- method_names(method) %in% c("pca", "ica")
  count <- step$num_comp
  if (isTRUE(count == 0)) {
    method <- method[!is_components]
    count <- NULL
  }
  arguments <- list(
    method = method, pcaComp = if (!identical(method_names(method)[is_components], "ica")) count,
    k = step$neighbors, degree = step$degree,
    n.comp = if (is.numeric(count)) count
  )
  arguments[[if (any(is_components)) "thresh" else "cutoff"]] <- step$threshold
  arguments
}

uses_outcome <- function(step) {
  step_kind(step) == "select" || any(method_names(step[["method"]]) %in% methods_with("supervised"))
}

# The `x`, `y` and any `weights` that a step learns from.
weighted_step_rows <- function(step, x, y, weights) {
  if (is.null(weights)) {
    return(list(x = x, y = y))
  }
  counts <- replace(as.double(unclass(weights)), is.na(weights), 0)
  if (!inherits(weights, "hardhat_frequency_weights") || uses_outcome(step)) {
    return(list(x = x, y = y, weights = counts))
  }
  check_size(sum(counts) * length(x), "The rows, repeated by their frequencies,")
  rows <- rep(seq_along(counts), counts)
  list(x = x[rows, ], y = take_rows(y, rows))
}

#' @rawNamespace S3method(recipes::bake, step_smelt_preprocess, bake_step)
#' @rawNamespace S3method(recipes::bake, step_smelt_screen, bake_step)
#' @rawNamespace S3method(recipes::bake, step_smelt_select, bake_step)
bake_step <- function(object, new_data, ...) {
  result <- object$result
  if (is.null(result)) {
    return(new_data)
  }
  if (is_selection(result)) {
    return(new_data[!names(new_data) %in% setdiff(object$columns, result$selected)])
  }
  pending <- object[["pending"]]
  if (length(pending) == 0) {
    return(predict(result, new_data))
  }
  on.exit(env_unbind(pending, c("rows", "folds")))
  is_training <- identical(new_data[object$columns], pending$rows)
  transform_batch(result, new_data, is_training, if (is_training) pending$folds)
}

#' @rawNamespace S3method(print, step_smelt_preprocess, print_smelt_step)
#' @rawNamespace S3method(print, step_smelt_screen, print_smelt_step)
#' @rawNamespace S3method(print, step_smelt_select, print_smelt_step)
print_smelt_step <- function(x, width = max(20, getOption("width") - 30), ...) {
  titles <- c(preprocess = "Preprocessing", screen = "Screening", select = "Selection")
  title <- paste(titles[[step_kind(x)]], "by smelt on ")
  recipes::print_step(x$columns, x$terms, x$trained, title, width)
  invisible(x)
}


#' @rawNamespace S3method(generics::tidy, step_smelt_preprocess, tidy_step)
#' @rawNamespace S3method(generics::tidy, step_smelt_screen, tidy_step)
#' @rawNamespace S3method(generics::tidy, step_smelt_select, tidy_step)
tidy_step <- function(x, ...) {
  table <- if (is.null(x$result)) {
    list(terms = if (x$trained) character() else recipes::sel2char(x$terms))
  } else {
    generics::tidy(x$result)
  }
  names(table)[1] <- "terms"
  as_tidy(c(table, list(id = rep(x$id, length(table$terms)))))
}

#' @rawNamespace S3method(generics::tunable, step_smelt_preprocess, tunable_step)
#' @rawNamespace S3method(generics::tunable, step_smelt_screen, tunable_step)
#' @rawNamespace S3method(generics::tunable, step_smelt_select, tunable_step)
tunable_step <- function(x, ...) {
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

#' @rawNamespace S3method(generics::required_pkgs, step_smelt_preprocess, required_pkgs_step)
#' @rawNamespace S3method(generics::required_pkgs, step_smelt_screen, required_pkgs_step)
#' @rawNamespace S3method(generics::required_pkgs, step_smelt_select, required_pkgs_step)
required_pkgs_step <- function(x, ...) {
  "smelt"
}
