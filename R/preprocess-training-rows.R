# Recognising the training table, on which a cross-fitted step gives other values.

fingerprint_modulus <- 2^48

# NULL, or a number for each column that such a step `encoded`, and for each numeric column.
training_fingerprint <- function(steps, table) {
  encoded <- unite(lapply(steps[names(steps) %in% methods_with("cross_fitted")], `[[`, "columns"))
  if (length(encoded) > 0) {
    columns <- which(table$names %in% encoded | table$kinds == "number")
    c(table_fingerprint(table, columns), list(encoded = encoded))
  }
}

table_fingerprint <- function(table, columns) {
  request <- list(kind = "fingerprint", columns = columns)
  found <- if (is_streamed(table)) {
    scan_stream(table$stream, values = request, needs_rows = FALSE)
  } else {
    list(values = batch_fingerprint(table, request), rows = table$rows)
  }
  values <- found$values %||% numeric(length(columns))
  list(values = set_names(values, table$names[columns]), rows = found$rows)
}

batch_fingerprint <- function(table, request) {
  frame <- batch_frame(table, request)
  run_core(rust_fingerprints, frame, list(), table[["offset"]] %||% 0, task = "Reading rows")
}

# The encoded columns must be the same, row by row. Users edit others, such as the outcome, between
# fitting and predicting, so half of the numeric columns are enough.
is_training_table <- function(fingerprint, table) {
  if (is.null(fingerprint) || (!is_streamed(table) && table$rows != fingerprint$rows)) {
    return(FALSE)
  }
  columns <- which(table$names %in% names(fingerprint$values) & table$kinds != "other")
  found <- table_fingerprint(table, columns)
  is_same <- found$values == fingerprint$values[table$names[columns]]
  is_encoded <- table$names[columns] %in% fingerprint$encoded
  found$rows == fingerprint$rows && all(is_same[is_encoded]) &&
    2 * sum(is_same[!is_encoded]) >= sum(!is_encoded)
}

#' Learn preprocessing, and apply it to the training rows
#'
#' `fit_transform()` calls [preProcess()] and transforms the same rows. Under `"targetEncode"`,
#' each training row is encoded without its own outcome, so that a model fitted to the result does
#' not learn to trust the encoding too much. `predict()` gives the same values when it is handed the
#' whole training table in its original order.
#'
#' @inheritParams preProcess
#' @param ... Further arguments of [preProcess()].
#' @inheritParams predict.smelt_preprocess
#' @returns A list of the `fit`, as [preProcess()] returns it, and the transformed `data`.
#' @examples
#' set.seed(1)
#' learned <- fit_transform(chickwts["feed"], "targetEncode", outcome = chickwts$weight)
#' head(learned$data)
#' predict(learned$fit, data.frame(feed = "horsebean"))
#' @export
fit_transform <- function(x, method = c("center", "scale"), ..., path = NULL, overwrite = FALSE) {
  fit <- preProcess(x, method, ...)
  list(fit = fit, data = transform_rows(fit, x, path, overwrite, is_training = TRUE))
}
