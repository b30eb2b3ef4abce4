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
  names(arguments) <- full_forest_names(names2(arguments))
  sizes <- predictor_counts(length(x), scale, step)
  data <- list(x = x, y = y, roles = read_roles(arguments, table$rows, table))
  arguments[names(role_readers)] <- NULL
  check_function(mtry)
  roles <- c(data$roles, list(copies = copies_in_table(as_table(x), y, data$roles)))
  folds <- new_folds(cv.fold, y, roles, arg = "cv.fold")
  resampled <- resample(y, data$roles, folds, function(train, test) {
    part <- data_rows(data, train)
    ranking <- seq_along(x)
    lapply(seq_along(sizes), function(index) {
      kept <- ranking[seq_len(sizes[index])]
      ranks <- index == 1 || check_flag(recursive)
      arguments[c("xtest", "mtry", "importance")] <- list(
        x[test, kept, drop = FALSE], mtry(length(kept)), ranks
      )
      forest <- forest_with(as_predictors(part$x[kept]), part$y, c(arguments, part$roles))
      if (ranks) {
        ranking <<- kept[order(importance(forest, type = 1), decreasing = TRUE)]
      }
      forest$test$predicted
    })
  })
  predicted <- lapply(set_names(seq_along(sizes), sizes), function(index) {
    replace(y, unlist(resampled$tests), unlist(lapply(resampled$results, `[[`, index)))
  })
  error <- function(guess) {
    weighted_mean(if (is.factor(y)) guess != y else (guess - y)^2, resampled$weights)
  }
  list(n.var = sizes, error.cv = vapply(predicted, error, 1), predicted = predicted)
}

predictor_counts <- function(width, scale, step) {
  if (!identical(scale, "log")) {
    return(as.double(seq(width, 1, by = -check_count(abs(check_number(step)), arg = "step"))))
  }
  check_number(step, 0.001, 0.999)
  unique(c(round(width * step^(seq_len(max(floor(log(width, 1 / step)), 1)) - 1)), 1))
}
