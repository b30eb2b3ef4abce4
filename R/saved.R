# Telling whether a fitted object, perhaps read from a file, can be used.

format_version <- 1L

check_format <- function(object) {
  version <- if (is.list(object)) .subset2(object, "format_version")
  if (!is_scalar_integerish(version, finite = TRUE)) {
    stop_damaged()
  }
  if (version > format_version) {
    stop_object("This object was saved by a newer smelt. Update smelt to use it.")
  }
  object
}

# The parts that prediction reads. Others may be stripped to save space. Saved objects hold a
# hash of these, so changing the lists takes a new format version.
sealed_parts <- function(object) {
  fields <- function(x, ...) if (is.list(x)) .subset(x, c(...))
  if (inherits(object, "smelt_forest")) {
    list(
      fields(object, "type", "coefs"), fields(.subset2(object, "forest"), "trees"),
      fields(.subset2(object, "smelt"), "schema", "outcome", "recipe", "leaves")
    )
  } else if (inherits(object, "smelt_preprocess")) {
    fields(
      object, "method", "schema", "columns", "generated", "wildcards", "func", "invHyperbolicSine",
      "bc", "yj", "et", "mean", "std", "ranges", "rangeBounds", "data", "donors", "k", "knnSummary",
      "bagImp", "bag_predictors", "median", "fill_mean", "fill_mode", "threshold", "unseen",
      "degree", "rotation", "pca", "ica", "lda"
    )
  } else {
    fields(object, "schema", "recipe", "design", "unseen", "sparse", "lambda", "fudge")
  }
}

# Records the types and lengths of the parts, which takes no reading of their values.
seal <- function(object) {
  `attr<-`(object, "shape", rust_shape(sealed_parts(object)))
}

check_intact <- function(object) {
  if (!identical(attr(check_format(object), "shape"), rust_shape(sealed_parts(object)))) {
    stop_damaged()
  }
  object
}
