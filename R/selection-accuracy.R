#' How many true and false features each method keeps
#'
#' Each cell gives the mean numbers of true and of false features that [select_features()] kept with
#' its defaults, over 20 simulated tables (3 for Boruta). A dash means that the method fits none of
#' the columns. `bench/selection-accuracy.R` in the package's source runs the simulation.
#'
#' | Method | Null | Mixed | Levels | Skew | Rare | Correlated | Wide |
#' | --- | --- | --- | --- | --- | --- | --- | --- |
#' | auto | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | pearson | 0.0 | 2.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | spearman | 0.1 | 2.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.1 | 3.0/0.0 | 2.5/0.3 |
#' | correlation | 0.1 | 2.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.1 | 3.0/0.0 | 2.5/0.3 |
#' | anova | 0.0 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | fisher | 0.0 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | auc | 0.0 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.0 | 3.0/0.0 | 2.5/0.5 |
#' | chisq | - | 2.0/0.1 | 0.0/0.1 | - | - | - | - |
#' | wilcoxon | 0.1 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.1 | 3.0/0.0 | 2.4/0.2 |
#' | kruskal | 0.1 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.1 | 3.0/0.0 | 2.4/0.2 |
#' | srcf | 0.1 | 3.0/0.1 | 2.0/0.1 | - | 3.0/0.1 | 3.0/0.0 | 2.4/0.2 |
#' | relative_entropy | 0.0 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.0 | 3.0/0.0 | 2.5/0.5 |
#' | rfsc | 0.0 | 2.0/0.1 | 2.0/0.1 | - | 3.0/0.0 | 3.0/0.0 | 2.5/0.5 |
#' | info_gain | 0.0 | 2.9/0.1 | 1.9/0.1 | 3.0/0.0 | 2.9/0.0 | 3.0/0.0 | 2.4/0.3 |
#' | gain_ratio | 0.0 | 2.9/0.1 | 1.9/0.1 | 3.0/0.0 | 2.9/0.0 | 3.0/0.0 | 2.4/0.3 |
#' | mdl | 0.0 | 2.9/0.1 | 1.9/0.1 | 3.0/0.0 | 2.9/0.0 | 3.0/0.0 | 2.4/0.3 |
#' | mutual_info | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.1 | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | mic | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 2.5/0.5 |
#' | mrmr | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | jmi | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | fisher_subset | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.1 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | rfe | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | lasso | 0.0 | 3.0/0.1 | 2.0/0.0 | 0.7/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | lasso_shared | 0.0 | 3.0/0.1 | 2.0/0.0 | 0.7/0.0 | 3.0/0.0 | 3.0/0.0 | 3.0/0.5 |
#' | boosting | 0.0 | 3.0/0.0 | 1.8/0.0 | 0.5/0.1 | 1.6/0.5 | 2.9/0.0 | 1.9/0.0 |
#' | forest_gini | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 2.5/0.5 |
#' | forest_permutation | 0.0 | 3.0/0.1 | 2.0/0.1 | 3.0/0.2 | 3.0/0.0 | 3.0/0.0 | 2.5/0.4 |
#' | boruta | 0.0 | 3.0/0.0 | 2.0/0.3 | 3.0/0.0 | 3.0/0.0 | 3.0/0.0 | 1.3/0.0 |
#'
#' * Null: 30 columns of noise, so the figure counts false features only.
#' * Mixed: numbers, flags and factors, of which 3 in 21 are true.
#' * Levels: 2 true numbers, beside 3 false ones and 5 random factors of 100 levels.
#' * Skew: log-normal features and target, with 3 true features in 30.
#' * Rare: a class of about 3%, with 3 true features in 20.
#' * Correlated: 3 correlated true features, beside 17 correlated false ones.
#' * Wide: 100 rows, with 3 true features in 1,000.
#'
#' The lasso and boosting minimise a squared error, so they find little in a very skewed target.
#' Take its logarithm first, or use another method.
#'
#' @name selection-accuracy
NULL
