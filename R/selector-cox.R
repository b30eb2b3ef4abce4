# The score test of a Cox model with one column, with Breslow's treatment of ties.

selector_cox <- new_selector(
  outcomes = "survival",
  options = test_options,
  score = function(task, options) with_missingness(task, cox_scores),
  stop_rule = keep_significant
)

cox_scores <- function(task) {
  y <- unclass(task$y)
  # Where the test does not hold, that of the log-rank scores stands in for it.
  residuals <- martingale_residuals(y[, "time"], y[, "status"], task$roles$weights)
  found <- automatic_scores(replace(task, "y", list(residuals)))
  found$method[] <- "cox"
  columns <- which(!is.na(found$score))
  tests <- run_task(
    rust_cox, replace(task, "y", list(y[, "time"])), columns, as.double(y[, "status"]),
    title = "Scoring features"
  )
  found$score[columns] <- ifelse(is.na(tests$statistic), found$score[columns], tests$statistic)
  holds <- tests$holds & !has_roles(task)
  found$note[columns] <- ifelse(holds, "", "by_residuals")
  found$log_p[columns[holds]] <- stats::pchisq(
    tests$statistic[holds], tests$freedom[holds],
    lower.tail = FALSE, log.p = TRUE
  )
  found
}

# Each row's events, less Nelson and Aalen's hazard up to its time.
martingale_residuals <- function(time, status, weights = NULL) {
  weights <- weights %||% rep(1, length(time))
  step <- match(time, sort(unique(time)))
  at_risk <- rev(cumsum(rev(rowsum(weights, step))))
  unname(status - cumsum(rowsum(weights * status, step) / at_risk)[step])
}
