# Pearson's statistic, of a table of counts or of a column's totals.

selector_chisq <- new_core_score(
  "chisq", "class",
  test = new_test(function(scale, target) c(TRUE, TRUE), function(fit) fit$share * fit$rows)
)

selector_chisq_counts <- new_core_score(
  "chisq_counts", "class",
  test = new_test(one_as_levels, function(fit) fit$share * fit$rows * fit$dispersion)
)
