# Mapping the training extremes onto given bounds.

method_range <- new_method(
  function(step) paste0("re-scaling to [", toString(step$bounds), "]"),
  traits = "needs_complete",
  fit = function(flow, columns, options) {
    ends <- rbind(flow_location(flow, "min", columns), flow_location(flow, "max", columns))
    notes <- note_flat(columns[ends[1, ] >= ends[2, ]], "can only go to the lower bound")
    ends[, flow_statistic(flow, "count", columns) == 0] <- options$rangeBounds
    list(values = ends, bounds = options$rangeBounds, notes = notes)
  },
  core = function(step, slots, flow) {
    list(kind = "range", slots = slots, values = step$values, bounds = step$bounds)
  },
  divisor = function(step) (step$values[2, ] - step$values[1, ]) / diff(step$bounds),
  describe = function(step) {
    paste(short_numbers(step$values[1, ]), "to", short_numbers(step$values[2, ]))
  },
  fields = function(step) list(ranges = step$values)
)
