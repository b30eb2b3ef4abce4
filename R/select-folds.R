# Repeating a selection inside folds.

# The `performance` for each count, the best `count`, and each feature's `frequency` at it.
cross_validate_selection <- function(task, rank, rule, folds, model, metric) {
  counts <- as.list(rule$count %||% list(NULL))
  flagged <- with_flags(task)
  resampled <- resample(task$y, task$roles, folds, function(train, test) {
    ranking <- rank(task_rows(task, train), rule)
    lapply(counts, function(count) {
      kept <- apply_rule(ranking, replace(rule, "count", list(count)))$kept
      list(kept = kept, predicted = if (length(kept) > 0) model$predict(flagged, kept, train, test))
    })
  })
  at <- function(index, part) lapply(resampled$results, function(result) result[[index]][[part]])
  figures <- vapply(seq_along(counts), function(index) {
    held_out_figures(resampled, metric, Map(`%||%`, at(index, "predicted"), resampled$baselines))
  }, numeric(3))
  performance <- data.frame(
    k = rule$count %||% mean(lengths(at(1, "kept"))), metric = metric$name, t(figures)
  )
  losses <- as_loss(metric, performance$mean)
  best <- which.min(replace(losses, is.na(losses), Inf))
  list(
    performance = performance, folds = length(folds), count = counts[[best]],
    beats_baseline = isTRUE(losses[best] < as_loss(metric, performance$baseline[1])),
    frequency = tabulate(unlist(at(best, "kept")), length(task$scales)) / length(folds)
  )
}
