#' Find columns that are linear combinations of others
#'
#' Goes through the columns from left to right, without centring them or adding
#' an intercept. A column is dependent when the columns kept before it leave
#' less than `tol` of its Euclidean norm.
#'
#' @param x A numeric matrix or data frame, without missing or infinite values.
#' @param tol A number from 0 to 1. Raise it to find dependencies that were
#'   rounded; lower it for columns that vary little around a large mean.
#' @returns A list of `linearCombos`, each a dependent column's position followed
#'   by those that make it up, and `remove`, the dependent positions (`NULL` at
#'   full rank).
#' @examples
#' x <- cbind(a = c(1, 2, 3, 5), b = c(4, 1, 7, 2))
#' findLinearCombos(cbind(x, sum = x[, "a"] + x[, "b"]))
#' findLinearCombos(cbind(x, third = round(x[, "a"] / 3, 3)), tol = 1e-3)$remove
#' @export
findLinearCombos <- function(x, tol = 1e-7) {
  table <- as_columns_table(x)
  check_has_rows(table)
  check_number(tol, 0, 1)
  combinations <- if (length(table$names) == 0) {
    list()
  } else {
    run_core(
      rust_linear_combinations, numeric_frame(table), as.double(tol),
      task = "Finding linear combinations", columns = table$names
    )
  }
  remove <- if (length(combinations) > 0) vapply(combinations, `[`, 1L, 1)
  list(linearCombos = combinations, remove = remove)
}
