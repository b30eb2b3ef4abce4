# The inverse hyperbolic sine.

method_asinh <- new_method(
  "inverse hyperbolic sine transformation",
  statistic = "invHyperbolicSine", traits = "takes_infinite",
  core = function(step, slots, flow) list(kind = "asinh", slots = slots),
  fields = function(step) list(invHyperbolicSine = step$columns)
)
