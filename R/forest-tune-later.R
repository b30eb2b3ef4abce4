# Trials for rows in time. Out of bag, a row is judged by its neighbours in time, which favours
# settings that a forecast gains nothing from. So these trials grow on the earlier rows, and are
# judged on the latest.

# The job on a fold's training rows. Those that it is to `test` have their `y` and `roles`.
job_in_fold <- function(job, fold, roles) {
  training <- job$training
  job$test <- list(
    frame = table_on_rows(training$frame, fold$test), y = training$y[fold$test],
    roles = independent_units(role_rows(roles, fold$test))
  )
  job_on_rows(job, fold$train)
}

# As cut_totals(), for the rows that a job tests and its one node size.
later_totals <- function(job) {
  pass <- without_warnings(grow_job(job))$passes$test
  kind <- kind_of(job$outcome)
  lapply(unname(split(pass$trees, 1:2)), function(trees) {
    totals <- kind$aggregate(replace(pass, "trees", list(trees)), job$outcome)
    scores <- unname(plain_scores(totals, job$outcome))
    list(times = rep(length(trees), pass$frame$rows), sums = list(scores * length(trees)))
  })
}
