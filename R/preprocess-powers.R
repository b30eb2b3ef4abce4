# What the steps of the power transformations share.

skip_reasons <- c(
  few_values = "too few distinct values",
  not_positive = "values that are not positive",
  at_limit = "lambda at the limit of its search",
  collapses = "distinct values would become equal",
  overflows = "values would become infinite"
)

# The `columns` that the shared pass found a lambda for, and what `describe(index, fits)` makes of
# their places among its fits.
fit_powers <- function(lazy, name, columns, describe) {
  fits <- lazy$statistics[[name]]
  index <- positions_in(columns, lazy$inputs[lazy$inputs %in% columns])
  is_skipped <- is.na(fits$lambda[index])
  notes <- new_notes(columns[is_skipped], unname(skip_reasons[fits$skip[index[is_skipped]]]))
  kept <- set_names(index, columns)[!is_skipped]
  c(list(columns = columns[!is_skipped], notes = notes), describe(kept, fits))
}

lambdas <- function(fits) {
  vapply(fits, `[[`, 1, "lambda")
}

report_lambdas <- function(values, title) {
  cat("Lambda estimates for", title, "transformation:\n")
  if (length(values) <= 10) cat(toString(round(values, 2))) else print(summary(unname(values)))
  cat("\n")
}
