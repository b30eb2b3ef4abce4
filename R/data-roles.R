# What a row is, beyond its predictors and its outcome. `roles` is a list of those that were given,
# each with a value for every row, and follows its rows into every stage, fold, test and figure.

# How each role that a forest takes is read. Weights are scaled to at most 1, and groups are
# numbered as they are met. `data-time.R` reads the time.
role_readers <- list(
  weights = function(x, rows) check_weights(x, rows),
  strata = function(x, rows) check_labels(x, rows, "strata"),
  groups = function(x, rows) number_as_met(as.integer(check_labels(x, rows, "groups")))
)

# The roles among a list of `arguments`, checked. A string names a column of `table`.
read_roles <- function(arguments, rows, table = NULL) {
  given <- without_null(arguments[names(arguments) %in% c(names(role_readers), time_roles)])
  if (length(given) == 0) {
    return(given)
  }
  roles <- sapply(intersect(names(role_readers), names(given)), simplify = FALSE, function(role) {
    duplicate(role_readers[[role]](role_values(given[[role]], role, rows, table), rows))
  })
  c(roles, read_time(given[["time"]], given[["gap"]], rows, table))
}

role_values <- function(x, role, rows, table) {
  if (!is_string(x) || (rows == 1 && !(role == "time" && x %in% table$names))) {
    return(x)
  }
  check_that(x %in% table$names, x, "a value for each row, or the name of a column", role)
  original_columns(table, match(x, table$names))[[1]]
}

# The names of the columns that hold some of the roles among the `arguments`.
role_columns <- function(arguments) {
  unlist(arguments[vapply(arguments, is_string, NA)])
}

role_rows <- function(roles, rows) {
  lapply(roles, `[`, rows)
}

# A table of predictors `x`, the outcome `y` and their `roles`, cut down to some `rows`.
data_rows <- function(data, rows) {
  list(
    x = as_predictors(take_rows(data$x, rows)), y = data$y[rows],
    roles = role_rows(data$roles, rows)
  )
}

check_weights <- function(weights, rows) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- read_numbers(check_length(weights, rows), "weights")
  ok <- are_within(weights, 0, .Machine$double.xmax) && any(weights > 0)
  check_that(ok, weights, "finite numbers, none negative and not all zero", "weights")
  as.double(weights) / max(weights)
}

# A factor without missing values.
check_labels <- function(x, rows, arg) {
  x <- read_labels(x, rows, arg)
  check_that(!anyNA(x), NA, "complete", arg)
  x
}

number_as_met <- function(x) {
  match(x, unique(x))
}

# Equal weights, and groups of one row each, say nothing.
effective_roles <- function(roles) {
  weights <- roles$weights
  groups <- roles$groups
  roles$weights <- if (any(weights != weights[1])) weights / max(weights)
  roles$groups <- if (anyDuplicated(groups) > 0) number_as_met(groups)
  roles
}

# The `weights` and `groups` by which tests and standard errors count rows.
independent_units <- function(roles) {
  roles <- copies_as_groups(roles)
  if (is.null(roles[["groups"]]) && !is.null(roles[["time"]])) {
    roles$groups <- time_blocks(roles$time)
  }
  roles[names(roles) %in% c("weights", "groups")]
}

# Calls a user's function, with those of the `roles` that it has an argument for.
call_with_roles <- function(fn, x, y, roles) {
  inject(fn(x, y, !!!roles[takes_role(fn, names(roles))]))
}

takes_role <- function(fn, role) {
  role %in% names(formals(args(fn)))
}
