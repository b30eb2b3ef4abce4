# Subtracting the median, and dividing by the interquartile range.

method_robust_scale <- new_method(
  "scaled by median and interquartile range",
  statistic = c("median", "quartiles"), survey = c("measured", "counted"),
  traits = "needs_complete",
  fit = function(flow, columns, options) {
    center <- flow_location(flow, "median", columns)
    scale <- flow_location(flow, "upper", columns) - flow_location(flow, "lower", columns)
    is_flat <- is.na(scale) | scale == 0
    list(
      center = replace(center, is.na(center), 0), scale = replace(scale, is_flat, 1),
      notes = new_notes(columns[is_flat], "no interquartile range, so only centered")
    )
  },
  core = function(step, slots, flow) {
    list(kind = "standardize", slots = slots, center = step$center, scale = step$scale)
  },
  divisor = function(step) step$scale,
  describe = function(step) paste0(short_numbers(step$center), ", ", short_numbers(step$scale))
)
