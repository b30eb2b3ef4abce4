# Building a result in the container that the user's rows came in.

# `x` with only its columns `kept`, of which those at `replaced` take the values
# in `replacements`, and then the named list `added`.
rebuild <- function(x, kept, replaced = integer(), replacements = list(), added = list()) {
  if (!is.data.frame(x)) {
    return(rebuild_matrix(x, kept, replaced, replacements, added))
  }
  if (inherits(x, c("grouped_df", "rowwise_df", "sf"))) {
    # These keep records about their columns, which only their own methods update.
    x[replaced] <- replacements
    x <- x[kept]
    x[names(added)] <- added
    return(x)
  }
  columns <- unclass(x)
  is_data_table <- inherits(x, "data.table") && requireNamespace("data.table", quietly = TRUE)
  if (is_data_table) {
    # A shared column would let `:=` on the result change the input.
    shared <- setdiff(kept, replaced)
    columns[shared] <- lapply(columns[shared], data.table::copy)
  }
  columns[replaced] <- replacements
  columns <- c(columns[kept], added)
  attributes <- attributes(x)
  attributes[c("names", "row.names")] <- list(as.character(names(columns)), .row_names_info(x, 0L))
  if (is_data_table) {
    attributes[c("sorted", "index", ".internal.selfref")] <- NULL
  }
  attributes(columns) <- attributes
  if (is_data_table) data.table::setalloccol(columns) else columns
}

rebuild_matrix <- function(x, kept, replaced, replacements, added) {
  if (length(replaced) + length(added) == 0) {
    return(x[, kept, drop = FALSE])
  }
  table <- as_table(x)
  columns <- replace(table_columns(table), replaced, replacements)
  values <- unlist(c(columns[kept], added), use.names = FALSE)
  dimnames <- result_dimnames(table, x, kept, names(added))
  matrix(values %||% numeric(), table$rows, length(kept) + length(added), dimnames = dimnames)
}

# The names of a matrix of the columns `kept` from `x`, followed by some `added`.
result_dimnames <- function(table, x, kept, added) {
  given <- dimnames(x)
  names <- if (length(added) > 0) c(table$names[kept], added) else given[[2]][kept]
  if (!is.null(names) || !is.null(given[[1]])) list(given[[1]], names)
}

as_plain_frame <- function(columns, rows) {
  `class<-`(`attr<-`(columns %||% list(), "row.names", .set_row_names(rows)), "data.frame")
}

# Some `columns` of a table as a plain data frame.
plain_table <- function(table, columns = seq_along(table$names)) {
  as_plain_frame(set_names(original_columns(table, columns), table$names[columns]), table$rows)
}

take_rows <- function(x, rows) {
  if (length(dim(x)) == 2) x[rows, , drop = FALSE] else x[rows]
}

# As head(), for a vector, at a tenth of its cost.
first_of <- function(x, most) {
  if (length(x) > most) x[seq_len(most)] else x
}

# At most so many of `x`, evenly spaced.
evenly_from <- function(x, most) {
  if (length(x) > most) x[round(seq.int(1, length(x), length.out = most))] else x
}
