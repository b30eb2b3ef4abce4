# Growing trees for the trials of tune_forest(), and judging them.

# Adds so many `trees` to the `states` of some `trials`, and judges those anew. Under one `seed` all
# trials draw the same bags, so that chance favours none.
extend_trials <- function(states, job, trials, trees, seed, metric) {
  target <- job$settings$ntree
  job$settings[c("ntree", "seed")] <- list(trees, seed)
  jobs <- lapply(seq_along(states), function(index) with_trial(job, some_trials(trials, index)))
  growths <- vapply(jobs, growth_of, "")
  for (growth in unique(growths)) {
    own <- which(growths == growth)
    sizes <- trials$nodesize[own]
    halves <- if (is.null(job[["test"]])) {
      cut_totals(jobs[[own[which.min(sizes)]]], sizes * (sizes > min(sizes)))
    } else {
      later_totals(jobs[[own]])
    }
    earlier <- states[[own[1]]]
    times <- Map(function(half, times) half$times + times, halves, earlier$times)
    judge <- new_judge(times, target, judging_rows(job), metric)
    states[own] <- lapply(seq_along(own), function(place) {
      sums <- Map(function(half, sums) half$sums[[place]] + sums, halves, states[[own[place]]]$sums)
      c(list(trees = earlier$trees + trees, times = times, sums = sums), judge(sums))
    })
  }
  states
}

# A trial has two half forests, each with the `times` that it left a row out and their `sums`.
new_trial <- function() {
  list(trees = 0, times = list(0, 0), sums = list(0, 0))
}

# Jobs that agree on this can share their trees, as a tree of a larger node size is the top of one
# of a smaller. It is not where the size changes the least leaf, or which nodes `maxnodes` leaves.
# Trees are cut short only out of bag.
growth_of <- function(job) {
  settings <- job$settings
  nodesize <- if (!is.null(settings$maxnodes) || !is.null(job[["test"]])) settings$nodesize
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

# A function from the sums of two half forests, which left rows out so many `times`, to the `loss`
# of a forest of `target` trees on new rows, and where the metric has them its terms `by_row`.
# A forest's loss exceeds that of an endless one in proportion to one over the trees that judge a
# row, so the halves and the whole give the loss at any size.
new_judge <- function(times, target, judged, metric) {
  weights <- judged$roles[["weights"]]
  rows <- which(times[[1]] * times[[2]] * (weights %||% 1) > 0)
  if (length(rows) == 0) {
    return(function(sums) list(loss = NA_real_))
  }
  of_rows <- function(halves) {
    halves <- lapply(halves, take_rows, rows)
    c(halves, list(halves[[1]] + halves[[2]]))
  }
  truth <- judged$y[rows]
  weights <- weights[rows]
  times <- of_rows(times)
  noise <- vapply(times, function(times) sum(1 / times), 1)
  reach <- (noise[3] - length(rows) / target) / ((noise[1] + noise[2]) / 2 - noise[3])
  needs_prior <- is.factor(truth) && metric$name %in% c("log_loss", "custom")
  function(sums) {
    scores <- Map(if (needs_prior) with_prior_vote else `/`, of_rows(sums), times)
    extrapolate <- function(of) {
      values <- lapply(scores, of)
      values[[3]] * (1 + reach) - (values[[1]] + values[[2]]) * (reach / 2)
    }
    if (is.null(metric$by_row)) {
      return(list(loss = as_loss(metric, extrapolate(function(x) metric$value(truth, x, weights)))))
    }
    terms <- extrapolate(function(x) metric$by_row(truth, x))
    value <- metric$finish(max(weighted_mean(terms, weights), 0))
    list(loss = as_loss(metric, value), rows = rows, by_row = as_loss(metric, terms))
  }
}

# A few trees often give the true class no vote, which a logarithm would punish beyond all measure.
with_prior_vote <- function(votes, times) {
  (votes + rep(colSums(votes) / sum(votes), each = length(times))) / (times + 1)
}
