# The test that suits each column's scale and the target's.

selector_auto <- new_selector(
  outcomes = c("numeric", "class", "survival"),
  options = test_options,
  score = function(task, options) {
    score <- if (is_survival(task$y)) automatic_survival_scores else automatic_scores
    with_missingness(task, score, replaces = TRUE)
  },
  stop_rule = keep_significant
)

automatic_scores <- function(task) {
  by_scale <- list(
    c("pearson", "spearman", "anova"), c("spearman", "spearman", "kruskal"),
    c("anova", "kruskal", "chisq")
  )
  methods <- by_scale[[target_scale(task$y)]][task$scales]
  # Where the textbook fails for a test of means, a few rows decide it, and ranks have more power.
  by_ranks <- unname(c(pearson = "spearman", anova = "kruskal")[methods])
  found <- c(empty_findings(task), list(method = methods))
  found <- scored_by(found, task, replace(methods, is.na(by_ranks), NA), "report")
  methods[!is.na(by_ranks)] <- NA
  is_replaced <- !found$note %in% c("", "constant", "empty")
  found <- scored_by(found, task, replace(methods, is_replaced, by_ranks[is_replaced]))
  with_role_tests(found, task, found$method)
}

automatic_survival_scores <- function(task) {
  found <- cox_scores(task, "report")
  columns <- which(found$note %in% c("doubtful", "infinite", "of_residuals"))
  methods <- rep(NA_character_, length(task$scales))
  methods[columns] <- ifelse(task$scales[columns] == nominal_scale, "anova", "spearman")
  residuals <- residual_task(task)
  others <- scored_by(c(empty_findings(task), list(method = methods)), residuals, methods)
  others <- with_role_tests(others, residuals, methods)
  others$note[!is.na(others$score)] <- "of_residuals"
  Map(function(own, other) replace(own, columns, other[columns]), found, others)
}
