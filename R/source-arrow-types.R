# Arrow's types as R vectors, and back. arrow's own conversions would cut durations and times short.

arrow_prototype <- function(x) {
  fields <- arrow_schema(x)$fields
  types <- lapply(fields, field_type)
  empty <- lapply(fields, function(field) empty_vector(field) %||% list())
  structure(
    as_plain_frame(set_names(empty, vapply(fields, `[[`, "", "name")), 0L),
    spacings = vapply(types, arrow_spacing, 1), bounds = vapply(types, arrow_bound, 1)
  )
}

# NULL for a type that R can't hold. Such a column can still be passed along.
empty_vector <- function(field) {
  if (!has_own_extension(field)) {
    tryCatch(arrow_vector(arrow::concat_arrays(type = field$type)), error = function(error) NULL)
  }
}

# arrow crashes R when it is asked for one of Arrow's own extension types, such as a UUID.
has_own_extension <- function(field) {
  matches("extension<arrow[.]", field$ToString())
}

field_type <- function(field) {
  if (has_own_extension(field)) arrow::binary() else field$type
}

check_readable <- function(x, columns) {
  is_unreadable <- vapply(lapply(arrow_schema(x)$fields[columns], empty_vector), is.null, NA)
  names <- names(x)[columns[is_unreadable]]
  if (length(names) > 0) {
    stop_data(
      c("R can't read the type of {.field {names}}.", i = "Cast it, or leave it out."),
      column = names
    )
  }
}

# Column by column, since a table's R attributes describe all of its rows.
arrow_columns <- function(arrays, names, rows) {
  as_plain_frame(set_names(lapply(arrays, arrow_vector), names), rows)
}

arrow_vector <- function(array) {
  # Otherwise a column's type would depend on its batch.
  local_options(arrow.int64_downcast = FALSE)
  readable <- readable_type(array$type)
  x <- (if (is.null(readable)) array else array$cast(readable))$as_vector()
  if (inherits(x, "POSIXct") && is.null(attr(x, "tzone"))) {
    attr(x, "tzone") <- engine_clock
  }
  x
}

# The type to read instead of one that arrow can't read, or would hand over as bits. Or NULL.
readable_type <- function(type) {
  if (is_arrow_type(type, "DICTIONARY")) {
    is_text <- is_arrow_type(type$value_type, c("STRING", "LARGE_STRING", "STRING_VIEW"))
    return(if (is_text) factor_type(type$ordered) else type$value_type)
  }
  switch(c(names(arrow::Type)[arrow::Type == type$id], "")[1],
    HALF_FLOAT = arrow::float64(), STRING_VIEW = arrow::large_utf8(),
    BINARY_VIEW = arrow::large_binary()
  )
}

factor_type <- function(is_ordered) {
  arrow::dictionary(arrow::int32(), arrow::utf8(), ordered = is_ordered)
}

is_arrow_type <- function(type, names) {
  type$id %in% arrow::Type[names]
}

# The distance between neighbouring values of a type, in seconds for times. It is 0 for doubles, and
# NA for other types that lose nothing by becoming doubles.
arrow_spacing <- function(type) {
  if (inherits(type, "DecimalType")) {
    return(10^-type$scale())
  }
  if (inherits(type, c("Timestamp", "DurationType", "TimeType"))) {
    return(1000^-type$unit())
  }
  spacings <- c(DOUBLE = 0, INT64 = 1, UINT64 = 1, DATE32 = 1, DATE64 = 86400)
  unname(spacings[match(type$id, arrow::Type[names(spacings)])])
}

# A size that a type's values stay below.
arrow_bound <- function(type) {
  if (inherits(type, "DecimalType")) 10^(type$precision() - type$scale()) else 2^63
}

# The type of a computed column.
arrow_type <- function(type, prototype) {
  switch(type,
    double = arrow::float64(), logical = arrow::boolean(), character = arrow::utf8(),
    factor = factor_type(FALSE), ordered = factor_type(TRUE),
    Date = arrow::date32(), POSIXct = arrow::timestamp("us", arrow_zone(prototype)),
    difftime = arrow_duration_type(prototype), units = arrow::infer_type(prototype)
  )
}

arrow_zone <- function(x) {
  zone <- attr(x, "tzone")[1]
  if (!is.null(names(zone))) "" else if (isTRUE(nzchar(zone))) zone else zone_of(x)$name
}

# Nanoseconds reach only 292 years, which a duration in longer units may exceed.
arrow_duration_type <- function(x) {
  if (inherits(x, "hms")) {
    return(arrow::time64("us"))
  }
  arrow::duration(if (units(x) == "secs") "ns" else "us")
}

# `x` as an array of `type`, rounded to the nearest value that it has.
arrow_array <- function(x, type) {
  if (inherits(x, "units")) {
    return(type$WrapArray(arrow::Array$create(as_doubles(x))$cast(type$storage_type())))
  }
  if (inherits(x, "Date")) {
    return(arrow::Array$create(.Date(floor(as_doubles(x))), type))
  }
  if (inherits(x, "POSIXct")) {
    # A double holds a time only to the microsecond, and anything finer would be noise.
    spacing <- max(arrow_spacing(type), 1e-6)
    micros <- round(as_doubles(x) / spacing) * round(spacing * 1e6)
    zone <- if (inherits(type, "Timestamp")) type$timezone() else ""
    return(whole_array(micros)$cast(arrow::timestamp("us", zone))$cast(type))
  }
  if (inherits(x, "difftime")) {
    ticks <- whole_array(round(as.double(x, units = "secs") * 1000^type$unit()))
    return((if (inherits(type, "Time32")) ticks$cast(arrow::int32()) else ticks)$cast(type))
  }
  if (is_arrow_type(type, c("INT64", "UINT64"))) {
    return(whole_array(round(x), type))
  }
  if (is.factor(x)) arrow::Array$create(x, type) else arrow::Array$create(x)$cast(type)
}

# Arrow's own check would refuse every whole number past 2^53.
whole_array <- function(x, type = arrow::int64()) {
  x[is.nan(x)] <- NA
  range <- if (type == arrow::int64()) c(-2^63, 2^63) else c(-1, 2^64)
  if (any(x <= range[1] | x >= range[2], na.rm = TRUE)) {
    stop_data("A value of the result is too large for its type in Arrow.")
  }
  arrow::Array$create(x)$cast(type, safe = FALSE)
}

# The `original` column, with the values of `x` where it has none.
arrow_filled <- function(original, x) {
  type <- original$type
  if (inherits(x, c("units", "character"))) {
    return(arrow_array(x, type))
  }
  is_missing <- arrow::call_function("is_null", original)
  x[!is_missing$as_vector()] <- NA
  arrow::call_function("if_else", is_missing, arrow_array(x, type), original)
}
