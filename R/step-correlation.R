# Removing constants, and then the columns that findCorrelation() flags.

method_correlation <- new_method(
  role = "filter", traits = c("caret", "repeats_rows"),
  fit = function(table, columns, options) {
    frame <- as_frame(table, positions_in(columns, table$names))
    is_flat <- is_constant(frame, na.remove = TRUE)
    varying <- columns[!is_flat]
    correlated <- too_correlated(frame_subset(frame, !is_flat), varying, options$cutoff)
    reasons <- rep(c("zero variance", "high correlation"), c(sum(is_flat), length(correlated)))
    new_notes(c(columns[is_flat], varying[correlated]), reasons)
  }
)

too_correlated <- function(frame, columns, cutoff) {
  check_size(length(columns)^2, "The correlation matrix")
  correlations <- if (is_streamed(frame) && length(columns) > 0) {
    streamed_correlations(frame, min_shared = 2)
  } else {
    run_core(rust_correlations, frame, task = "Correlating", columns = columns)
  }
  correlated_columns(as_table(correlations), cutoff, exact = length(columns) < 100)
}
