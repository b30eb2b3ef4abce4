# Replacing dates and times by their calendar and clock parts, in the training column's time zone.

calendar_parts <- c("year", "quarter", "month", "week", "day", "yearday", "weekday")
clock_parts <- c("hour", "minute", "second")
default_date_parts <- c("year", "month", "day", "weekday", clock_parts)

method_date_parts <- new_method(
  "date parts",
  role = "extractor", takes = c("date", "time"), survey = character(),
  fit = function(flow, columns, options) {
    zones <- unname(vapply(flow_values(flow, columns), time_zone, ""))
    parts <- lapply(zones, function(zone) setdiff(options$date_parts, if (is.na(zone)) clock_parts))
    list(zones = zones, parts = parts)
  },
  outputs = function(step, rows) {
    paste(rep(step$columns, lengths(step$parts)), unlist(step$parts), sep = "_")
  },
  apply = function(step, flow) {
    read <- match(step$columns, flow$schema$names)
    frame <- conform(flow$table, schema_subset(flow$schema, read), ignore_unseen, flow$found[read])
    parts <- Map(split_times, frame$data[frame$columns], step$parts, step$zones)
    flow$added[[step$method]] <- do.call(c, parts)
    flow
  },
  obstacle = function(step) {
    needed <- function(zone) c("year", "month", "day", if (!is.na(zone)) clock_parts)
    if (length(unlist(Map(setdiff, lapply(step$zones, needed), step$parts))) > 0) {
      "A date needs its year, month and day, and a time also its hour, minute and second."
    }
  },
  restore = function(step, frame) {
    owners <- factor(rep(step$columns, lengths(step$parts)), step$columns)
    Map(join_times, split(frame$data, owners), step$parts, step$zones)
  },
  describe = function(step) vapply(step$parts, paste, "", collapse = " ")
)

check_date_parts <- function(date_parts) {
  known <- c(calendar_parts, clock_parts)
  ok <- is.character(date_parts) && length(date_parts) > 0 && all(date_parts %in% known)
  check_that(ok, date_parts, paste("some of", toString(dQuote(known, FALSE))), "date_parts")
  known[known %in% date_parts]
}

# NA for a date. The local zone is recorded by its name, so that the fit means the same elsewhere.
time_zone <- function(x) {
  if (inherits(x, "Date")) {
    return(NA_character_)
  }
  zones <- c(attr(x, "tzone")[1], Sys.getenv("TZ"))
  zone <- zones[nzchar(zones)][1]
  if (is.na(zone)) zone <- suppressWarnings(Sys.timezone())
  if (is.na(zone)) "" else zone
}

split_times <- function(x, parts, zone) {
  offsets <- if (is.na(zone)) list(changes = numeric(), offsets = 0) else zone_offsets(x, zone)
  seconds <- if (is.na(zone)) 86400 else 1
  step <- c(list(kind = "date_parts", slots = 1L, parts = parts, seconds = seconds), offsets)
  transform_frame(frame_of_columns(list(x), length(x)), list(step), 1 + seq_along(parts))
}

# The zone's `offsets` from UTC before and after each of its `changes`, on the days of `times`.
zone_offsets <- function(times, zone) {
  offset_at <- function(times) {
    local <- as.POSIXlt(.POSIXct(times, zone))
    offsets <- as.double(as.Date(local)) * 86400 + local$hour * 3600 + local$min * 60 + local$sec
    replace(offsets - times, is.na(offsets), 0)
  }
  ends <- column_statistics(frame_of_columns(list(times), length(times)))
  days <- if (ends$count > 0 && ends$max - ends$min < 86400 * length(times)) {
    seq(floor(ends$min / 86400), floor(ends$max / 86400))
  } else {
    unique(floor(c(0, times[is.finite(times)]) / 86400))
  }
  points <- sort(unique(c(days, days + 1))) * 86400
  offsets <- offset_at(points)
  changing <- which(diff(offsets) != 0)
  before <- points[changing]
  after <- points[changing + 1]
  for (halving in seq_len(17 * (length(changing) > 0))) {
    middle <- floor((before + after) / 2)
    is_changed <- offset_at(middle) != offsets[changing]
    after[is_changed] <- middle[is_changed]
    before[!is_changed] <- middle[!is_changed]
  }
  list(changes = after, offsets = offsets[c(1, changing + 1)])
}

join_times <- function(values, parts, zone) {
  part <- function(name) values[[match(name, parts)]]
  if (is.na(zone)) {
    return(as.Date(ISOdate(part("year"), part("month"), part("day"))))
  }
  do.call(ISOdatetime, c(lapply(c("year", "month", "day", clock_parts), part), list(tz = zone)))
}
