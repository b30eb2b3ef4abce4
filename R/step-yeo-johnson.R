# The Yeo-Johnson transformation of each column.

method_yeo_johnson <- new_method(
  "Yeo-Johnson transformation",
  first_pass = c("measured", "counted"),
  traits = c("caret", "increasing"), power = "yeo_johnson", by_column = "values",
  fit = function(lazy, columns, options) {
    fit_powers(lazy, "YeoJohnson", columns, function(index, fits) {
      list(values = set_names(fits$lambda[index], names(index)))
    })
  },
  core = by_value("yeo_johnson"), describe = describe_values,
  report = function(step) report_lambdas(step$values, "Yeo-Johnson"),
  fields = function(step) list(yj = step$values)
)
