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

# A few rare cells can make Pearson's statistic of a table large by chance, which hides how strong a
# link is. The G test takes over where its p-value is below this, which leaves the level as it is.
overwhelming <- 1e-12

automatic_scores <- function(task) {
  by_scale <- list(
    c("pearson", "spearman", "anova"), c("spearman", "spearman", "kruskal"),
    c("anova", "kruskal", "chisq")
  )
  methods <- by_scale[[target_scale(task$y)]][task$scales]
  found <- scored_by(c(empty_findings(task), list(method = methods)), task, methods, "report")
  # Where the textbook fails for a test of means, a few rows decide it, and ranks have more power.
  by_ranks <- c(pearson = "spearman", anova = "kruskal")
  is_means <- methods %in% names(by_ranks)
  methods[is_means] <- by_ranks[methods[is_means]]
  methods[found$note %in% c("", "constant", "empty")] <- NA
  tables <- which(methods == "chisq" & !has_roles(task))
  if (length(tables) > 0) {
    log_p <- core_scores(task, "g_test", tables)$log_p
    methods[tables[which(log_p < log(overwhelming))]] <- "g_test"
  }
  found <- scored_by(found, task, methods)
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
