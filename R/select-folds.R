# Repeating a selection inside folds.

# Each row's fold. Dealing the rows out in order of the target stratifies any kind. Whole `groups`
# are dealt out by their mean.
stratified_folds <- function(y, count, groups = NULL) {
  key <- if (is.factor(y)) number_as_met(y) else if (is_survival(y)) survival_order(y) else y
  if (!is.null(groups)) {
    groups <- number_as_met(as.integer(groups))
    check_count(count, 2, max(groups), "folds")
    return(stratified_folds(c(rowsum(as.double(key), groups)) / tabulate(groups), count)[groups])
  }
  dealt <- order(key, stats::runif(length(key)))
  rounds <- ceiling(length(key) / count)
  seats <- if (is.factor(y)) rep(seq_len(count), rounds) else replicate(rounds, sample.int(count))
  replace(integer(length(key)), dealt, seats[seq_along(key)])
}

# Events before censored rows, and each by time.
survival_order <- function(y) {
  order(order(-unclass(y)[, "status"], unclass(y)[, "time"]))
}

# Each fold's held-out rows in the task, which holds the `known` ones of the `rows` that were given.
as_folds <- function(folds, task, rows, groups = NULL) {
  y <- task$y
  if (!is.null(groups)) {
    check_that(!is.list(folds), folds, "a number when there are groups", "folds")
    ok <- is.atomic(groups) && length(groups) == rows && !anyNA(groups)
    check_that(ok, groups, "a vector with a value for each row", "groups")
    groups <- match(groups, unique(groups))[task$known]
  }
  if (!is.list(folds)) {
    fold <- stratified_folds(y, check_count(folds, 2, NROW(y)), groups)
    return(unname(split(seq_len(NROW(y)), fold)))
  }
  are_rows <- function(fold) are_within(fold, 1, rows) && all(fold == trunc(fold))
  ok <- length(folds) > 0 && all(vapply(folds, are_rows, TRUE))
  check_that(ok, folds, "a number, or a list of row positions", "folds")
  folds <- lapply(unname(folds), function(fold) which(task$known %in% fold))
  ok <- all(lengths(folds) > 0 & lengths(folds) < NROW(y))
  check_that(ok, folds, "a list of folds that each hold some rows, but not all", "folds")
}

# The `performance` for each count, the best `count`, and each feature's `frequency` at it.
validate <- function(task, rank, rule, folds, model, metric) {
  counts <- as.list(rule$count %||% list(NULL))
  flagged <- with_flags(task)
  results <- lapply(folds, function(test) {
    train <- seq_len(NROW(task$y))[-test]
    baseline <- baseline_predictions(task$y[train], length(test))
    predict <- function(columns) {
      if (length(columns) == 0) baseline else model$predict(flagged, columns, train, test)
    }
    kept <- without_warnings({
      ranking <- rank(task_rows(task, train), rule)
      lapply(counts, function(count) apply_rule(ranking, replace(rule, "count", list(count)))$kept)
    })
    list(kept = kept, predicted = lapply(kept, predict), baseline = baseline)
  })
  judge <- function(part) held_out_figures(metric, task$y, folds, lapply(results, part))
  figures <- vapply(seq_along(counts), function(index) {
    judge(function(result) result$predicted[[index]])
  }, numeric(2))
  performance <- data.frame(
    k = rule$count %||% mean(vapply(results, function(result) length(result$kept[[1]]), 1)),
    metric = metric$name, mean = figures[1, ], std_error = figures[2, ],
    baseline = judge(function(result) result$baseline)[1]
  )
  losses <- as_loss(metric, performance$mean)
  best <- which.min(replace(losses, is.na(losses), Inf))
  chosen <- unlist(lapply(results, function(result) result$kept[[best]]))
  list(
    performance = performance, folds = length(folds), count = counts[[best]],
    beats_baseline = isTRUE(losses[best] < as_loss(metric, performance$baseline[1])),
    frequency = tabulate(chosen, length(task$scales)) / length(folds)
  )
}

# The metric of all the folds' `predictions` together, and its standard error between the folds.
held_out_figures <- function(metric, y, folds, predictions) {
  each <- mapply(function(rows, x) metric_value(metric, y[rows], x), folds, predictions)
  pooled <- if (is.null(metric$by_row) && !anyNA(each)) {
    # Each fold has its own model, so ranks are not comparable between folds.
    stats::weighted.mean(each, lengths(folds))
  } else {
    metric_value(metric, y[unlist(folds)], do.call(if (is.factor(y)) rbind else c, predictions))
  }
  c(pooled, stats::sd(each) / sqrt(length(folds)))
}

# What is predicted without features: the classes' shares, the mean, or the same risk for all.
baseline_predictions <- function(y, rows) {
  if (is.factor(y)) {
    matrix(tabulate(y, nlevels(y)) / length(y), rows, nlevels(y), byrow = TRUE)
  } else {
    rep(if (is_survival(y)) 0 else mean(y), rows)
  }
}
