#' Select features
#'
#' Keeps the features that score best, or searches for a set that works well together. Factors
#' are kept or dropped whole, and a constant or all-missing column is never selected.
#' [selection-accuracy] compares the methods, to help you choose one.
#'
#' @section Which are kept:
#' A feature must meet every one of `k`, `fraction`, `threshold`, `p_value` and `p_adjusted`
#' that is given. Given none, each method keeps what the data show to help, which may be nothing:
#' * The default, `"auto"`, keeps every feature with a link to the target, copies and proxies
#'   included. It starts with the tests of [score_features()]. It then tests the other features for
#'   a curve, and against what the features found leave unexplained, so that a weak one is not
#'   lost beside a strong one. It keeps those with `p_adjusted < 0.05`, and ranks in the same way
#'   for `k`. With `threshold`, `p_value` or `p_adjusted`, it uses the first tests alone.
#' * A named test keeps the features with `p_adjusted < 0.05`.
#' * Other scores keep the features that score above 0 and are associated with the target, at a
#'   false discovery rate of 5%. The test is that of [score_features()], or one of the column cut
#'   into five bins, which sees curves. A forest also has the test of [feature_importance()].
#' * `"mrmr"`, `"jmi"`, `"fisher_subset"`, `"rfe"` and the lasso keep the features that are needed,
#'   as the next section describes. The first three keep at most 100.
#' * Boruta, boosting and the lasso with a given `lambda` follow their own rules, described below.
#'
#' @section Needed features:
#' A feature is needed if it adds to the others that are kept. So of several copies one is kept,
#' and a proxy goes once the feature that it stands for is in. Features are added and dropped in
#' steps, by tests in a least-squares model, at a level that allows for the number of features.
#' `"rfe"` and the lasso start from their own ranking. Each method looks for what it can use:
#'
#' | Method | Curves | Differences | Interactions |
#' | --- | --- | --- | --- |
#' | The lasso, `"fisher_subset"`, and `"rfe"` with a linear model | No | Yes | No |
#' | `"mrmr"` | Yes | No | No |
#' | `"jmi"`, and `"rfe"` with another model | Yes | Yes | Yes |
#'
#' A curve is a polynomial or, from 150 rows, a mean for each of about \eqn{\sqrt{n}} bins (at most
#' 200). Those follow a link that turns many times, such as a season, if each turn spans a few bins.
#' Of a feature and its bins or its monotone function, one is kept, except that the linear methods
#' may need both for a numeric target. A close proxy can stay beside a feature whose link turns many
#' times or, with classes, beside the features whose sum it stands for.
#'
#' A difference is like `price - cost`, where neither shows anything alone. It is looked for among
#' up to 500 columns, if the rows outnumber them. An interaction is between two features. In
#' a table of over 300 to 1,400 columns (the more rows, the fewer), one of the two must be needed
#' anyway. Both searches use at most 10,000 rows, and factors of up to 10 levels. To find a
#' difference, missing numbers are predicted from the other columns.
#'
#' The features that are needed explain the target with little to spare. For the best predictions
#' from many weak or correlated features, try several `k` with `folds`.
#'
#' @section Searches against redundancy:
#' Each adds the best feature in turn. `selected` is in that order, and a feature's `score` is
#' the criterion when it was added, which need not fall. Candidates are compared by `excess`,
#' in which each term is reduced by what a column with as many values gets by chance.
#' * `"mrmr"` maximises \eqn{I(X; Y)} less the mean \eqn{I(X; S)} over the chosen \eqn{S}.
#' * `"jmi"` maximises \eqn{\sum_S I(X, S; Y)}. Both cut numbers into at most `bins`
#'   of equal size (by default the cube root of the rows, up to 10), and count missing values
#'   as a category.
#' * `"fisher_subset"` maximises \eqn{\mathrm{tr}(S_b (S_t + \gamma I)^{-1})}, with the
#'   between-class and total scatter of the set. The search is greedy, with
#'   \eqn{\gamma = 10^{-6}}. For a numeric target the criterion is \eqn{R^2}.
#'
#' With `k` they look only one step ahead, and can miss features that work only together.
#'
#' @section Wrappers:
#' * `"rfe"` refits `model` and drops the least important feature, until one is left. In a
#'   linear model that is the least sum of squared coefficients for each degree of freedom. A
#'   ridge penalty of 0.01 steadies them if collinear columns would more than double one, if the
#'   table is wide, or if there are over two classes. In a forest it is the least permutation
#'   importance by `metric`. `step` is how many to drop at a time, or below 1 what share;
#'   the default is a fifth while over 100 remain, and then one. Copies of an earlier column go
#'   first.
#' * `"boruta"` (Kursa and Rudnicki, 2010) grows forests of `ntree = 500` trees on the features
#'   and on shuffled copies. A hit is a permutation importance, by `metric`, above every copy's.
#'   A binomial test of the hits at `alpha = 0.01`, with Bonferroni's correction, confirms or
#'   rejects a feature. All runs share the same rows, so `alpha` is not the rate of false
#'   discoveries. To make those rarer, a confirmed feature also needs hits in 80% of the runs
#'   before the first rejection. One that is still tentative after `max_runs = 100` is not kept.
#'   The score is the median importance.
#'
#' @section Embedded methods:
#' * `"lasso"` minimises the mean loss plus \eqn{\lambda \|w\|_1}, with a free intercept. The
#'   loss is half the squared error, or the logistic or multinomial log-loss; scikit-learn's
#'   \eqn{C} is \eqn{1/(n\lambda)}. The score is \eqn{\sum |w|}, and must exceed \eqn{10^{-5}}
#'   (of the target's deviation, for numbers). Without `lambda`, it is the largest on a
#'   path that leaves `k` features, or else the largest within a standard error of the best
#'   in 5-fold cross-validation. It is then lowered if that gives a needed feature its weight
#'   or, with `k`, brings in a difference of two closely correlated ones.
#' * `"lasso_shared"` also fits the penalty \eqn{\lambda \|w\|^2/2}. In each class, each
#'   feature with a lasso weight splits it equally, in column order, with the features still
#'   at zero whose second coefficient is within `delta = 0.01` of its own. Like coefficients
#'   do not imply correlation, so a large `delta` lets noise in.
#' * `"boosting"` grows `rounds = 100` gradient-boosted trees of `depth = 3` at `rate = 0.1`,
#'   under squared loss or log-loss. The score is a feature's share of the reduction in squared
#'   error. Ranking and selection use `excess`, from a second run that grows each tree on half of
#'   the rows: the gain on the other half, in residual variances, less \eqn{6 + 2 \log p} for
#'   \eqn{p} features. It must be above 0.
#'
#' A few rows would decide the squared error of a very skewed target, such as a log-normal one. So
#' boosting, and the lasso without `lambda`, replace it by its normal scores,
#' `qnorm(rank(y) / (n + 1))`, if its kurtosis is over 5 and it correlates with them below 0.9.
#' Scores, coefficients and `lambda` are then on that scale.
#'
#' Linear models, and `"fisher_subset"`, standardise the features with divisor \eqn{n}.
#' They give a factor an indicator for each level, and a missing value the mean.
#'
#' @section Honest performance:
#' Selecting on all rows and then cross-validating a model looks accurate even on pure noise.
#' With `folds`, the selection is repeated without each fold in turn, and `model` is fitted to
#' its features and judged on that fold. The features are ranked once a fold, however many
#' values `k` has. The final selection uses all rows, and the `k` that did best; being the best
#' of several, its figure is slightly optimistic. Errors are pooled over the folds. The `baseline`
#' is what no features achieve, and the printed result says when nothing beats it.
#'
#' @inheritSection score_features Weights and groups
#' @inheritParams score_features
#' @param method A string: a search described below, or any [score][feature-scores]. Or a
#'   function, as in [score_features()].
#' @param k A whole number: the most features to keep. With `folds`, a vector of them to try.
#' @param ... The method's own settings, named below or in [score_features()]. For a formula,
#'   also the arguments of the default method.
#' @param fraction A number from 0 to 1: the share of features to keep, rounded up.
#' @param threshold A number that a kept feature's score must exceed.
#' @param p_value,p_adjusted A number that a kept feature's p-value must be below.
#' @param folds `NULL`; a whole number of folds, stratified by the target; or folds of your own:
#'   see [folds].
#' @param time,gap `NULL`, or the rows' [time and its gap][roles]. Tests then count blocks of
#'   consecutive rows, and `folds` train only on the past.
#' @param metric `NULL`, or the [metric][metrics] by which `folds` and forests are judged.
#'   It is an error where neither is, and so is a `model` that nothing fits.
#' @param model The model that `"rfe"` refits and that `folds` judge by: `"linear"` (least
#'   squares, or for classes the next), `"logistic"` (with penalty \eqn{\|w\|^2/(2n)}) or
#'   `"forest"`. The default is linear for `"rfe"`, the lasso and `"fisher_subset"`, and
#'   otherwise a forest.
#'
#'   Your own is a list of functions: `fit(x, y)`; for `"rfe"`, `importance(fit)`, which returns
#'   a number for each column; and for `folds`, `predict(fit, x)`, which for classes
#'   returns a matrix of probabilities with named columns, or else the classes. A lone function of
#'   `x` and `y` that returns the importances also serves `"rfe"`. `fit` gets `weights` and
#'   `groups` if it has such arguments. Without one for `weights`, it gets repeated rows.
#' @returns A [selection][predict.smelt_selection].
#' @examples
#' select_features(Species ~ ., iris, "gain_ratio", k = 2)
#' select_features(mpg ~ ., mtcars, "lasso", lambda = 1)$coefficients
#'
#' set.seed(1)
#' select_features(mpg ~ ., mtcars, "rfe", k = c(1, 3, 10), folds = 4)
#' @export
select_features <- function(x, ...) {
  UseMethod("select_features", first_or_formula(x, ...))
}

