# Recognising rows again, one by one, in any order, subset or copy.

# A number for each row of a coded `frame`, whatever the order of its columns, which have `names`.
# A column that has an item in `meanings` holds positions in that.
row_keys <- function(frame, names, meanings = NULL) {
  order <- order(enc2utf8(names), method = "radix")
  run_core(rust_row_keys, frame_subset(frame, order), meanings[order], task = "Reading rows")
}

# As match(x, x), for keys or other numbers. They are equal only if their bits are.
first_equal <- function(x) {
  call_core(rust_first_equal, as.double(x))
}

# As match(), for keys.
match_keys <- function(keys, training) {
  run_core(rust_match_keys, as.double(keys), as.double(training), task = "Recognising rows")
}

count_distinct <- function(keys) {
  sum(first_equal(keys) == seq_along(keys))
}

# For each of `keys`, its position among those of `training`, or NA. Equal rows take turns, so that
# the training table itself is matched row by row.
match_rows <- function(keys, training) {
  first <- match_keys(keys, training)
  kinds <- first_equal(training)
  if (!is.unsorted(kinds, strictly = TRUE)) {
    return(first)
  }
  counts <- tabulate(kinds, length(training))
  known <- which(!is.na(first))
  known <- known[order(first[known])]
  turn <- sequence(rle(first[known])$lengths) - 1L
  places <- (cumsum(counts) - counts)[first[known]] + turn %% counts[first[known]] + 1L
  replace(first, known, order(kinds)[places])
}

# As match_rows(), but in a table of few values, new rows equal training rows by chance. They do so
# about as often as the training rows equal each other (Good, 1953), and are then taken to be new,
# unless every one of them has a training row to itself.
recognised_rows <- function(keys, training) {
  found <- match_rows(keys, training)
  if (!anyNA(found) && anyDuplicated(found) == 0) {
    return(found)
  }
  chance <- twin_share(training)
  error <- sqrt(chance * (1 - chance) * (1 / length(keys) + 2 / length(training)))
  # A few training rows are too few to matter.
  margin <- 3 * error + min(3 / length(keys), 0.05)
  if (abs(mean(!is.na(found)) - chance) > margin) found else rep(NA_integer_, length(keys))
}

twin_share <- function(keys) {
  first <- first_equal(keys)
  mean(tabulate(first)[first] > 1)
}

# The keys of a response, together with any further columns.
response_keys <- function(y, ...) {
  values <- unclass(y)
  parts <- if (is.matrix(y)) lapply(seq_len(ncol(y)), function(j) values[, j]) else list(values)
  frame <- frame_of_columns(c(parts, list(...)), NROW(y))
  run_core(rust_row_keys, frame, NULL, task = "Reading rows")
}
