#' Find columns that barely vary
#'
#' A column has near-zero variance when it has one distinct value or none, or
#' when one value dominates it and it has few others. Missing values are not
#' counted. Columns of any type are judged on their own values.
#'
#' @param x A data frame, a dense or sparse matrix, a vector, an Arrow Dataset
#'   or a Spark table.
#' @param freqCut A number. A value dominates when it is more than this many
#'   times as common as the next.
#' @param uniqueCut A number. A column has few values when its distinct values
#'   are at most this percentage of all rows.
#' @param saveMetrics `TRUE` or `FALSE`: return the measurements of every column?
#' @param names `TRUE` or `FALSE`: return names rather than positions?
#' @param foreach,allowParallel `TRUE` or `FALSE`. Accepted for caret's sake:
#'   smelt always uses its own threads.
#' @returns The positions or names of the flagged columns. With `saveMetrics`, a
#'   data frame with `freqRatio`, `percentUnique`, `zeroVar` and `nzv`.
#'
#'   When nothing is flagged the result is empty, and `x[, -integer(0)]` keeps no
#'   columns. Use `setdiff()` on the names, or the `"nzv"` method of [preProcess()].
#' @examples
#' x <- data.frame(rare = c(rep(0, 39), 1), constant = 7, varied = 1:40)
#' nearZeroVar(x, names = TRUE)
#' nearZeroVar(x, saveMetrics = TRUE)
#' @export
nearZeroVar <- function(x, freqCut = 95 / 5, uniqueCut = 10, saveMetrics = FALSE, names = FALSE,
                        foreach = FALSE, allowParallel = TRUE) {
  check_flag(foreach)
  check_flag(allowParallel)
  saveMetrics <- check_flag(saveMetrics)
  table <- as_any_table(x, in_memory = as_columns_table)
  frame <- if (is_streamed(table)) {
    columns <- seq_along(table$names)
    surveyed <- first_pass(table, which(table$kinds == "number"), counted = columns)
    as_frame(with_distinct_keys(surveyed, columns))
  } else {
    countable_frame(table)
  }
  metrics <- frequency_metrics(frame, freqCut, uniqueCut, is_exact = saveMetrics)
  if (saveMetrics) {
    metrics <- as_plain_frame(metrics, length(table$names))
    if (table$is_named) {
      row.names(metrics) <- make.unique(table$names)
    }
    return(metrics)
  }
  if (check_flag(names)) table$names[metrics$nzv] else which(metrics$nzv)
}

#' @rdname nearZeroVar
#' @export
nzv <- function(x, freqCut = 95 / 5, uniqueCut = 10, saveMetrics = FALSE, names = FALSE) {
  nearZeroVar(x, freqCut, uniqueCut, saveMetrics, names)
}

# A frame in which equal values are equal numbers, whatever the columns hold.
countable_frame <- function(table, columns = seq_along(table$names)) {
  coded <- which(!table$kinds %in% c("number", "logical", "factor", "ordered"))
  for (column in intersect(c(coded, which(has_original(table))), columns)) {
    values <- original_columns(table, column)[[1]]
    if (inherits(values, "integer64")) {
      values <- as.character(values)
    }
    if (NROW(values) != length(values) || is.data.frame(values)) {
      name <- table$names[column]
      stop_data("Column {.field {name}} must hold one value in each row.", column = name)
    }
    table$data[[column]] <- replace(match(values, values), is.na(values), NA)
  }
  as_frame(table)
}

# How many values of each column are `distinct` and are `singletons`, and the counts of the
# `first` and `second` commonest. Past `enough` distinct values, the rest may be left out.
value_frequencies <- function(frame, enough = Inf) {
  if (is_streamed(frame)) {
    return(streamed_frequencies(frame, enough))
  }
  run_core(rust_frequencies, frame, task = "Counting values")
}

frequency_metrics <- function(frame, freqCut, uniqueCut, is_exact = FALSE) {
  check_number(freqCut, 0)
  check_number(uniqueCut, 0)
  counts <- value_frequencies(frame, if (is_exact) Inf else frame$rows * uniqueCut / 100)
  ratio <- replace(counts$first / counts$second, counts$second %in% 0, 0)
  percent <- 100 * counts$distinct / max(frame$rows, 1)
  is_constant <- counts$distinct <= 1
  list(
    freqRatio = ratio, percentUnique = percent, zeroVar = is_constant,
    nzv = is_constant | (ratio > freqCut & percent <= uniqueCut)
  )
}
