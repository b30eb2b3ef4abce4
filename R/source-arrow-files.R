# A Dataset's files as small Datasets, and the folder that predictions go to.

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
  is_plain_text <- dataset$format$type == "csv" && !grepl("[.](gz|bz2|lz4|zst)$", file)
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

batches_a_file <- 32

# The files are written beside `path`, and take its place only when they are complete.
arrow_write <- function(x, job, path, overwrite) {
  check_that(is_string(path) && nzchar(path), path, "the path of a folder for the result", "path")
  path <- path.expand(path)
  check_replaceable(path, overwrite)
  draft <- tempfile(".smelt-", dirname(path))
  if (!dir.create(draft, showWarnings = FALSE, recursive = TRUE)) {
    stop_argument("Can't write to {.file {dirname(path)}}.", arg = "path")
  }
  on.exit(unlink(draft, recursive = TRUE))
  once_each_warning(write_parquet_parts(x, job, draft))

  check_replaceable(path, overwrite)
  old <- tempfile(".smelt-", dirname(path))
  is_cleared <- !file.exists(path) || file.rename(path, old)
  if (!is_cleared || !file.rename(draft, path)) {
    suppressWarnings(file.rename(old, path))
    stop_argument("Can't move the result to {.file {path}}.", arg = "path")
  }
  unlink(old, recursive = TRUE)
  invisible(arrow::open_dataset(path))
}

check_replaceable <- function(path, overwrite) {
  held <- list.files(path, all.files = TRUE, recursive = TRUE)
  if (file.exists(path) && (!dir.exists(path) || !all(endsWith(held, ".parquet")))) {
    stop_argument("{.file {path}} holds other things than Parquet files.", arg = "path")
  }
  if (length(held) > 0 && !overwrite) {
    stop_argument(
      c("{.file {path}} already holds files.", i = "Set {.code overwrite = TRUE} to replace them."),
      arg = "path"
    )
  }
}

write_parquet_parts <- function(x, job, folder) {
  is_computed <- is.na(job$sources)
  types <- lapply(arrow_schema(x)$fields, `[[`, "type")[job$sources]
  types[is_computed] <- lapply(job$types, arrow_type)
  schema <- arrow::schema(set_names(types, job$outputs))
  part <- open_parquet_part(folder, 0, schema)
  on.exit(part$close())
  read <- sort(union(job$inputs, job$sources[!is_computed]))
  written <- 0
  each_arrow_batch(x, read, function(batch) {
    if (written > 0 && written %% batches_a_file == 0) {
      part$close()
      part <<- open_parquet_part(folder, written %/% batches_a_file, schema)
    }
    arrays <- batch$columns
    inputs <- arrow_columns(arrays[match(job$inputs, read)], job$names[job$inputs], batch$num_rows)
    columns <- arrays[match(job$sources, read)]
    columns[is_computed] <- if (any(is_computed)) {
      Map(arrow::Array$create, run_job(inputs, job), types[is_computed])
    }
    part$write(do.call(arrow::Table$create, set_names(columns, seq_along(columns))))
    written <<- written + 1
  })
}

arrow_type <- function(type) {
  switch(type,
    double = arrow::float64(), logical = arrow::boolean(), character = arrow::utf8(),
    arrow::dictionary(arrow::int32(), arrow::utf8(), ordered = type == "ordered")
  )
}

open_parquet_part <- function(folder, number, schema) {
  sink <- arrow::FileOutputStream$create(file.path(folder, sprintf("part-%06d.parquet", number)))
  is_real <- vapply(schema$fields, function(field) field$type == arrow::float64(), TRUE)
  properties <- arrow::ParquetWriterProperties$create(names(schema), use_dictionary = !is_real)
  writer <- arrow::ParquetFileWriter$create(schema, sink, properties)
  list(
    write = function(table) {
      writer$WriteTable(table$RenameColumns(names(schema))$cast(schema), table$num_rows)
    },
    close = function() {
      writer$Close()
      sink$close()
    }
  )
}
