# Dividing each row by its length.

method_normalize <- new_method(
  "normalized to unit rows",
  traits = c("lossy", "takes_components", "takes_infinite"),
  core = function(step, slots, lazy) list(kind = "unit_rows", slots = slots, least_norm = 0)
)
