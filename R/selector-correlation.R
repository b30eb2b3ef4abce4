# Correlations between numbers.

correlation_size <- function(fit) {
  sqrt(fit$share)
}

selector_pearson <- new_core_score("pearson", test = new_test(both_as_numbers, correlation_size))

selector_spearman <- new_core_score(
  "spearman",
  test = new_test(both_as_numbers, correlation_size, by_ranks = TRUE)
)

selector_correlation <- new_core_score(
  "correlation",
  test = selector_spearman$test,
  score = function(task, options) {
    found <- core_scores(task, "correlation")
    chosen <- ifelse(found$note == "pearson", "pearson", "spearman")
    found <- with_role_tests(found, task, chosen)
    found$note[found$note == ""] <- chosen[found$note == ""]
    found
  }
)
