#' Grow a random forest
#'
#' Grows Breiman's random forest for classification, regression or unsupervised
#' use, with exact splits. It takes the arguments of the randomForest package and
#' returns its fields, apart from [differences-randomForest].
#'
#' @section Predictors:
#' * Numbers, logicals, dates and ordered factors split at the midpoint between
#'   neighbouring in-bag values. `Inf` and `-Inf` are ordinary extremes.
#' * Factors and text split into subsets of any number of levels. The best subset
#'   is found exactly in regression, for two classes, and for up to 10 levels in a
#'   node. Otherwise levels are ordered by the first principal component of their
#'   class shares, and single levels move across while that helps. With
#'   `minbucket` above 1, an ordered search may miss the best subset.
#' * With hundreds of levels, the best subset of a small node is mostly noise, and
#'   crowds out other predictors. Such a factor predicts better as an ordered one,
#'   with its levels sorted by their mean response in the training data.
#' * Missing values need no preparation. Each split learns which way they go, and
#'   may split on missingness itself.
#' * A level or a missing value that a node never saw goes to its larger child.
#' * A column that is constant in the training data is never drawn.
#'
#' @section Rare classes:
#' `classwt` weighs classes inside the trees. Fully grown trees end in pure leaves
#' whatever the weights, so it does little to find more of a rare class. Use
#' `cutoff`, or a balanced `sampsize`, for that.
#'
#' @param x A data frame or a matrix of predictors.
#' @param formula A formula. The dot works on any number of columns with any names,
#'   terms such as `log(x)` are recomputed on new data, and interactions stand for
#'   their variables. Without a response, the forest is unsupervised.
#' @param data A data frame, a list or `NULL`: where the formula's variables are.
#' @param subset An index vector of the rows to use, evaluated in `data`.
#' @param na.action A function, such as [na.omit()] or [na.roughfix()], that
#'   handles incomplete rows. By default missing predictors are kept.
#' @param y A factor or character vector (classification), a numeric vector
#'   (regression), or `NULL` (unsupervised). It can't have missing values.
#' @param xtest,ytest `NULL`, or a test set, like `x` and `y`.
#' @param ntree A whole number of trees, up to a million.
#' @param mtry A number: the columns drawn at each node. The default is the square
#'   root of their number, or a third of it in regression.
#' @param weights `NULL`, or a number for each row, not negative, in proportion
#'   to which rows are drawn.
#' @param replace `TRUE` or `FALSE`: draw rows with replacement?
#' @param classwt `NULL`, or a positive prior for each class, by name or in level
#'   order. Equal priors balance the classes.
#' @param cutoff A positive number for each class, summing to at most 1. The class
#'   with the greatest share of votes per cutoff wins.
#' @param strata A vector with each row's stratum. The default is the class.
#' @param sampsize A number of rows to draw for each tree, or one for each stratum,
#'   by name or in level order. With `groups`, it counts groups. The default is as
#'   many as there are, or 63.2% of them without replacement.
#' @param nodesize A number: a node of at most this size is not split, unless it
#'   is the root. Classification counts distinct rows, and regression draws. A
#'   split may still leave smaller leaves: see `minbucket`. The default is 1, or 5
#'   in regression.
#' @param maxnodes `NULL`, or a number: the most leaves, grown breadth-first.
#' @param importance `TRUE` or `FALSE`: measure permutation importance?
#' @param localImp `TRUE` or `FALSE`: also measure it for each row?
#' @param nPerm A whole number of permutations a tree, in regression.
#' @param proximity `TRUE` or `FALSE`: measure how often rows share a leaf? The
#'   default is to do so only for an unsupervised forest.
#' @param oob.prox `TRUE` or `FALSE`: count only trees that left both rows out?
#' @param norm.votes `TRUE` or `FALSE`: give votes as shares rather than counts?
#' @param do.trace `TRUE`, `FALSE` or a whole number: print the error after every
#'   so many trees?
#' @param keep.forest `TRUE` or `FALSE`: keep the trees, which prediction needs?
#' @param corr.bias `TRUE` or `FALSE`: correct regression predictions by the line
#'   that fits `y` to the out-of-bag predictions?
#' @param keep.inbag `TRUE` or `FALSE`: keep how often each tree drew each row?
#' @param ... For a formula, the arguments of the default method.
#' @param splitrule `"gini"` or `"entropy"`: the impurity in classification.
#' @param minbucket A whole number: the fewest distinct in-bag rows in a leaf.
#' @param groups `NULL`, or a vector with each row's subject. Subjects are drawn
#'   whole, so that out-of-bag figures hold for new subjects.
#' @param debias `TRUE` or `FALSE`: also measure impurity importance out of bag,
#'   which does not favour many-valued columns? See [importance()].
#' @param keep_quantiles `TRUE` or `FALSE`: keep what quantile prediction needs (4
#'   bytes for each row and tree)?
#' @param proximity_top `NULL`, or a whole number: keep only so many of each row's
#'   greatest proximities, in a sparse matrix. Implies `proximity`.
#' @param daemons `TRUE`, `FALSE` or the name of a compute profile: spread the trees over
#'   the daemons of [mirai::daemons()], which need this version of smelt? The forest is
#'   identical to the one that a single process grows. If a daemon dies, that is an error.
#' @returns An object of class `smelt_forest`, made of plain R data:
#' * `call`, `type`, `ntree`, `mtry`, `y`, and for a formula `terms`.
#' * `predicted` and `oob.times`: each row's out-of-bag prediction, and the number
#'   of trees behind it.
#' * In classification, `classes`, `votes`, `confusion`, and `err.rate` after each
#'   tree. In regression, `mse` and `rsq` after each tree, and the `coefs` of `corr.bias`.
#' * `importance`, `importanceSD` and `localImportance`: see [importance()].
#' * `proximity`, `inbag`, and `test`, which holds the like fields for `xtest`.
#' * `forest`: the trees, at 16 bytes a node. Read them with [getTree()].
#' @seealso [predict.smelt_forest()], [importance()], [combine()], [as_randomForest()].
#' @examples
#' set.seed(1)
#' randomForest(Species ~ ., iris)
#'
#' # Solar.R has missing values.
#' ozone <- randomForest(Ozone ~ ., airquality, subset = !is.na(Ozone), importance = TRUE)
#' importance(ozone)
#' @export
randomForest <- function(x, ...) {
  UseMethod("randomForest", first_or_formula(x, ...))
}

