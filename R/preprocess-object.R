# The fitted object. Its state is the `steps`, the plan in `method`, the training `columns` and
# their `schema`. All else follows from those.

new_preprocess <- function(state) {
  object <- structure(with_caret_fields(with_layout(state)), class = "smelt_preprocess")
  add_checksum(validate_preprocess(object))
}

validate_preprocess <- function(object) {
  state <- unclass(object)
  is_whole <- function(step, name) {
    parts <- lapply(step[stated("by_column")[[name]]], column_parts)
    identical(step$method, name) && all(lengths(parts) == length(step$columns)) &&
      identical(step_role(step) == "extractor", is.character(step[["outputs"]]))
  }
  methods <- as.character(names(state$steps))
  ok <- identical(methods, intersect(names(method_table), methods)) &&
    all(unlist(Map(is_whole, state$steps, methods))) &&
    !anyNA(positions_in(columns_of(state$steps, "predictors"), state$schema$names)) &&
    !anyNA(positions_in(state$schema$names, state$columns))
  if (!ok) {
    stop_damaged()
  }
  object
}

# The positions of the columns in a `by_column` field, which is a vector, a list or a matrix.
column_parts <- function(field) {
  seq_len(if (is.matrix(field)) ncol(field) else length(field))
}

# Adds the `layout`: the `inputs` of the core, and which columns it has `changed` or only `imputed`;
# and those that are `consumed` by extractors or `removed`.
with_layout <- function(object) {
  steps <- object$steps
  names <- object$schema$names
  in_order <- function(found) if (identical(found, names)) names else names[names %in% found]
  in_core <- steps[names(steps) %in% names(stated("core"))]
  extractors <- steps_in_role(steps, "extractor")
  takers <- steps[names(steps) %in% methods_with("takes_components")]
  changed <- in_order(columns_of(steps_in_role(in_core, "map")))
  object$layout <- list(
    inputs = in_order(columns_of(in_core, "predictors")), changed = changed,
    imputed = setdiff(in_order(columns_of(steps_in_role(in_core, "imputer"))), changed),
    consumed = setdiff(
      in_order(columns_of(extractors)), c(object$method[["keep"]], columns_of(takers))
    ),
    removed = as.character(object$method[["remove"]])
  )
  object$generated <- lapply(extractors, `[[`, "outputs")
  # A column that every method skipped is not needed in new data.
  object$schema <- schema_subset(object$schema, names %in% columns_of(steps, "predictors"))
  object
}

steps_in_role <- function(steps, role) {
  steps[vapply(steps, step_role, "") == role]
}

# The columns that some steps work on, and any in their field `also`.
columns_of <- function(steps, also = NULL) {
  unite(c(lapply(steps, `[[`, "columns"), if (!is.null(also)) lapply(steps, `[[`, also)))
}

gone_columns <- function(object) {
  c(object$layout$removed, object$layout$consumed)
}

generated_names <- function(object) {
  as.character(unlist(object$generated, use.names = FALSE))
}

#' @export
prediction_parts.smelt_preprocess <- function(object) {
  some_fields(object, "steps", "schema", "columns", "layout", "generated", "fingerprint")
}
