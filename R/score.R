#' Score each feature against a target
#'
#' Scores every column on its own, in parallel, on the rows where both it and the
#' target have a value. Larger scores are better. [feature-scores] defines the methods.
#'
#' @section Kinds of data:
#' Numbers, logicals and dates are quantities; factors and text are levels. A target of
#' two distinct values is two classes, however it is stored. Two levels can also stand
#' for 0 and 1, and ordered levels for their codes.
#'
#' A column that a method does not fit gets `NA`, with a warning that names the methods
#' that do. If the method fits no column, that is an error.
#'
#' @param x A data frame or a matrix of features.
#' @param y A factor, or a character, logical or numeric vector: the target. Rows where it
#'   is missing are left out.
#' @param formula A formula, such as `y ~ .`.
#' @param data A data frame that holds the formula's variables.
#' @param method A character vector of [methods][feature-scores], a function, or a named
#'   list of both. The default, `"auto"`, tests quantities against a quantity by
#'   `"pearson"`, levels against classes by `"chisq"`, and a mixed pair by `"anova"`. For
#'   ordered levels it takes `"spearman"` or `"kruskal"`.
#'
#'   A function is called with one column and the target, both without missing values.
#'   It returns a number, or a list with `score` and `p_value`, or an `htest`.
#' @param ... For a formula, the arguments of the default method.
#' @param adjust A string from [p.adjust.methods]: how `p_adjusted` is corrected over the
#'   features of one method.
#' @param strength `"rfsc"`, `"relative_entropy"` or `"pairs"`: the score of a quantity
#'   under `"srcf"`.
#' @param ntree A whole number of trees, for the forest methods.
#' @returns A data frame of class `smelt_scores`, with a row for each method and feature:
#' * `feature`, `method` (under `"auto"`, the test that was chosen) and `score`.
#' * `p_value` and `p_adjusted`, which are `NA` unless the method is a test.
#' * `n`: the rows that were used.
#' * `rank`: 1 is best. Tests rank by the logarithm of the p-value, so that those too small
#'   to print still differ. Ties follow the columns' order. An undefined score, or a constant
#'   column, has no rank.
#' * `note`: why a score is undefined, or which branch of a method gave it.
#' @seealso [select_features()] to keep the best, [screen_features()] to drop the useless.
#' @examples
#' score_features(Species ~ ., iris)
#'
#' # Ozone and Solar.R have missing values.
#' score_features(airquality[-4], airquality$Temp, c("spearman", "mutual_info"))
#'
#' score_features(mtcars[-1], mtcars$mpg, function(x, y) abs(cor(x, y, method = "kendall")))
#' @export
score_features <- function(x, ...) {
  UseMethod("score_features", first_or_formula(x, ...))
}

#' @rdname score_features
#' @export
score_features.default <- function(x, y, method = "auto", ..., adjust = "BH", strength = "rfsc",
                                   ntree = 500) {
  check_dots(...)
  methods <- as_score_methods(method)
  task <- new_task(x, y)
  tables <- lapply(seq_along(methods), function(index) {
    score_table(task, methods[[index]], names(methods)[index], adjust, strength, ntree)
  })
  columns <- do.call(Map, c(list(c), tables))
  columns$std_error <- NULL
  scores <- as_plain_frame(columns, length(columns$feature))
  errors <- lapply(tables, function(table) {
    if (!anyNA(table$std_error)) set_names(table$std_error, table$feature)
  })
  structure(
    scores,
    class = c("smelt_scores", "data.frame"), std_error = Find(Negate(is.null), errors)
  )
}

#' @rdname score_features
#' @export
score_features.formula <- function(formula, data = NULL, ...) {
  on_formula(score_features.default, formula, data, ..., predicts = FALSE)
}

# A named list of methods' names and users' functions.
as_score_methods <- function(method, choices = score_methods) {
  methods <- if (is.function(method)) list(method) else as.list(method)
  check_that(length(methods) > 0, method, "a method's name or a function", "method")
  methods <- lapply(methods, function(method) {
    if (is.function(method)) method else check_choice(method, choices, "method")
  })
  labels <- vapply(methods, function(method) if (is.function(method)) "custom" else method, "")
  is_named <- nzchar(names2(methods))
  labels[is_named] <- names(methods)[is_named]
  set_names(methods, make.unique(unname(labels)))
}

# The columns of one method's rows in the result.
score_table <- function(task, method, label, adjust = "BH", strength = "rfsc", ntree = 500) {
  adjust <- check_choice(adjust, stats::p.adjust.methods)
  settings <- list(
    strength = check_choice(strength, c("rfsc", "relative_entropy", "pairs")),
    ntree = check_count(ntree, max = 1e6)
  )
  found <- find_scores(task, method, settings)
  p_value <- exp(found$log_p)
  is_ranked <- !is.na(found$score) & found$note != "constant"
  ranking <- if (identical(method, "srcf")) {
    order(p_value >= significance, -found$score)
  } else if (identical(method, "fisher")) {
    order(-found$score)
  } else {
    order(found$log_p, -found$score)
  }
  ranking <- ranking[is_ranked[ranking]]
  list(
    feature = task$schema$names, method = found$method %||% rep(label, length(p_value)),
    score = found$score, p_value = p_value, p_adjusted = stats::p.adjust(p_value, adjust),
    n = found$n, rank = match(seq_along(p_value), ranking),
    note = unname(score_notes[found$note]), std_error = found$std_error %||% NA
  )
}
