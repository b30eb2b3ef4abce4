# Arguments that have a value for each row. caret passes them whole, so they are subset here.

# Which of a list of `arguments` for randomForest() have a value for each row.
is_row_argument <- function(arguments) {
  # R completes the start of an argument's name, as in `weight = w`.
  is_named <- !is.na(pmatch(names2(arguments), names(role_readers), duplicates.ok = TRUE))
  is_named & !vapply(arguments, function(x) is.null(x) || is_string(x), TRUE, USE.NAMES = FALSE)
}

# The `arguments` for a fit to some `rows`, out of the `total` that they were given for.
subset_row_arguments <- function(arguments, rows, total = NULL) {
  for (index in which(is_row_argument(arguments))) {
    values <- arguments[[index]]
    check_length(values, total %||% length(values), names(arguments)[index])
    arguments[[index]] <- values[rows]
  }
  arguments
}
