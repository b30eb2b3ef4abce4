# The methods of select_features(). score_features() has those with a `score`.

selector_table <- list(
  auto = selector_auto,
  pearson = selector_pearson,
  spearman = selector_spearman,
  correlation = selector_correlation,
  anova = selector_anova,
  fisher = selector_fisher,
  auc = selector_auc,
  chisq = selector_chisq,
  chisq_counts = selector_chisq_counts,
  wilcoxon = selector_wilcoxon,
  kruskal = selector_kruskal,
  srcf = selector_srcf,
  relative_entropy = selector_relative_entropy,
  rfsc = selector_rfsc,
  info_gain = selector_info_gain,
  gain_ratio = selector_gain_ratio,
  mdl = selector_mdl,
  mutual_info = selector_mutual_info,
  mic = selector_mic,
  cox = selector_cox,
  forest_gini = selector_forest_gini,
  forest_permutation = selector_forest_permutation,
  mrmr = selector_mrmr,
  jmi = selector_jmi,
  fisher_subset = selector_fisher_subset,
  boruta = selector_boruta,
  rfe = selector_rfe,
  lasso = selector_lasso,
  lasso_shared = selector_lasso_shared,
  boosting = selector_boosting
)

score_names <- names(Filter(function(selector) !is.null(selector$score), selector_table))
