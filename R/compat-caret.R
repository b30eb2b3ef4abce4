# caret's fields of a preProcess object, which follow from the steps.

caret_fields <- c(
  "dim", "bc", "yj", "et", "invHyperbolicSine", "mean", "std", "ranges", "rotation", "method",
  "thresh", "pcaComp", "numComp", "ica", "wildcards", "k", "knnSummary", "bagImp", "median", "data",
  "rangeBounds"
)

no_caret_fields <- structure(vector("list", length(caret_fields)), names = caret_fields)

with_caret_fields <- function(object) {
  own <- c(object, reported_fields(object$steps))
  replace(no_caret_fields, names(own), own)
}

reported_fields <- function(steps) {
  fields <- NULL
  for (step in steps) {
    report <- stated("fields")[[step$method]]
    fields <- c(fields, if (!is.null(report)) report(step))
  }
  fields
}

# The donors are looked up when they are asked for, so that a saved object holds them only once.
#' @export
`[[.smelt_preprocess` <- function(x, i, ...) {
  (if (identical(i, "data")) .subset2(x, "steps")[["knnImpute"]][["donors"]]) %||% NextMethod()
}

#' @export
`$.smelt_preprocess` <- function(x, name) {
  x[[name, exact = FALSE]]
}
