# Filling missing values with the training mean.

method_mean_impute <- new_method(
  "mean imputation",
  role = "imputer", fit = function(flow, columns, options) fit_fills(flow, "mean", columns),
  core = by_value("fill"), describe = describe_values,
  fields = function(step) list(fill_mean = step$values)
)

# The `values` of a statistic, with 0 for a column that has none.
fit_fills <- function(flow, statistic, columns) {
  is_empty <- flow_statistic(flow, "count", columns) == 0
  empty <- columns[is_empty]
  if (length(empty) > 0) {
    warn_smelt("{.field {empty}} {?has/have} no values to impute from, so missing values become 0.")
  }
  list(
    values = replace(flow_location(flow, statistic, columns), is_empty, 0),
    notes = new_notes(empty, "no values, so missing values become 0")
  )
}