#' @rdname select_features
#' @export
select_features.default <- function(x, y, method = "auto", k = NULL, ..., fraction = NULL,
                                    threshold = NULL, p_value = NULL, p_adjusted = NULL,
                                    folds = NULL, model = NULL, metric = NULL, groups = NULL,
                                    weights = NULL, time = NULL, gap = NULL) {
  selectors <- as_selectors(method)
  check_that(length(selectors) == 1, method, "one method", "method")
  selector <- selectors[[1]]
  task <- new_task(x, y, list(weights = weights, groups = groups, time = time, gap = gap))
  rule <- new_rule(length(task$scales), k, fraction, threshold, p_value, p_adjusted)
  known <- used_options(selector, stops = is_default_rule(rule))
  arguments <- names(formals(select_features.default))
  check_settings(names2(list(...)), known, names(selectors), arguments)
  judge <- as_metric(metric, task$y)
  learner <- as_model(model, selector$model, task$y, judge)
  options <- options_of(selector, list(..., model = learner, metric = judge))
  rank <- function(task, rule) rank_features(task, selector, options, rule)
  if (is.null(folds)) {
    check_that(length(k) <= 1, k, "one number, unless the selection itself has folds", "k")
    unused <- "NULL for this method, unless there are folds"
    check_that(is.null(model) || "model" %in% known, model, unused, "model")
    uses_metric <- "metric" %in% known || ("model" %in% known && isTRUE(learner$uses_metric))
    check_that(is.null(metric) || uses_metric, metric, unused, "metric")
    validation <- NULL
  } else {
    # The user's folds may part copies, which then follow their originals, but not groups.
    units <- if (is.null(task$copies)) task$roles else task["copies"]
    units$groups <- if (!is.null(groups)) units[["groups"]]
    folds <- new_folds(folds, task$y, units, task$known, NROW(y))
    validation <- cross_validate_selection(task, rank, rule, folds, learner, judge)
    rule$count <- validation$count
    is_mixed <- any(task$table$kinds %in% calendar_kinds) && is.null(time) && !are_in_turn(folds)
    attr(validation$performance, "note") <- if (is_mixed) same_period_note
  }
  ranking <- rank(task, rule)
  verdicts <- apply_rule(ranking, rule)
  details <- c(list(reason = verdicts$reason), ranking$details)
  details$rank <- verdicts$rank
  details$frequency <- validation$frequency
  extra <- c(ranking$extra, validation[c("performance", "folds", "beats_baseline")])
  new_selection(task$schema, names(selectors), verdicts$kept, details, extra)
}

#' @rdname select_features
#' @export
select_features.formula <- function(formula, data = NULL, ..., groups = NULL, weights = NULL,
                                    time = NULL) {
  by_row <- list(groups = enquo(groups), weights = enquo(weights), time = enquo(time))
  on_formula(select_features.default, formula, data, ..., by_row = by_row)
}
