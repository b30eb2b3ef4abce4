#' Apply learned preprocessing
#'
#' Columns are matched by name and levels by label, so `newdata` may order them
#' differently and hold others. Each row's result is independent of the rest.
#'
#' @param object The result of [preProcess()].
#' @param newdata A data frame, a matrix, a sparse `Matrix`, an Arrow Dataset or a
#'   Spark table, with the columns that the methods work on.
#' @param ... Not used.
#' @param path For an Arrow `newdata`, a string: the folder that the result is written
#'   to as Parquet files. It appears only when it is complete, and is returned as a Dataset.
#' @param overwrite `TRUE` or `FALSE`: replace the Parquet files that `path` already holds?
#'   A folder with anything else in it is never replaced.
#' @returns `newdata` in the same kind of container, with its row names, column
#'   order and untouched columns as they were. Removed and replaced columns are
#'   gone, and new ones are appended.
#'
#'   A sparse matrix stays sparse if every step leaves zeros as they are and adds
#'   no column: filters, `"scale"`, `"normalize"`, `"YeoJohnson"` and median or mean
#'   imputation, for example. Otherwise the result is a dense matrix.
#' @examples
#' steps <- preProcess(mtcars[1:24, ], c("center", "scale"))
#' predict(steps, mtcars[25:27, ])
#' @export
predict.smelt_preprocess <- function(object, newdata, ..., path = NULL, overwrite = FALSE) {
  object <- open_for_prediction(object)
  if ("inverse" %in% ...names()) {
    stop_argument("To undo preprocessing, call {.fn inverse_transform}.", arg = "inverse")
  }
  check_dots(...)
  if (missing(newdata)) {
    stop_argument("{.arg newdata} is missing: the object keeps no training data.", arg = "newdata")
  }
  if (is_source(newdata)) {
    return(preprocess_source(object, newdata, path, overwrite))
  }
  check_no_path(path)
  table <- as_table(newdata)
  found <- locate_columns(table, object$schema)
  inputs <- read_inputs(object, table, found)
  warn_about_inputs(object, inputs, found)

  kept <- kept_columns(object, table, found)
  if (table$layout == "list") {
    predict_columns(object, newdata, inputs, found, kept)
  } else {
    predict_matrix(object, newdata, inputs, found, kept)
  }
}

warn_about_inputs <- function(object, inputs, found) {
  slots_of <- function(method) match(object$method[[method]], object$schema$names)
  if (length(object$bc) > 0) {
    least <- column_statistics(frame_subset(inputs$frame, slots_of("BoxCox")))$min
    warn_not_positive(object$method$BoxCox[least <= 0])
  }
  if (!is.null(object$data)) {
    warn_empty_rows(inputs$table, found[slots_of("knnImpute")])
  }
}

# The positions in `table` of the columns that reach the result.
kept_columns <- function(object, table, found) {
  removed <- object$method[["remove"]]
  by_name <- table$is_named && (object$schema$is_named || all(object$columns %in% table$names))
  if (!by_name && length(removed) > 0) {
    check_same_width(table, object$schema)
  }
  gone <- c(
    which((if (by_name) table$names else object$columns) %in% removed),
    found[match(consumed_columns(object$method), object$schema$names)]
  )
  kept <- setdiff(seq_along(table$names), gone)
  clashes <- intersect(table$names[kept], unlist(object$generated))
  if (length(clashes) > 0) {
    stop_data(
      "{.arg newdata} already has {.field {clashes}}, which preprocessing would add.",
      column = clashes
    )
  }
  kept
}

predict_columns <- function(object, newdata, inputs, found, kept) {
  names <- object$schema$names
  table <- inputs$table
  slots <- which(is_changed(object, table, found) & found %in% kept)
  added <- unlist(generated_slots(object, length(names)), use.names = FALSE)
  check_size(as.double(table$rows) * length(added), "The new columns")
  columns <- run_pipeline(inputs$frame, pipeline_steps(object, names), c(slots, added))

  labelled <- worked_columns(object$method, c("modeImpute", "oneHot"))
  labels <- set_names(table$data[found[match(labelled, names)]], labelled)
  filled <- names(object$fill_mode)
  labels[filled] <- Map(fill_with_mode, labels[filled], object$fill_mode)
  indicators <- if (!is.null(object$generated$oneHot)) one_hot_columns(object, labels, table$rows)

  rebuild(
    newdata, kept,
    replaced = found[c(slots, match(filled, names))],
    replacements = c(columns[seq_along(slots)], labels[filled]),
    added = set_names(
      c(indicators, columns[length(slots) + seq_along(added)]),
      as.character(unlist(object$generated))
    )
  )
}

# Whether the core changes each input. A column that is only imputed, and has no
# gap, is passed on without a copy and keeps its type.
is_changed <- function(object, table, found) {
  names <- object$schema$names
  idle <- c(imputing_methods, extracting_methods)
  changed <- names %in% worked_columns(object$method, setdiff(numeric_methods, idle))
  imputed <- worked_columns(object$method, intersect(numeric_methods, imputing_methods))
  imputed <- which(!changed & names %in% imputed)
  changed[imputed] <- vapply(table$data[found[imputed]], anyNA, TRUE)
  changed
}

predict_matrix <- function(object, newdata, inputs, found, kept) {
  if (any(object$schema$kinds %in% categorical_kinds)) {
    stop_data("{.arg newdata} must be a data frame, as the methods use factors or text.")
  }
  table <- inputs$table
  columns <- c(found, setdiff(kept, found))
  frame <- as_frame(table, columns)
  steps <- pipeline_steps(object, object$schema$names, width = length(columns))
  if (length(steps) == 0 && is.null(object$func)) {
    return(rebuild(newdata, kept))
  }
  if (table$layout == "sparse" && keeps_zeros(steps, length(columns))) {
    return(transform_sparse(newdata, frame, steps)[, match(kept, columns), drop = FALSE])
  }
  slots <- c(match(kept, columns), unlist(generated_slots(object, length(columns)), FALSE, FALSE))
  if (table$layout == "sparse" || length(slots) > length(columns)) {
    check_size(as.double(table$rows) * length(slots), "The dense result")
  }
  result <- run_pipeline(frame, steps, slots, as_matrix = TRUE)
  dimnames(result) <- result_dimnames(table, newdata, kept, unlist(object$generated, FALSE, FALSE))
  result
}

keeps_zeros <- function(steps, width) {
  if (any(names(steps) %in% c("knnImpute", "bagImpute", extracting_methods))) {
    return(FALSE)
  }
  zeros <- as_frame(as_table(matrix(0, 1, width)))
  isTRUE(all(transform_frame(zeros, steps, seq_len(width), as_matrix = TRUE) == 0))
}

# The columns of `frame`, which lie in the sparse `x`, after `steps`.
transform_sparse <- function(x, frame, steps) {
  result <- as_compressed(x)[, frame$columns, drop = FALSE]
  result@x <- run_core(rust_transform_stored, frame, steps, length(result@x), task = "Transforming")
  result
}
