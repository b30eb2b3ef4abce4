# Filling missing values with the training median.

method_median_impute <- new_method(
  "median imputation",
  role = "imputer", statistic = "median", survey = c("measured", "counted"),
  traits = "takes_infinite",
  fit = function(flow, columns, options) fit_fills(flow, "median", columns),
  core = by_value("fill"), describe = describe_values,
  fields = function(step) list(median = step$values)
)
