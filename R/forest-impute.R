#' Fill missing values with medians and modes
#'
#' Numbers and dates take their column's median. Factors, text and logicals take
#' its commonest value: of equally common ones, the one met first. To learn the
#' values from training data and apply them to other data, use [preProcess()].
#'
#' @param object A data frame, a numeric matrix or a vector.
#' @param ... Not used.
#' @returns `object`, with its missing values filled. A column without values stays as it is.
#' @examples
#' head(na.roughfix(airquality))
#' @export
na.roughfix <- function(object, ...) {
  ignore_dots(...)
  table <- as_columns_table(object)
  columns <- original_columns(table)
  incomplete <- which(vapply(columns, anyNA, TRUE))
  check_scalar_columns(table, incomplete)
  check_misread(table, incomplete, used = NULL)
  filled <- lapply(columns[incomplete], function(x) fill_missing(x, typical_value(x)))
  if (length(dim(object)) < 2) {
    return(if (length(incomplete) > 0) set_names(filled[[1]], names(object)) else object)
  }
  rebuild(object, seq_along(columns), incomplete, filled)
}

typical_value <- function(x) {
  if (is.factor(x) || is.character(x) || is.logical(x)) {
    return(x[match(commonest(x), x)])
  }
  if (inherits(x, "integer64")) {
    x <- plain_numbers(x)
  }
  stats::median(x, na.rm = TRUE)
}

#' Impute missing predictors by forest proximity
#'
#' Starts from [na.roughfix()]. Each round then grows a forest, and replaces a missing value
#' with the proximity-weighted mean of its column's observed values, or with the
#' level whose rows have the greatest mean proximity. The response is used, so
#' out-of-bag error on the result is optimistic. [randomForest()] itself needs no
#' imputation.
#'
#' @param x A data frame or a matrix of predictors, or a formula.
#' @param y The response, without missing values.
#' @param iter A whole number of rounds.
#' @param ntree A whole number of trees in each round.
#' @param data A data frame that holds the formula's variables.
#' @param subset An index vector of the rows to use, evaluated in `data`.
#' @param ... Arguments of [randomForest()]. `proximity_top` suits many rows, and
#'   `do.trace = FALSE` silences the error that each round prints.
#' @returns The response, followed by the imputed predictors.
#' @examples
#' set.seed(1)
#' incomplete <- iris
#' incomplete$Petal.Length[c(1, 150)] <- NA
#' rfImpute(Species ~ ., incomplete, iter = 2)[c(1, 150), ]
#' @export
rfImpute <- function(x, ...) {
  UseMethod("rfImpute")
}

#' @rdname rfImpute
#' @export
rfImpute.formula <- function(x, data, ..., subset) {
  model <- formula_model(x, data, enquo(subset), na.action = NULL, predicts = FALSE)
  check_that(!is.null(model$response), x, "a formula with a response", "x")
  result <- rfImpute.default(model$predictors, model$response, ...)
  attr(result, "smelt_predictors") <- NULL
  names(result)[1] <- expression_label(x[[2]])
  result
}

#' @rdname rfImpute
#' @export
rfImpute.default <- function(x, y, iter = 5, ntree = 300, ...) {
  name <- expression_label(slim_call(call("list", substitute(y)))[[2]])
  columns <- table_columns(as_table(x))
  is_missing <- lapply(columns, is.na)
  incomplete <- which(vapply(is_missing, any, TRUE) & !vapply(is_missing, all, TRUE))
  filled <- na.roughfix(x)
  grow_round <- function(..., do.trace = ntree) {
    randomForest.default(filled, y, ntree = ntree, proximity = TRUE, do.trace = do.trace, ...)
  }
  for (round in seq_len(check_count(iter) * (length(incomplete) > 0))) {
    proximity <- grow_round(...)$proximity
    current <- table_columns(as_table(filled), incomplete)
    imputed <- Map(impute_by_proximity, current, is_missing[incomplete], list(proximity))
    filled <- rebuild(filled, seq_along(columns), incomplete, imputed)
  }
  if (!is.data.frame(x) && !is.numeric(y)) {
    filled <- as.data.frame(filled)
  }
  width <- length(columns)
  result <- rebuild(filled, seq_len(width), added = set_names(list(y), name))
  rebuild(result, c(width + 1, seq_len(width)))
}

# A row that is near no observed row keeps its value.
impute_by_proximity <- function(x, is_missing, proximity) {
  weights <- proximity[is_missing, !is_missing, drop = FALSE]
  observed <- x[!is_missing]
  totals <- as.vector(weights %*% rep(1, length(observed)))
  if (is.factor(x) || is.character(x) || is.logical(x)) {
    values <- unique(observed)
    members <- outer(match(observed, values), seq_along(values), `==`)
    scores <- as.matrix(weights %*% sweep(members, 2, colSums(members), `/`))
    fills <- values[max.col(scores, "first")]
  } else {
    fills <- as.vector(weights %*% as.double(observed)) / totals
    mostattributes(fills) <- attributes(unname(observed))
  }
  is_near <- totals > 0 & !is.na(fills)
  replace(x, which(is_missing)[is_near], fills[is_near])
}
