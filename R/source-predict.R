# Predicting from a source into a new table of its engine's.

# Writes `apply(object, batch, ...)` of every batch. Only the columns named by `inputs(table)` are
# read into R. Of the result, those named by `changed(inputs)` and the new ones are kept; the
# engine copies the rest, so types that R lacks lose nothing. Of the 64-bit integers that change,
# only those named in `whole` stay whole.
predict_source <- function(object, newdata, inputs, path, overwrite, ..., apply = predict,
                           changed = function(inputs) NULL, whole = NULL) {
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
  job$types[job$types == "integer64" & !names(job$types) %in% whole] <- "double"
  job$prototypes <- unname(unclass(result)[is.na(job$sources)])
  with_engine_errors(source_engine(newdata)$write(newdata, job, path, check_flag(overwrite)))
}

stored_type <- function(x) {
  classes <- c("ordered", "factor", "Date", "POSIXct", "difftime", "integer64")
  c(intersect(classes, class(x)), if (is.character(x) || is.logical(x)) typeof(x), "double")[1]
}

# The computed columns, from a data frame of the inputs.
run_job <- function(data, job, offset = 0) {
  rows <- nrow(data)
  columns <- replace(rep(list(logical(rows)), length(job$names)), job$inputs, data)
  data <- structure(as_plain_frame(set_names(columns, job$names), rows), smelt_offset = offset)
  result <- do.call(job$apply, c(list(job$object, data), job$options))
  columns <- unname(unclass(result)[is.na(job$sources)])
  Map(function(x, type) unname(if (type == "double") as_doubles(x) else x), columns, job$types)
}

as_doubles <- function(x) {
  as.double(plain_numbers(x))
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

preprocess_source <- function(object, newdata, path, overwrite, is_training) {
  table <- as_any_table(newdata, "newdata")
  found <- locate_columns(table, object$schema)
  names <- object$schema$names
  of <- function(roles) {
    unite(lapply(Filter(function(step) step_role(step) %in% roles, object$steps), `[[`, "columns"))
  }
  imputed <- which(names %in% setdiff(of("imputer"), of("map")))
  is_changed <- names %in% of("map")
  is_changed[imputed] <- may_be_filled(table, found[imputed])
  fills <- lapply(object$steps[c("medianImpute", "meanImpute")], `[[`, "values")
  fills <- unlist(unname(fills))
  predict_source(
    object, newdata, inputs_of(object$schema), path, overwrite,
    is_training = is_training %||% is_training_table(object$fingerprint, table),
    apply = transform_batch, whole = names(which(fills == trunc(fills %||% 0))),
    changed = function(inputs) c(inputs[is_changed], unlist(object$generated))
  )
}

# Filling would turn whole numbers into doubles, so one pass finds those that need none.
may_be_filled <- function(table, columns) {
  prototype <- table$stream$prototype
  is_whole <- vapply(prototype[columns], function(x) is.integer(x) || inherits(x, "integer64"), NA)
  types <- attr(prototype, "spark_types")[columns]
  is_whole[types %in% c("Byte", "Short", "Integer", "Long", "Decimal")] <- TRUE
  whole <- which(is_whole & table$kinds[columns] == "number")
  if (length(whole) == 0) {
    return(rep(TRUE, length(columns)))
  }
  request <- list(kind = "moments", columns = columns[whole])
  found <- scan_stream(table$stream, moments = request, needs_rows = FALSE)
  counts <- matrix(found$moments %||% 0, packed_moments)[1, ]
  replace(rep(TRUE, length(columns)), whole, counts < found$rows)
}

# `data`, followed by a forest's predictions under tidymodels' names.
with_predictions <- function(forest, data, ...) {
  found <- predict(forest, data, ...)
  names(found) <- if (is.data.frame(found)) names(found)
  added <- if (!is.null(dim(found))) {
    columns <- if (is.data.frame(found)) c(found) else table_columns(as_table(unclass(found)))
    set_names(columns, paste0(".pred_", colnames(found)))
  } else {
    set_names(list(found), if (is.factor(found)) ".pred_class" else ".pred")
  }
  clashes <- intersect(names(added), names(data))
  if (length(clashes) > 0) {
    stop_data("{.arg newdata} already has {.field {clashes}}.", column = clashes)
  }
  as_plain_frame(c(data, added), nrow(data))
}
