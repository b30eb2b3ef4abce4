# Subtracting the mean.

method_center <- new_method(
  "centered",
  traits = "needs_complete",
  fit = function(flow, columns, options) {
    means <- flow_location(flow, "mean", columns)
    list(values = replace(means, flow_statistic(flow, "count", columns) == 0, 0))
  },
  core = by_value("center"), divisor = function(step) 1, describe = describe_values,
  fields = function(step) list(mean = step$values)
)
