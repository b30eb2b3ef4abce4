# Argument checks. Each returns the value that it was given. Numbers are copied, since a fit
# may keep them and they may be a column of a data.table.

check_that <- function(ok, x, expected, arg) {
  if (!isTRUE(ok)) {
    is_short <- is.atomic(x) && !is.object(x) && length(x) %in% 1:4
    found <- if (is_short) "{.val {x}}" else "{.obj_type_friendly {x}}"
    stop_argument(paste0("{.arg {arg}} must be {expected}, not ", found, "."), arg = arg)
  }
  x
}

check_flag <- function(x, arg = caller_arg(x)) {
  if (is.logical(x) && length(x) == 1 && !is.na(x)) {
    return(x[[1]])
  }
  is_flag <- is.numeric(x) && length(x) == 1 && x %in% 0:1
  as.logical(check_that(is_flag, x, "TRUE or FALSE", arg))
}

describe_range <- function(min, max) {
  if (is.finite(min) && is.finite(max)) {
    paste(" from", min, "to", max)
  } else if (is.finite(min)) {
    paste(" of at least", min)
  }
}

are_within <- function(x, min, max) {
  is.numeric(x) && !anyNA(x) && all(x >= min & x <= max)
}

check_number <- function(x, min = -Inf, max = Inf, arg = caller_arg(x)) {
  ok <- length(x) == 1 && are_within(x, min, max)
  if (ok) x[1] else check_that(FALSE, x, paste0("a number", describe_range(min, max)), arg)
}

check_count <- function(x, min = 1, max = .Machine$integer.max, arg = caller_arg(x)) {
  ok <- length(x) == 1 && are_within(x, min, max) && x == trunc(x)
  if (ok) x[1] else check_that(FALSE, x, paste0("a whole number", describe_range(min, max)), arg)
}

check_interval <- function(x, arg = caller_arg(x)) {
  ok <- is.numeric(x) && length(x) == 2 && all(is.finite(x)) && x[1] < x[2]
  duplicate(check_that(ok, x, "two increasing numbers", arg))
}

check_function <- function(x, arg = caller_arg(x)) {
  check_that(is.function(x), x, "a function", arg)
}

# A function, given as itself or by its name.
as_named_function <- function(x, arg) {
  check_function((if (is_string(x)) get0(x, globalenv(), mode = "function")) %||% x, arg)
}

# Like match.arg(), this accepts an unambiguous start of a choice.
check_choice <- function(x, choices, arg = caller_arg(x)) {
  found <- if (is.character(x) && length(x) == 1 && !is.na(x)) pmatch(x, choices) else NA
  if (is.na(found)) {
    check_that(FALSE, x, paste("one of", toString(dQuote(choices, FALSE))), arg)
  }
  choices[found]
}

check_length <- function(x, rows, arg = caller_arg(x)) {
  if (!is.atomic(x) || length(x) != rows) {
    stop_argument(
      "{.arg {arg}} must be a vector with one value for each of the {rows} row{?s}.",
      arg = arg
    )
  }
  x
}

check_size <- function(cells, what, advice = NULL, bytes_per_cell = 8) {
  limit <- check_number(getOption("smelt.max_bytes", 8 * 2^30), 0, arg = "smelt.max_bytes")
  bytes <- cells * bytes_per_cell
  if (bytes > limit) {
    stop_size(c(
      "{what} would take {format_bytes(bytes)}, and the limit is {format_bytes(limit)}.",
      i = advice,
      i = "If there is enough memory, raise {.code options(smelt.max_bytes)}."
    ))
  }
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "IEC")
}

check_package <- function(package, purpose, version = NULL) {
  if (!requireNamespace(package, quietly = TRUE)) {
    stop_argument("{purpose} needs the {.pkg {package}} package. Please install it.")
  }
  if (!is.null(version) && package_version(getNamespaceVersion(package)) < version) {
    stop_argument("{purpose} needs {.pkg {package}} {version} or later. Please update it.")
  }
}
