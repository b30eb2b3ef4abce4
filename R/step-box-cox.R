# The Box-Cox transformation of each column.

method_box_cox <- new_method(
  "Box-Cox transformation",
  statistic = "BoxCox", survey = c("measured", "counted"), traits = "needs_complete",
  fit = function(flow, columns, options) {
    fit_powers(flow, "BoxCox", columns, function(index, fits) {
      list(fits = lapply(index, new_box_cox, fits = fits, fudge = options$fudge))
    })
  },
  core = function(step, slots, flow) box_cox_step(step$fits, slots),
  warn = function(step, flow) {
    least <- column_statistics(frame_subset(with_frame(flow)$frame, flow_slots(flow, step$columns)))
    warn_not_positive(step$columns[least$min <= 0])
  },
  describe = function(step) short_numbers(round(lambdas(step$fits), 1)),
  report = function(step) report_lambdas(lambdas(step$fits), "Box-Cox"),
  fields = function(step) list(bc = step$fits)
)
