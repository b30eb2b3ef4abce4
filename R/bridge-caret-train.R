#' caret's `train()`, with smelt inside
#'
#' Attach smelt after caret, and a script's calls to `train()` use smelt's [preProcess()] for
#' the argument `preProcess`, and [caret_forest()] for `method = "rf"`. Everything else,
#' resampling included, is [caret::train()]'s, and the same seed gives the same folds.
#'
#' Preprocessing is learned once for each resample, by [caret_model()], with the `preProcOptions` of
#' `trControl`. With a formula, rows with missing values need `na.action = na.pass`, in
#' `predict()` too. caret's `update()` refits with caret's own preprocessing, so it knows only
#' caret's methods. A formula turns dates, and [text that spells them][text-columns], into numbers,
#' so give `x` and `y` for `"dateParts"`.
#'
#' @param x A data frame, a matrix, a formula or a recipe.
#' @param ... The other arguments of [caret::train()].
#' @returns An ordinary `train` object, whose `preProcess` is smelt's.
#' @seealso [caret_model()], to select features inside the resampling too.
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' set.seed(1)
#' train(
#'   Temp ~ ., airquality,
#'   method = "rf", preProcess = c("YeoJohnson", "knnImpute"), na.action = na.pass,
#'   trControl = caret::trainControl("cv", 5)
#' )
#' @export
train <- function(x, ...) {
  check_package("caret", "Training")
  check_that(!missing(x) || ...length() > 0, NULL, "given", "x")
  attach_caret_behind()
  env <- new.env(parent = parent.frame())
  written <- match.call()
  args <- as.list(written)[-1]
  first <- if (missing(x)) ...elt(1) else x
  if (missing(x) || inherits(x, "formula")) {
    names(args)[names(args) == "x"] <- ""
  }
  # The first argument has been evaluated, and must not be again.
  env$.first <- first
  args[[1]] <- quote(.first)
  args <- name_train_arguments(args, first)

  is_formula <- inherits(first, "formula")
  wanted <- c("method", "preProcess", "trControl", "tuneGrid", if (is_formula) "data")
  given <- lapply(args[intersect(wanted, names(args))], eval, env)
  plan <- plan_training(given, first)
  inputs <- if (is_formula && is.data.frame(given$data)) train_inputs(first, given$data)
  plan$args$data <- inputs$data %||% given$data
  args[names(plan$args)] <- lapply(paste0(".", names(plan$args)), as.name)
  list2env(set_names(plan$args, paste0(".", names(plan$args))), env)
  # caret keeps the user's own vectors, which data.table could later edit in place.
  fit <- duplicate(eval(as.call(c(quote(caret::train), args)), env))
  fit$call <- duplicate(written)
  if (!is.null(inputs)) {
    attr(fit$terms, "predvars") <- read_like_training(attr(fit$terms, "predvars"), inputs)
  }
  as_native_train(fit, given, plan)
}

# caret's formula method reads the storage of columns. It gets `data` whose storage is their value,
# and the `terms`, `units` and `calendars` say how new data become like them.
train_inputs <- function(formula, data) {
  columns <- formula_columns(data, "data")
  found <- evaluate_formula(formula, columns)
  model <- found$model
  recipe <- new_recipe(model$variables, found$values, columns, found$env, nrow(data))
  used <- which(names(data) %in% c(recipe$inputs, all.vars(model$response)))
  table <- as_table(as_plain_frame(columns, nrow(data)), "data")
  is_text <- table$kinds == "text" & table$names %in% names(model$variables)
  table <- with_dates(table, which(is_text))
  if (is.symbol(model$response)) {
    check_misread(table, which(table$names == as.character(model$response)))
  }
  dated <- used[table$kinds[used] %in% calendar_kinds]
  columns[dated] <- table$data[dated]
  classed <- used[vapply(columns[used], function(x) is.object(x) && !is.factor(x), TRUE)]
  values <- lapply(columns[classed], model_matrix_column)
  calendars <- lapply(classed, function(column) {
    if (column %in% dated) schema_column(new_schema(table, column), 1)
  })
  if (length(classed) > 0 || inherits(data, "sf")) {
    data <- as.data.frame(data)
    data[classed] <- values
    data[geometry_columns(data)] <- NULL
  }
  list(
    data = data, terms = recipe$expressions, units = lapply(columns[classed], unit_of),
    calendars = calendars
  )
}

model_matrix_column <- function(x, unit = NULL, name = NULL, calendar = NULL) {
  x <- in_unit(standard_column(x), unit, name)
  if (!is.null(calendar)) {
    return(conform_dates(x, column_kind(x), calendar))
  }
  if (column_kind(x) == "number") plain_numbers(x) else x
}

