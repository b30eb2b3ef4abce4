# Manly's exponential transformation of each column.

method_exponential <- new_method(
  "exponential transformation",
  statistic = "expoTrans", survey = NULL,
  fit = function(flow, columns, options) {
    fit_powers(flow, "expoTrans", columns, function(index, fits) {
      list(fits = lapply(index, new_expo, fits = fits))
    })
  },
  core = function(step, slots, flow) {
    list(kind = "exponential", slots = slots, values = lambdas(step$fits))
  },
  describe = function(step) short_numbers(lambdas(step$fits)),
  fields = function(step) list(et = step$fits)
)
