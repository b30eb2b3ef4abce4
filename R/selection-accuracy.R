#' How many true and false features each method keeps
#'
#' Each cell gives the mean numbers of true and of false features that [select_features()] kept with
#' its defaults, over three simulated tables (one for Boruta). That is few, so trust only large
#' differences. `bench/selection-accuracy.R` in the package's source runs more, for every method.
#'
#' | Method | Null | Mixed | Levels | Skew | Rare | Correlated | Wide |
#' | --- | --- | --- | --- | --- | --- | --- | --- |
#' | auto | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 2.7/0.0 |
#' | spearman | 0.3 | 2.0/0.0 | 2.0/0.0 | 3.0/0.0 | 3.0/0.3 | 3.0/0.0 | 2.3/0.3 |
#' | info_gain | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 2.7/0.0 | 3.0/0.0 | 2.7/0.0 |
#' | mrmr | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 |
#' | jmi | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 |
#' | fisher_subset | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 |
#' | forest_gini | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 2.7/0.0 |
#' | forest_permutation | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 2.7/0.0 |
#' | lasso | 0.3 | 3.0/1.0 | 2.0/0.0 | 1.0/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/13.0 |
#' | boosting | 0.0 | 3.0/0.0 | 1.7/0.0 | 0.3/0.0 | 2.3/0.0 | 3.0/0.0 | 2.0/0.0 |
#' | mutual_info | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 2.7/0.0 |
#' | boruta | 0.0 | 3.0/0.0 | 2.0/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 1.0/0.0 |
#'
#' * Null: 30 columns of noise, so the figure counts false features only.
#' * Mixed: numbers, flags and factors, of which 3 in 21 are true.
#' * Levels: 2 true numbers, beside 3 false ones and 5 random factors of 100 levels.
#' * Skew: log-normal features and target, with 3 true features in 30.
#' * Rare: a class of about 3%, with 3 true features in 20.
#' * Correlated: 3 correlated true features, beside 17 correlated false ones.
#' * Wide: 100 rows, with 3 true features in 1,000.
#'
#' @name selection-accuracy
NULL
