# The statistics of single columns, all found in one pass.

# Each column's count, extremes, mean and standard deviation. `plan` has a flag for each column
# under any of "median", "quartiles" and the methods that are powers. The statistics are those after
# these powers, whose estimates come under their names. `weights` are for rows in memory.
column_statistics <- function(frame, plan = list(), settings = power_settings(), weights = NULL) {
  none <- logical(length(frame$columns))
  powers <- if (length(plan) > 0) stated("power")[names(stated("power")) %in% names(plan)]
  for (name in names(powers)) {
    powers[[name]] <- list(kind = powers[[name]], wanted = plan[[name]])
  }
  plan <- list(
    powers = powers,
    median = plan[["median"]] %||% none, quartiles = plan[["quartiles"]] %||% none,
    weights = if (!is.null(weights)) {
      copies <- tabulate(repeated_rows(weights, length(none)), length(weights))
      list(weights = weights, copies = as.double(copies))
    }
  )
  found <- if (is_streamed(frame)) {
    streamed_statistics(frame, plan, settings)
  } else {
    run_core(rust_fit_columns, frame, plan, settings, task = "Fitting columns")
  }
  if (length(powers) > 0) {
    found[names(powers)] <- found$powers
  }
  # Values such as 0.3 and 0.1 + 0.2 differ only by rounding. Whole numbers are exact.
  spread <- found$max - found$min
  is_close <- spread > 0 & spread / pmax.int(found$max, -found$min) <= 2 * .Machine$double.eps
  found$rounded <- integer()
  if (any(is_close, na.rm = TRUE)) {
    close <- which(is_close)
    is_whole <- function(x) x[close] == trunc(x[close])
    found$rounded <- close[!is_whole(found$min) | !is_whole(found$max)]
    found$max[found$rounded] <- found$min[found$rounded]
    found$sd[found$rounded] <- 0
  }
  found
}

power_settings <- function(numUnique = 3, fudge = 0.2, limits = c(-4, 4)) {
  list(min_distinct = numUnique, fudge = fudge, limits = limits)
}

# Refuses infinite values, as a column's `statistics` show them, where that `matters`.
check_finite <- function(statistics, columns, matters = TRUE) {
  is_infinite <- statistics$min == -Inf | statistics$max == Inf
  if (any(is_infinite) && any(is_infinite & matters)) {
    stop_infinite(columns[is_infinite & matters])
  }
}
