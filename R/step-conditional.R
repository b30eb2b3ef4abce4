# Removing columns that are constant within a class.

method_conditional <- new_method(
  role = "filter", traits = "caret",
  fit = function(table, columns, options) {
    frame <- as_frame(table, positions_in(columns, table$names))
    flagged <- which(conditionally_constant(frame, options$outcome))
    new_notes(columns[flagged], "constant within a class")
  }
)

conditionally_constant <- function(frame, outcome) {
  if (is_streamed(frame)) {
    return(streamed_constant_in_class(frame, outcome))
  }
  if (!is.factor(outcome) && !is.character(outcome)) {
    warn_smelt("{.val conditionalX} does nothing unless {.arg outcome} holds classes.")
    return(logical())
  }
  constant_in_class(frame, class_labels(outcome, frame$rows, "outcome"))
}
