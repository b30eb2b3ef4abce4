# A function of the user's, applied to each column.

method_function <- new_method(
  "function of the user's",
  first_pass = NULL,
  traits = c("takes_infinite", "can_fail"), by_column = character(),
  options = c("func", "inverse_func"),
  fit = function(lazy, columns, options) {
    list(func = check_function(options$func, "func"), inverse_func = options$inverse_func)
  },
  apply = function(step, lazy) {
    lazy$table <- map_columns(lazy$table, table_positions(lazy, step$columns), step$func, "func")
    # The result is numeric, whatever the column was.
    is_mapped <- lazy$schema$names %in% step$columns
    lazy$schema$kinds[is_mapped] <- "number"
    lazy$replaced <- union(lazy$replaced, step$columns)
    lazy
  },
  obstacle = function(step) {
    if (is.null(step$inverse_func)) "Give {.fn preProcess} an {.arg inverse_func}."
  },
  invert = function(step, columns) {
    table <- as_table(as_plain_frame(columns, length(columns[[1]])))
    map_columns(table, seq_along(columns), step$inverse_func, "inverse_func")$data
  }
)

# Applies a function of the user's to some numeric columns of a table.
map_columns <- function(table, columns, func, arg) {
  apply_to <- function(values, column) {
    result <- func(as.double(plain_numbers(values)))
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
  columns <- columns[table$kinds[columns] %in% numeric_kinds]
  replace_columns(table, columns, Map(apply_to, table_columns(table, columns), columns))
}
