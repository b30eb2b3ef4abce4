#' Tune a random forest out of bag
#'
#' Searches `mtry`, `nodesize` and `sampsize` by an out-of-bag metric, and grows the best forest. It
#' tries up to 16 settings on a twentieth of the trees, and gives more trees only to the best four
#' and then the best two. Settings that differ only in `nodesize` share their trees, which are cut
#' short for the larger sizes. The default setting is always tried, and is kept unless another is
#' clearly better. With 500 trees, the search costs one to two times as much as the default forest.
#'
#' The result's out-of-bag error is slightly optimistic, since the same rows chose its settings.
#'
#' @param x A formula, a data frame or a matrix, as in [randomForest()].
#' @param ... The other arguments of [randomForest()]. Any of `mtry`, `nodesize` and `sampsize` that
#'   is given stays as it is.
#' @param metric `NULL` for the default, or a string or a function: see [metrics].
#' @returns A forest with the further field `tuning`, a data frame of the trials: their `mtry`,
#'   `nodesize` and `sampsize`, the `trees` that each got, the metric's `value` as estimated for a
#'   forest of `ntree` trees, and which was `chosen`. A trial that dropped out early is placed by
#'   how far it then lay behind the leader, so all the values can be compared.
#'   [ggplot2::autoplot()] with `type = "tuning"` draws them.
#' @examples
#' set.seed(1)
#' forest <- tune_forest(mpg ~ ., mtcars)
#' forest$tuning
#' @export
tune_forest <- function(x, ..., metric = NULL) {
  job <- if (missing(x)) forest_job(...) else forest_job(x, ...)
  check_that(!is.null(job$training$y), NULL, "a response", "y")
  job <- tune_job(job, metric)
  job$call <- tuned_call(match.call(), job)
  forest <- fit_forest(job)
  forest$tuning <- job$tuning
  forest
}

# The job with its best settings, and with the trials as its `tuning`.
tune_job <- function(job, metric = NULL) {
  local_threads(job$num.threads)
  metric <- as_metric(metric, job$training$y, outcome = job$outcome)
  job$settings$ranks <- run_core(rust_ranks, job$training$frame, task = "Ranking columns")
  trials <- trial_settings(job)
  found <- race_settings(job, trials, metric)
  tuning <- list2DF(c(trials[c("mtry", "nodesize")], list(
    sampsize = vapply(trials$share, function(share) sum(scaled_sizes(job, share)), 1),
    trees = vapply(found$states, `[[`, 1, "trees"), value = as_loss(metric, found$losses),
    chosen = seq_along(found$states) == found$best
  )))
  job$tuning <- structure(tuning, metric = metric$label)
  with_trial(job, lapply(trials, `[[`, found$best))
}

# The first is the default. A smaller sample smooths as larger nodes do, so only one is tried.
trial_settings <- function(job) {
  settings <- job$settings
  varied <- function(name, values) if (name %in% names(job$given)) values[1] else unique(values)
  width <- length(job$training$schema$names)
  mtry <- varied("mtry", pmin(pmax(round(settings$mtry * c(1, 0.5, 2, 4)), 1), width))
  factors <- if (settings$nodesize == 1) c(1, 6, 25) else c(1, 0.4, 4)
  nodesize <- varied("nodesize", pmax(round(settings$nodesize * factors), 1))
  shares <- varied("sampsize", c(1, 0.3))
  trials <- list(
    nodesize = c(nodesize, rep(max(nodesize), length(shares) - 1)),
    share = c(rep(1, length(nodesize)), shares[-1])
  )
  c(list(mtry = rep(mtry, length(trials$share))), lapply(trials, rep, each = length(mtry)))
}

scaled_sizes <- function(job, share) {
  ceiling((job$sampling[["full_sizes"]] %||% job$sampling$sizes) * share)
}

with_trial <- function(job, trial) {
  node <- node_settings(trial$nodesize, job$settings$leaf_in_bag > 0)
  job$settings[c("mtry", names(node))] <- c(list(trial$mtry), node)
  job$sampling[c("sizes", "full_sizes")] <- lapply(c(trial$share, 1), scaled_sizes, job = job)
  job$settings$minbucket <-
    least_leaf_rows(job$given[["minbucket"]], job$outcome, trial$nodesize, job$sampling)
  job
}

# The call of randomForest() that grows such a forest, so that grow() and update() can repeat it.
tuned_call <- function(call, job) {
  call$metric <- NULL
  method <- if (is.null(job$model)) randomForest.default else randomForest.formula
  names(call)[names(call) == "x" & !is.null(job$model)] <- ""
  call <- match.call(method, call)
  chosen <- c(job$settings[c("mtry", "nodesize")], list(sampsize = job$sampling$sizes))
  chosen <- chosen[setdiff(names(chosen), names(job$given))]
  call[names(chosen)] <- chosen
  forest_call(call)
}

# Each trial's last state and its loss, and the position of the `best`.
race_settings <- function(job, trials, metric) {
  states <- rep(list(new_trial()), length(trials$mtry))
  racing <- seq_along(states)
  job$test <- NULL
  job$settings[c("permutations", "localImp", "oob_impurity", "keep.inbag")] <- list(0)
  rounds <- list()
  for (round in seq_along(trial_shares)) {
    trees <- 2 * max(ceiling(job$settings$ntree * trial_shares[round] / 2), 4)
    states[racing] <- extend_trials(states[racing], job, lapply(trials, `[`, racing), trees, metric)
    losses <- vapply(states, `[[`, 1, "loss")
    leaders <- utils::head(racing[order(losses[racing])], trial_survivors[round])
    rounds[[round]] <- list(
      losses = losses, leaders = leaders, left = setdiff(racing, c(1, leaders))
    )
    racing <- union(1, leaders)
  }
  roles <- copies_as_groups(job$training$roles)
  is_better <- is_clearly_better(states[[leaders]], states[[1]], roles)
  list(states = states, losses = comparable_losses(rounds), best = if (is_better) leaders else 1)
}

# Few trees judge fewer rows, and less well, so the losses of different rounds can't be compared. A
# trial that was left behind keeps its distance from the best of those that beat it then.
comparable_losses <- function(rounds) {
  losses <- rounds[[length(rounds)]]$losses
  for (round in rev(rounds)) {
    rival <- round$leaders[order(losses[round$leaders])[1]]
    losses[round$left] <- losses[rival] + round$losses[round$left] - round$losses[rival]
  }
  losses
}

# The share of the trees that each round adds, and how many settings it leaves beside the default.
trial_shares <- c(0.05, 0.07, 0.13)
trial_survivors <- c(4, 2, 1)

# By over a standard error of the paired rows, or without those by half a percent.
is_clearly_better <- function(state, default, roles) {
  if (is.null(state$by_row)) {
    return(isTRUE(state$loss < default$loss - 0.005 * abs(default$loss)))
  }
  gains <- default$by_row - state$by_row
  gain <- mean_with_error(gains[!is.na(gains)], role_rows(roles, !is.na(gains)))
  isTRUE(gain$mean > gain$error)
}
