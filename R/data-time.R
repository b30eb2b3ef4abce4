# When each row happened. The role `time` is a number, and `gap` is how long a row must lie before
# another to help predict it, in the same unit.

time_roles <- c("time", "gap")

# The roles `time` and `gap`, or none. A string names a column of `table`.
read_time <- function(time, gap, rows, table = NULL) {
  if (is.null(time)) {
    check_that(is.null(gap), gap, "NULL, unless there is a time", "gap")
    return(list())
  }
  name <- if (is.data.frame(time)) names(time) else if (is_string(time)) time else "time"
  time <- role_values(time, "time", rows, table)
  check_that(is.atomic(time) || is.object(time), time, "dates, times or numbers", "time")
  time <- check_length(read_vector(time, "time"), rows, "time")
  if (is.character(time) || (is.factor(time) && !is.ordered(time))) {
    text <- as_table(as_plain_frame(set_names(list(as.character(time)), name), rows))
    time <- original_columns(with_dates(text))[[1]]
  }
  if (!column_kind(time) %in% c(setdiff(numeric_kinds, "logical"), "ordered")) {
    stop_data(c(
      "{.field {name}} does not say which rows come first.",
      i = "Give {.arg time} dates, times, numbers or an ordered factor."
    ), column = name)
  }
  values <- as.double(plain_numbers(time))
  unknown <- sum(!is.finite(values))
  if (unknown > 0) {
    stop_data(c(
      "{.field {name}} has no time for {unknown} row{?s}.", i = "Leave those rows out of the data."
    ), column = name)
  }
  duplicate(without_null(list(time = values, gap = read_gap(gap, time, rows))))
}

read_gap <- function(gap, time, rows) {
  if (is.null(gap)) {
    return(NULL)
  }
  gap <- standard_column(gap)
  unit <- switch(column_kind(time), date = "days", time = "secs", duration = units(time))
  if (inherits(gap, "difftime")) {
    check_that(!is.null(unit), gap, "a number, as the time is one", "gap")
    gap <- as.double(gap, units = unit)
  } else {
    # A bare number could be of seconds, hours or days.
    ok <- column_kind(time) != "time" || isTRUE(all(gap == 0))
    check_that(ok, gap, 'a duration, such as as.difftime(7, units = "days")', "gap")
  }
  # Stages hand it on by row.
  ok <- length(gap) %in% c(1, rows) && are_within(gap, 0, .Machine$double.xmax) &&
    all(gap == gap[1])
  rep_len(as.double(check_that(ok, gap, "one number or duration of at least 0", "gap")), rows)
}

# Those of some `rows` from which a model for the time `start` may learn.
rows_before <- function(start, roles, rows = seq_along(roles$time)) {
  rows[roles$time[rows] + (roles[["gap"]][rows] %||% 0) < start]
}

# The first times of at most `count` periods of about equally many rows, which cover the latest
# `share` of those. Rows of one time are never parted, and the earliest are in no period.
period_starts <- function(roles, count, share) {
  times <- sort(roles$time[counted_rows(seq_along(roles$time), roles[["weights"]])])
  distinct <- unique(times)
  count <- min(count, length(distinct) - 1)
  steps <- seq_len(count)
  firsts <- floor(length(times) * (1 - share + share * (steps - 1) / count) + 1e-6) + 1
  # Heavy ties must not make two periods start together.
  spare <- cummax(pmax(match(times[firsts], distinct) - steps, 1))
  distinct[pmin(spare, length(distinct) - count) + steps]
}

# With fewer times than these, blocks would leave a test no power.
least_blocked_times <- 5
least_time_blocks <- 20

# Rows that are close in time are alike, so tests count blocks of consecutive rows, as in the method
# of batch means. It is NULL if the times are few.
time_blocks <- function(time) {
  distinct <- length(unique(time))
  if (distinct >= least_blocked_times) {
    count <- max(least_time_blocks, ceiling(sqrt(distinct)))
    number_as_met(findInterval(time, period_starts(list(time = time), count - 1, 1 - 1 / count)))
  }
}

# What held-out figures must say if they have mixed the past with the future.
same_period_note <- paste(
  "A date is among the predictors, so these figures hold for rows from the same period.",
  "To judge forecasts, give fit_pipeline() a `time`."
)

period_note <- function(forest) {
  state <- forest$smelt
  has_dates <- any(state$schema$kinds %in% calendar_kinds) || reads_dates(state$recipe) ||
    isTRUE(state$stages[["has_dates"]])
  if (has_dates && !isTRUE(state$stages[["may_forecast"]])) same_period_note
}

reads_dates <- function(recipe) {
  any(c("is_date", "zone") %in% unlist(lapply(recipe[["prototypes"]], names)))
}

print_note <- function(note) {
  if (!is.null(note)) {
    writeLines(c("", strwrap(note, 80)))
  }
}
