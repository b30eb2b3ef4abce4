# Growing trees for the trials of tune_forest(), and judging them out of bag.

# Adds so many `trees` to the `states` of some `trials`, and judges those anew. All trials draw the
# same bags, so that chance favours none.
extend_trials <- function(states, job, trials, trees, metric) {
  target <- job$settings$ntree
  job$settings[c("ntree", "seed")] <- list(trees, draw_seed())
  jobs <- lapply(seq_along(states), function(index) with_trial(job, lapply(trials, `[[`, index)))
  growths <- vapply(jobs, growth_of, "")
  for (growth in unique(growths)) {
    own <- which(growths == growth)
    sizes <- trials$nodesize[own]
    halves <- cut_totals(jobs[[own[which.min(sizes)]]], sizes * (sizes > min(sizes)))
    states[own] <- lapply(seq_along(own), function(place) {
      state <- states[[own[place]]]
      state$times <- Map(function(half, times) half$times + times, halves, state$times)
      state$sums <- Map(function(half, sums) half$sums[[place]] + sums, halves, state$sums)
      state$trees <- state$trees + trees
      judge_trial(state, job, metric, target)
    })
  }
  states
}

# A trial has two half forests, each with the `times` that it left a row out and their `sums`.
new_trial <- function() {
  list(trees = 0, times = list(0, 0), sums = list(0, 0), loss = NA_real_)
}

# Jobs that agree on this can share their trees, as a tree of a larger node size is the top of one
# of a smaller. It is not where the size changes the least leaf, or which nodes `maxnodes` leaves.
growth_of <- function(job) {
  settings <- job$settings
  nodesize <- if (!is.null(settings$maxnodes)) settings$nodesize
  paste(settings$mtry, settings$minbucket, sum(job$sampling$sizes), nodesize)
}

# Grows a job's trees, and adds up each half of them with their nodes of up to each size as leaves.
cut_totals <- function(job, sizes) {
  outcome <- job$outcome
  settings <- list(
    sizes = sizes, counts_rows = job$settings$leaf_in_bag == 0,
    class_weights = outcome[["class_weights"]], columns = order(outcome[["order"]] %||% 1)
  )
  classes <- class_count(list(smelt = job["outcome"]))
  run_core(rust_cut_totals, grow_job(job)$passes$oob, classes, settings, task = "Judging settings")
}

# Adds the `loss` of a forest of `target` trees, and where the metric has them its terms `by_row`.
# A forest's loss exceeds that of an endless one in proportion to one over the trees that judge a
# row, so the halves and the whole give the loss at any size.
judge_trial <- function(state, job, metric, target) {
  truth <- job$training$y
  weights <- job$training$roles[["weights"]] %||% 1
  weights <- weights * (state$times[[1]] * state$times[[2]] > 0)
  rows <- which(weights > 0)
  if (length(rows) == 0) {
    return(state)
  }
  with_whole <- function(halves) c(halves, list(halves[[1]] + halves[[2]]))
  times <- with_whole(lapply(state$times, function(times) times + (times == 0)))
  noise <- vapply(times, function(times) sum(1 / times[rows]), 1)
  reach <- max(1 - state$trees / target, 0) * noise[3] / ((noise[1] + noise[2]) / 2 - noise[3])
  needs_prior <- is.factor(truth) && metric$name %in% c("log_loss", "custom")
  scores <- Map(if (needs_prior) with_prior_vote else `/`, with_whole(state$sums), times)
  extrapolate <- function(of) {
    values <- lapply(scores, of)
    values[[3]] - ((values[[1]] + values[[2]]) / 2 - values[[3]]) * reach
  }
  if (is.null(metric$by_row)) {
    value <- extrapolate(function(x) metric_value(metric, truth, x, weights))
  } else {
    terms <- extrapolate(function(x) metric$by_row(truth, x))[rows]
    value <- metric$finish(max(sum(terms * weights[rows]) / sum(weights), 0))
    state$by_row <- replace(weights * NA, rows, as_loss(metric, terms))
  }
  replace(state, "loss", as_loss(metric, value))
}

# A few trees often give the true class no vote, which a logarithm would punish beyond all measure.
with_prior_vote <- function(votes, times) {
  (votes + rep(colSums(votes) / sum(votes), each = length(times))) / (times + 1)
}
