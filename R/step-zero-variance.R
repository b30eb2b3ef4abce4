# Removing constant columns.

method_zero_variance <- new_method(
  role = "filter", traits = "caret",
  fit = function(table, columns, options) {
    is_flat <- is_constant(distinct_frame(table, columns), options$na.remove)
    new_notes(columns[is_flat], "zero variance")
  }
)

# The frame of some numeric `columns`, in which different values are different numbers.
distinct_frame <- function(table, columns) {
  positions <- positions_in(columns, table$names)
  if (is_streamed(table)) {
    return(as_frame(with_distinct_keys(table, positions), positions))
  }
  originals <- table$originals[positions]
  if (is.null(originals) || !any(vapply(originals, inherits, NA, "integer64"))) {
    return(as_frame(table, positions))
  }
  frame_subset(countable_frame(table, positions), positions)
}

is_constant <- function(frame, na.remove) {
  found <- column_statistics(frame)
  found$count == 0 | (found$min == found$max & (na.remove | found$count == frame$rows))
}
