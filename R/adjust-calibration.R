# Calibrating a forest's probabilities on its held-out votes.
#
# A class's calibrated log odds are a log(p + floor) + b p + c, where p is its share of the votes.
# The slopes a and b are common to all classes and not negative, so with two classes the rows keep
# their order. The offsets c undo a shift in how often the classes were drawn.

# Enough rows for three parameters and one more a class.
calibration_rows <- 50000

learn_calibration <- function(forest) {
  totals <- forest$smelt$held_out
  truth <- class_targets(forest$smelt$outcome, judged_response(forest)) + 1
  rows <- evenly_from(which(totals$times > 0 & !is.na(truth)), calibration_rows)
  weights <- training_weights(forest)[rows] %||% rep(1, length(rows))
  weights <- weights * sum(weights) / sum(weights^2)
  shares <- take_rows(totals$votes, rows) / totals$times[rows]
  model <- list(
    floor = 0.5 / max(mean(totals$times), 1), is_met = tabulate(truth, ncol(shares)) > 0
  )
  is_true <- col(shares) == truth[rows]
  logs <- log(shares + model$floor)
  # Folds that selected nothing say nothing of the slope, and then the votes deserve no trust.
  start <- c(is.null(totals[["folds"]]), 0, numeric(ncol(shares)))
  probabilities <- function(parameters) {
    calibrate_shares(shares, c(model, list(parameters = parameters)))
  }
  # A weak pull towards the start keeps the fit finite when the votes separate the classes.
  loss <- function(parameters) {
    own <- true_class_probability(truth[rows], probabilities(parameters))
    sum((parameters - start)^2) / 20 - sum(weights * log(pmax(own, 1e-300)))
  }
  slopes <- function(parameters) {
    errors <- weights * (probabilities(parameters) - is_true)
    c(sum(errors * logs), sum(errors * shares), colSums(errors)) + (parameters - start) / 10
  }
  lower <- c(0, 0, rep(-Inf, ncol(shares)))
  model$parameters <- stats::optim(start, loss, slopes, method = "L-BFGS-B", lower = lower)$par
  model
}

calibrate_shares <- function(shares, model) {
  offsets <- replace(model$parameters[-(1:2)], !model$is_met, -Inf)
  scores <- model$parameters[1] * log(shares + model$floor) + model$parameters[2] * shares +
    rep(offsets, each = nrow(shares))
  odds <- exp(scores - scores[cbind(seq_len(nrow(scores)), max.col(scores, "first"))])
  odds / rowSums(odds)
}

# The totals, with each row's votes shared out by its calibrated probabilities.
calibrated <- function(totals, forest) {
  model <- forest$smelt$adjustment$calibration
  if (is.null(model)) {
    return(totals)
  }
  shares <- calibrate_shares(totals$votes / pmax(totals$times, 1), model)
  list(votes = shares * totals$times, times = totals$times)
}
