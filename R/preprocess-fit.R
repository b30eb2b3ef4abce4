# Learning the steps, each from the output of those before it.

fit_preprocess <- function(object, table, options) {
  if (is_streamed(table)) {
    table <- survey_for_methods(table, object$method, options)
    object$n_rows <- table$rows
  }
  used <- which(table$names %in% worked_columns(object$method))
  check_misread(table, options$offered_labels, used)
  object <- fit_filters(object, table, options)
  object$method <- drop_lone_methods(object$method, object$wildcards)
  object$columns <- table$names

  planned <- planned_methods(object)
  predictors <- lapply(set_names(planned), function(name) {
    find <- method_table[[name]][["predictors"]]
    if (!is.null(find)) find(table, object$method, options)
  })
  read <- function(methods) {
    table$names[table$names %in% unite(c(object$method[methods], predictors[methods]))]
  }
  object$schema <- new_schema(table, positions_in(read(planned), table$names))
  inputs <- read(Filter(runs_in_core, planned))
  lazy <- new_lazy_frame(table, object$schema, object$schema$positions, inputs, is_training = TRUE)
  options$plan <- object$method
  for (name in planned) {
    options$predictors <- predictors[[name]]
    lazy <- ready_to_fit(lazy, name, options)
    step <- fit_step(lazy, name, object, options)
    object <- add_step(object, step)
    later <- planned[-seq_len(match(name, planned))]
    lazy <- after_fit(lazy, step, unite(object$method[later]))
  }

  object$method <- drop_empty_methods(object$method, object$wildcards)
  object$dim <- c(lazy$complete %||% table$rows, length(unite(object$method)))
  object$fingerprint <- training_fingerprint(object$steps, table)
  object
}

planned_methods <- function(object) {
  plan <- object$method
  names <- names(plan)[lengths(plan) > 0 | names(plan) %in% unlist(object$wildcards)]
  intersect(names(method_table), names)
}

runs_in_core <- function(name) {
  !is.null(method_table[[name]][["core"]])
}

fit_filters <- function(object, table, options) {
  requested <- as.character(object$method[["remove"]])
  object <- add_notes(object, "remove", new_notes(requested, "as requested"))
  for (name in intersect(methods_in_role("filter"), names(object$method))) {
    columns <- setdiff(object$method[[name]], object$method[["remove"]])
    notes <- if (length(columns) > 0) method_table[[name]]$fit(table, columns, options)
    object <- add_notes(object, name, notes)
    object$method[[name]] <- NULL
    object$method$remove <- c(object$method[["remove"]], notes$column, character())
  }
  others <- setdiff(names(object$method), "remove")
  if (length(object$method[["remove"]]) > 0) {
    object$method[others] <- lapply(object$method[others], setdiff, object$method$remove)
  }
  object
}

add_notes <- function(object, method, notes) {
  notes$method <- rep(method, length(notes$column))
  object$notes <- Map(c, object$notes, lapply(names(object$notes), function(name) notes[[name]]))
  object
}

ready_to_fit <- function(lazy, name, options) {
  if (!runs_in_core(name)) {
    return(lazy)
  }
  if (is.null(lazy$statistics)) {
    lazy <- measure_columns(with_frame(lazy), name, options)
  }
  is_extractor <- method_table[[name]]$role == "extractor"
  if (has_trait(name, "reads_rows") || (is_extractor && isTRUE(lazy$is_costly))) {
    lazy <- materialise(lazy)
  }
  lazy
}

# One pass finds what this method and the later ones ask of each column.
measure_columns <- function(lazy, name, options) {
  remaining <- names(method_table)[seq(match(name, names(method_table)), length(method_table))]
  plan <- options$plan[intersect(remaining, names(options$plan))]
  wanted <- list()
  for (method in names(plan)) {
    for (statistic in c(stated("statistic")[[method]], intersect(method, names(stated("power"))))) {
      wanted[[statistic]] <- lazy$inputs %in% plan[[method]] | wanted[[statistic]] %||% FALSE
    }
  }
  is_first <- is.null(lazy$complete)
  if (!is_first) {
    lazy <- materialise(lazy)
  }
  found <- column_statistics(lazy$frame, wanted, power_settings(options$numUnique, options$fudge))
  if (is_first) {
    check_learnable(plan, lazy$inputs, found, lazy$frame$rows, options$na.remove)
    is_incomplete <- found$count < lazy$frame$rows & lazy$inputs %in% unite(plan)
    incomplete <- frame_subset(lazy$frame, is_incomplete)
    lazy$complete <- if (any(is_incomplete)) complete_rows(incomplete) else lazy$frame$rows
  }
  lazy[c("statistics", "linear", "divisors")] <- list(found, list(), rep(1, length(lazy$inputs)))
  lazy
}

check_learnable <- function(plan, columns, found, rows, na.remove) {
  sensitive <- worked_columns(plan, setdiff(names(plan), methods_with("takes_infinite")))
  check_finite(found, columns, columns %in% sensitive | is.infinite(found$median))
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
  set_names(lazy$statistics[[field]][lazy_slots(lazy, columns)], columns)
}

# One that they map like any value, such as the mean.
lazy_location <- function(lazy, field, columns) {
  if (length(lazy$linear) == 0) {
    return(lazy_statistic(lazy, field, columns))
  }
  values <- as_frame(as_table(rbind(lazy$statistics[[field]])))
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
    learned <- method$fit(lazy, step$columns, options)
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
  step$notes <- NULL
  object$method[[step$method]] <- step$columns
  if (length(c(step$columns, step[["components"]])) > 0) {
    object$steps[[step$method]] <- step
  }
  object
}

# Applies a step to the training rows, if the columns that are `needed` later depend on it.
after_fit <- function(lazy, step, needed) {
  method <- method_table[[step$method]]
  is_idle <- !runs_in_core(step$method) && !is.null(lazy$frame) && !any(step$columns %in% needed)
  is_last <- method$role == "extractor" || has_trait(step$method, "takes_components")
  is_unused <- length(needed) == 0 && !has_trait(step$method, "can_fail")
  if (is_unused || length(step$columns) == 0 || is_idle || is_last) {
    return(lazy)
  }
  lazy <- advance(lazy, step)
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
