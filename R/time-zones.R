# Time zones, and the two ways to state a time: as an instant, or as what a clock shows. Both are
# seconds since 1970, and a clock's reading counts them as if it stood in UTC.

# Times that came without a zone are held in UTC, under a name that says where they came from.
# Text gives a clock's reading. Arrow's timestamps may instead be R's local times, as instants.
text_clock <- c(text = "UTC")
engine_clock <- c(engine = "UTC")

# The `name` of a column's zone, and whether its `origin` is "stated", "local" or, for text that
# had none, "text". The local zone is recorded by its name, so that a fit means the same elsewhere.
zone_of <- function(x) {
  stated <- attr(x, "tzone")[1]
  if (identical(stated, text_clock)) {
    return(list(name = "UTC", origin = "text"))
  }
  if (isTRUE(nzchar(stated))) {
    return(list(name = as_zone_name(unname(stated)), origin = "stated"))
  }
  local <- Sys.getenv("TZ")
  local <- if (nzchar(local)) local else suppressWarnings(Sys.timezone())
  list(name = if (is.na(local)) "" else local, origin = "local")
}

# Arrow names a fixed offset as "+05:30", which R would take for UTC. POSIX has the opposite sign.
as_zone_name <- function(name) {
  if (!startsWith(name, "+") && !startsWith(name, "-")) {
    return(name)
  }
  name <- if (nchar(name) == 3) paste0(name, "00") else name
  name <- sub("^[+]([0-9]{2}):?([0-9]{2})$", "<+\\1\\2>-\\1:\\2", name)
  sub("^-([0-9]{2}):?([0-9]{2})$", "<-\\1\\2>+\\1:\\2", name)
}

# The times `x`, so that they can be compared with those of a training column in `zone`. Where
# either has no zone, equal times are those at which the clocks show the same.
in_zone <- function(x, zone, name) {
  if (identical(zone$origin, "text") && zone_of(x)$name != "UTC") {
    return(.POSIXct(clock_readings(x), "UTC"))
  }
  is_reading <- identical(attr(x, "tzone"), engine_clock) && identical(zone$origin, "stated")
  if (is_reading && zone$name != "UTC") read_clock(plain_numbers(x), zone$name, name) else x
}

clock_readings <- function(x) {
  times <- as.double(x)
  times + offsets_at(times, zone_offsets(times, zone_of(x)$name))
}

# The first times at which clocks in `zone` show the `readings` of the column `name`.
read_clock <- function(readings, zone, name) {
  found <- instants_showing(readings, zone)$first
  skipped <- readings[is.na(found) & !is.na(readings)]
  if (length(skipped) > 0) {
    stop_data(
      c(
        "Column {.field {name}} holds {format(.POSIXct(skipped[1], 'UTC'))}, which clocks in
        {.val {zone}} skip.",
        i = "Times without a zone are read in that of the training column."
      ),
      column = name
    )
  }
  .POSIXct(found, zone)
}

# The `first` and `last` instant of each reading. They differ in the hour that repeats when summer
# time ends, and are NA in the hour that is skipped when it starts.
instants_showing <- function(readings, zone) {
  table <- zone_offsets(c(readings - 86400, readings, readings + 86400), zone)
  found <- lapply(c(-86400, 86400), function(day) {
    offsets <- offsets_at(readings + day, table)
    replace(readings - offsets, which(offsets_at(readings - offsets, table) != offsets), NA)
  })
  list(
    first = pmin(found[[1]], found[[2]], na.rm = TRUE),
    last = pmax(found[[1]], found[[2]], na.rm = TRUE)
  )
}

offsets_at <- function(times, table) {
  table$offsets[findInterval(times, table$changes) + 1]
}

# The zone's `offsets` from UTC before and after each of its `changes`, on the days of `times`.
zone_offsets <- function(times, zone) {
  if (zone == "UTC") {
    return(list(changes = numeric(), offsets = 0))
  }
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
