# Preprocessing that an earlier release saved.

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
  validate_preprocess(new_preprocess(c(old[intersect(kept, names(old))], list(steps = steps))))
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

#' @export
upgrade_format_2.smelt_preprocess <- function(object) {
  for (index in seq_along(object$steps[["forestImpute"]]$models)) {
    forest <- object$steps$forestImpute$models[[index]][["forest"]]
    object$steps$forestImpute$models[[index]]$forest <- if (!is.null(forest)) open_object(forest)
  }
  step <- object$steps[["bagImpute"]]
  if (!is.null(step)) {
    step$trees <- lapply(step$trees, from_wide_nodes)
    object$steps$bagImpute <- step
    object["bagImp"] <- method_bag_impute$fields(step)
  }
  validate_preprocess(object)
}

# Format 2 knew only its whole training table, by a number for each column.
fingerprint_modulus <- 2^48

batch_fingerprint <- function(table, request) {
  frame <- batch_frame(table, request)
  run_core(rust_fingerprints, frame, list(), table[["offset"]] %||% 0, task = "Reading rows")
}

# The encoded columns must be the same, row by row. Users edit others, such as the outcome, between
# fitting and predicting, so half of the numeric columns are enough.
is_training_table <- function(fingerprint, table) {
  if (!is_streamed(table) && table$rows != fingerprint$rows) {
    return(FALSE)
  }
  columns <- which(table$names %in% names(fingerprint$values) & table$kinds != "other")
  request <- list(kind = "fingerprint", columns = columns)
  found <- if (is_streamed(table)) {
    scan_stream(table$stream, values = request, needs_rows = FALSE)
  } else {
    list(values = batch_fingerprint(table, request), rows = table$rows)
  }
  is_same <- found$values == fingerprint$values[table$names[columns]]
  is_encoded <- table$names[columns] %in% fingerprint$encoded
  found$rows == fingerprint$rows && all(is_same[is_encoded]) &&
    2 * sum(is_same[!is_encoded]) >= sum(!is_encoded)
}
