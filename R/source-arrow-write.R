# Writing predictions as Parquet files.

batches_a_file <- 32

arrow_write <- function(x, job, path, overwrite) {
  folder <- output_folder(path)
  inputs <- arrow_files(x)
  replaceable_parts(folder, inputs, overwrite)
  draft <- create_draft(folder)
  on.exit(remove_folder(draft))
  parts <- once_each_warning(write_parquet_parts(x, job, draft))
  # The folder may have changed in the meantime.
  old <- replaceable_parts(folder, inputs, overwrite)
  suspendInterrupts(publish_draft(draft, parts, folder, old))
  invisible(arrow::open_dataset(folder))
}

# The files that a Dataset or a query reads.
arrow_files <- function(x) {
  if (inherits(x, "arrow_dplyr_query")) {
    unlist(lapply(list(x$.data, x$join$right_data, x$union_all$right_data), arrow_files))
  } else if (inherits(x, "UnionDataset")) {
    unlist(lapply(x$children, arrow_files))
  } else if (inherits(x, "FileSystemDataset")) {
    base <- if (inherits(x$filesystem, "SubTreeFileSystem")) x$filesystem$base_path
    paste0(base, x$files)
  }
}

# Returns the names of the files.
write_parquet_parts <- function(x, job, folder) {
  is_computed <- is.na(job$sources)
  types <- lapply(arrow_schema(x)$fields, `[[`, "type")[job$sources]
  types[is_computed] <- Map(arrow_type, job$types, job$prototypes)
  schema <- arrow::schema(set_names(types, job$outputs))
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
    columns[is_computed] <- if (any(is_computed)) {
      Map(arrow::Array$create, run_job(inputs, job, offset), types[is_computed])
    }
    part$write(do.call(arrow::Table$create, set_names(columns, seq_along(columns))))
    written <<- written + 1
    offset <<- offset + batch$num_rows
  })
  part_name(seq(0, max(written - 1, 0) %/% batches_a_file))
}

arrow_type <- function(type, prototype) {
  switch(type,
    double = arrow::float64(), logical = arrow::boolean(), character = arrow::utf8(),
    factor = ,
    ordered = arrow::dictionary(arrow::int32(), arrow::utf8(), ordered = type == "ordered"),
    arrow::infer_type(prototype)
  )
}

open_parquet_part <- function(folder, number, schema) {
  schema <- schema$WithMetadata(list(smelt = part_mark(part_name(number), schema)))
  sink <- arrow::FileOutputStream$create(file.path(folder, part_name(number)))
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
