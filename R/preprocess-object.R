# The fitted object. Its state is the `steps`, the plan in `method`, the training `columns` and
# their `schema`. All else follows from those.

new_preprocess <- function(state) {
  object <- with_caret_fields(with_layout(state))
  class(object) <- "smelt_preprocess"
  add_checksum(object)
}

# For steps that were not just fitted, but come from a file.
validate_preprocess <- function(object) {
  state <- unclass(object)
  methods <- as.character(names(state$steps))
  places <- match(methods, names(method_table))
  ok <- !anyNA(places) && !is.unsorted(places, strictly = TRUE) &&
    !anyNA(positions_in(state$schema$names, state$columns))
  for (name in methods) {
    ok <- ok && is_whole_step(state$steps[[name]], name, state$schema)
  }
  if (ok) object else stop_damaged()
}

is_whole_step <- function(step, name, schema) {
  for (field in step[stated("by_column")[[name]]]) {
    if (length(column_parts(field)) != length(step$columns)) {
      return(FALSE)
    }
  }
  identical(step$method, name) &&
    identical(step_role(step) == "extractor", is.character(step[["outputs"]])) &&
    !anyNA(positions_in(c(step[["columns"]], step[["predictors"]]), schema$names))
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
  # The columns that the `chosen` steps work on, in the schema's order.
  worked <- function(chosen, also = NULL) {
    if (any(chosen)) in_order_of(columns_of(steps[chosen], also), names) else character()
  }
  roles <- vapply(steps, step_role, "")
  in_core <- runs_in_core(names(steps))
  changed <- worked(in_core & roles == "map")
  is_extractor <- roles == "extractor"
  consumed <- worked(is_extractor)
  if (length(consumed) > 0) {
    passed_on <- worked(names(steps) %in% methods_with("takes_components"))
    consumed <- setdiff(consumed, c(object$method[["keep"]], passed_on))
  }
  imputed <- worked(in_core & roles == "imputer")
  object$layout <- list(
    inputs = worked(in_core, "predictors"), changed = changed,
    imputed = if (length(imputed) > 0) setdiff(imputed, changed) else imputed,
    consumed = consumed, removed = as.character(object$method[["remove"]])
  )
  object$generated <- lapply(steps[is_extractor], `[[`, "outputs")
  # A column that every method skipped is not needed in new data.
  needed <- columns_of(steps, "predictors")
  if (!identical(needed, names)) {
    object$schema <- schema_subset(object$schema, names %in% needed)
  }
  object
}

steps_in_role <- function(steps, role) {
  steps[vapply(steps, step_role, "") == role]
}

# The columns that some steps work on, and any in their field `also`.
columns_of <- function(steps, also = NULL) {
  columns <- character()
  for (step in steps) {
    for (field in c("columns", also)) {
      more <- step[[field]]
      if (length(more) > 0 && !identical(more, columns)) {
        columns <- if (length(columns) == 0) more else union(columns, more)
      }
    }
  }
  columns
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
