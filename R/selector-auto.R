# The test that suits each column's scale and the target's.

selector_auto <- new_selector(
  outcomes = c("numeric", "class", "survival"),
  options = test_options,
  score = function(task, options) {
    score <- if (is_survival(task$y)) cox_scores else automatic_scores
    with_missingness(task, score, replaces = TRUE)
  },
  stop_rule = keep_significant
)

automatic_scores <- function(task) {
  by_scale <- list(
    c("pearson", "spearman", "anova"), c("spearman", "spearman", "kruskal"),
    c("anova", "kruskal", "chisq")
  )
  score <- function(found, methods) {
    for (method in setdiff(methods, NA)) {
      columns <- which(methods == method)
      more <- c(core_scores(task, method, columns), list(method = method))
      found <- Map(replace, found, list(columns), more)
    }
    found
  }
  methods <- by_scale[[target_scale(task$y)]][task$scales]
  found <- score(c(empty_findings(task), list(method = methods)), methods)
  # Where a test of means does not hold, its score is as misleading as its p-value.
  by_ranks <- c(pearson = "spearman", anova = "kruskal")[methods]
  found <- score(found, replace(unname(by_ranks), found$note %in% c("", "constant", "empty"), NA))
  with_role_tests(found, task, found$method)
}
