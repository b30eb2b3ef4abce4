#' Search for the best `mtry`
#'
#' From `mtryStart`, steps down and then up by `stepFactor` for as long as the
#' out-of-bag error improves enough.
#'
#' @inheritParams randomForest
#' @param y The response: a factor, text or numbers.
#' @param mtryStart `NULL` for the default of [randomForest()], or a number.
#' @param ntreeTry A whole number of trees for each trial.
#' @param stepFactor A number above 1, by which `mtry` is divided and multiplied.
#' @param improve A number: the relative fall in error that keeps the search going.
#' @param trace,plot `TRUE` or `FALSE`: print the trials, and plot them?
#' @param doBest `TRUE` or `FALSE`: return a forest grown with the best `mtry`?
#' @param ... Arguments of [randomForest()].
#' @returns A matrix of `mtry` and `OOBError`; with `doBest`, a forest.
#' @examples
#' set.seed(1)
#' tuneRF(mtcars[-1], mtcars$mpg, trace = FALSE)
#' @export
tuneRF <- function(x, y, mtryStart = NULL, ntreeTry = 50, stepFactor = 2, improve = 0.05,
                   trace = TRUE, plot = TRUE, doBest = FALSE, ...) {
  check_number(stepFactor, 0)
  check_number(improve, 0)
  check_that(!is.null(y), y, "a response", "y")
  # `ntree` is for the best forest; it reaches the dots whenever `ntreeTry` is named.
  try_mtry <- function(mtry, ..., ntree = NULL, keep.forest = NULL) {
    forest <- randomForest.default(x, y, mtry = mtry, ntree = ntreeTry, keep.forest = FALSE, ...)
    error <- unname(error_curves(forest)[ntreeTry, 1])
    if (check_flag(trace)) {
      shown <- if (is.factor(forest$y)) paste0(round(100 * error, 2), "%") else error
      cat("mtry =", forest$mtry, "\tOOB error =", shown, "\n")
    }
    c(mtry = forest$mtry, OOBError = error)
  }
  trials <- rbind(try_mtry(mtryStart, ...))
  least <- trials[1, 2]
  steps <- list(function(mtry) ceiling(mtry / stepFactor), function(mtry) floor(mtry * stepFactor))
  for (step in steps) {
    mtry <- trials[1, 1]
    while (!(mtry <- min(max(step(mtry), 1), NCOL(x))) %in% trials[, 1]) {
      trials <- rbind(trials, try_mtry(mtry, ...))
      if (!isTRUE(1 - trials[nrow(trials), 2] / least > improve)) {
        break
      }
      least <- trials[nrow(trials), 2]
    }
  }
  trials <- trials[order(trials[, 1]), , drop = FALSE]
  rownames(trials) <- paste0(trials[, 1], if (!is.numeric(y)) ".OOB")
  if (check_flag(plot) && any(is.finite(trials[, 2]))) {
    graphics::plot(trials, type = "o", log = "x", xaxt = "n", xlab = "mtry", ylab = "OOB Error")
    graphics::axis(1, at = trials[, 1])
  }
  if (check_flag(doBest)) {
    randomForest(x, y, mtry = trials[which.min(trials[, 2]), 1], ...)
  } else {
    trials
  }
}

#' Cross-validate forests on ever fewer predictors
#'
#' In each fold, ranks the predictors by permutation importance on the training
#' part, and grows forests on the best of them. Folds are stratified by class, or
#' by fifths of a numeric response.
#'
#' @param trainx A data frame or a matrix of predictors.
#' @param trainy The response: a factor, text or numbers.
#' @param cv.fold A whole number of folds.
#' @param scale `"log"` to keep a share `step` of the predictors each time; any
#'   other string to remove `abs(step)` of them.
#' @param step A number: see `scale`.
#' @param mtry A function that gives `mtry` for a number of predictors.
#' @param recursive `TRUE` or `FALSE`: rank again after each removal?
#' @param ... Arguments of [randomForest()].
#' @returns A list of `n.var` (the numbers of predictors), `error.cv` (the error
#'   rate or mean squared error of each) and `predicted` (the held-out predictions).
#' @examples
#' set.seed(1)
#' rfcv(iris[1:4], iris$Species, ntree = 50)$error.cv
#' @export
rfcv <- function(trainx, trainy, cv.fold = 5, scale = "log", step = 0.5,
                 mtry = function(p) max(1, floor(sqrt(p))), recursive = FALSE, ...) {
  table <- as_table(trainx)
  x <- as_plain_frame(set_names(table_columns(table), table$names), table$rows)
  y <- as_response(trainy, table$rows, "trainy")
  sizes <- predictor_counts(length(x), scale, step)
  folds <- stratified_folds(y, check_count(cv.fold, 2, table$rows))
  check_function(mtry)
  predicted <- set_names(rep(list(y), length(sizes)), sizes)
  for (held in split(seq_along(y), folds)) {
    ranking <- seq_along(x)
    for (index in seq_along(sizes)) {
      kept <- ranking[seq_len(sizes[index])]
      ranks <- index == 1 || check_flag(recursive)
      forest <- fold_forest(x[kept], y, held, mtry(length(kept)), ranks, ...)
      predicted[[index]][held] <- forest$test$predicted
      if (ranks) {
        ranking <- kept[order(importance(forest, type = 1, scale = FALSE), decreasing = TRUE)]
      }
    }
  }
  error <- function(guess) mean(if (is.factor(y)) guess != y else (guess - y)^2)
  list(n.var = sizes, error.cv = vapply(predicted, error, 1), predicted = predicted)
}

fold_forest <- function(x, y, held, mtry, ranks, ..., importance = NULL) {
  randomForest.default(
    x[-held, , drop = FALSE], y[-held], x[held, , drop = FALSE],
    mtry = mtry, importance = ranks, ...
  )
}

predictor_counts <- function(width, scale, step) {
  check_that(is_string(scale), scale, "a string", "scale")
  if (scale != "log") {
    return(as.double(seq(width, 1, by = -check_count(abs(check_number(step)), arg = "step"))))
  }
  check_number(step, 0.001, 0.999)
  unique(c(round(width * step^(seq_len(max(floor(log(width, 1 / step)), 1)) - 1)), 1))
}

stratified_folds <- function(y, count) {
  strata <- if (is.factor(y)) {
    match(y, y)
  } else {
    ceiling(5 * rank(y, ties.method = "first") / length(y))
  }
  folds <- integer(length(y))
  folds[order(strata, stats::runif(length(y)))] <- rep_len(seq_len(count), length(y))
  folds
}
