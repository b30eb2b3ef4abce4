# What every explanation starts from: a forest, and rows in the form that its trees read.

# The `forest` of a forest or a pipeline, its `rows`, and the user's `data` behind them. Without
# `data`, the training table is looked for where the user stands.
explained <- function(object, data, env, arg) {
  ok <- is_forest(object) || is_pipeline(object)
  check_that(ok, object, "a forest from randomForest(), or a pipeline", "object")
  object <- open_object(object)
  forest <- if (is_pipeline(object)) object$forest else object
  kept_trees(forest)
  forest <- unclass(open_for_prediction(forest))
  rows_of <- function(data) {
    new_rows(forest, if (is_pipeline(object)) staged_rows(object, data) else data, arg)
  }
  if (!is.null(data)) {
    rows <- rows_of(data)
    check_has_rows(rows$table)
    return(list(forest = forest, rows = rows, data = data))
  }
  data <- training_table(object, env)
  rows <- if (!is.null(data)) without_warnings(
    tryCatch(rows_of(data), error = function(error) NULL)
  )
  if (is.null(rows) || !are_training_rows(forest, rows)) {
    stop_argument(
      c("{.arg {arg}} is needed.", i = "A forest does not store the table that it was grown on."),
      arg = arg
    )
  }
  list(forest = forest, rows = rows, data = data)
}

# The table that the call names, if it is a variable or a part of one.
training_table <- function(object, env) {
  source <- object$call$data %||% object$call$x
  is_plain <- all(
    setdiff(all.names(source), all.vars(source)) %in% c("[", "[[", "$", "-", ":", "c")
  )
  data <- if (is_plain) tryCatch(eval(source, env), error = function(error) NULL)
  omitted <- object[["na.action"]]
  if (length(omitted) > 0 && length(dim(data)) == 2) take_rows(data, -omitted) else data
}

are_training_rows <- function(forest, rows) {
  identical(rows_key(rows), forest$smelt[["key"]])
}

# The forest's predictors as the user gave them, or as dates, in the forest's order.
predictor_data <- function(forest, rows) {
  schema <- forest$smelt$schema
  data <- plain_table(rows$table, locate_columns(rows$table, schema))
  data <- with_schema_dates(data, schema, seq_along(data))
  structure(data, names = importance_names(schema), row.names = make.unique(rows$labels))
}

feature_positions <- function(forest, features, arg) {
  names <- importance_names(forest$smelt$schema)
  check_that(is.character(features) && length(features) > 0, features, "names of predictors", arg)
  if (!all(features %in% names)) {
    stop_argument("The forest has no predictor {.field {setdiff(features, names)}}.", arg = arg)
  }
  match(features, names)
}

# The class to show: the one that is asked for, or else the last.
shown_class <- function(class, classes) {
  if (!is.null(classes)) check_choice(class %||% classes[length(classes)], classes, "class")
}

prediction_label <- function(type, class = NULL) {
  if (!is.null(class)) {
    paste("Probability of", printable(class))
  } else {
    if (type == "survival") "Predicted risk" else "Prediction"
  }
}
