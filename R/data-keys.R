# Recognising rows again, one by one, in any order, subset or copy.

# A number for each row of a coded `frame`, whatever the order of its columns, which have `names`.
row_keys <- function(frame, names) {
  frame <- frame_subset(frame, order(enc2utf8(names), method = "radix"))
  run_core(rust_row_keys, frame, task = "Reading rows")
}

# For each of `keys`, its position among those of `training`, or NA. Equal rows take turns, so that
# the training table itself is matched row by row.
match_rows <- function(keys, training) {
  first <- match(keys, training)
  if (anyDuplicated(training) == 0) {
    return(first)
  }
  kinds <- match(training, training)
  counts <- tabulate(kinds, length(training))
  known <- which(!is.na(first))
  known <- known[order(first[known])]
  turn <- sequence(rle(first[known])$lengths) - 1L
  places <- (cumsum(counts) - counts)[first[known]] + turn %% counts[first[known]] + 1L
  replace(first, known, order(kinds)[places])
}
