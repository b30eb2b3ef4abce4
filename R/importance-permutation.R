# How much worse a forest's predictions become when sets of columns are shuffled.

# The changes of several sets are found at once, up to this many numbers.
max_change_cells <- 2e7

# Their predictions are judged together, up to this many numbers.
max_judged_cells <- 1e5

# A metric that is no mean over rows gets its standard error from this many parts of them.
error_batches <- 10

# Each set's `importance`, `std_error` and `log_p`. A set holds positions among the predictors.
permutation_importance <- function(forest, pass, truth, metric, sets, repeats = 1) {
  forest <- unclass(forest)
  outcome <- forest$smelt$outcome
  kind <- kind_of(outcome)
  totals <- kind$aggregate(pass, outcome)
  scores <- kind$scores(totals, forest)
  rows <- which(!is.na(as.matrix(scores)[, 1]) & !is.na(truth))
  losses <- loss_parts(metric, truth[rows])
  losses_of <- function(totals) {
    stacked <- kind$scores(totals, forest)
    starts <- seq(0, NROW(stacked) - 1, by = NROW(scores))
    losses(take_rows(stacked, rows + rep(starts, each = length(rows))), length(starts))
  }
  before <- drop(losses_of(totals))
  size <- max(max_change_cells %/% (length(scores) * repeats), 1)
  if (anyDuplicated(unlist(sets)) || !is.null(pass$unseen)) {
    size <- 1
  }
  donors <- replicate(repeats, sample.int(pass$frame$rows), simplify = FALSE)
  # Shuffling a set changes nothing unless some tree splits on it.
  is_split <- tabulate(unlist(lapply(pass$trees, split_columns)), length(pass$frame$columns)) > 0
  used <- unique(rep(seq_along(sets), lengths(sets))[is_split[unlist(sets)]])
  found <- matrix(0, 2, length(sets))
  for (part in in_parts(used, size)) {
    shuffles <- lapply(donors, function(donors) {
      shuffled_totals(forest, pass, totals, sets[part], donors)
    })
    for (some in in_parts(seq_along(part), max(max_judged_cells %/% length(scores), 1))) {
      after <- lapply(shuffles, function(totals_of) losses_of(totals_of(some)))
      found[, part[some]] <- rise_in_loss(before, Reduce(`+`, after) / repeats, metric)
    }
  }
  # Out of bag, each row also helps to predict the others, which doubles the variance.
  errors <- found[2, ] * if (is.null(pass$out_of_bag)) 1 else sqrt(2)
  freedom <- max(length(before) - 2, 1)
  log_p <- stats::pt(found[1, ] / errors, freedom, lower.tail = FALSE, log.p = TRUE)
  list(importance = found[1, ], std_error = errors, log_p = replace(log_p, is.na(log_p), 0))
}

in_parts <- function(x, size) {
  split(x, (seq_along(x) - 1L) %/% as.integer(size))
}

# A function of `count` sets of predictions, stacked. It gives a column for each: the loss, followed
# by its independent parts.
loss_parts <- function(metric, truth) {
  rows <- seq_len(NROW(truth))
  if (!is.null(metric$by_row)) {
    return(function(predicted, count) {
      terms <- matrix(metric$by_row(rep(truth, count), predicted), length(rows), count)
      as_loss(metric, rbind(metric$finish(colMeans(terms)), terms))
    })
  }
  parts <- c(list(rows), split(rows, stratified_folds(truth, error_batches)))
  function(predicted, count) {
    value <- function(part, start) {
      metric_value(metric, truth[part], take_rows(predicted, start + part))
    }
    starts <- (seq_len(count) - 1) * length(rows)
    as_loss(metric, do.call(cbind, lapply(starts, function(at) vapply(parts, value, 1, at))))
  }
}

# For each column of `after`, the rise in the whole loss and its standard error.
rise_in_loss <- function(before, after, metric) {
  rises <- after - before
  parts <- rises[-1, , drop = FALSE]
  means <- colMeans(parts, na.rm = TRUE)
  count <- colSums(!is.na(parts))
  squares <- colSums((parts - rep(means, each = nrow(parts)))^2, na.rm = TRUE)
  # The parts of the RMSE are squares, so their error is brought to its scale.
  is_rescaled <- !is.null(metric$by_row) & !is.na(means) & means != 0
  scales <- ifelse(is_rescaled, abs(rises[1, ] / means), 1)
  rbind(rises[1, ], scales * sqrt(squares / (count - 1) / count))
}

# A function from some sets' numbers to their stacked totals, when each set's columns come from the
# rows of `donors`.
shuffled_totals <- function(forest, pass, totals, sets, donors) {
  if (!is.null(pass$unseen)) {
    shuffled <- pass_with(forest, pass, sets[[1]], function(x, index) x[donors])
    return(function(set) forest_kind(forest)$aggregate(shuffled, forest$smelt$outcome))
  }
  count <- length(sets)
  set_of <- rep(count + 1L, length(pass$frame$columns))
  set_of[unlist(sets)] <- rep(seq_len(count), lengths(sets))
  changes <- run_core(
    rust_permuted_changes, pass, class_count(forest),
    list(sets = set_of, donors = donors, count = count),
    task = "Shuffling features"
  )
  rows <- length(totals$times)
  dim(changes) <- c(rows, length(changes) / rows / count, count)
  function(some) {
    times <- rep(totals$times, length(some))
    if (!has_classes(forest)) {
      return(list(means = totals$means + c(changes[, , some]), times = times))
    }
    votes <- c(totals$votes) + changes[, , some, drop = FALSE] * totals$times
    list(votes = matrix(pmax(aperm(votes, c(1, 3, 2)), 0), length(times)), times = times)
  }
}

class_count <- function(forest) {
  if (has_classes(forest)) length(forest$smelt$outcome$classes)
}

# The pass with `change(x, index)` in place of each of some `columns`.
pass_with <- function(forest, pass, columns, change) {
  values <- table_columns(pass$frame, pass$frame$columns)
  values[columns] <- Map(change, values[columns], seq_along(columns))
  frame <- frame_of_columns(values, pass$frame$rows)
  unseen <- without_warnings(unseen_rows(list(frame = frame), forest$smelt))
  new_pass(pass$trees, frame, pass$out_of_bag, unseen)
}
