# The stages that come before a model: screening, preprocessing and selection, in that order.
#
# A `spec` has each stage's settings or NULL, and the `options` of preProcess(). A `record` has the
# fitted stages, and the `names` of the columns that reach the model.

check_stages <- function(preProcess, select) {
  if (!is.null(preProcess)) {
    check_method_names(method_names(preProcess))
  }
  is_selector <- is.null(select) || is_string(select) || is.list(select) || is.function(select)
  check_that(is_selector, select, "a method's name, a list of arguments or a function", "select")
}

method_names <- function(method) {
  if (is.list(method)) names(method) else method
}

# The names of the stages that use the response.
supervised_stages <- function(spec) {
  c(
    intersect(method_names(spec$preProcess), methods_with("supervised")),
    if (!is.null(spec$select)) "select"
  )
}

# The `record`, and the training rows `x` as the model is to see them.
learn_stages <- function(spec, x, y, groups = NULL) {
  record <- list()
  if (!is.null(spec[["screen"]])) {
    record$screen <- do.call(function(...) screen_features(x, ...), spec$screen)
    x <- as_predictors(columns_named(x, check_some_left(record$screen$selected)))
  }
  if (!is.null(spec$preProcess)) {
    outcome <- if (!is_survival(y)) y
    learn <- function(...) fit_transform(x, spec$preProcess, outcome = outcome, ...)
    learned <- do.call(learn, spec$options)
    record$preprocess <- learned$fit
    x <- learned$data
  }
  if (!is.null(spec$select)) {
    record$selection <- run_selector(spec$select, x, y, groups)
  }
  selection <- record$selection
  record$names <- if (is_selection(selection)) selection$selected else selection %||% colnames(x)
  list(record = record, x = columns_named(x, check_some_left(record$names)))
}

check_some_left <- function(names) {
  if (length(names) == 0) {
    stop_data(c(
      "No feature is left for the model.",
      i = "To keep the best ones however weak they are, give the selection a {.arg k}."
    ), has_no_features = TRUE)
  }
  names
}

run_selector <- function(select, x, y, groups = NULL) {
  if (!is.function(select)) {
    select <- as.list(select)
    select$groups <- if (!is.null(select[["folds"]])) groups
    return(do.call(function(...) select_features(x, y, ...), select))
  }
  selection <- select(x, y)
  ok <- is_selection(selection) || is.character(selection)
  check_that(ok, selection, "a selection or column names", "select()")
}

apply_stages <- function(record, newdata) {
  if (!is.null(record[["screen"]])) {
    newdata <- predict(record$screen, newdata)
  }
  if (!is.null(record$preprocess) && !isTRUE(record$is_applied)) {
    newdata <- predict(record$preprocess, newdata)
  }
  columns_named(newdata, record$names)
}

columns_named <- function(x, names) {
  if (identical(colnames(x), names)) {
    return(x)
  }
  found <- match(names, colnames(x))
  if (anyNA(found)) {
    stop_absent(names[is.na(found)], "newdata")
  }
  rebuild(x, found)
}
