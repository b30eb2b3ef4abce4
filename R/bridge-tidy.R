#' Fitted objects as tidy tables
#'
#' Methods for the `tidy()` of the generics package, which broom and tidymodels export.
#'
#' @param x A fitted smelt object.
#' @param ... Not used.
#' @returns A tibble, whose first column is `term`:
#' * For preprocessing, the [summary][summary.smelt_preprocess] of each column.
#' * For a selection, its `features`.
#' * For a forest, each predictor's `impurity` importance and, where they were measured, its
#'   unscaled `permutation` importance with a `std_error`, and its `debiased` importance.
#' * For [BoxCoxTrans()] and [expoTrans()], the `estimate` of lambda.
#' * For [dummyVars()], each `level` of each factor.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' generics::tidy(preProcess(iris, c("BoxCox", "center")))
#' generics::tidy(randomForest(Species ~ ., iris, importance = TRUE))
#' @exportS3Method generics::tidy
tidy.smelt_preprocess <- function(x, ...) {
  table <- summary(x)
  as_tidy(c(list(term = table$column), table[-1]))
}

#' @rdname tidy.smelt_preprocess
#' @exportS3Method generics::tidy
tidy.smelt_selection <- function(x, ...) {
  as_tidy(c(list(term = open_object(x)$features$feature), x$features[-1]))
}

#' @rdname tidy.smelt_preprocess
#' @exportS3Method generics::tidy
tidy.smelt_forest <- function(x, ...) {
  as_tidy(importance_table(x))
}

#' @rdname tidy.smelt_preprocess
#' @exportS3Method generics::tidy
tidy.smelt_box_cox <- function(x, ...) {
  as_tidy(list(term = "lambda", estimate = open_object(x)$lambda))
}

#' @rdname tidy.smelt_preprocess
#' @exportS3Method generics::tidy
tidy.smelt_expo <- tidy.smelt_box_cox

#' @rdname tidy.smelt_preprocess
#' @exportS3Method generics::tidy
tidy.smelt_dummy_vars <- function(x, ...) {
  levels <- open_object(x)$lvls
  as_tidy(list(
    term = rep(as.character(names(levels)), lengths(levels)), level = as.character(unlist(levels))
  ))
}

importance_table <- function(forest) {
  last <- function(values) if (!is.null(values)) unname(as.matrix(values)[, NCOL(values)])
  values <- open_object(forest)$importance
  Filter(length, list(
    term = rownames(values), impurity = last(values),
    permutation = if (ncol(values) > 1) unname(values[, ncol(values) - 1]),
    std_error = last(forest$importanceSD), debiased = last(forest$smelt$debiased)
  ))
}

as_tidy <- function(columns, rows = length(columns[[1]])) {
  table <- as_plain_frame(c(columns), rows)
  structure(table, class = c("tbl_df", "tbl", "data.frame"))
}
