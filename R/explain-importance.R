#' Permutation importance by a metric of your choice
#'
#' Shuffles each feature, or each group of features, and measures how much worse the forest's
#' predictions become. Unlike [importance()], which judges single trees by their accuracy, it judges
#' the whole forest by a [metric][metrics], so it also works when a class is rare.
#'
#' If `data` is the training table, each row is predicted by the trees that left it out. Otherwise
#' the rows are taken to be new, and must be: on some of the training rows, noise looks important.
#'
#' Correlated features stand in for each other, so each alone can look unimportant. Shuffle them
#' together, as a group.
#'
#' @section P-values:
#' The p-value is that of a one-sided t test of the rows' changes in loss. Out of bag the rows are
#' not independent, and the variance is doubled to allow for that. For the AUC, the concordance or
#' your own function, the test uses ten batches of rows. It asks whether the forest gains from the
#' feature, which a feature that is only correlated with a useful one can also pass.
#'
#' @inheritParams shap_values
#' @param data A data frame or a matrix. By default it is the training table, if that is still where
#'   the call found it.
#' @param y `NULL`, or the response of the rows of `data`. It is needed only for new rows, when the
#'   forest was not grown from a formula.
#' @param metric `NULL`, a string or a function: see [metrics]. The default is the Brier score, the
#'   RMSE or the concordance.
#' @param groups `NULL` for every feature alone. A named list of character vectors, which are
#'   shuffled as groups, beside the other features alone. Or a number from 0 to 1, which groups the
#'   numeric features whose rank correlations are on average at least that large.
#' @param repeats A whole number: the shuffles to average over.
#' @returns A data frame of class `smelt_importance`, most important first, with each `feature`, its
#'   `importance` (how much worse the metric becomes), `std_error`, `p_value` and `p_adjusted`, by
#'   Benjamini and Hochberg's method. [autoplot()][autoplot.smelt_shap] draws it.
#' @examples
#' set.seed(1)
#' forest <- randomForest(Species ~ ., iris)
#' feature_importance(forest, iris)
#' feature_importance(forest, iris, groups = list(petal = c("Petal.Length", "Petal.Width")))
#' @export
feature_importance <- function(object, data = NULL, y = NULL, metric = NULL, groups = NULL,
                               repeats = 3) {
  found <- explained(object, data, parent.frame(), "data")
  explain_importance(object, found, y, metric, groups, repeats)
}

explain_importance <- function(object, found, y = NULL, metric = NULL, groups = NULL, repeats) {
  forest <- found$forest
  pass <- found$rows$pass
  is_own <- are_training_rows(forest, found$rows)
  if (is_own) {
    if (is.null(forest$smelt[["out_of_bag"]])) {
      stop_object("This forest does not record its trees' rows. Grow it again, or give new rows.")
    }
    pass <- new_pass(pass$trees, pass$frame, forest$smelt$out_of_bag)
  }
  truth <- if (is_own && is.null(y)) {
    judged_response(forest)
  } else {
    y <- y %||% formula_response(object, found$data)
    response_like(y, pass$frame$rows, forest$smelt$outcome, "y")
  }
  truth <- metric_truth(truth)
  metric <- as_metric(metric, truth)
  sets <- feature_sets(forest, found$rows, groups)
  result <- permutation_importance(
    forest, pass, truth, metric, sets, check_count(repeats, max = 1000)
  )
  # A stage that has seen the response makes noise look useful on the same rows.
  p_value <- exp(result$log_p) * if (is_own && isTRUE(object[["is_supervised"]])) NA else 1
  columns <- list(
    feature = names(sets), importance = result$importance, std_error = result$std_error,
    p_value = p_value, p_adjusted = stats::p.adjust(p_value, "BH")
  )
  structure(
    as_plain_frame(lapply(columns, `[`, order(-result$importance)), length(sets)),
    class = c("smelt_importance", "data.frame"), metric = metric$label,
    rows = if (is_own) "out of bag" else "on new rows"
  )
}

# The left side of a model's formula, in `data`.
formula_response <- function(object, data) {
  terms <- object[["terms"]]
  columns <- if (length(terms) == 3) formula_columns(data, "data")
  if (is.null(columns) || !all(all.vars(terms[[2]]) %in% names(columns))) {
    stop_argument("New rows need their response: give {.arg y}.", arg = "y")
  }
  response_column(evaluate_variables(list(y = terms[[2]]), columns, environment(terms))[[1]])
}

# A named list of positions among the predictors.
feature_sets <- function(forest, rows, groups) {
  names <- importance_names(forest$smelt$schema)
  if (is.numeric(groups)) {
    groups <- correlated_groups(predictor_data(forest, rows), check_number(groups, 0, 1))
  }
  check_that(is.null(groups) || is.list(groups), groups, "a list of names, or a number", "groups")
  sets <- lapply(groups, function(group) unique(feature_positions(forest, group, "groups")))
  labels <- vapply(sets, function(set) paste(names[set], collapse = " + "), "")
  names(sets) <- ifelse(nzchar(names2(sets)), names2(sets), labels)
  alone <- setdiff(seq_along(names), unlist(sets))
  c(sets, set_names(as.list(alone), names[alone]))
}

correlated_groups <- function(data, cutoff) {
  data <- data[vapply(data, function(x) is.numeric(unclass(x)) && !is.factor(x), TRUE)]
  if (length(data) < 2) {
    return(list())
  }
  check_size(3 * length(data)^2, "The correlations")
  ranks <- vapply(data, function(x) rank(unclass(x), na.last = "keep"), numeric(nrow(data)))
  sizes <- abs(suppressWarnings(stats::cor(ranks, use = "pairwise.complete.obs")))
  tree <- stats::hclust(stats::as.dist(1 - replace(sizes, is.na(sizes), 0)), "average")
  tree$height <- cummax(tree$height)
  unname(split(names(data), stats::cutree(tree, h = 1 - cutoff)))
}

#' @export
print.smelt_importance <- function(x, digits = 3, ...) {
  if (is.null(attr(x, "metric"))) {
    return(NextMethod())
  }
  cat("Permutation importance by ", attr(x, "metric"), ", ", attr(x, "rows"), "\n", sep = "")
  print_table(as.data.frame(unclass(x)), digits)
  invisible(x)
}
