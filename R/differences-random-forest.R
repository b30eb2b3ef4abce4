#' Where smelt differs from randomForest
#'
#' smelt grows the estimator of randomForest 4.7-1.2 except as listed here. It has
#' its own random streams, so a seed gives another forest of the same quality, the
#' same on any number of threads. Forests have the class `smelt_forest`; tools that
#' read a forest's internals need [as_randomForest()]. There is no `rfNews()`.
#'
#' @section Data:
#' | Input | randomForest | smelt, and why |
#' |---|---|---|
#' | Missing predictors | Error, or `NA` predicted | Each split learns their direction |
#' | Over 53 levels | Error | Subset splits at any number |
#' | Text, or levels in a new order | Miscoded | Matched by label |
#' | A new level, or a new missing value | Error, or `NA` | Averaged over both children |
#' | `Inf` in predictors | Error | An ordinary extreme |
#' | A class without rows | Error | Kept, with no votes |
#' | A text response | Error | Classification |
#' | Odd names, or very many, in a formula | Error | Work, as names are never parsed |
#' | A misspelt argument | Ignored | A warning that names the right one |
#'
#' @section Growing:
#' * Constant columns are never drawn, and a root that can't split draws other
#'   columns. randomForest wastes such trees, or redraws rows without end.
#' * A level that none of a node's rows had goes to its larger child, not to a side that
#'   depends on the order of levels.
#' * A factor of over 10 levels is split by shrunken level means, or by an encoding that is
#'   cross-fitted for each tree. The best subset, which randomForest seeks, fits noise.
#' * A regression node with a constant response is a leaf. No prediction changes.
#' * Split points always separate their two values, even where a midpoint would round
#'   or overflow.
#' * `weights` may be zero, and follow `subset`. They lower the default `sampsize`, and a heavy row
#'   is withheld from some trees, so that it too has an out-of-bag prediction: see [roles].
#' * Copied rows, as after oversampling, are out of bag only together, so they do not flatter the
#'   out-of-bag error: see [randomForest()].
#' * `sampsize` may exceed a stratum when drawing with replacement, and `strata`
#'   works in regression.
#'
#' @section Results:
#' * A leaf with several classes splits its vote by their shares, so probabilities hold with large
#'   nodes too. Pure leaves vote as in randomForest.
#' * Rows of weight zero enter neither the out-of-bag error nor quantiles.
#' * `offset()` in a formula is refused, and so is removing a term that the formula does not have.
#' * A tied vote goes to the class that was commoner in training. randomForest draws
#'   lots, so its predictions change from call to call.
#' * Asking for importance changes no tree.
#' * `corr.bias` gives predictions on the scale of the response. randomForest fits
#'   its line to a centred response, and applies it to an uncentred one.
#' * In regression, a test set's `rsq` and `proximity` are scaled by the test set and
#'   the trees. randomForest uses the training rows, and divides by the trees twice.
#' * [combine()] and [grow()] keep the out-of-bag results and standard errors of one
#'   large forest, and match levels by label. randomForest drops or misstates them.
#' * [na.roughfix()] and [classCenter()] break ties by row order, not at random.
#' * `do.trace` prints its table when the forest is grown. A progress bar covers the wait.
#' * `classwt`, `cutoff`, `nPerm` and `corr.bias` draw a warning where they do not apply.
#' * Asking for a measure that was not computed is an error, not an empty matrix.
#'
#' @section Surprises that are kept:
#' Scripts rely on these, so smelt follows randomForest.
#' * `nodesize` decides which nodes are split, so a leaf can be smaller. `minbucket` sets the
#'   smallest leaf.
#' * `classwt` does little for a rare class. `cutoff` and `sampsize` do more.
#' * Impurity importance favours columns with many values. `importance(type = 3)` and
#'   [feature_importance()] give measures that do not.
#' * `%IncMSE` is a rise in the mean squared error, and despite its name not a percentage.
#' @name differences-randomForest
NULL
