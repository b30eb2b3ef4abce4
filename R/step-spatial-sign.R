# Dividing each standardised row by its length.

method_spatial_sign <- new_method(
  "spatial sign transformation",
  traits = c("scales", "joint", "lossy", "takes_components"),
  core = function(step, slots, flow) {
    list(kind = "unit_rows", slots = slots, least_norm = .Machine$double.eps)
  }
)
