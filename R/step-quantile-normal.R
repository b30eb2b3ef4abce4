# Ordered quantile normalisation: a value becomes the normal score of its rank in training.

method_quantile_normal <- new_method(
  "ordered quantile normalization",
  survey = NULL, traits = "reshapes",
  fit = function(flow, columns, options) {
    is_empty <- flow_statistic(flow, "count", columns) == 0
    notes <- new_notes(columns[is_empty], "no values")
    columns <- columns[!is_empty]
    curves <- learn_in_core(flow, columns, list(kind = "quantile_normal"), "Ranking")
    spreads <- unname(flow_deviation(flow, columns))
    list(
      columns = columns, notes = notes, knots = lapply(curves, `[[`, "knots"),
      scores = lapply(curves, function(curve) stats::qnorm(curve$shares)),
      spreads = replace(spreads, !is.finite(spreads) | spreads == 0, 1)
    )
  },
  core = function(step, slots, flow) {
    c(list(kind = "quantile_normal", slots = slots), step[c("knots", "scores", "spreads")])
  },
  describe = function(step) paste(lengths(step$knots), "knots")
)
