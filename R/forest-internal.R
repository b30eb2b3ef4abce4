# Forests that smelt grows for its own use, in scores, selection and imputation.

quiet_forest <- function(x, y, ...) {
  without_warnings(randomForest.default(as_predictors(x), y, ...))
}

# The out-of-bag permutation importance of each column of `x`, on which `forest` was grown.
own_importance <- function(forest, x, metric) {
  training <- forest$smelt$training
  pass <- new_pass(kept_trees(forest), new_rows(forest, x)$frame, forest$smelt$out_of_bag)
  roles <- copies_as_groups(training$roles)
  permutation_importance(forest, pass, training$y, metric, as.list(seq_along(x)), roles)
}
