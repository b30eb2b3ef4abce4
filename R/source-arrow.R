# The Arrow engine: batches of a Dataset, a Table or a dplyr query on one.

# Rows that R sees at a time.
batch_rows <- function(width) {
  max(2^21 %/% width, 4096)
}

arrow_schema <- function(x) {
  check_package("arrow", "An Arrow table")
  if (inherits(x, "arrow_dplyr_query")) arrow::infer_schema(x) else x$schema
}

arrow_prototype <- function(x) {
  fields <- arrow_schema(x)$fields
  empty <- lapply(fields, function(field) arrow::concat_arrays(type = field$type))
  arrow_columns(empty, vapply(fields, `[[`, "", "name"), 0L)
}

# Column by column, since a table's R attributes describe all of its rows.
arrow_columns <- function(arrays, names, rows) {
  # Otherwise a column's type would depend on its batch.
  local_options(arrow.int64_downcast = FALSE)
  as_plain_frame(set_names(lapply(arrays, arrow_vector), names), rows)
}

# arrow would hand over the bits of a half-precision number.
arrow_vector <- function(array) {
  (if (array$type == arrow::float16()) array$cast(arrow::float64()) else array)$as_vector()
}

arrow_scan <- function(stream, columns, requests) {
  total <- NULL
  each_arrow_batch(stream$source, columns, memo = stream$memo, function(batch) {
    data <- arrow_columns(batch$columns, names(batch), batch$num_rows)
    total <<- merge_batches(total, summarise_batch(data, requests, total$rows %||% 0), requests)
  })
  total
}

# Calls `visit` on Tables of some `columns`, in order.
each_arrow_batch <- function(x, columns, visit, memo = new.env()) {
  names <- names(x)[columns]
  size <- batch_rows(length(names))
  tick <- progress_counter("Reading rows")
  release <- arrow_collector()
  waiting <- list()
  rows <- 0
  flush <- function() {
    visit(do.call(arrow::Table$create, waiting))
    tick(rows)
    waiting <<- list()
    rows <<- 0
    release()
  }
  each_arrow_reader(x, names, min(max(size %/% 4, 1024), 2^15), memo, function(reader) {
    while (!is.null(batch <- reader$read_next_batch())) {
      if (batch$num_rows > 0) {
        waiting <<- c(waiting, list(if (identical(names(batch), names)) batch else batch[columns]))
        rows <<- rows + batch$num_rows
      }
      if (rows >= size) flush()
    }
    release()
  })
  if (rows > 0) flush()
}

# R does not see Arrow's buffers, so by itself it would free them far too late.
arrow_collector <- function() {
  held <- function() arrow::default_memory_pool()$bytes_allocated
  least <- held()
  calls <- 0
  function() {
    calls <<- calls + 1
    least <<- min(least, held())
    if (held() > least + 1e8 || (calls >= 8 && held() > 2^26)) {
      gc()
      least <<- held()
      calls <<- 0
    }
  }
}

# Arrow reads ahead without limit across files and within a CSV file, so a Dataset is opened
# one piece at a time.
each_arrow_reader <- function(x, names, size, memo, visit) {
  if (inherits(x, "arrow_dplyr_query")) {
    return(visit(arrow::as_record_batch_reader(x)))
  }
  is_files <- inherits(x, "FileSystemDataset")
  options <- if (is_files && x$format$type == "parquet") {
    arrow::FragmentScanOptions$create("parquet", use_buffered_stream = TRUE, pre_buffer = FALSE)
  }
  projection <- lapply(set_names(names), arrow::Expression$field_ref)
  scan <- function(piece, constants = NULL) {
    arrow::Scanner$create(
      piece, replace(projection, names(constants), constants),
      use_threads = FALSE, batch_size = size, fragment_scan_options = options
    )
  }
  constants <- if (is_files) partition_values(x, names, memo)
  if (is.null(constants)) {
    return(visit(scan(x)$ToRecordBatchReader()))
  }
  for (index in seq_along(constants)) {
    each_file_piece(x, x$files[index], function(piece, skipped) {
      scanner <- scan(piece, constants[[index]])
      visit(if (skipped == 0) {
        scanner$ToRecordBatchReader()
      } else {
        arrow::as_record_batch_reader(scanner$ToTable()$Slice(skipped))
      })
    })
  }
}
