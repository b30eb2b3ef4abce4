# Opening a fitted object, which may have been saved by another release or edited since.

format_version <- 3L

# The object in today's format. Every method calls this once, on entry, and uses the result.
open_object <- function(object) {
  version <- if (is.list(object)) .subset2(object, "format_version")
  if (identical(version, format_version)) {
    return(object)
  }
  if (!is_scalar_integerish(version, finite = TRUE)) {
    stop_damaged()
  }
  if (version > format_version) {
    stop_object("This object was saved by a newer smelt. Update smelt to use it.")
  }
  if (version < format_version) {
    object <- upgrade_format_2(if (version == 1) from_format_1(object) else from_format_2(object))
    object$format_version <- format_version
    object <- add_checksum(object)
  }
  object
}

# Users remove a forest's trees to save space, and it still prints.
check_earlier_checksum <- function(object, attribute, parts) {
  has_no_trees <- is_forest(object) && is.null(.subset2(object, "forest"))
  if (!has_no_trees && !identical(attr(object, attribute), structure_checksum(parts))) {
    stop_damaged()
  }
}

# As open_object(), for the methods that read the parts that make predictions.
open_for_prediction <- function(object) {
  object <- open_object(object)
  if (!identical(attr(object, "checksum"), structure_checksum(prediction_parts(object)))) {
    stop_damaged()
  }
  object
}

add_checksum <- function(object) {
  `attr<-`(object, "checksum", structure_checksum(prediction_parts(object)))
}

# A hash of types and lengths, which takes no reading of the values.
structure_checksum <- function(parts) {
  call_core(rust_structure_checksum, parts)
}

# The parts that prediction reads. Others may be removed to save space. Saved objects hold a
# checksum of these, so changing what a method returns takes a new format version.
prediction_parts <- function(object) {
  UseMethod("prediction_parts")
}

#' @export
prediction_parts.default <- function(object) {
  some_fields(object, "schema", "recipe", "design", "unseen", "sparse", "lambda")
}

some_fields <- function(x, ...) {
  if (is.list(x)) .subset(x, c(...))
}
