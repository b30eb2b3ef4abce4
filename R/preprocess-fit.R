# Learning the steps, each from the output of those before it.

# The `fit`, and the `folds` in which any step cross-fits the rows in memory.
learn_preprocess <- function(table, method, options) {
  rows <- table$rows
  counted <- seq_len(rows)
  if (length(options$roles) > 0) {
    counted <- counted_rows(counted, options$roles[["weights"]])
    if (length(counted) < rows) {
      table <- table_on_rows(table, counted)
      options["keyed"] <- list(take_rows(options[["keyed"]], counted))
    }
    options <- options_on_rows(options, counted)
  }
  plan <- withhold_roles(requested_methods(method, table), is.list(method), options)
  table <- with_method_dates(table, plan, is.list(method))
  plan <- plan_methods(plan, is.list(method), table, options)
  object <- c(options[kept_options], list(
    method = plan$method, wildcards = plan$wildcards, n_rows = table$rows, steps = list(),
    notes = list(column = character(), method = character(), reason = character()),
    format_version = format_version
  ))
  learned <- fit_preprocess(object, table, c(options, plan$choices))
  if (!is.null(learned$folds) && length(counted) < rows) {
    learned$folds <- replace(rep(no_fold, rows), counted, learned$folds)
  }
  learned
}

fit_preprocess <- function(object, table, options) {
  if (is_streamed(table)) {
    table <- first_pass_for_methods(table, object$method, options)
    object$n_rows <- table$rows
  }
  check_misread(
    table, options$offered_labels, used = which(table$names %in% worked_columns(object$method))
  )
  object <- fit_filters(object, table, options)
  object$columns <- table$names

  planned <- planned_methods(object)
  predictors <- list()
  for (name in planned) {
    predictors_of <- method_table[[name]][["predictors"]]
    if (!is.null(predictors_of)) {
      predictors[[name]] <- predictors_of(table, object$method, options)
    }
  }
  read <- function(methods) {
    in_order_of(unite(c(object$method[methods], predictors[methods])), table$names)
  }
  object$schema <- new_schema(table, positions_in(read(planned), table$names))
  in_core <- runs_in_core(planned)
  inputs <- if (all(in_core)) object$schema$names else read(planned[in_core])
  lazy <- new_lazy_frame(table, object$schema, object$schema$positions, inputs)
  options[c("plan", "table")] <- list(object$method, table)
  folds <- NULL
  for (index in seq_along(planned)) {
    name <- planned[index]
    later <- planned[-seq_len(index)]
    options$predictors <- predictors[[name]]
    if (in_core[index]) {
      lazy <- ready_to_fit(lazy, name, later, options)
    }
    step <- fit_step(lazy, name, object, options)
    folds <- step[["folds"]] %||% folds
    object <- add_step(object, step)
    if (is_learned_from(step, lazy, unite(object$method[later]))) {
      lazy <- track_statistics(advance(lazy, step), step)
    }
  }

  object$method <- drop_empty_methods(object$method, object$wildcards)
  object$dim <- c(lazy$complete %||% table$rows, length(unite(object$method)))
  list(fit = new_preprocess(object), folds = folds)
}

planned_methods <- function(object) {
  plan <- object$method
  all <- names(method_table)
  all[all %in% c(names(plan)[lengths(plan) > 0], object$wildcards, recursive = TRUE)]
}

runs_in_core <- function(names) {
  names %in% names(stated("core"))
}

fit_filters <- function(object, table, options) {
  filters <- methods_in_role("filter")
  filters <- filters[filters %in% names(object$method)]
  requested <- object$method[["remove"]]
  if (length(requested) > 0) {
    object <- add_notes(object, "remove", new_notes(requested, "as requested"))
  }
  for (name in filters) {
    columns <- object$method[[name]]
    if (length(object$method[["remove"]]) > 0) {
      columns <- setdiff(columns, object$method$remove)
    }
    notes <- if (length(columns) > 0) fit_by_weight(name, table, columns, options, table_on_rows)
    object <- add_notes(object, name, notes)
    object$method[[name]] <- NULL
    object$method$remove <- c(object$method[["remove"]], notes$column, character())
  }
  if (length(object$method[["remove"]]) > 0) {
    others <- setdiff(names(object$method), "remove")
    object$method[others] <- lapply(object$method[others], setdiff, object$method$remove)
    object$method <- drop_lone_methods(object$method, object$wildcards)
  }
  object
}

add_notes <- function(object, method, notes) {
  if (length(notes$column) == 0) {
    return(object)
  }
  notes$method <- rep(method, length(notes$column))
  for (name in names(object$notes)) {
    object$notes[[name]] <- c(object$notes[[name]], notes[[name]])
  }
  object
}

# For a method of the core, and those that come `later`.
ready_to_fit <- function(lazy, name, later, options) {
  if (is.null(lazy$statistics)) {
    lazy <- measure_columns(with_frame(lazy), options$plan[c(name, later)], options)
  }
  is_extractor <- method_table[[name]]$role == "extractor"
  if (has_trait(name, "reads_rows") || (is_extractor && isTRUE(lazy$is_costly))) {
    lazy <- materialise(lazy)
  }
  lazy
}

