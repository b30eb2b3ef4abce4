# Telling training rows from new ones in a table of few values, where many rows are equal by chance.
# A new row that took its twin's held-out prediction would be judged against its own response.

# With more equal training rows than this share, values alone can't tell which row is which.
most_twin_share <- 0.1

# As matching_positions(), but it refuses rows that may be a mixture of both kinds.
certain_positions <- function(forest, rows, truth) {
  found <- matching_positions(forest, rows, truth)
  training <- forest$smelt$training
  if (is.null(found) || is.null(truth) || is.null(training$y)) {
    return(found)
  }
  is_original <- !duplicated(training$roles[["copies"]] %||% seq_len(NROW(training$y)))
  own <- if (is.null(training[["raw_keys"]])) training$keys
  if (is.double(own) && twin_share(own[is_original]) <= most_twin_share) {
    return(found)
  }
  keys <- keys_with_response(paired_keys(forest, rows), truth, training$y)
  chance <- twin_share(keys$training[is_original])
  if (chance <= most_twin_share) {
    return(found)
  }
  named <- match(rows$labels, training$labels)
  is_named <- !is.na(named)
  # Row names settle it, unless they could agree with the values by luck.
  if (sum(is_named) >= 20 && identical(keys$given[is_named], keys$training[named[is_named]])) {
    return(named)
  }
  found <- match_rows(keys$given, keys$training)
  is_unlikely <- length(found) == length(keys$training) || chance^length(found) < 0.01
  if (!anyNA(found) && anyDuplicated(found) == 0 && is_unlikely) {
    return(found)
  }
  originals <- keys$training[is_original]
  if (holds_all(keys$given, originals) || meets_too_many(keys$given, originals)) {
    stop_data(c(
      "{.arg data} seems to hold training rows and new rows, which can't be told apart where so many
      rows are equal.",
      i = "Assess the two kinds separately, or give {.code all_new = TRUE} if none was trained on."
    ))
  }
  rep(NA_integer_, length(found))
}

# Whether each training row has one of the `keys` to itself, where that could hardly be chance.
holds_all <- function(keys, training) {
  found <- match_rows(training, keys)
  is_telling <- length(keys) <= 4 * length(training) &&
    (1 - twin_share(training)) * length(training) >= 10
  is_telling && !anyNA(found) && anyDuplicated(found) == 0
}

# Whether the `keys` meet more of the training rows without a twin than new rows would. The number
# of pairs says how common such a row is (Good, 1953).
meets_too_many <- function(keys, training) {
  counts <- tabulate(first_equal(training), length(training))
  single <- training[counts == 1]
  pairs <- stats::qgamma(stats::ppoints(200), sum(counts == 2) + 1)
  chance <- -expm1(-2 * pairs * length(keys) / (max(length(single), 1) * length(training)))
  met <- sum(!is.na(match_keys(single, keys)))
  mean(stats::pbinom(met - 1, length(single), chance, lower.tail = FALSE)) < 0.001
}
