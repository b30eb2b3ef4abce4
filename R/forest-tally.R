# A tally sums up what trees say of some rows: the `times` that each row was
# seen, with its `votes` (in the core's class order) or its `means`. Given the
# truth, it also has a `curve` of the error after each tree. Fresh votes come with their `winners`.

tally <- function(pass, outcome, truth = NULL, earlier = NULL, winner_only = FALSE) {
  targets <- core_targets(truth, outcome)
  if (outcome$type == "regression") {
    found <- run_core(rust_tally_means, pass, targets, earlier, task = "Predicting")
    return(list(means = found$means, times = found$times, curve = cbind(found$rmse)))
  }
  cutoff <- outcome$cutoff[outcome$order]
  found <- run_core(
    rust_tally_votes, pass, cutoff, targets, winner_only, earlier,
    task = "Predicting"
  )
  if (!is.null(truth)) {
    rates <- (found$wrong / found$judged)[, order(outcome$order), drop = FALSE]
    found$curve <- cbind(rowSums(found$wrong) / rowSums(found$judged), rates)
  }
  found
}

tally_winners <- function(tally, outcome, labels) {
  winners <- tally[["winners"]]
  if (is.null(winners)) {
    winners <- call_core(rust_winners, tally$votes, outcome$cutoff[outcome$order])
  }
  `attributes<-`(
    outcome$order[winners], list(levels = outcome$classes, class = "factor", names = labels)
  )
}

tally_votes <- function(tally, outcome, labels, as_shares) {
  votes <- tally$votes[, order(outcome$order), drop = FALSE] / if (as_shares) tally$times else 1
  dimnames(votes) <- list(labels, outcome$classes)
  class(votes) <- c("matrix", "array", "votes")
  votes
}

corrected <- function(means, coefs) {
  if (is.null(coefs)) means else coefs[1] + coefs[2] * means
}

# Fills a forest's out-of-bag and test fields from their tallies.
set_tallies <- function(forest, tallies) {
  smelt <- forest$smelt
  if (forest$type == "regression" && smelt$corr.bias && !is.null(tallies$oob)) {
    forest$coefs <- bias_line(tallies$oob, forest$y)
  }
  if (!is.null(tallies$oob)) {
    fields <- tally_fields(tallies$oob, forest, forest$y, smelt$labels, "OOB")
    forest[names(fields)] <- fields
    forest$oob.times <- as.integer(tallies$oob$times)
  }
  if (!is.null(tallies$test)) {
    forest$test <- tally_fields(tallies$test, forest, smelt$test$truth, smelt$test$labels, "Test")
  }
  if (forest$type != "regression") {
    forest$classes <- smelt$outcome$classes
  }
  # Pooling needs the means before their correction, and the curves before squaring.
  forest$smelt$tallies <- if (forest$type == "regression") {
    lapply(tallies, `[`, c("curve", if (smelt$corr.bias) "means"))
  }
  forest
}

bias_line <- function(tally, y) {
  means <- tally$means[tally$times > 0]
  y <- y[tally$times > 0]
  slope <- stats::cov(means, y) / stats::var(means)
  slope <- if (is.finite(slope)) slope else 1
  c(if (length(y) > 0) mean(y) - slope * mean(means) else 0, slope)
}

tally_fields <- function(tally, forest, truth, labels, title) {
  outcome <- forest$smelt$outcome
  if (outcome$type == "regression") {
    return(regression_fields(tally, truth, labels, forest[["coefs"]]))
  }
  votes <- tally_votes(tally, outcome, labels, outcome$norm.votes)
  if (outcome$type == "unsupervised") {
    return(list(votes = votes))
  }
  predicted <- tally_winners(tally, outcome, labels)
  if (is.null(truth)) {
    return(list(predicted = predicted, err.rate = NULL, confusion = NULL, votes = votes))
  }
  colnames(tally$curve) <- c(title, outcome$classes)
  list(
    predicted = predicted, err.rate = tally$curve,
    confusion = confusion_matrix(truth, predicted), votes = votes
  )
}

regression_fields <- function(tally, truth, labels, coefs) {
  predicted <- set_names(corrected(replace(tally$means, tally$times == 0, NA), coefs), labels)
  if (is.null(truth)) {
    return(list(predicted = predicted, mse = NULL, rsq = NULL))
  }
  rmse <- tally$curve[, 1]
  if (!is.null(coefs)) {
    rmse[length(rmse)] <- root_mean_square(predicted - truth)
  }
  list(
    predicted = predicted, mse = rmse^2, rsq = 1 - (rmse / root_mean_square(truth - mean(truth)))^2
  )
}

root_mean_square <- function(x) {
  largest <- max(abs(x), .Machine$double.xmin, na.rm = TRUE)
  largest * sqrt(mean((x / largest)^2, na.rm = TRUE))
}

confusion_matrix <- function(truth, predicted) {
  classes <- levels(truth)
  count <- length(classes)
  cells <- tabulate(as.integer(truth) + count * (unname(unclass(predicted)) - 1L), count^2)
  counts <- matrix(cells, count, dimnames = list(classes, classes))
  cbind(counts, class.error = 1 - diag(counts) / rowSums(counts))
}

# The tally behind a forest's "oob" or "test" fields, under the class order of `outcome`.
stored_tally <- function(forest, part, outcome = forest$smelt$outcome) {
  fields <- if (part == "oob") forest else forest$test
  times <- as.double(
    if (part == "oob") forest$oob.times else rep(forest$ntree, length(fields$predicted))
  )
  if (forest$type == "regression") {
    kept <- forest$smelt$tallies[[part]]
    means <- kept[["means"]] %||% replace(unname(fields$predicted), times == 0, 0)
    return(list(means = means, times = times, curve = kept$curve))
  }
  votes <- unclass(fields$votes) * if (forest$smelt$outcome$norm.votes) times else 1
  votes <- round(votes[, match(outcome$classes[outcome$order], forest$classes), drop = FALSE])
  votes[is.na(votes)] <- 0
  curve <- fields$err.rate[, c(1, 1 + match(outcome$classes, forest$classes)), drop = FALSE]
  list(votes = unname(votes), times = times, curve = curve)
}
