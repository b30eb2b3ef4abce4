# Comparisons of groups' ranks.

kruskal_statistic <- function(fit) {
  fit$share * (fit$rows - 1)
}

selector_kruskal <- new_core_score(
  "kruskal",
  test = new_test(one_as_levels, kruskal_statistic, by_ranks = TRUE)
)

selector_wilcoxon <- new_core_score(
  "wilcoxon",
  test = new_test(one_as_levels, function(fit) sqrt(kruskal_statistic(fit)), by_ranks = TRUE)
)

selector_auc <- new_core_score("auc")
