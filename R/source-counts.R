# Exact order statistics and frequencies of a source, from value counts of bounded size.

# Buckets that a later pass holds for all columns together.
window_buckets <- 2^21

max_distinct_values <- 2^26

counts_request <- function(columns, low, high, capacity, overflow = "coarsen") {
  list(
    kind = "counts", columns = columns, low = rep_len(low, length(columns)),
    high = rep_len(high, length(columns)), capacity = floor(capacity), overflow = overflow
  )
}

# A search for the value of each `rank` in the `column` beside it. Each lies from `low` to
# `high`, and is found when those meet.
new_rank_search <- function(stream, column, rank) {
  search <- list(column = column, rank = rank, low = rank, high = rank)
  narrow_ranks(search, seq_along(column), stream$counts[column])
}

narrow_ranks <- function(search, open, counts) {
  for (index in seq_along(open)) {
    buckets <- counts[[index]]
    ends <- c(0, cumsum(buckets$count))
    at <- open[index]
    bucket <- findInterval(search$rank[at] - 1, ends)
    if (bucket > length(buckets$count)) {
      stop_data("The table changed while it was being read.")
    }
    search$rank[at] <- search$rank[at] - ends[bucket]
    search$low[at] <- buckets$least[bucket]
    search$high[at] <- buckets$greatest[bucket]
  }
  search
}

is_searching <- function(search) {
  any(search$low < search$high)
}

# One pass that narrows the `search`, and gives the `answer` to another request.
scan_and_narrow <- function(stream, search, request = NULL) {
  open <- which(search$low < search$high)
  windows <- paste(search$column[open], sprintf("%a", search$low[open]))
  asked <- open[!duplicated(windows)]
  found <- scan_stream(stream, answer = request, counts = counts_request(
    search$column[asked], search$low[asked], search$high[asked],
    max(window_buckets / length(asked), 1024)
  ))
  counts <- found$counts[match(windows, unique(windows))]
  list(search = narrow_ranks(search, open, counts), answer = found$answer)
}

# As value_frequencies(). A column with more than `enough` distinct values is not counted to
# the end: its `distinct` is only above that, and the rest is NA.
streamed_frequencies <- function(frame, enough) {
  counts <- frame$stream$counts[frame$columns]
  found <- call_core(rust_counted_frequencies, counts)
  is_open <- !vapply(counts, function(buckets) all(buckets$least == buckets$greatest), TRUE)
  for (field in c("first", "second", "singletons")) {
    found[[field]][is_open] <- NA
  }
  open <- which(is_open & found$distinct <= enough)
  if (length(open) * min(frame$rows, enough) > window_buckets) {
    least <- least_distinct(frame_subset(frame, open), min(2 * enough, frame$rows))
    found$distinct[open] <- pmax(found$distinct[open], least)
    open <- open[found$distinct[open] <= enough]
  }
  if (sum(found$distinct[open]) > max_distinct_values) {
    stop_size(c(
      "{.field {frame$stream$names[frame$columns[open]]}} hold{?s/} over 67 million distinct values,
      which is too many to count exactly.",
      i = "Leave out such columns, or use {.fn sample_rows}."
    ))
  }
  Map(replace, found, list(open), count_in_windows(frame_subset(frame, open), enough))
}

# A lower bound on each column's distinct values, by linear counting: a bitmap of their hashes.
least_distinct <- function(frame, bits) {
  bytes <- as.integer(ceiling(min(bits / 8, 2^27 / length(frame$columns))))
  request <- list(kind = "linear_counts", columns = frame$columns, bytes = bytes)
  ones <- colSums(matrix(as.integer(rawToBits(as.raw(0:255))), 8))
  count <- function(bitmap) sum(tabulate(as.integer(bitmap) + 1L, 256) * ones)
  vapply(scan_stream(frame$stream, bitmaps = request)$bitmaps, count, 1)
}

# Each pass counts the least values that are left.
count_in_windows <- function(frame, enough) {
  none <- numeric(length(frame$columns))
  total <- list(distinct = none, first = none, second = none, singletons = none)
  low <- none - Inf
  open <- seq_along(none)
  while (length(open) > 0) {
    capacity <- max(floor(window_buckets / length(open)), 1024)
    request <- counts_request(frame$columns[open], low[open], Inf, capacity, "truncate")
    counts <- scan_stream(frame$stream, counts = request)$counts
    # A full window may have left values out, so its last one starts the next.
    low[open] <- vapply(counts, function(buckets) buckets$least[capacity], 1)
    found <- call_core(rust_counted_frequencies, lapply(counts, lapply, utils::head, capacity - 1))
    so_far <- lapply(total, `[`, open)
    total <- Map(replace, total, list(open), list(
      so_far$distinct + found$distinct, pmax(so_far$first, found$first),
      pmax(pmin(so_far$first, found$first), so_far$second, found$second),
      so_far$singletons + found$singletons
    ))
    open <- open[!is.na(low[open]) & total$distinct[open] <= enough]
  }
  total
}
