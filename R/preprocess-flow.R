# Rows on their way through the steps, in learning and in prediction alike. Steps of the core are
# only collected, so that it can run them all in one pass.
#
# A flow has the `table`, and the positions `found` there of its `schema`'s columns. The core reads
# the `frame` of the columns `inputs`, followed by any `passengers`, and is yet to run the steps in
# `core`. New columns are in its `slots`, or else in `added`, both by method.
new_flow <- function(table, schema, found, inputs, passengers = NULL, is_training = FALSE) {
  flow <- list(
    table = table, schema = schema, found = found,
    inputs = inputs, passengers = passengers, frame = NULL, core = list(),
    width = length(inputs) + length(passengers), slots = list(), added = list(),
    replaced = character(), is_training = is_training
  )
  if (is_streamed(table)) flow else in_training_units(flow)
}

# A column that had to be read as dates, or in another zone, also leaves the flow that way.
in_training_units <- function(flow) {
  table <- flow$table
  is_dated <- flow$schema$kinds %in% calendar_kinds
  has_unit <- table$kinds[flow$found] == "duration" | has_original(table, flow$found)
  for (index in which(is_dated | (has_unit & !flow$schema$kinds %in% categorical_kinds))) {
    column <- schema_column(flow$schema, index)
    place <- flow$found[index]
    x <- original_columns(table, place)[[1]]
    if (!is_dated[index]) {
      flow$table <- replace_columns(flow$table, place, list(in_unit(x, column$levels, column$name)))
    } else if (!identical(x, dates <- conform_dates(x, table$kinds[place], column))) {
      flow <- replace_values(flow, column$name, list(dates))
    }
  }
  flow
}

advance <- function(flow, step) {
  method <- method_table[[step$method]]
  if (!is.null(method[["apply"]])) {
    return(method$apply(step, flow))
  }
  if (is.null(method[["relabel"]])) {
    return(add_core_step(flow, step))
  }
  values <- flow_values(flow, step$columns)
  replace_values(flow, step$columns, Map(method$relabel, list(step), values, seq_along(values)))
}

add_core_step <- function(flow, step) {
  flow <- with_frame(flow)
  components <- unlist(flow$slots[step[["components"]]], use.names = FALSE)
  slots <- c(flow_slots(flow, step$columns), components)
  if (length(slots) > 0) {
    flow$core[[step$method]] <- method_table[[step$method]]$core(step, slots, flow)
  }
  if (!is.null(step[["outputs"]])) {
    flow$slots[[step$method]] <- flow$width + seq_along(step$outputs)
    flow$width <- flow$width + length(step$outputs)
  }
  flow
}

# The frame is made late, so that it holds what the steps before the core's have done.
with_frame <- function(flow) {
  if (is.null(flow$frame)) {
    read <- positions_in(flow$inputs, flow$schema$names)
    flow$frame <- if (is.null(flow$passengers)) {
      conform(flow$table, schema_subset(flow$schema, read), ignore_unseen, flow$found[read])
    } else {
      as_frame(flow$table, c(flow$found[read], flow$passengers))
    }
  }
  flow
}

# Carries out the steps that were collected, none of which may have added a column.
settle <- function(flow) {
  flow <- with_frame(flow)
  slots <- sort(unique(unlist(lapply(flow$core, `[[`, "slots"), use.names = FALSE)))
  if (length(slots) > 0 || flow$frame$layout != "list") {
    frame <- flow$frame
    if (frame$layout == "list") {
      columns <- frame$data[frame$columns]
    } else {
      check_size(as.double(frame$rows) * flow$width * (frame$layout == "sparse"), "The dense rows")
      slots <- seq_len(flow$width)
      columns <- vector("list", flow$width)
    }
    columns[slots] <- transform_frame(frame, flow$core, slots)
    flow$frame <- frame_of_columns(columns, frame$rows)
    flow$core <- list()
  }
  flow
}

# Like match(). Most steps work on all the columns, which is quick to tell.
positions_in <- function(names, all) {
  if (identical(names, all)) seq_along(all) else match(names, all)
}

flow_slots <- function(flow, names) {
  positions_in(names, flow$inputs)
}

table_positions <- function(flow, names) {
  flow$found[positions_in(names, flow$schema$names)]
}

# Some columns of the table, which no step of the core may have changed.
flow_values <- function(flow, names) {
  set_names(original_columns(flow$table, table_positions(flow, names)), names)
}

replace_values <- function(flow, names, values) {
  flow$table <- replace_columns(flow$table, table_positions(flow, names), values)
  flow$replaced <- union(flow$replaced, names)
  flow
}

# Runs a learner of the core's on some `columns`, as the steps so far leave them.
learn_in_core <- function(flow, columns, settings, task) {
  run_core(
    rust_learn, flow$frame, flow$core, flow_slots(flow, columns), settings,
    task = task, columns = columns
  )
}
