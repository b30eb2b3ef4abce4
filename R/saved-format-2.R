# Objects that smelt 0.2 saved.

from_format_2 <- function(object) {
  check_earlier_checksum(object, "checksum", format_2_parts(object))
  object
}

# Rearranges the fields of a class whose layout has changed.
upgrade_format_2 <- function(object) {
  UseMethod("upgrade_format_2")
}

#' @export
upgrade_format_2.default <- function(object) {
  object
}

# Its trees had 16 bytes for each node.
from_wide_nodes <- function(trees) {
  run_core(rust_from_wide_nodes, trees, task = "Opening the trees")
}

# What the checksum of format 2 covers.
format_2_parts <- function(object) {
  if (is_forest(object)) {
    list(
      some_fields(object, "type", "coefs"), some_fields(.subset2(object, "forest"), "trees"),
      some_fields(
        .subset2(object, "smelt"), "schema", "outcome", "recipe", "leaves", "seen", "calibration",
        "calibrate", "quantile_levels", "quantile_slope"
      )
    )
  } else if (is_pipeline(object)) {
    stages <- some_fields(object, "screen", "preprocess", "forest")
    c(some_fields(object, "recipe", "inputs", "names"), list(!vapply(stages, is.null, TRUE)))
  } else if (inherits(object, "smelt_preprocess")) {
    some_fields(object, "steps", "schema", "columns", "layout", "generated", "fingerprint")
  } else if (inherits(object, "smelt_box_cox")) {
    some_fields(object, "lambda", "fudge", "least")
  } else {
    some_fields(object, "schema", "recipe", "design", "unseen", "sparse", "lambda")
  }
}
