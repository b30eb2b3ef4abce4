# Repeating a selection inside folds.

# Each row's fold. Dealing the rows out in order of the target stratifies any kind. Whole `groups`
# are dealt out by their mean.
stratified_folds <- function(y, count, groups = NULL) {
  key <- if (is.factor(y)) number_as_met(y) else if (inherits(y, "Surv")) survival_order(y) else y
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

# Each fold's held-out rows in the task, which lacks those where the `given` target is missing.
as_folds <- function(folds, y, given) {
  if (!is.list(folds)) {
    return(unname(split(seq_along(y), stratified_folds(y, check_count(folds, 2, length(y))))))
  }
  are_rows <- function(rows) are_within(rows, 1, NROW(given)) && all(rows == trunc(rows))
  ok <- length(folds) > 0 && all(vapply(folds, are_rows, TRUE))
  check_that(ok, folds, "a number, or a list of row positions", "folds")
  known <- which(!is.na(as.vector(as.matrix(given))))
  folds <- lapply(unname(folds), function(rows) which(known %in% rows))
  ok <- all(lengths(folds) > 0 & lengths(folds) < length(y))
  check_that(ok, folds, "a list of folds that each hold some rows, but not all", "folds")
}

# The `performance` for each count, the best `count`, and each feature's `frequency` at it.
validate <- function(task, rank, rule, folds, model) {
  counts <- as.list(rule$count %||% list(NULL))
  results <- lapply(folds, function(test) {
    train <- seq_along(task$y)[-test]
    ranking <- without_warnings(rank(task_rows(task, train), rule))
    judge <- function(columns) judge_fold(task, columns, train, test, model)
    kept <- lapply(
      counts, function(count) apply_rule(ranking, replace(rule, "count", list(count)))$kept
    )
    list(kept = kept, figures = vapply(kept, judge, 1), baseline = judge(integer()))
  })
  by_fold <- function(field) do.call(rbind, lapply(results, field))
  figures <- by_fold(function(result) result$figures)
  performance <- data.frame(
    k = rule$count %||% colMeans(by_fold(function(result) lengths(result$kept))),
    metric = if (is.factor(task$y)) "accuracy" else "rmse",
    mean = colMeans(figures), std_error = apply(figures, 2, stats::sd) / sqrt(length(folds)),
    baseline = mean(by_fold(function(result) result$baseline))
  )
  best <- which.max(
    replace(performance$mean * if (is.factor(task$y)) 1 else -1, is.na(performance$mean), -Inf)
  )
  chosen <- unlist(lapply(results, function(result) result$kept[[best]]))
  list(
    performance = performance, folds = length(folds), count = counts[[best]],
    frequency = tabulate(chosen, length(task$scales)) / length(folds)
  )
}

# Without features, the prediction is the commonest class or the mean.
judge_fold <- function(task, columns, train, test, model) {
  y <- task$y
  predicted <- if (length(columns) > 0) {
    model$predict(task, columns, train, test)
  } else if (is.factor(y)) {
    y[train][which.max(tabulate(y[train], nlevels(y))[y[train]])]
  } else {
    mean(y[train])
  }
  if (is.factor(y)) {
    mean(as.character(predicted) == as.character(y[test]))
  } else {
    norm(cbind(predicted - y[test]), "F") / sqrt(length(test))
  }
}
