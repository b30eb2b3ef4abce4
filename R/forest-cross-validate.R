#' Cross-validate forests on ever fewer predictors
#'
#' In each fold, ranks the predictors by scaled permutation importance on the training
#' part, and grows forests on the best of them. Folds are stratified by the response.
#'
#' @param trainx A data frame or a matrix of predictors.
#' @param trainy The response: a factor, text or numbers.
#' @param cv.fold A whole number of folds.
#' @param scale `"log"` to keep a share `step` of the predictors each time; any
#'   other value to remove `abs(step)` of them.
#' @param step A number: see `scale`.
#' @param mtry A function that gives `mtry` for a number of predictors.
#' @param recursive `TRUE` or `FALSE`: rank again after each removal?
#' @param ... Arguments of [randomForest()]. `weights`, `strata` and `groups` follow their rows, and
#'   a group stays in one fold.
#' @returns A list of `n.var` (the numbers of predictors), `error.cv` (the error
#'   rate or mean squared error of each) and `predicted` (the held-out predictions).
#' @examples
#' set.seed(1)
#' rfcv(iris[1:4], iris$Species, ntree = 50)$error.cv
#' @export
rfcv <- function(trainx, trainy, cv.fold = 5, scale = "log", step = 0.5,
                 mtry = function(p) max(1, floor(sqrt(p))), recursive = FALSE, ...) {
  table <- as_table(trainx)
  y <- read_response(trainy, table$rows, "trainy")$values
  x <- plain_table(predictor_table(trainx, y, table))
  arguments <- list(...)
  sizes <- predictor_counts(length(x), scale, step)
  groups <- arguments[["groups"]]
  groups <- if (!is.null(groups)) check_labels(groups, table$rows, "groups")
  folds <- stratified_folds(y, check_count(cv.fold, 2, table$rows), groups)
  check_function(mtry)
  predicted <- set_names(rep(list(y), length(sizes)), sizes)
  for (held in split(seq_along(y), folds)) {
    ranking <- seq_along(x)
    for (index in seq_along(sizes)) {
      kept <- ranking[seq_len(sizes[index])]
      ranks <- index == 1 || check_flag(recursive)
      forest <- fold_forest(x[kept], y, held, mtry(length(kept)), ranks, arguments)
      predicted[[index]][held] <- forest$test$predicted
      if (ranks) {
        ranking <- kept[order(importance(forest, type = 1), decreasing = TRUE)]
      }
    }
  }
  error <- function(guess) mean(if (is.factor(y)) guess != y else (guess - y)^2)
  list(n.var = sizes, error.cv = vapply(predicted, error, 1), predicted = predicted)
}

fold_forest <- function(x, y, held, mtry, ranks, arguments) {
  arguments <- subset_row_arguments(arguments, -held, length(y))
  arguments[c("xtest", "mtry", "importance")] <- list(take_rows(x, held), mtry, ranks)
  without_unseen_warnings(forest_with(as_predictors(take_rows(x, -held)), y[-held], arguments))
}

# A fold's held-out rows are bound to hold some values that its other rows lack.
without_unseen_warnings <- function(code) {
  suppressWarnings(code, classes = "smelt_warning_unseen")
}

predictor_counts <- function(width, scale, step) {
  if (!identical(scale, "log")) {
    return(as.double(seq(width, 1, by = -check_count(abs(check_number(step)), arg = "step"))))
  }
  check_number(step, 0.001, 0.999)
  unique(c(round(width * step^(seq_len(max(floor(log(width, 1 / step)), 1)) - 1)), 1))
}
