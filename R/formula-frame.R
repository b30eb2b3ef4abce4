# Evaluating a formula's variables, on training data and again on new data.

# The named columns of whatever was given as a formula's data.
formula_columns <- function(data, arg, table = as_table(data, arg)) {
  check_in_memory(data, arg)
  if (is.null(data) || is.environment(data) || (is.list(data) && !is.data.frame(data))) {
    return(as.list(data))
  }
  set_names(if (is.data.frame(data)) c(unclass(data)) else table_columns(table), table$names)
}

# The `model` of a formula, and the `values` of its variables in `columns`.
evaluate_formula <- function(formula, columns) {
  env <- environment(formula) %||% globalenv()
  model <- read_formula(formula, names(columns), names(columns)[geometry_columns(columns)])
  list(model = model, values = evaluate_variables(model$variables, columns, env), env = env)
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
    inputs <- which(names(columns) %in% all.vars(all))
    columns[inputs] <- lapply(columns[inputs], computable_column)
    values[!is_column] <- with_formula_errors(eval(all, columns, env))
  }
  values
}

# R's own functions would compute with the storage of an integer64 or of a code for a missing value.
computable_column <- function(x) {
  if (inherits(x, c("integer64", "haven_labelled_spss"))) plain_numbers(standard_column(x)) else x
}

check_same_rows <- function(values, rows) {
  suspects <- values[lengths(values) != rows]
  if (length(suspects) == 0) {
    return(invisible())
  }
  uneven <- names(suspects)[vapply(suspects, NROW, 1) != rows]
  if (length(uneven) > 0) {
    stop_data("{.field {uneven}} must have {rows} value{?s}, like the rest.", column = uneven)
  }
}

# A data frame in which a matrix, such as poly(x, 2), has become its columns. Its
# attribute `source` gives the variable that each column came from.
spread_matrices <- function(values, rows) {
  is_matrix <- vapply(values, is.matrix, NA)
  sources <- seq_along(values)
  if (any(is_matrix)) {
    is_matrix[is_matrix] <- vapply(values[is_matrix], is_transparent, NA)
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
  `attr<-`(as_plain_frame(values, rows), "source", sources)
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
  as.call(duplicate(parts))
}

# Applies an `na.action` to a plain data frame. Returns its `data`, the `rows`
# that remain, and the record of any `omitted`.
handle_missing <- function(data, na.action) {
  na.action <- as_named_function(na.action, "na.action")
  if (identical(na.action, stats::na.fail)) {
    incomplete <- names(data)[vapply(data, anyNA, TRUE)]
    if (length(incomplete) > 0) {
      stop_data("{.field {incomplete}} {?has/have} missing values.", column = incomplete)
    }
  }
  handled <- na.action(data)
  list(data = handled, rows = attr(handled, "row.names"), omitted = attr(handled, "na.action"))
}
