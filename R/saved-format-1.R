# Objects that smelt 0.1 saved.

from_format_1 <- function(object) {
  has_no_trees <- inherits(object, "smelt_forest") && is.null(.subset2(object, "forest"))
  is_whole <- identical(attr(object, "shape"), structure_checksum(format_1_parts(object)))
  if (!is_whole && !has_no_trees) {
    stop_damaged()
  }
  attr(object, "shape") <- NULL
  object <- upgrade_format_1(object)
  object$format_version <- format_version
  add_checksum(object)
}

# Rearranges the fields of a class whose layout has changed.
upgrade_format_1 <- function(object) {
  UseMethod("upgrade_format_1")
}

#' @export
upgrade_format_1.default <- function(object) {
  object
}

# What the checksum of format 1 covers.
format_1_parts <- function(object) {
  if (inherits(object, "smelt_forest")) {
    list(
      some_fields(object, "type", "coefs"), some_fields(.subset2(object, "forest"), "trees"),
      some_fields(.subset2(object, "smelt"), "schema", "outcome", "recipe", "leaves")
    )
  } else if (inherits(object, "smelt_preprocess")) {
    some_fields(
      object, "method", "schema", "columns", "generated", "wildcards", "func", "invHyperbolicSine",
      "bc", "yj", "et", "mean", "std", "ranges", "rangeBounds", "data", "donors", "k", "knnSummary",
      "bagImp", "bag_predictors", "median", "fill_mean", "fill_mode", "threshold", "unseen",
      "degree", "rotation", "pca", "ica", "lda"
    )
  } else {
    some_fields(object, "schema", "recipe", "design", "unseen", "sparse", "lambda", "fudge")
  }
}
