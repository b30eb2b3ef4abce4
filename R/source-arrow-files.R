# A Dataset's files as small Datasets.

open_like <- function(dataset, file, schema = dataset$schema, filesystem = dataset$filesystem) {
  arrow::open_dataset(file, schema, format = dataset$format, filesystem = filesystem)
}

# For each file, expressions for those of the columns `names` that only its path holds.
# NULL if columns that the first file lacks vary within another.
partition_values <- function(dataset, names, memo) {
  files <- dataset$files
  outside <- if (length(files) > 0) setdiff(names, names(open_like(dataset, files[1], NULL)))
  if (length(outside) == 0) {
    return(rep(list(NULL), length(files)))
  }
  check_package("dplyr", "A partitioned Dataset")
  terms <- set_names(c(quote(add_filename()), syms(outside)), paste0("c", 0:length(outside)))
  found <- env_cache(
    memo, hash(outside), dplyr::compute(dplyr::distinct(dplyr::transmute(dataset, !!!terms)))
  )
  paths <- found$c0$as_vector()
  if (anyDuplicated(paths) > 0) {
    return(NULL)
  }
  lapply(match(files, paths), function(row) {
    constant <- function(column) {
      arrow::Expression$scalar(arrow::Scalar$create(column[row]$as_vector())$cast(column$type))
    }
    if (!is.na(row)) set_names(lapply(found$columns[-1], constant), outside)
  })
}

csv_piece_bytes <- 2^25

# Calls `visit` with Datasets that hold a file's rows, and how many rows to skip in each. A long
# CSV file is cut at line ends, and each later piece repeats its first lines for their header.
each_file_piece <- function(dataset, file, visit, bytes = csv_piece_bytes) {
  filesystem <- dataset$filesystem
  is_plain_text <- dataset$format$type == "csv" && !grepl(
    "[.](gz|bz2|lz4|zstd?|br|brotli|snappy)$", file
  )
  if (!is_plain_text || filesystem$GetFileInfo(file)[[1]]$size <= bytes) {
    return(visit(open_like(dataset, file), 0))
  }
  input <- filesystem$OpenInputFile(file)
  scratch <- tempfile(fileext = ".csv")
  on.exit({
    input$close()
    unlink(scratch)
  })
  position <- 0
  next_lines <- function(size) {
    text <- input$ReadAt(position, size)$data()
    length(text) <- if (length(text) < size) length(text) else last_line_end(text)
    position <<- position + length(text)
    if (length(text) == 0 && position < input$GetSize()) next_lines(2 * size) else text
  }
  opened <- function(...) {
    output <- file(scratch, "wb")
    tryCatch(lapply(list(...), writeBin, output), finally = close(output))
    open_like(dataset, scratch, filesystem = NULL)
  }
  start <- next_lines(bytes %/% 32)
  skipped <- nrow(opened(start))
  visit(opened(start), 0)
  while (length(text <- next_lines(bytes)) > 0) {
    visit(opened(start, text), skipped)
  }
}

# The last one outside quotes, if there is any.
last_line_end <- function(text) {
  positions <- function(character) grepRaw(character, text, fixed = TRUE, all = TRUE)
  ends <- positions("\n")
  outside <- ends[findInterval(ends, positions('"')) %% 2 == 0]
  max(if (length(outside) > 0) outside else ends, 0)
}
