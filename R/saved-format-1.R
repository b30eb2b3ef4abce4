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

#' @export
upgrade_format_1.smelt_box_cox <- function(object) {
  summary <- object[["summary"]]
  object$least <- if (is.numeric(summary) && length(summary) > 0) summary[[1]] else NaN
  object
}

# Format 1 kept each method's state in fields of the object itself.
#' @export
upgrade_format_1.smelt_preprocess <- function(object) {
  old <- unclass(object)
  plan <- old$method
  planned <- planned_methods(old)
  steps <- lapply(set_names(planned), function(name) {
    c(
      list(method = name, columns = plan[[name]]), format_1_state(old, name),
      if (!is.null(old$generated[[name]])) list(outputs = old$generated[[name]])
    )
  })
  kept <- c(
    "dim", "method", "thresh", "pcaComp", "wildcards", "k", "knnSummary", "rangeBounds", "n_rows",
    "threshold", "degree", "func", "inverse_func", "unseen", "notes", "columns", "schema"
  )
  object <- c(old[intersect(kept, names(old))], list(steps = steps))
  structure(with_caret_fields(with_layout(object)), class = "smelt_preprocess")
}

format_1_state <- function(old, name) {
  columns <- old$method[[name]]
  places <- match(columns, old$schema$names)
  switch(name,
    `function` = list(func = old$func, inverse_func = old[["inverse_func"]]),
    BoxCox = list(fits = lapply(old$bc, open_object)),
    YeoJohnson = list(values = old$yj),
    expoTrans = list(fits = lapply(old$et, open_object)),
    center = list(values = old$mean),
    scale = list(values = old$std),
    range = list(values = old$ranges, bounds = old$rangeBounds),
    knnImpute = list(
      donors = old$data, k = old$k, scales = old$donors$scales, fallbacks = old$donors$fallbacks,
      summary = if (!identical(old$knnSummary, mean)) old$knnSummary
    ),
    bagImpute = list(trees = lapply(old$bagImp, `[[`, "model"), predictors = old$bag_predictors),
    medianImpute = list(values = old$median),
    meanImpute = list(values = old$fill_mean),
    modeImpute = list(values = old$fill_mode),
    binarize = list(values = rep(old$threshold, length(columns))),
    oneHot = list(
      levels = old$schema$levels[places], kinds = old$schema$kinds[places], unseen = old$unseen
    ),
    poly = list(degree = old$degree),
    pca = c(old$pca, list(
      rotation = old$rotation, trace = old$trace, rule = component_rule(old$pcaComp, old$thresh)
    )),
    ica = old$ica,
    lda = old$lda,
    spatialSign = ,
    normalize = list(components = wildcards_of(old, name))
  )
}

# Format 1 knew only whether any column had a missing value. Its quantiles stay uncalibrated.
#' @export
upgrade_format_1.smelt_forest <- function(object) {
  smelt <- object[["smelt"]]
  schema <- smelt$schema
  has_missing <- isTRUE(smelt[["has_missing"]])
  smelt$seen <- list(
    has_missing = rep(has_missing, length(schema$names)),
    max_code = ifelse(schema$kinds %in% c("factor", "text"), lengths(schema$levels), Inf),
    has_empty_rows = has_missing
  )
  smelt$totals <- smelt[["tallies"]]
  smelt[c("has_missing", "tallies")] <- NULL
  object$smelt <- smelt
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
