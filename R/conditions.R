# Every error and warning passes through here. Messages are cli templates, and
# users' text enters them only as substituted values, which cli never evaluates.

stop_smelt <- function(kind, message, env, ...) {
  cli::cli_abort(
    printing_safely(message),
    class = c(paste0("smelt_error_", kind), "smelt_error"),
    ...,
    call = user_call(),
    .envir = env
  )
}

# The template, with each value that it substitutes made printable: cli fails on invalid text.
printing_safely <- function(message) {
  replace(message, TRUE, gsub("[{]([^{}.?][^{}]*)[}]", "{printable_labels(\\1)}", message))
}

stop_argument <- function(message, ..., env = parent.frame()) {
  stop_smelt("argument", message, env, ...)
}

stop_data <- function(message, ..., env = parent.frame()) {
  stop_smelt("data", message, env, ...)
}

stop_size <- function(message, env = parent.frame()) {
  stop_smelt("size", message, env)
}

stop_object <- function(message, env = parent.frame()) {
  stop_smelt("object", message, env)
}

stop_engine <- function(message, ..., env = parent.frame()) {
  stop_smelt("engine", message, env, ...)
}

# rlang's warn(), and the methods of its class, would take longer than a small job.
warn_smelt <- function(message, class = NULL, env = parent.frame()) {
  text <- fill_templates(message, env)
  if (length(text) > 1) {
    text <- format_error_bullets(set_names(text, names2(text)))
  }
  if (nchar(text, "bytes") >= getOption("warning.length", 0)) {
    local_options(warning.length = 8170L)
  }
  warning(warningCondition(text, class = c(class, "smelt_warning")))
}

without_warnings <- function(code) {
  suppressWarnings(code, classes = "smelt_warning")
}

# Batches would each repeat a warning.
once_each_warning <- function(code) {
  seen <- character()
  withCallingHandlers(code, smelt_warning = function(warning) {
    if (conditionMessage(warning) %in% seen) {
      invokeRestart("muffleWarning")
    }
    seen <<- c(seen, conditionMessage(warning))
  })
}

inform_smelt <- function(message, env = parent.frame()) {
  inform(fill_templates(message, env), class = "smelt_message")
}

# The frame of the outermost smelt function, which is the one the user called.
user_call <- function() {
  namespace <- environment(user_call)
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), namespace)) {
      return(sys.frame(frame))
    }
  }
}

# Words a failure that the core returned. `columns` names the job's columns.
stop_failure <- function(failure, columns, task) {
  column <- columns[failure$number]
  switch(failure$kind,
    unwind = .External(smelt_resume_unwind),
    infinite = stop_infinite(column),
    missing = stop_data("Column {.field {column}} has missing values.", column = column),
    asymmetric = stop_data(
      "The matrix must be symmetric, but column {.field {column}} differs from its row.",
      column = column
    ),
    separated = stop_data(
      "Column {.field {column}} is constant within every class, so it has no discriminant.",
      column = column
    ),
    too_few_rows = stop_data(c(
      "{task} needs more rows that are complete in {.field {columns}}.",
      i = "Add an imputation method, such as {.val medianImpute}."
    )),
    low_rank = stop_data(
      "{task} needs more variation: {.field {columns}} have rank {failure$number}."
    ),
    no_convergence = stop_data("{task} did not converge on {.field {columns}}."),
    memory = stop_memory(),
    damaged = stop_damaged(),
    stop_internal(failure$detail)
  )
}

stop_internal <- function(detail) {
  stop_smelt("internal", c(
    "An internal error occurred: {detail}.",
    i = "This is a bug in smelt. Please report it."
  ), environment())
}

stop_infinite <- function(column) {
  stop_data(
    c(
      "{cli::qty(length(column))}Column{?s} {.field {column}} {?has/have} infinite values.",
      i = "Replace them with {.code NA} or with finite values."
    ),
    column = column
  )
}

stop_damaged <- function() {
  stop_object("The fitted object is damaged: a part of it was cut, removed or edited.")
}
