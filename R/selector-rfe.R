# Recursive feature elimination.

search_rfe <- function(task, columns, count, options) {
  step <- options$step
  if (!is.null(step)) {
    check_that(check_number(step, 0) > 0, step, "above 0", "step")
  }
  # Copies would share their importance, and could all outlast a weaker column. So they go first.
  copies <- is_copy(task, columns)
  left <- which(!copies)
  order <- which(copies)
  score <- numeric(length(columns))
  while (length(left) > 0) {
    score[left] <- options$model$importance(task, columns[left])
    # Rounding must not decide between duplicates: the later one goes.
    weakest <- rev(left[order(-signif(score[left], 7))])[seq_len(rfe_step(step, length(left)))]
    order <- c(rev(weakest), order)
    left <- setdiff(left, weakest)
  }
  list(score = score, order = order)
}

rfe_step <- function(step, left) {
  size <- if (is.null(step)) min(left / 5, left - 100) else if (step < 1) step * left else step
  min(max(floor(size), 1), left)
}

selector_rfe <- new_selector(
  outcomes = c("numeric", "class", "survival"),
  options = list(model = NULL, step = NULL),
  model = "linear",
  search = search_rfe,
  stop_rule = function(found, task, columns, options) {
    drop_unneeded(options$model$is_needed(task, columns, columns[found$order]))
  }
)
