# Ordered quantile normalisation: a value becomes the normal score of its rank in training.

method_quantile_normal <- new_method(
  "ordered quantile normalization",
  first_pass = NULL,
  traits = c("increasing", "reshapes", "repeats_rows"), by_column = c("knots", "scores", "spreads"),
  fit = function(lazy, columns, options) {
    curves <- learn_in_core(lazy, columns, list(kind = "quantile_normal"), "Ranking")
    is_empty <- lengths(lapply(curves, `[[`, "knots")) == 0
    notes <- new_notes(columns[is_empty], "no values")
    columns <- columns[!is_empty]
    curves <- curves[!is_empty]
    spreads <- unname(lazy_deviation(lazy, columns))
    list(
      columns = columns, notes = notes, knots = lapply(curves, `[[`, "knots"),
      scores = lapply(curves, function(curve) stats::qnorm(curve$shares)),
      spreads = replace(spreads, !is.finite(spreads) | spreads == 0, 1)
    )
  },
  core = function(step, slots, lazy) {
    c(list(kind = "quantile_normal", slots = slots), step[c("knots", "scores", "spreads")])
  },
  describe = function(step) paste(lengths(step$knots), "knots")
)
