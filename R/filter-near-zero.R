#' Find columns that barely vary
#'
#' A column has near-zero variance when it has one distinct value or none, or
#' when one value dominates it and it has few others. Missing values are not
#' counted. Columns of any type are judged on their own values.
#'
#' @param x A data frame, a dense or sparse matrix, or a vector.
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
  table <- as_columns_table(x)
  metrics <- frequency_metrics(countable_frame(table), freqCut, uniqueCut)
  if (check_flag(saveMetrics)) {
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
countable_frame <- function(table) {
  coded <- which(!table$kinds %in% c("number", "logical", "factor", "ordered"))
  for (column in coded) {
    values <- table$data[[column]]
    if (NROW(values) != length(values) || is.data.frame(values)) {
      name <- table$names[column]
      stop_data("Column {.field {name}} must hold one value in each row.", column = name)
    }
    table$data[[column]] <- replace(match(values, values), is.na(values), NA)
  }
  as_frame(table)
}

frequency_metrics <- function(frame, freqCut, uniqueCut) {
  check_number(freqCut, 0)
  check_number(uniqueCut, 0)
  counts <- run_core(rust_frequencies, frame, task = "Counting values")
  ratio <- replace(counts$first / counts$second, counts$second == 0, 0)
  percent <- 100 * counts$distinct / max(frame$rows, 1)
  is_constant <- counts$distinct <= 1
  list(
    freqRatio = ratio, percentUnique = percent, zeroVar = is_constant,
    nzv = is_constant | (ratio > freqCut & percent <= uniqueCut)
  )
}