# One pass finds what the methods in `plan` ask of each column.
measure_columns <- function(lazy, plan, options) {
  wanted <- list()
  for (name in names(plan)) {
    method <- method_table[[name]]
    for (statistic in c(method[["statistic"]], if (!is.null(method[["power"]])) name)) {
      wanted[[statistic]] <- lazy$inputs %in% plan[[name]] | wanted[[statistic]] %||% FALSE
    }
  }
  is_first <- is.null(lazy$complete)
  if (!is_first) {
    lazy <- materialise(lazy)
  }
  settings <- power_settings(options$numUnique, options$fudge)
  found <- column_statistics(lazy$frame, wanted, settings, options$roles[["weights"]])
  if (is_first) {
    check_learnable(plan, lazy$inputs, found, lazy$frame$rows, options$na.remove)
    is_incomplete <- found$count < lazy$frame$rows
    incomplete <- if (any(is_incomplete)) which(is_incomplete & lazy$inputs %in% unite(plan))
    lazy$complete <- if (length(incomplete) == 0) {
      lazy$frame$rows
    } else {
      complete_rows(frame_subset(lazy$frame, incomplete))
    }
  }
  lazy[c("statistics", "linear", "divisors")] <- list(found, list(), rep(1, length(lazy$inputs)))
  lazy
}

check_learnable <- function(plan, columns, found, rows, na.remove) {
  sensitive <- function() worked_columns(plan, setdiff(names(plan), methods_with("takes_infinite")))
  check_finite(found, columns, columns %in% sensitive() | is.infinite(found$median))
  if (!na.remove) {
    strict <- worked_columns(plan, methods_with("needs_complete"))
    incomplete <- intersect(columns[found$count < rows], strict)
    if (length(incomplete) > 0) {
      stop_data("{.field {incomplete}} {?has/have} missing values, but {.arg na.remove} is off.",
        column = incomplete
      )
    }
  }
}

# A statistic of some columns that the linear steps so far leave as it is, such as their count.
lazy_statistic <- function(lazy, field, columns) {
  `names<-`(lazy$statistics[[field]][lazy_slots(lazy, columns)], columns)
}

# One that they map like any value, such as the mean.
lazy_location <- function(lazy, field, columns) {
  if (length(lazy$linear) == 0) {
    return(lazy_statistic(lazy, field, columns))
  }
  values <- lazy$statistics[[field]]
  values <- list(data = values, layout = "matrix", rows = 1, columns = seq_along(values))
  set_names(c(transform_frame(values, lazy$linear, lazy_slots(lazy, columns), TRUE)), columns)
}

lazy_deviation <- function(lazy, columns) {
  lazy_statistic(lazy, "sd", columns) / lazy$divisors[lazy_slots(lazy, columns)]
}

fit_step <- function(lazy, name, object, options) {
  method <- method_table[[name]]
  step <- list(method = name, columns = object$method[[name]])
  if (has_trait(name, "takes_components")) {
    step$components <- wildcards_of(object, name)
  }
  if (!is.null(method[["fit"]])) {
    learned <- fit_by_weight(name, lazy, step$columns, options, lazy_on_rows)
    step[names(learned)] <- learned
  }
  if (step_role(step) == "extractor") {
    # A source is only ever transformed a batch at a time.
    names <- method$outputs(step, rows = if (is_streamed(lazy$table)) 1 else lazy$table$rows)
    gone <- c(object$method[["remove"]], consumed_columns(object$method))
    taken <- c(setdiff(object$columns, gone), unlist(lapply(object$steps, kept_names)))
    step$outputs <- unique_beside(names, taken)
  }
  step
}

kept_names <- function(step) {
  if (step_role(step) == "extractor") step$outputs else step$columns[!is.null(step[["role"]])]
}

# The methods whose components a wildcard hands to the method `name`.
wildcards_of <- function(object, name) {
  unname(wildcard_sources[vapply(object$wildcards, function(users) name %in% users, TRUE)])
}

add_step <- function(object, step) {
  object <- add_notes(object, step$method, step[["notes"]])
  step[c("notes", "folds")] <- NULL
  object$method[[step$method]] <- step$columns
  if (length(c(step$columns, step[["components"]])) > 0) {
    object$steps[[step$method]] <- step
  }
  object
}

# Whether a step must be applied to the training rows, of which later ones take the columns
# `needed`.
is_learned_from <- function(step, lazy, needed) {
  gives_result <- method_table[[step$method]]$role == "extractor" ||
    has_trait(step$method, "takes_components")
  if (gives_result || length(step$columns) == 0) {
    return(FALSE)
  }
  # Once the core has its frame, other steps can't change what it reads.
  if (!runs_in_core(step$method) && !is.null(lazy$frame)) {
    return(any(step$columns %in% needed))
  }
  length(needed) > 0 || has_trait(step$method, "can_fail")
}

# Notes what a `step` has done, so that later ones can do without a pass over the rows.
track_statistics <- function(lazy, step) {
  method <- method_table[[step$method]]
  if (!is.null(method[["relabel"]])) {
    lazy$relabellings[[step$method]] <- step
  }
  if (!is.null(method[["divisor"]])) {
    slots <- lazy_slots(lazy, step$columns)
    lazy$divisors[slots] <- lazy$divisors[slots] * method$divisor(step)
    lazy$linear[[step$method]] <- lazy$core[[step$method]]
  }
  if (has_trait(step$method, "reshapes")) {
    lazy$statistics <- NULL
  }
  lazy$is_costly <- isTRUE(lazy$is_costly) || has_trait(step$method, "costly")
  lazy
}