#' @rdname randomForest
#' @export
randomForest.default <- function(x, y = NULL, xtest = NULL, ytest = NULL, ntree = 500, mtry = NULL,
                                 weights = NULL, replace = TRUE, classwt = NULL, cutoff = NULL,
                                 strata = NULL, sampsize = NULL, nodesize = NULL, maxnodes = NULL,
                                 importance = FALSE, localImp = FALSE, nPerm = 1, proximity = NULL,
                                 oob.prox = TRUE, norm.votes = TRUE, do.trace = FALSE,
                                 keep.forest = !is.null(y) && is.null(xtest), corr.bias = FALSE,
                                 keep.inbag = FALSE, ..., splitrule = "gini", minbucket = 1,
                                 groups = NULL, debias = FALSE, keep_quantiles = FALSE,
                                 proximity_top = NULL, daemons = FALSE) {
  check_that(!missing(x), NULL, "a formula, a data frame or a matrix", "x")
  ignore_dots(...)
  table <- as_columns_table(x)
  check_has_rows(table)
  check_unique_names(table)
  if (length(table$names) == 0) {
    stop_data("There are no predictors.")
  }
  outcome <- new_outcome(y, table$rows, classwt, cutoff, check_flag(norm.votes))
  table <- predictor_table(x, outcome$y, table)
  sampling <- new_sampling(outcome, table$rows, replace, sampsize, strata, weights, groups)
  settings <- c(
    tree_settings(outcome, length(table$names), ntree, mtry, nodesize, maxnodes, minbucket),
    importance_settings(outcome, importance, localImp, nPerm, debias),
    proximity_settings(outcome, proximity, oob.prox, proximity_top),
    daemon_settings(daemons),
    list(
      splitrule = check_choice(splitrule, c("gini", "entropy")),
      keep.forest = check_flag(keep.forest), keep.inbag = check_flag(keep.inbag),
      corr.bias = check_flag(corr.bias), keep_quantiles = check_flag(keep_quantiles)
    )
  )
  if (!is_bool(do.trace)) {
    check_count(do.trace, 0)
  }

  training <- training_rows(table, x, outcome)
  test <- if (!is.null(xtest)) test_rows(xtest, ytest, training$schema, outcome)
  check_that(is.null(ytest) || !is.null(xtest), xtest, "given along with ytest", "xtest")
  forest <- fit_forest(training, test, outcome, sampling, settings)
  forest$call <- forest_call(match.call())
  print_trace(forest, do.trace)
  forest
}

forest_call <- function(call) {
  call[[1]] <- quote(randomForest)
  slim_call(call)
}

# As in randomForest, sizes are often computed, so fractions are accepted.
whole_size <- function(x, arg = caller_arg(x)) {
  floor(min(check_number(x, 1, arg = arg), .Machine$integer.max))
}

tree_settings <- function(outcome, width, ntree, mtry, nodesize, maxnodes, minbucket) {
  is_regression <- outcome$type == "regression"
  mtry <- mtry %||% max(floor(if (is_regression) width / 3 else sqrt(width)), 1)
  valid_mtry <- min(max(round(check_number(mtry)), 1), width)
  if (mtry < 1 || mtry > width) {
    warn_smelt("{.arg mtry} must be from 1 to {width}, so it becomes {valid_mtry}.")
  }
  nodesize <- nodesize %||% if (is_regression) 5 else 1
  nodesize <- whole_size(max(check_number(nodesize, 0), 1))
  list(
    first_tree = NULL, ntree = check_count(ntree, max = 1e6), mtry = valid_mtry,
    leaf_rows = if (is_regression) 1 else nodesize, leaf_draws = if (is_regression) nodesize else 0,
    maxnodes = if (!is.null(maxnodes)) whole_size(maxnodes), minbucket = check_count(minbucket)
  )
}

importance_settings <- function(outcome, importance, localImp, nPerm, debias) {
  check_count(nPerm)
  permutes <- check_flag(importance) | check_flag(localImp)
  list(
    permutations = permutes * if (outcome$type == "regression") nPerm else 1,
    localImp = localImp, oob_impurity = check_flag(debias)
  )
}

proximity_settings <- function(outcome, proximity, oob.prox, proximity_top) {
  if (!is.null(proximity_top)) {
    check_count(proximity_top)
    check_package("Matrix", "A sparse proximity")
  }
  proximity <- proximity %||% (outcome$type == "unsupervised" || !is.null(proximity_top))
  list(proximity = check_flag(proximity), oob.prox = check_flag(oob.prox), top = proximity_top)
}
