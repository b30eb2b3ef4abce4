# The Yeo-Johnson transformation of each column.

method_yeo_johnson <- new_method(
  "Yeo-Johnson transformation",
  statistic = "YeoJohnson", survey = c("measured", "counted"),
  fit = function(flow, columns, options) {
    fit_powers(flow, "YeoJohnson", columns, function(index, fits) {
      list(values = set_names(fits$lambda[index], names(index)))
    })
  },
  core = by_value("yeo_johnson"), describe = describe_values,
  report = function(step) report_lambdas(step$values, "Yeo-Johnson"),
  fields = function(step) list(yj = step$values)
)
