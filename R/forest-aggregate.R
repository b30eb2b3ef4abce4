# Running rows through the trees, and filling a forest's fields from the totals.

# With `out_of_bag`, a tree sees only the rows that it left out. `unseen` is from unseen_rows().
new_pass <- function(trees, frame, out_of_bag = NULL, unseen = NULL) {
  list(trees = trees, frame = frame, out_of_bag = out_of_bag, unseen = unseen)
}

# The training rows by their stored leaves, for the results that can be read from those.
out_of_bag_rows <- function(forest) {
  leaves <- forest$smelt$leaves
  list(
    trees = forest[["forest"]]$trees %||% list(), frame = NULL, leaves = leaves,
    out_of_bag = forest$smelt$out_of_bag, rows = seq_len(nrow(leaves))
  )
}

# The response, without the rows whose weight is zero.
judged_response <- function(forest) {
  y <- forest[["y"]]
  if (length(forest$smelt[["weightless"]]) > 0) {
    y[forest$smelt$weightless] <- NA
  }
  y
}

# Fills a forest's out-of-bag and test fields from their `totals`.
set_totals <- function(forest, totals) {
  smelt <- forest$smelt
  kind <- forest_kind(forest)
  forest$smelt$totals <- NULL
  if (!is.null(totals$oob)) {
    forest <- learn_correction(forest, totals$oob)
    fields <- kind$fields(totals$oob, forest, judged_response(forest), smelt$labels, "OOB")
    forest[names(fields)] <- fields
    forest$oob.times <- as.integer(totals$oob$times)
  }
  if (!is.null(totals$test)) {
    forest$test <- kind$fields(totals$test, forest, smelt$test$truth, smelt$test$labels, "Test")
  }
  if (has_classes(forest)) {
    forest$classes <- smelt$outcome$classes
  }
  # Pooling needs what the fields do not show: curves before squaring, and means or votes before
  # their correction.
  hidden <- c("curve", "squares", if (is_corrected(forest)) c("means", "votes"))
  forest$smelt$totals <- lapply(totals, function(part) part[intersect(hidden, names(part))])
  forest
}

is_corrected <- function(forest) {
  isTRUE(forest$smelt[["corr.bias"]]) || isTRUE(forest$smelt[["calibrate"]])
}

learn_correction <- function(forest, totals) {
  if (isTRUE(forest$smelt[["corr.bias"]])) {
    forest$coefs <- bias_line(totals, plain_numbers(judged_response(forest)))
  }
  if (isTRUE(forest$smelt[["calibrate"]])) {
    truth <- class_targets(forest$smelt$outcome, judged_response(forest)) + 1
    forest$smelt$calibration <- learn_calibration(totals, truth)
  }
  forest
}

stored_times <- function(forest, part) {
  as.double(if (part == "oob") forest$oob.times else forest$ntree * !is.na(forest$test$predicted))
}

stored_totals <- function(forest, part, outcome = forest$smelt$outcome) {
  if (part == "oob") {
    check_out_of_bag_results(forest)
  }
  kind_of(outcome)$stored(forest, part, outcome)
}

check_out_of_bag_results <- function(forest) {
  if (is.null(forest[["oob.times"]])) {
    stop_object(c(
      "The forest has no out-of-bag results.",
      i = "They are dropped when forests from different rows are combined, and by butcher."
    ))
  }
}

# The numbers or probabilities that a forest gives the rows of a pass, or else out of bag.
forest_scores_of <- function(forest, pass = NULL) {
  outcome <- forest$smelt$outcome
  kind <- kind_of(outcome)
  totals <- if (is.null(pass)) stored_totals(forest, "oob") else kind$aggregate(pass, outcome)
  kind$scores(totals, forest)
}

# What the kinds that average their leaves share.

aggregate_means <- function(pass, truth = NULL, earlier = NULL) {
  found <- run_core(
    rust_aggregate_means, pass, truth, earlier,
    task = "Predicting", rows = pass$frame$rows
  )
  c(found[c("means", "times", "squares")], if (!is.null(truth)) list(curve = cbind(found$rmse)))
}

known_means <- function(totals) {
  replace(totals$means, totals$times == 0, NA)
}

stored_means <- function(forest, part, outcome) {
  times <- stored_times(forest, part)
  kept <- forest$smelt$totals[[part]]
  predicted <- (if (part == "oob") forest else forest$test)$predicted
  list(
    means = kept[["means"]] %||% replace(plain_numbers(predicted), times == 0, 0), times = times,
    squares = kept[["squares"]] %||% rep(NA_real_, length(times)), curve = kept[["curve"]]
  )
}

pool_means <- function(total, more) {
  times <- total$times + more$times
  share <- more$times / pmax(times, 1)
  between <- (more$means - total$means)^2 * total$times * share
  list(
    means = total$means + (more$means * share - total$means * share), times = times,
    squares = total$squares + more$squares + between
  )
}
