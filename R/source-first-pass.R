# The first pass over a source, and what can be learned from its moments.

# Buckets of value counts that are held for all columns together.
first_pass_buckets <- 2^19

# Finds the rows; the moments of the columns `measured`; the value counts of those `counted`;
# and the levels of those `labelled`, which then stand in the table as their distinct values,
# with their `counts`.
# Text columns that are only `sampled` stand there as enough values to tell misread numbers by.
first_pass <- function(table, measured = NULL, counted = NULL, labelled = NULL, sampled = NULL,
                       room = 0) {
  sampled <- intersect(sampled, which(table$kinds == "text"))
  capacity <- max(first_pass_buckets / length(counted), 256, room)
  found <- scan_stream(
    table$stream,
    moments = list(kind = "moments", columns = measured),
    complete = list(kind = "complete", columns = measured),
    counts = counts_request(counted, -Inf, Inf, capacity),
    labels = list(kind = "labels", columns = labelled),
    value_sample = list(kind = "value_sample", columns = sampled)
  )
  table$rows <- found$rows
  table$data[sampled] <- found$value_sample %||% list()
  labels <- Map(distinct_labels, found$labels, table$kinds[labelled], found$rows)
  table$data[labelled] <- lapply(labels, `[[`, "values")
  table$counts <- vector("list", length(table$names))
  table$counts[labelled] <- lapply(labels, `[[`, "counts")
  stream <- table$stream
  stream$moments <- matrix(NA_real_, packed_moments, length(table$names))
  stream$moments[, measured] <- found$moments %||% numeric()
  stream$counts <- replace(vector("list", length(table$names)), counted, found$counts)
  stream$complete <- list(
    rows = found$complete, incomplete = which(stream$moments[1, ] < found$rows)
  )
  table$stream <- stream
  table
}

# The table with those of its measured `columns` read again as text, whose values have more
# digits than doubles can tell apart.
with_distinct_keys <- function(table, columns) {
  stream <- table$stream
  moments <- call_core(rust_read_moments, stream$moments[, columns, drop = FALSE])
  spacings <- attr(stream$prototype, "spacings")[columns]
  is_key <- table$kinds[columns] == "number" & spacings > 0 & has_long_digits(moments, spacings)
  keys <- columns[which(is_key)]
  if (length(keys) > 0) {
    table$stream$as_text <- keys
    again <- first_pass(table, keys, keys)$stream
    table$stream$moments[, keys] <- again$moments[, keys]
    table$stream$counts[keys] <- again$counts[keys]
  }
  table
}

has_long_digits <- function(moments, spacings) {
  pmax(moments$max, -moments$min) / spacings >= 2^53
}

# The numbers in which the core packs one column's moments. The first is its count.
packed_moments <- 7

# Commonest first, so that the mode is found as it would be among all the rows. NA comes last.
distinct_labels <- function(found, kind, rows) {
  missing <- rows - sum(found$counts)
  order <- c(order(-found$counts), if (missing > 0) NA)
  values <- found$values[order]
  if (kind %in% c("factor", "ordered")) {
    values <- factor(values, found$levels, ordered = kind == "ordered")
  }
  list(values = values, counts = replace(found$counts[order], is.na(order), missing))
}

streamed_moments <- function(frame) {
  frame$stream$moments[, frame$columns, drop = FALSE]
}

streamed_complete_rows <- function(frame) {
  known <- frame$stream$complete
  as_count(if (length(frame$columns) == 1) {
    streamed_moments(frame)[1]
  } else if (setequal(frame$columns, known$incomplete)) {
    known$rows
  } else {
    scan_stream(frame$stream, complete = list(kind = "complete", columns = frame$columns))$complete
  })
}

# The sizes of the correlations, of pairs that share at least `min_shared` rows. The default is
# that of the search for redundant columns.
streamed_correlations <- function(frame, min_shared = NULL) {
  moments <- streamed_moments(frame)
  check_finite(call_core(rust_read_moments, moments), frame$stream$names[frame$columns])
  # With missing values there are six sums a pair, and three copies of them while batches merge.
  check_size(18 * length(frame$columns)^2, "The sums for the correlations")
  request <- list(kind = "pairs", columns = frame$columns, moments = moments, rows = frame$rows)
  sums <- scan_stream(frame$stream, pairs = request)$pairs
  `diag<-`(call_core(rust_correlation_sizes, sums, as.double(frame$rows), min_shared), 1)
}

streamed_constant_in_class <- function(frame, outcome) {
  stream <- frame$stream
  labelled <- stream$names[stream$kinds %in% categorical_kinds]
  check_that(is_string(outcome, labelled), outcome, "the name of a column of classes", "outcome")
  request <- list(kind = "by_class", columns = c(frame$columns, match(outcome, stream$names)))
  is_constant <- lapply(scan_stream(stream, found = request)$found$moments, function(moments) {
    found <- call_core(rust_read_moments, moments)
    found$min >= found$max
  })
  Reduce(`|`, is_constant, logical(length(frame$columns)))
}
