# The rows that the trials of tune_forest() see.

# A trial needs several trees to be judged. For a forest of fewer than these, it saves on rows.
trees_for_all_rows <- 40
least_trial_rows <- 2000

# The job that the trials vary.
trial_job <- function(job) {
  job$test <- NULL
  job$settings[c("permutations", "localImp", "oob_impurity", "keep.inbag")] <- list(0)
  share <- job$settings$ntree / trees_for_all_rows
  share <- if (share < 1) max(share, least_trial_rows / informative_rows(job)) else 1
  if (share < 1) with_ranks(thinned_job(job, share)) else job
}

with_ranks <- function(job) {
  job$settings$ranks <- run_core(rust_ranks, job$training$frame, task = "Ranking columns")
  job
}

# How many ordinary rows would tell as much. They are fewer where few rows have weight, an event or
# an uncommon class, and where samples are small or nodes large.
informative_rows <- function(job) {
  y <- job$training$y
  sampling <- job$sampling
  weights <- sampling$weights
  units <- if (is.null(weights)) length(sampling$stratum) else effective_rows(weights)
  rare <- if (is.factor(y)) {
    1 - max(tabulate(y)) / length(y)
  } else if (is_survival(y)) {
    mean(unclass(y)[, "status"])
  }
  node <- max(job$settings$nodesize, job$settings$minbucket)
  min(units * min(4 * rare, 1), sum(sampling$sizes)) * min(20 / node, 1)
}

# The job on a `share` of each stratum's units, and with that share of its draws.
thinned_job <- function(job, share) {
  sampling <- job$sampling
  training <- job$training
  is_drawable <- (sampling$weights %||% 1) > 0
  units <- lapply(seq_along(sampling$sizes), function(stratum) {
    own <- which(sampling$stratum == stratum & is_drawable)
    own[sample.int(length(own), ceiling(share * length(own)))]
  })
  units <- sort(unlist(units))
  rows <- if (is.null(sampling$unit)) units else which(sampling$unit %in% units)
  roles <- role_rows(training$roles, rows)
  roles$copies <- if (!is.null(roles[["copies"]])) number_as_met(roles$copies)
  job$training[c("frame", "y", "roles")] <-
    list(table_on_rows(training$frame, rows), training$y[rows], roles)
  job$sampling[c("stratum", "sizes", "weights", "unit")] <- list(
    sampling$stratum[units], ceiling(share * sampling$sizes), sampling$weights[units],
    if (!is.null(sampling$unit)) match(sampling$unit[rows], units)
  )
  job
}
