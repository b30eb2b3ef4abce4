# Scores from one forest on all the columns.

forest_scores <- function(task, method, settings) {
  found <- screened_findings(task)
  usable <- which(found$note == "")
  if (length(usable) == 0) {
    return(found)
  }
  x <- task_data(task, usable)
  is_debiased <- method == "forest_gini" && !is_survival(task$y)
  forest <- quiet_forest(x, task$y, ntree = settings$ntree, debias = is_debiased)
  # Debiased impurity needs this test only if features are selected by the default rule.
  delayedAssign("permuted", own_importance(forest, x, settings$metric))
  fill <- function(values, others = NA) replace(rep(others, length(found$n)), usable, values)
  found$support <- function() fill(permuted$log_p)
  if (method == "forest_permutation") {
    found$score <- fill(permuted$importance)
    found$std_error <- fill(permuted$std_error, 0)
  } else {
    found$score <- fill(importance(forest, type = 2))
  }
  found$excess <- fill(if (is_debiased) importance(forest, type = 3) else permuted$importance)
  found
}
