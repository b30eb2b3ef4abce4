# Objects that smelt 0.1 saved.

from_format_1 <- function(object) {
  check_earlier_checksum(object, "shape", format_1_parts(object))
  upgrade_format_1(`attr<-`(object, "shape", NULL))
}

# Rearranges the fields of a class whose layout has changed.
upgrade_format_1 <- function(object) {
  UseMethod("upgrade_format_1")
}

#' @export
upgrade_format_1.default <- function(object) {
  object
}

#' @export
upgrade_format_1.smelt_box_cox <- function(object) {
  summary <- object[["summary"]]
  object$least <- if (is.numeric(summary) && length(summary) > 0) summary[[1]] else NaN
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
