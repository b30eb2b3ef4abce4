# From a fitted object to the steps that the core runs. Learning a later method
# and predicting both go through here.

methods_before <- function(name) {
  names(method_table)[seq_len(match(name, names(method_table)) - 1)]
}

# The slots of each method's new columns, which follow the frame's `width`.
generated_slots <- function(object, width) {
  counts <- lengths(object$generated[names(object$generated) != "oneHot"])
  Map(function(end, count) end - count + seq_len(count), width + cumsum(counts), counts)
}

# The methods whose components a wildcard hands to the method `name`.
wildcards_of <- function(object, name) {
  wildcard_sources[vapply(object$wildcards, function(users) name %in% users, TRUE)]
}

# Steps for a frame of `width` columns, of which the first are named `inputs`.
pipeline_steps <- function(object, inputs, methods = names(method_table), width = length(inputs)) {
  steps <- list()
  for (name in methods[methods %in% names(object$method)]) {
    slots <- match(object$method[[name]], inputs)
    if (name %in% row_methods) {
      components <- generated_slots(object, width)[wildcards_of(object, name)]
      slots <- c(slots, unlist(components, use.names = FALSE))
    }
    build <- method_table[[name]]$step
    if (length(slots) > 0 && !is.null(build)) {
      steps[[name]] <- build(object, slots)
    }
  }
  steps
}

run_pipeline <- function(frame, steps, slots, as_matrix = FALSE) {
  if (!is.null(steps$knnImpute$summary)) {
    position <- match("knnImpute", names(steps))
    columns <- transform_frame(frame, steps[seq_len(position - 1)], seq_along(frame$columns))
    frame <- frame_of_columns(fill_by_summary(columns, frame$rows, steps$knnImpute), frame$rows)
    steps <- steps[-seq_len(position)]
  }
  transform_frame(frame, steps, slots, as_matrix)
}

# The table after the user's function, and the frame of the schema's columns in it.
read_inputs <- function(object, table, found) {
  mapped <- found[match(object$method[["function"]], object$schema$names)]
  if (length(mapped) > 0) {
    table <- map_columns(table, mapped, object$func, "func")
  }
  list(table = table, frame = conform(table, object$schema, ignore_unseen, found))
}

# Applies a function of the user's to some numeric columns of a table.
map_columns <- function(table, columns, func, arg) {
  apply_to <- function(values, column) {
    result <- func(as.double(values))
    if (!(is.numeric(result) || is.logical(result)) || length(result) != length(values)) {
      stop_argument(
        "{.arg {arg}} must return a number for each value of {.field {table$names[column]}}.",
        arg = arg
      )
    }
    as.double(result)
  }
  if (table$layout == "sparse" && identical(apply_to(0, columns[1]), 0)) {
    for (column in columns) {
      stored <- seq2(table$data[[1]][column] + 1, table$data[[1]][column + 1])
      table$data[[3]][stored] <- apply_to(table$data[[3]][stored], column)
    }
    return(table)
  }
  # Anything else in new data is left for the schema to refuse.
  columns <- columns[table$kinds[columns] %in% c("number", "logical")]
  table$data <- table_columns(table)
  table$layout <- "list"
  table$data[columns] <- Map(apply_to, table$data[columns], columns)
  table
}
