# Evaluating a formula's variables, on training data and again on new data.

# The named columns of whatever was given as a formula's data.
formula_columns <- function(data, arg) {
  check_in_memory(data, arg)
  if (is.null(data) || is.environment(data) || (is.list(data) && !is.data.frame(data))) {
    return(as.list(data))
  }
  table <- as_table(data, arg)
  set_names(if (is.data.frame(data)) c(unclass(data)) else table_columns(table), table$names)
}

evaluate_variables <- function(variables, columns, env) {
  positions <- match(names(variables), names(columns))
  is_column <- !is.na(positions) & vapply(variables, is.symbol, TRUE)
  repeated <- intersect(names(columns)[duplicated(names(columns))], names(variables))
  if (length(repeated) > 0) {
    stop_data("The data have more than one column named {.field {repeated}}.", column = repeated)
  }
  values <- set_names(vector("list", length(variables)), names(variables))
  values[is_column] <- columns[positions[is_column]]
  if (!all(is_column)) {
    all <- as.call(c(list, unname(variables[!is_column])))
    values[!is_column] <- with_formula_errors(eval(all, columns, env))
  }
  values
}

check_same_rows <- function(values, rows) {
  suspects <- values[lengths(values) != rows]
  uneven <- names(suspects)[vapply(suspects, NROW, 1) != rows]
  if (length(uneven) > 0) {
    stop_data("{.field {uneven}} must have {rows} value{?s}, like the rest.", column = uneven)
  }
}

# What it takes to compute the same `values` from new data: the `expressions`
# with anything learned filled in, the `inputs` that they read, and an `env`.
new_recipe <- function(variables, values, columns, env, rows) {
  is_call <- !vapply(variables, is.symbol, TRUE)
  variables[is_call] <- Map(stats::makepredictcall, values[is_call], variables[is_call])
  calls <- as.call(c(list, unname(variables[is_call])))
  outside <- setdiff(all.vars(calls), names(columns))
  found <- mget(outside, env, ifnotfound = list(NULL), inherits = TRUE)
  constants <- Filter(function(value) !is.null(value) && NROW(value) != rows, found)
  inputs <- setdiff(all.vars(calls), names(Filter(function(value) NROW(value) != rows, found)))
  list(
    expressions = variables,
    inputs = union(names(variables)[!is_call], inputs),
    env = slim_environment(env, constants, calls)
  )
}

# Holds the constants and local functions that a formula uses, and nothing else
# of the environment where it was written.
slim_environment <- function(env, constants, calls) {
  used <- free_names(calls)
  scope <- slim_scope(env, used[names(used) == "function"])
  if (length(constants) == 0) scope else list2env(self_contained(constants), parent = scope)
}

follow_recipe <- function(recipe, newdata, arg = "newdata") {
  columns <- formula_columns(newdata, arg)
  absent <- recipe$inputs[!recipe$inputs %in% names(columns)]
  if (length(absent) > 0) {
    stop_absent(absent, arg)
  }
  rows <- nrow(newdata) %||% NROW(columns[[recipe$inputs[1]]])
  values <- evaluate_variables(recipe$expressions, columns, recipe$env)
  check_same_rows(values, rows)
  as_table(spread_matrices(values, rows), arg)
}

# A data frame in which a matrix, such as poly(x, 2), has become its columns. Its
# attribute `source` gives the variable that each column came from.
spread_matrices <- function(values, rows) {
  is_matrix <- vapply(values, is.matrix, TRUE)
  sources <- seq_along(values)
  if (any(is_matrix)) {
    pieces <- lapply(sources, function(index) {
      x <- values[[index]]
      if (!is_matrix[index] || ncol(x) == 1) {
        return(values[index])
      }
      labels <- paste0(names(values)[index], colnames(x) %||% seq_len(ncol(x)))
      set_names(lapply(seq_len(ncol(x)), function(column) unclass(x)[, column]), labels)
    })
    sources <- rep(sources, lengths(pieces))
    values <- do.call(c, pieces)
  }
  structure(as_plain_frame(values, rows), source = sources)
}

# A call or formula fit to be stored: without data that do.call() put into it,
# and without the environments that it pointed to.
slim_call <- function(call) {
  parts <- lapply(as.list(call), function(part) {
    if (inherits(part, "formula")) {
      return(as.call(as.list(part)))
    }
    is_small <- is.language(part) || is.null(part) || (is.atomic(part) && length(part) <= 32)
    if (is_small) part else as.name(paste0("<", class(part)[1], ">"))
  })
  as.call(self_contained(parts))
}

# Applies an `na.action` to a plain data frame. Returns its `data`, the `rows`
# that remain, and the record of any `omitted`.
handle_missing <- function(data, na.action) {
  na.action <- as_named_function(na.action, "na.action")
  if (identical(na.action, stats::na.fail)) {
    gappy <- names(data)[vapply(data, anyNA, TRUE)]
    if (length(gappy) > 0) {
      stop_data("{.field {gappy}} {?has/have} missing values.", column = gappy)
    }
  }
  handled <- na.action(data)
  list(data = handled, rows = attr(handled, "row.names"), omitted = attr(handled, "na.action"))
}
