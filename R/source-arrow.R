# The Arrow engine: batches of a Dataset, a Table or a dplyr query on one.

# Rows that R sees at a time.
batch_rows <- function(width) {
  max(2^21 %/% width, 4096)
}

arrow_schema <- function(x) {
  check_package("arrow", "An Arrow table")
  if (inherits(x, "arrow_dplyr_query")) arrow::infer_schema(x) else x$schema
}

arrow_scan <- function(stream, columns, requests) {
  check_readable(stream$source, columns[stream$kinds[columns] == "other"])
  total <- NULL
  each_arrow_batch(stream$source, columns, memo = stream$memo, function(batch) {
    arrays <- batch$columns
    as_text <- which(columns %in% stream$as_text)
    arrays[as_text] <- lapply(arrays[as_text], function(array) array$cast(arrow::utf8()))
    data <- arrow_columns(arrays, names(batch), batch$num_rows)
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
  read <- if (needs_all_columns(x)) names(x) else names
  each_arrow_reader(x, read, min(max(size %/% 4, 1024), 2^15), memo, function(reader) {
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

# arrow crashes R on reading only some columns of a Feather file that has views, as polars writes.
needs_all_columns <- function(x) {
  has_view <- function(field) matches("_view\\b", field$ToString())
  inherits(x, "FileSystemDataset") && x$format$type == "ipc" &&
    any(vapply(x$schema$fields, has_view, NA))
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
