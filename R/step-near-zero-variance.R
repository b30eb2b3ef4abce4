# Removing the columns that nearZeroVar() flags.

method_near_zero_variance <- new_method(
  role = "filter", first_pass = c("measured", "counted"), traits = c("caret", "thins_rows"),
  fit = function(table, columns, options) {
    metrics <- frequency_metrics(distinct_frame(table, columns), options$freqCut, options$uniqueCut)
    new_notes(columns[metrics$nzv], "near-zero variance")
  }
)
