#' A fitted selection of features
#'
#' [screen_features()] and [select_features()] return a `smelt_selection`, made of plain R
#' data. `predict()` cuts new data down to the selected features, which are matched by name.
#'
#' @section Fields:
#' * `selected`: the names of the kept features. A screen keeps the columns' order, and a
#'   selection has the best, or the first chosen, first.
#' * `features`: a data frame with a row for each feature: its name, whether it was `kept`, the
#'   `reason`, and the figures behind that. Kept features come first in `rank`. Under `"auto"`,
#'   `link` says which test the p-value is from: `"alone"`, `"curved"` or `"beside others"`.
#' * `method`: the method's name.
#' * After the lasso, `lambda` and the `coefficients` of the standardised features.
#' * After the lasso or boosting, `normal_scores`: whether those replaced a very skewed target.
#' * With `folds`, the `performance` for each `k`, and in `features` the `frequency` with
#'   which each was chosen. `beats_baseline` says whether the best `k` did better than no features.
#'
#' @param object,x A selection.
#' @param newdata A data frame, a matrix, an Arrow Dataset or a Spark table that holds the
#'   selected features.
#' @inheritParams predict.smelt_preprocess
#' @param ... Not used.
#' @returns `summary()` prints the kept features with their figures, and returns that table.
#'
#'   `predict()` returns the selected columns in the order of `selected`, unchanged
#'   and in the same kind of container. Terms such as `log(x)` are computed, in a data frame.
#' @aliases smelt_selection
#' @examples
#' selection <- select_features(Species ~ ., iris, "anova", k = 2)
#' selection$features
#' head(predict(selection, iris))
#' @export
predict.smelt_selection <- function(object, newdata, ..., path = NULL, overwrite = FALSE) {
  check_dots(...)
  object <- open_for_prediction(object)
  schema <- object$schema
  check_that(!missing(newdata), NULL, "a data frame or a matrix", "newdata")
  if (is_source(newdata)) {
    inputs <- inputs_of(schema, object$recipe)
    return(predict_source(object, newdata, inputs, path, overwrite))
  }
  check_no_path(path, overwrite)
  if (!is.null(object$recipe)) {
    newdata <- formula_predictors(object$recipe, schema$names, newdata, "newdata")
  }
  table <- as_table(newdata)
  found <- locate_columns(table, schema)
  if (isS4(newdata)) newdata[, found, drop = FALSE] else rebuild(newdata, found)
}

# `kept` holds positions in order, and `details` starts with each feature's reason.
new_selection <- function(schema, method, kept, details, extra = list()) {
  columns <- c(list(feature = schema$names, kept = seq_along(schema$names) %in% kept), details)
  fields <- list(
    selected = schema$names[kept], features = as_plain_frame(columns, length(schema$names)),
    method = method
  )
  # Columns pass through unchanged, so their levels do not matter.
  schema$levels[] <- list(NULL)
  hidden <- list(schema = schema_subset(schema, kept), format_version = format_version)
  add_checksum(structure(c(fields, extra, hidden), class = "smelt_selection"))
}

# Checks the parts that are reported. A checksum guards those that predict() reads.
validate_selection <- function(x) {
  features <- x[["features"]]
  ok <- is_string(x[["method"]]) && is.data.frame(features) &&
    identical(
      vapply(list(x[["selected"]], features$feature, features$reason, features$kept), typeof, ""),
      c("character", "character", "character", "logical")
    ) && setequal(x$selected, features$feature[features$kept])
  if (ok) x else stop_damaged()
}

is_selection <- function(x) {
  inherits(x, "smelt_selection")
}

#' @rdname predict.smelt_selection
#' @export
print.smelt_selection <- function(x, ...) {
  features <- validate_selection(x)$features
  print_selection_title(x)
  print_names("Kept", x$selected)
  dropped <- features[!features$kept, ]
  reasons <- sub("^correlated with .*", "redundant", printable(dropped$reason))
  for (reason in unique(reasons)) {
    print_names(paste0("Dropped (", reason, ")"), dropped$feature[reasons == reason])
  }
  print_performance(x)
  invisible(x)
}

#' @rdname predict.smelt_selection
#' @export
summary.smelt_selection <- function(object, ...) {
  features <- validate_selection(open_object(object))$features
  print_selection_title(object)
  is_screen <- object$method == "screen"
  rows <- if (is_screen) which(!features$kept) else match(object$selected, features$feature)
  is_plain <- all(features$link[rows] == "alone")
  hidden <- c("kept", "rank", if (!is_screen) "reason", if (is_plain) "link")
  table <- features[rows, setdiff(names(features), hidden)]
  if (nrow(table) > 0) {
    cat(if (is_screen) "\nDropped:\n" else "\nKept, best first:\n")
    print_table(table)
  }
  print_performance(object)
  invisible(table)
}

print_selection_title <- function(x) {
  title <- if (x$method == "screen") "Screening" else paste("Selection by", x$method)
  cat(title, " kept ", length(x$selected), " of ", nrow(x$features), " features\n", sep = "")
}

print_performance <- function(x) {
  if (!is.null(x$performance)) {
    cat("\nOn held-out rows, selecting again in each of", x$folds, "folds:\n")
    print(x$performance, digits = 3, row.names = FALSE)
    print_note(attr(x$performance, "note"))
  }
  if (isFALSE(x$beats_baseline)) {
    cat("No set of features beats the baseline, which uses none.\n")
  }
}

print_names <- function(title, names, most = 12) {
  rest <- if (length(names) > most) paste("and", length(names) - most, "more")
  shown <- printable(utils::head(names, most))
  listed <- if (length(names) == 0) "none" else toString(c(shown, rest))
  writeLines(strwrap(paste0(title, ": ", listed), indent = 2, exdent = 4))
}
