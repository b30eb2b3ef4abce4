#' Find columns that are constant within a class
#'
#' Models that estimate a distribution for each class, such as naive Bayes and
#' quadratic discriminants, fail on such columns. Missing values and classes
#' without rows are passed over.
#'
#' @param x A data frame, or a dense or sparse matrix.
#' @param y A factor or character vector: the class of each row.
#' @returns The positions of the columns that have fewer than two distinct values
#'   in at least one class.
#' @examples
#' x <- data.frame(a = c(1, 1, 2, 3), b = c(1, 2, 3, 4))
#' checkConditionalX(x, factor(c("u", "u", "v", "v")))
#' @export
checkConditionalX <- function(x, y) {
  table <- as_columns_table(x)
  which(constant_in_class(countable_frame(table), class_labels(y, table$rows, "y")))
}

constant_in_class <- function(frame, classes) {
  run_core(rust_constant_in_class, frame, classes$labels, classes$count, task = "Checking classes")
}

# Classes as the core takes them: numbered from zero.
class_labels <- function(y, rows, arg) {
  y <- as.integer(read_labels(y, rows, arg))
  classes <- unique(y[!is.na(y)])
  list(labels = match(y, classes) - 1, count = length(classes))
}