read_like_training <- function(predvars, inputs) {
  readers <- Map(function(name, unit, calendar) {
    as.call(list(model_matrix_column, as.name(name), unit, name, calendar))
  }, names(inputs$units), inputs$units, inputs$calendars)
  for (index in seq_along(predvars)[-1]) {
    term <- inputs$terms[[expression_label(predvars[[index]])]] %||% predvars[[index]]
    predvars[[index]] <- do.call(substitute, list(term, readers))
  }
  predvars
}

# caret attaches itself while it trains, which would put its functions in front of smelt's.
attach_caret_behind <- function() {
  position <- match("package:smelt", search())
  for (package in if (!is.na(position)) c("ggplot2", "lattice", "caret")) {
    if (!paste0("package:", package) %in% search()) {
      attachNamespace(package, position + 1)
    }
  }
}

# Gives each argument its full name in the method of caret's that takes it.
name_train_arguments <- function(args, first) {
  named <- function(class, args, ...) {
    definition <- utils::getS3method("train", class, envir = asNamespace("caret"))
    as.list(match.call(definition, as.call(c(quote(train), args)), ...))[-1]
  }
  if (!inherits(first, "formula")) {
    return(named(if (inherits(first, "recipe")) "recipe" else "default", args))
  }
  # Arguments that only stand for the caller's dots stay as they are.
  own <- named("formula", args, expand.dots = FALSE)
  passed_on <- named("default", c(list(x = 0, y = 0), own$...))
  c(own[names(own) != "..."], passed_on[!names2(passed_on) %in% c("x", "y")])
}

# The `args` that caret gets in place of those `given`, and the `spec` of the wrapped model.
plan_training <- function(given, first) {
  method <- given$method %||% "rf"
  control <- given$trControl %||% caret::trainControl()
  if ("nodesize" %in% sub("^[.]", "", names(given$tuneGrid))) {
    method <- with_tuned_nodesize(method)
  }
  model <- if (identical(method, "rf")) caret_forest() else method
  wrapped <- if (is.list(method)) method$smelt
  sampling <- control$sampling
  if (!is.null(sampling)) {
    sampling <- utils::getFromNamespace("parse_sampling", "caret")(sampling)
  }
  is_ours <- is.list(model) && identical(model$method, "smelt_forest")
  if (inherits(first, "recipe")) {
    check_recipe_out_of_bag(first, control)
    return(list(args = replace(given, "method", list(model))))
  }
  if (is.null(given$preProcess) && is.null(wrapped) && !(is_ours && !is.null(sampling))) {
    return(list(args = replace(given, "method", list(model))))
  }
  spec <- wrapped
  if (is.null(spec) || !is.null(given$preProcess)) {
    spec <- spec_with_preprocessing(wrapped, method, given$preProcess, control)
  }
  # caret would sample before it calls the model, and lose track of the rows.
  spec[c("sampling", "is_native")] <- list(sampling, TRUE)
  control$sampling <- NULL
  if (identical(control$method, "oob")) {
    check_out_of_bag(spec)
  }
  given[c("method", "preProcess", "trControl")] <- list(wrap_model(spec), NULL, control)
  list(args = given, spec = spec)
}

with_tuned_nodesize <- function(method) {
  if (!is_string(if (is.list(method)) method$method else method, c("rf", "smelt_forest"))) {
    return(method)
  }
  spec <- if (is.list(method)) method$smelt
  model <- caret_forest(nodesize = TRUE)
  if (is.null(spec)) model else wrap_model(replace(spec, "model", list(model)))
}

spec_with_preprocessing <- function(wrapped, method, preProcess, control) {
  if (!is.null(wrapped$preProcess)) {
    stop_argument("Give {.arg preProcess} to {.fn train} or to {.fn caret_model}, not to both.",
      arg = "preProcess"
    )
  }
  spec <- caret_model(wrapped$model %||% method, preProcess, wrapped$select)$smelt
  spec$options <- as.list(control$preProcOptions)
  names(spec$options)[names(spec$options) == "ICAcomp"] <- "n.comp"
  spec
}

check_recipe_out_of_bag <- function(recipe, control) {
  for (step in if (identical(control$method, "oob")) recipe$steps) {
    check_out_of_bag(list(
      preProcess = if (inherits(step, "step_smelt_preprocess")) step$method,
      select = if (inherits(step, "step_smelt_select")) step$method
    ))
  }
}

# Moves the final preprocessing to where caret keeps its own, and applies it from.
as_native_train <- function(fit, given, plan) {
  method <- given$method %||% "rf"
  if (is_string(method)) {
    fit$method <- method
  }
  spec <- plan$spec
  if (is.null(spec)) {
    return(fit)
  }
  record <- attr(fit$finalModel, "smelt")
  fit$preProcess <- record$preprocess
  attr(fit$finalModel, "smelt")$is_applied <- TRUE
  fit$control$sampling <- spec$sampling
  spec[c("preProcess", "sampling")] <- NULL
  fit$modelInfo <- wrap_model(spec)
  fit
}
