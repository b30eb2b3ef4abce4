# How much worse a forest's predictions become when sets of columns are shuffled.

# The changes of several sets are found at once, up to this many numbers.
max_change_cells <- 2e7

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
  losses_of <- function(totals) losses(take_rows(kind$scores(totals, forest), rows))
  before <- losses_of(totals)
  size <- max(max_change_cells %/% (length(scores) * repeats), 1)
  if (anyDuplicated(unlist(sets)) || !is.null(pass$unseen)) {
    size <- 1
  }
  donors <- replicate(repeats, sample.int(pass$frame$rows), simplify = FALSE)
  # Shuffling a set changes nothing unless some tree splits on it.
  is_split <- tabulate(unlist(lapply(pass$trees, split_columns)), length(pass$frame$columns)) > 0
  used <- unique(rep(seq_along(sets), lengths(sets))[is_split[unlist(sets)]])
  found <- matrix(0, 2, length(sets))
  for (part in split(used, ceiling(seq_along(used) / size))) {
    shuffles <- lapply(donors, shuffled_totals, forest = forest, pass = pass, totals = totals,
      sets = sets[part]
    )
    found[, part] <- vapply(seq_along(part), function(set) {
      after <- lapply(shuffles, function(totals_of) losses_of(totals_of(set)))
      rise_in_loss(before, Reduce(`+`, after) / repeats, is_by_row = !is.null(metric$by_row))
    }, numeric(2))
  }
  # Out of bag, each row also helps to predict the others, which doubles the variance.
  errors <- found[2, ] * if (is.null(pass$out_of_bag)) 1 else sqrt(2)
  freedom <- max(length(before) - 2, 1)
  log_p <- stats::pt(found[1, ] / errors, freedom, lower.tail = FALSE, log.p = TRUE)
  list(importance = found[1, ], std_error = errors, log_p = replace(log_p, is.na(log_p), 0))
}

# A function from predictions to their loss, followed by its independent parts.
loss_parts <- function(metric, truth) {
  if (!is.null(metric$by_row)) {
    return(function(predicted) {
      terms <- metric$by_row(truth, predicted)
      as_loss(metric, c(metric$finish(mean(terms)), terms))
    })
  }
  batches <- split(seq_len(NROW(truth)), stratified_folds(truth, error_batches))
  function(predicted) {
    value <- function(rows) metric_value(metric, truth[rows], take_rows(predicted, rows))
    as_loss(metric, c(metric_value(metric, truth, predicted), vapply(batches, value, 1)))
  }
}

# The rise in the whole loss, and its standard error.
rise_in_loss <- function(before, after, is_by_row) {
  parts <- after[-1] - before[-1]
  parts <- parts[!is.na(parts)]
  rise <- after[1] - before[1]
  error <- sqrt(sum((parts - mean(parts))^2) / (length(parts) - 1) / length(parts))
  # The parts of the RMSE are squares, so their error is brought to its scale.
  is_rescaled <- is_by_row && isTRUE(mean(parts) != 0)
  unname(c(rise, if (is_rescaled) error * abs(rise / mean(parts)) else error))
}

# A function from a set's number to the totals when its columns come from the rows of `donors`.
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
  dim(changes) <- c(length(changes) / count, count)
  totals$winners <- NULL
  function(set) {
    if (has_classes(forest)) {
      totals$votes <- pmax(totals$votes + changes[, set] * totals$times, 0)
    } else {
      totals$means <- totals$means + changes[, set]
    }
    totals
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
