# Comparisons of groups' means and deviations.

between_over_within <- function(fit) {
  fit$share / pmax(1 - fit$share, 0)
}

selector_anova <- new_core_score("anova", test = new_test(one_as_levels, function(fit) {
  between_over_within(fit) * pmax(fit$rows - fit$groups, 1) / (fit$groups - 1)
}))

selector_fisher <- new_core_score("fisher", test = new_test(one_as_levels, between_over_within))

selector_relative_entropy <- new_core_score("relative_entropy")

selector_rfsc <- new_core_score("rfsc")
