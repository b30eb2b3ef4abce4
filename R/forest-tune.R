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
#' @seealso [tune_forest()], which also tunes the node size and suits rare classes.
#' @examples
#' set.seed(1)
#' tuneRF(mtcars[-1], mtcars$mpg, trace = FALSE)
#' @export
tuneRF <- function(x, y, mtryStart = NULL, ntreeTry = 50, stepFactor = 2, improve = 0.05,
                   trace = TRUE, plot = TRUE, doBest = FALSE, ...) {
  check_number(stepFactor, 0)
  check_number(improve, 0)
  check_that(!is.null(y), y, "a response", "y")
  table <- as_columns_table(x)
  response <- read_response(y, table$rows, allow_survival = TRUE)$values
  width <- length(without_warnings(predictor_table(x, response, table))$names)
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
    while (!(mtry <- min(max(step(mtry), 1), width)) %in% trials[, 1]) {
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
