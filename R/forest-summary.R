#' Summarise a forest, and its fit to the training rows
#'
#' Every figure here is out of bag, so it estimates the performance on new rows. `glance()` and
#' `augment()` are methods for the generics package, which broom and tidymodels export.
#'
#' @param object,x A forest from [randomForest()].
#' @param data,newdata For `augment()`, a data frame. `data` is the training table, whose rows get
#'   their out-of-bag predictions. `newdata` holds new rows.
#' @param ... Not used.
#' @returns
#' * `summary()` gives a short report, with the forest's `metrics` and its leading `features`. They
#'   are ranked by debiased or permutation importance, if the forest measured either. Otherwise they
#'   are ranked by [feature_importance()] if the training table is still where the call found it,
#'   and by impurity if not.
#' * `glance()` gives a tibble of one row, with the settings and the [metrics].
#' * `augment()` gives the rows as a tibble, followed by `.pred` and for the training rows `.resid`,
#'   or by `.pred_class` and each class's probability.
#' * `fitted()` gives the out-of-bag predictions.
#' * `residuals()` gives the response less the prediction. For classes, it is one less the
#'   probability of the true class.
#' @examples
#' forest <- randomForest(mpg ~ ., mtcars)
#' summary(forest)
#' head(residuals(forest))
#' @export
summary.smelt_forest <- function(object, ...) {
  forest <- open_object(object)
  forest_report(forest, leading_features(forest, parent.frame()))
}

# The least biased importance that is at hand, and the name of its measure. Impurity favours
# features with many values, so it is the last resort.
leading_features <- function(object, env) {
  table <- importance_table(if (is_pipeline(object)) object$forest else object)
  measure <- intersect(c("debiased", "permutation", "impurity"), names(table))[1]
  features <- data.frame(feature = table$term, importance = table[[measure]])
  permuted <- if (measure == "impurity") {
    tryCatch(
      keeping_stream({
        set.seed(1)
        explain_importance(object, explained(object, NULL, env, "data"), repeats = 1)
      }),
      smelt_error = function(error) NULL
    )
  }
  if (!is.null(permuted)) {
    measure <- "permutation"
    features <- data.frame(feature = permuted$feature, importance = permuted$importance)
  }
  list(measure = measure, features = features[order(-features$importance), ])
}

forest_report <- function(forest, leading = NULL) {
  report <- list(
    type = forest$type, trees = forest$ntree, rows = NROW(forest[["y"]]),
    width = length(forest$smelt$schema$names), metrics = out_of_bag_metrics(forest)
  )
  structure(c(report, leading), class = "smelt_forest_summary")
}

#' @export
print.smelt_forest_summary <- function(x, ...) {
  rows <- if (x$rows > 0) paste(format(x$rows, big.mark = ","), "rows and ")
  cat(
    "Random forest (", x$type, ") of ", x$trees, " trees, on ", rows, x$width,
    " features\n",
    sep = ""
  )
  if (length(x$metrics) > 0) {
    cat("\nOut of bag:\n")
    print_table(as.data.frame(as.list(x$metrics)))
  }
  print_leading_features(x)
  invisible(x)
}

print_leading_features <- function(leading) {
  if (!is.null(leading[["features"]])) {
    caveat <- if (leading$measure == "impurity") ", which favours those with many values"
    cat("\nLeading features, by ", leading$measure, " importance", caveat, ":\n", sep = "")
    print_table(leading$features, most = 8)
  }
}

out_of_bag_metrics <- function(forest) {
  truth <- judged_response(forest)
  if (is.null(forest[["oob.times"]]) || is.null(truth) || !has_feature(
    forest$smelt$outcome, "xtest"
  )) {
    return(numeric())
  }
  truth <- metric_truth(truth)
  known <- which(!is.na(truth))
  scores <- take_rows(forest_scores_of(forest), known)
  c(
    vapply(metrics_for(truth), metric_value, 1, truth[known], scores),
    r_squared = forest[["rsq"]][forest$ntree], integrated_brier = forest[["integrated_brier"]]
  )
}

#' @rdname summary.smelt_forest
#' @exportS3Method generics::glance
glance.smelt_forest <- function(x, ...) {
  x <- open_object(x)
  settings <- list(type = x$type, ntree = x$ntree, mtry = x$mtry, nobs = NROW(x[["y"]]))
  as_tidy(c(settings, as.list(out_of_bag_metrics(x))))
}

#' @rdname summary.smelt_forest
#' @exportS3Method generics::augment
augment.smelt_forest <- function(x, data = NULL, newdata = NULL, ...) {
  found <- explained(x, newdata %||% data, parent.frame(), "data")
  forest <- found$forest
  is_own <- is.null(newdata) && are_training_rows(forest, found$rows)
  predicted <- function(type) {
    request <- list(type = type, norm.votes = TRUE)
    pass <- if (!is_own) found$rows$pass
    forest_kind(forest)$predict(forest, pass, found$rows$labels, forest$smelt$outcome, request)
  }
  first <- unname(predicted(forest_kind(forest)$types[1]))
  added <- if (has_classes(forest)) {
    shares <- table_columns(as_table(unname(unclass(predicted("prob")))))
    c(list(.pred_class = first), set_names(shares, paste0(".pred_", forest$classes)))
  } else {
    has_residuals <- is_own && !is_survival(forest$y)
    c(list(.pred = first), if (has_residuals) list(.resid = unname(own_residuals(forest))))
  }
  columns <- as.list(as.data.frame(found$data))
  as_tidy(c(columns[setdiff(names(columns), names(added))], added), length(first))
}

#' @rdname summary.smelt_forest
#' @export
fitted.smelt_forest <- function(object, ...) {
  predict(object)
}

#' @rdname summary.smelt_forest
#' @export
residuals.smelt_forest <- function(object, ...) {
  forest <- open_object(object)
  stats::naresid(forest[["na.action"]], own_residuals(forest))
}

own_residuals <- function(forest) {
  if (is_survival(forest[["y"]]) || !has_feature(forest$smelt$outcome, "xtest")) {
    stop_object("Residuals are for forests of numbers or classes.")
  }
  scores <- forest_scores_of(forest)
  y <- forest$y
  values <- if (is.factor(y)) 1 - true_class_probability(y, scores) else plain_numbers(y) - scores
  set_names(values, forest$smelt$labels)
}
