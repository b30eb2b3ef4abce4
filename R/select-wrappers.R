# The searches that refit a model again and again.

search_rfe <- function(task, columns, count, model, step = NULL) {
  if (!is.null(step)) {
    check_that(check_number(step, 0) > 0, step, "above 0", "step")
  }
  left <- seq_along(columns)
  order <- integer()
  score <- numeric(length(columns))
  while (length(left) > 0) {
    score[left] <- model$importance(task, columns[left])
    # Rounding must not decide between duplicates: the later one goes.
    weakest <- rev(left[order(-signif(score[left], 7))])[seq_len(rfe_step(step, length(left)))]
    order <- c(rev(weakest), order)
    left <- setdiff(left, weakest)
  }
  is_linked <- function() model$is_linked(task, columns)
  list(score = score, order = order, is_linked = is_linked)
}

rfe_step <- function(step, left) {
  size <- if (is.null(step)) min(left / 5, left - 100) else if (step < 1) step * left else step
  min(max(floor(size), 1), left)
}

# With fewer shuffled copies, the best of them would be too easy to beat.
min_shadows <- 5

# Further copies take turns on so many shuffles, as drawing one is slower than applying it.
max_shuffles <- 100

# The best column of noise beats the best copy in about half of the runs, in any one sample. So a
# confirmed column must do so in this share of the runs that have a copy of every column.
min_hit_share <- 0.8

search_boruta <- function(task, columns, count, metric, ntree = 500, max_runs = 100, alpha = 0.01) {
  metric <- as_metric(metric, task$y)
  check_count(ntree, max = 1e6)
  level <- check_number(alpha, 0, 1) / length(columns)
  values <- table_columns(task$table, columns)
  verdict <- rep("tentative", length(columns))
  hits <- numeric(length(columns))
  history <- list()
  for (run in seq_len(check_count(max_runs))) {
    active <- which(verdict != "rejected")
    found <- against_shadows(values[active], task$y, ntree, metric)
    history[[run]] <- replace(rep(NA_real_, length(columns)), active, found$real)
    hits[active] <- hits[active] + (found$real > found$best_shadow)
    if (length(active) == length(columns)) {
      is_steady <- hits >= min_hit_share * run
    }
    is_open <- verdict == "tentative"
    has_won <- stats::pbinom(hits - 1, run, 0.5, lower.tail = FALSE) < level
    verdict[is_open & has_won] <- "confirmed"
    verdict[is_open & stats::pbinom(hits, run, 0.5) < level] <- "rejected"
    if (!"tentative" %in% verdict) {
      break
    }
  }
  verdict[verdict == "confirmed" & !is_steady] <- "tentative"
  list(
    score = apply(do.call(cbind, history), 1, stats::median, na.rm = TRUE),
    excluded = replace(verdict, verdict == "confirmed", NA)
  )
}

against_shadows <- function(values, y, ntree, metric) {
  sources <- rep(values, ceiling(min_shadows / length(values)))
  shuffles <- replicate(min(length(sources), max_shuffles), sample.int(length(y)), simplify = FALSE)
  all <- c(values, Map(`[`, sources, rep_len(shuffles, length(sources))))
  x <- as_plain_frame(set_names(all, seq_along(all)), length(y))
  found <- own_importance(quiet_forest(x, y, ntree = ntree), x, metric)$importance
  list(real = found[seq_along(values)], best_shadow = max(found[-seq_along(values)]))
}
