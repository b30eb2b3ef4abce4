#' Score each feature against a target
#'
#' Scores every column on its own, in parallel, on the rows where both it and the
#' target have a value. Larger scores are better. [feature-scores] defines the methods, and
#' [selection-accuracy] compares them.
#'
#' @section P-values and chance:
#' A test's usual p-value can be far too small when values are skewed, a class is rare or a table
#' is sparse. smelt detects that, keeps the test's statistic as the score, and takes the p-value
#' from a test that holds. `note` says when it has done so.
#'
#' Other scores tend to grow with the number of values in a column, even if it is noise. They are
#' therefore ranked by `excess`, which is the score less what the column gets by chance.
#'
#' Being missing counts as a value. A column that has only one value besides `NA` is scored by
#' where it is missing, and under `"auto"` so is any column for which that says more.
#'
#' @section Kinds of data:
#' Logicals and dates count as numbers; factors and text are levels. A target of
#' two distinct values is two classes, however it is stored. Two levels can also stand
#' for 0 and 1, and ordered levels for their codes.
#'
#' A column that a method does not fit gets `NA`, with a warning that names the methods
#' that do. If the method fits no column, that is an error.
#'
#' @param x A data frame or a matrix of features.
#' @param y A factor, or a character, logical or numeric vector, or a `Surv` object: the target.
#'   Rows where it is missing are left out.
#' @param formula A formula, such as `y ~ .`.
#' @param data A data frame that holds the formula's variables.
#' @param method A character vector of [methods][feature-scores], a function, or a named
#'   list of both. The default, `"auto"`, tests numbers against a number by
#'   `"pearson"`, levels against classes by `"chisq"`, and a mixed pair by `"anova"`. For
#'   ordered levels, and where the first two would not hold, it takes `"spearman"` or
#'   `"kruskal"`. For survival times it takes `"cox"`.
#'
#'   A function is called with one column and the target, both without missing values.
#'   It returns a number, or a list with `score` and `p_value`, or an `htest`.
#' @param ... For a formula, the arguments of the default method.
#' @param adjust A string from [p.adjust.methods]: how `p_adjusted` is corrected over the
#'   features of one method.
#' @param strength `"rfsc"`, `"relative_entropy"` or `"pairs"`: the score of a number
#'   under `"srcf"`.
#' @param ntree A whole number of trees, for the forest methods.
#' @param metric `NULL`, or the [metric][metrics] by which the forest methods judge.
#' @returns A data frame of class `smelt_scores`, with a row for each method and feature:
#' * `feature`, `method` (under `"auto"`, the test that was chosen) and `score`.
#' * `excess`: the score beyond chance, for the methods that are not tests.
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
                                   ntree = 500, metric = NULL) {
  check_dots(...)
  methods <- as_score_methods(method)
  task <- new_task(x, y)
  tables <- lapply(seq_along(methods), function(index) {
    score_table(task, methods[[index]], names(methods)[index], adjust, strength, ntree, metric)
  })
  columns <- do.call(Map, c(list(c), tables))
  columns[c("std_error", "support")] <- NULL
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
score_table <- function(task, method, label, adjust = "BH", strength = "rfsc", ntree = 500,
                        metric = NULL) {
  adjust <- check_choice(adjust, stats::p.adjust.methods)
  settings <- list(
    strength = check_choice(strength, c("rfsc", "relative_entropy", "pairs")),
    ntree = check_count(ntree, max = 1e6), metric = as_metric(metric, task$y)
  )
  found <- find_scores(task, method, settings)
  p_value <- exp(found$log_p)
  is_ranked <- !is.na(found$score) & found$note != "constant"
  ranking <- if (identical(method, "srcf")) {
    # Strengths are comparable only within one branch.
    is_mixed <- length(unique(task$scales[is_ranked])) > 1
    order(p_value >= significance, -if (is_mixed) found$excess else found$score)
  } else {
    order(found$log_p, -found$excess, -found$score)
  }
  ranking <- ranking[is_ranked[ranking]]
  list(
    feature = task$schema$names, method = found$method %||% rep(label, length(p_value)),
    score = found$score, excess = found$excess, p_value = p_value,
    p_adjusted = stats::p.adjust(p_value, adjust), n = found$n, rank = match(
      seq_along(p_value), ranking
    ),
    note = unname(score_notes[found$note]), std_error = found$std_error %||% NA,
    support = found$support %||% function() NA
  )
}

#' @export
print.smelt_scores <- function(x, digits = 3, ...) {
  table <- as.data.frame(unclass(x), stringsAsFactors = FALSE)
  if (!all(c("feature", "method", "rank") %in% names(table)) || nrow(table) == 0) {
    return(NextMethod())
  }
  # Under "auto" each feature appears once, whichever test it got.
  is_one <- !anyDuplicated(table$feature)
  parts <- split(table, if (is_one) 1 else factor(table$method, unique(table$method)))
  for (part in parts) {
    methods <- unique(part$method)
    writeLines(strwrap(paste0("Feature scores by ", toString(methods), ", best first")))
    hidden <- c("rank", if (length(methods) == 1) "method", if (length(unique(part$n)) == 1) "n")
    print_table(part[order(part$rank), setdiff(names(part), hidden), drop = FALSE], digits)
  }
  invisible(x)
}
