# Predicting from a source into a new table of its engine's.

# Writes `apply(object, batch, ...)` of every batch. Only the columns named by `inputs(table)` are
# read into R. Of the result, those named by `changed(inputs)` and the new ones are kept; the
# engine copies the rest, so types that R lacks lose nothing.
predict_source <- function(object, newdata, inputs, path, overwrite, ..., apply = predict,
                           changed = function(inputs) NULL) {
  table <- as_any_table(newdata, "newdata")
  inputs <- inputs(table)
  job <- list(
    object = object, apply = apply, options = list(...), names = table$names,
    inputs = which(table$names %in% inputs)
  )
  result <- apply(object, table$stream$prototype, ...)
  job$outputs <- names(result)
  job$sources <- replace(match(job$outputs, table$names), job$outputs %in% changed(inputs), NA)
  job$types <- vapply(result[is.na(job$sources)], stored_type, "")
  with_engine_errors(source_engine(newdata)$write(newdata, job, path, check_flag(overwrite)))
}

stored_type <- function(x) {
  if (is.factor(x)) class(x)[1] else if (is.character(x) || is.logical(x)) typeof(x) else "double"
}

# The computed columns, from a data frame of the inputs.
run_job <- function(data, job) {
  rows <- nrow(data)
  columns <- replace(rep(list(logical(rows)), length(job$names)), job$inputs, data)
  data <- as_plain_frame(set_names(columns, job$names), rows)
  result <- do.call(job$apply, c(list(job$object, data), job$options))
  columns <- unname(unclass(result)[is.na(job$sources)])
  Map(function(x, type) unname(if (type == "double") as.double(x) else x), columns, job$types)
}

check_no_path <- function(path) {
  check_that(is.null(path), path, "NULL, unless newdata is in Arrow", "path")
}

# The names that a table has for a model's inputs.
inputs_of <- function(schema, recipe = NULL) {
  function(table) {
    if (is.null(recipe)) {
      return(table$names[locate_columns(table, schema)])
    }
    c(recipe$inputs, schema$names)
  }
}

preprocess_source <- function(object, newdata, path, overwrite) {
  worked <- object$schema$names %in% worked_columns(object$method)
  changed <- function(inputs) c(inputs[worked], unlist(object$generated))
  predict_source(object, newdata, inputs_of(object$schema), path, overwrite, changed = changed)
}

# `data`, followed by a forest's predictions under tidymodels' names.
with_predictions <- function(forest, data, ...) {
  found <- predict(forest, data, ...)
  added <- if (is.matrix(found)) {
    set_names(table_columns(as_table(unclass(found))), paste0(".pred_", colnames(found)))
  } else {
    set_names(list(found), if (is.factor(found)) ".pred_class" else ".pred")
  }
  clashes <- intersect(names(added), names(data))
  if (length(clashes) > 0) {
    stop_data("{.arg newdata} already has {.field {clashes}}.", column = clashes)
  }
  as_plain_frame(c(data, added), nrow(data))
}
