#' Project rows onto the unit sphere
#'
#' Divides each row by its Euclidean norm, which blunts outliers. Centre and scale
#' the columns first, as the `"spatialSign"` method of [preProcess()] does. A row
#' whose norm is at most the machine epsilon becomes zero.
#'
#' @param x A numeric matrix, sparse `Matrix` or data frame; or a numeric vector,
#'   which counts as one row.
#' @param na.rm `TRUE` or `FALSE`: leave missing values out of the norm? If not, a
#'   row that has one becomes missing.
#' @param ... Not used.
#' @returns A matrix, sparse if `x` is and `na.rm` is on; for a vector, a vector.
#' @examples
#' spatialSign(rbind(c(3, 4), c(0, 0), c(NA, 2)))
#' @export
spatialSign <- function(x, na.rm = TRUE, ...) {
  ignore_dots(...)
  if (is.atomic(x) && is.null(dim(x))) {
    return(set_names(spatialSign(rbind(read_numbers(x)), na.rm)[1, ], names(x)))
  }
  table <- as_table(x)
  frame <- numeric_frame(table)
  steps <- list(method_spatial_sign$core(NULL, frame$columns))
  if (check_flag(na.rm) && table$layout == "sparse") {
    return(transform_sparse(x, frame, steps))
  }
  dimnames <- result_dimnames(table, x, frame$columns, NULL)
  result <- transform_frame(frame, steps, frame$columns, as_matrix = TRUE, dimnames)
  if (!na.rm) {
    result[is.na(rowSums(result)), ] <- NA
  }
  result
}
