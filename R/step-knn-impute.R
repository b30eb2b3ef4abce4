# Filling missing values from the nearest training rows.

method_knn_impute <- new_method(
  function(step) paste(step$k, "nearest neighbor imputation"),
  role = "imputer", first_pass = NULL,
  traits = c("caret", "increasing", "reads_rows", "costly", "thins_rows"),
  exclusive = "imputes",
  implies = function(options) if (options$knn_scale) implies_standardizing(options),
  options = "knn_scale",
  fit = function(lazy, columns, options) {
    means <- fit_fills(lazy, "mean", columns)
    deviations <- unname(lazy_deviation(lazy, columns))
    is_scaled <- columns %in% worked_columns(options$plan, c("scale", methods_with("standardizes")))
    list(
      donors = choose_donors(lazy, columns, options$k), k = options$k,
      scales = ifelse(is_scaled | is.na(deviations) | deviations == 0, 1, deviations),
      fallbacks = unname(means$values), notes = means$notes,
      summary = if (!identical(options$knnSummary, mean)) options$knnSummary
    )
  },
  core = function(step, slots, lazy) {
    donors <- as_frame(as_table(step$donors))
    c(list(kind = "nearest", slots = slots, donors = donors), step[c("k", "scales", "fallbacks")])
  },
  apply = function(step, lazy) {
    if (is.null(step$summary)) add_core_step(lazy, step) else fill_by_summary(lazy, step)
  },
  warn = function(step, lazy) warn_empty_rows(lazy$table, table_positions(lazy, step$columns)),
  describe = function(step) paste("k =", step$k)
)

# The complete rows, if they are plentiful. A few would lend nearly the same values to every row,
# so then all rows are donors.
choose_donors <- function(lazy, columns, k) {
  rows <- lazy$frame$rows
  frame <- frame_subset(lazy$frame, lazy_slots(lazy, columns))
  is_empty <- lazy_statistic(lazy, "count", columns) == 0
  if (any(is_empty)) {
    frame$data[frame$columns[is_empty]] <- list(numeric(rows))
  }
  complete <- complete_rows(frame, as_positions = TRUE)
  if (length(complete) == rows || length(complete) < max(k, min(rows / 3, 40 * k))) {
    values <- transform_frame(frame, list(), seq_along(columns))
    return(as_plain_frame(set_names(values, columns), rows))
  }
  structure(read_rows(frame, complete), names = columns, class = "data.frame", row.names = complete)
}

# The core never calls R, so a summary of the user's runs here, on its donors.
fill_by_summary <- function(lazy, step) {
  lazy <- materialise(lazy)
  slots <- lazy_slots(lazy, step$columns)
  nearest <- method_knn_impute$core(step, slots, lazy)
  frame <- frame_subset(lazy$frame, slots)
  cells <- run_core(rust_find_donors, frame, nearest, task = "Finding neighbours")
  takes_na_rm <- any(c("na.rm", "...") %in% names(formals(args(step$summary))))
  fills <- vapply(cells$values, function(values) {
    fill <- if (takes_na_rm) step$summary(values, na.rm = TRUE) else step$summary(values)
    check_that(is.numeric(fill) && length(fill) == 1, fill, "one number", "knnSummary()")
  }, 1)
  for (own in split(seq_along(fills), cells$column)) {
    lazy$frame$data[[frame$columns[cells$column[own[1]]]]][cells$row[own]] <- fills[own]
  }
  lazy
}

warn_empty_rows <- function(table, columns) {
  count <- length(rows_without_values(table, columns))
  if (count > 0) {
    warn_smelt(
      "{count} row{?s} {?has/have} no value to find neighbours by, and take{?s/} the
      training means."
    )
  }
}
