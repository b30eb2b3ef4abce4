# Writing predictions as Parquet files.

batches_a_file <- 32

arrow_write <- function(x, job, path, overwrite) {
  folder <- output_folder(path)
  lapply(arrow_files(x), check_apart_from, folder)
  check_outside_results(folder)
  replaceable_parts(folder, overwrite)
  draft <- create_draft(folder)
  on.exit(remove_folder(draft))
  parts <- once_each_warning(write_parquet_parts(x, job, draft))
  lapply(file.path(draft, parts), seal_part)
  # A result that does not open must fail before it replaces one that does.
  arrow::open_dataset(file.path(draft, parts))
  # The folder may have changed in the meantime.
  old <- replaceable_parts(folder, overwrite)
  suspendInterrupts(publish_draft(draft, parts, folder, old))
  invisible(arrow::open_dataset(folder))
}

# The files of each Dataset that `x` reads.
arrow_files <- function(x) {
  if (inherits(x, "arrow_dplyr_query")) {
    do.call(c, lapply(list(x$.data, x$join$right_data, x$union_all$right_data), arrow_files))
  } else if (inherits(x, "UnionDataset")) {
    do.call(c, lapply(x$children, arrow_files))
  } else if (inherits(x, "FileSystemDataset") && length(x$files) > 0) {
    base <- if (inherits(x$filesystem, "SubTreeFileSystem")) x$filesystem$base_path
    list(paste0(base, x$files))
  }
}

# Returns the names of the files.
write_parquet_parts <- function(x, job, folder) {
  is_computed <- is.na(job$sources)
  is_filled <- !is.na(job$originals)
  check_readable(x, job$inputs)
  schema <- check_writable(output_schema(arrow_schema(x), job))
  types <- lapply(schema$fields[is_computed], field_type)
  part <- open_parquet_part(folder, 0, schema)
  on.exit(part$close())
  read <- sort(union(job$inputs, job$sources[!is_computed]))
  written <- offset <- 0
  each_arrow_batch(x, read, function(batch) {
    if (written > 0 && written %% batches_a_file == 0) {
      part$close()
      part <<- open_parquet_part(folder, written %/% batches_a_file, schema)
    }
    arrays <- batch$columns
    inputs <- arrow_columns(arrays[match(job$inputs, read)], job$names[job$inputs], batch$num_rows)
    columns <- arrays[match(job$sources, read)]
    if (any(is_computed)) {
      values <- run_job(inputs, job, offset)
      values[!is_filled] <- Map(arrow_array, values[!is_filled], types[!is_filled])
      originals <- arrays[match(job$originals[is_filled], read)]
      values[is_filled] <- Map(arrow_filled, originals, values[is_filled])
      columns[is_computed] <- values
    }
    part$write(do.call(arrow::Table$create, set_names(columns, seq_along(columns))))
    written <<- written + 1
    offset <<- offset + batch$num_rows
  })
  part_name(seq(0, max(written - 1, 0) %/% batches_a_file))
}

# A column that is copied or filled keeps its type, and one that is copied its R attributes too.
output_schema <- function(input, job) {
  is_computed <- is.na(job$sources)
  is_new <- is.na(job$originals)
  kept <- replace(job$sources, is_computed, job$originals)
  fields <- input$fields[kept]
  types <- Map(arrow_type, job$types[is_new], job$prototypes[is_new])
  fields[is.na(kept)] <- Map(arrow::field, job$outputs[is.na(kept)], types)
  schema <- arrow::schema(unname(fields))
  described <- input$metadata[["r"]][["columns"]]
  described <- described[intersect(names(Filter(length, described)), job$outputs[!is_computed])]
  if (length(described) > 0) {
    schema$metadata <- list(r = list(columns = described))
  }
  schema
}

parquet_writer <- function(schema, sink) {
  is_real <- vapply(schema$fields, function(field) field_type(field) == arrow::float64(), TRUE)
  properties <- arrow::ParquetWriterProperties$create(names(schema), use_dictionary = !is_real)
  arrow::ParquetFileWriter$create(schema, sink, properties)
}

check_writable <- function(schema) {
  fails <- function(...) {
    sink <- arrow::BufferOutputStream$create()
    inherits(try(parquet_writer(arrow::schema(...), sink)$Close(), silent = TRUE), "try-error")
  }
  if (fails(schema$fields)) {
    names <- names(schema)[vapply(schema$fields, fails, NA)]
    stop_data(
      c("Parquet can't hold the type of {.field {names}}.", i = "Cast it, or leave it out."),
      column = names
    )
  }
  schema
}

open_parquet_part <- function(folder, number, schema) {
  sink <- arrow::FileOutputStream$create(file.path(folder, part_name(number)))
  writer <- parquet_writer(schema, sink)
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
