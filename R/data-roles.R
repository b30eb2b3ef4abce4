# What a row is, beyond its predictors and its outcome. `roles` is a list of those that were given,
# each with a value for every row, and follows its rows into every stage, fold, test and figure.

# How each role is read. Weights are scaled to at most 1, and groups are numbered as they are met.
role_readers <- list(
  weights = function(x, rows) check_weights(x, rows),
  strata = function(x, rows) check_labels(x, rows, "strata"),
  groups = function(x, rows) number_as_met(as.integer(check_labels(x, rows, "groups")))
)

# The roles among a list of `arguments`, checked. A string names a column of `table`.
read_roles <- function(arguments, rows, table = NULL) {
  given <- Filter(Negate(is.null), arguments[intersect(names(role_readers), names(arguments))])
  Map(function(x, role) {
    if (is_string(x) && rows != 1) {
      check_that(x %in% table$names, x, "a value for each row, or the name of a column", role)
      x <- original_columns(table, match(x, table$names))[[1]]
    }
    duplicate(role_readers[[role]](x, rows))
  }, given, names(given))
}

# The names of the columns that hold some of the roles among the `arguments`.
role_columns <- function(arguments) {
  unlist(Filter(is_string, arguments))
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

# The mean of `x`, or of each of its columns, over rows that count by their `weights`.
weighted_mean <- function(x, weights = NULL) {
  if (is.null(weights)) {
    return(if (is.matrix(x)) colMeans(x) else mean(x))
  }
  drop(crossprod(take_rows(x, weights > 0), weights[weights > 0])) / sum(weights)
}

# So many rows of equal weight would give a mean that is as precise (Kish, 1965).
effective_rows <- function(weights) {
  sum(weights)^2 / sum(weights^2)
}

# The `mean` of `x` or of each of its columns, its standard `error`, and the degrees of `freedom` of
# that. Rows count by their weights, and the rows of a group are not independent.
mean_with_error <- function(x, roles = list()) {
  x <- as.matrix(x)
  weights <- roles[["weights"]] %||% rep(1, nrow(x))
  mean <- weighted_mean(x, roles[["weights"]])
  deviations <- (x - rep(mean, each = nrow(x))) * weights
  if (!is.null(roles[["groups"]])) {
    deviations <- rowsum(deviations, roles$groups)
    weights <- c(rowsum(weights, roles$groups))
  }
  units <- effective_rows(weights)
  error <- sqrt(colSums(deviations^2) * units / (units - 1)) / sum(weights)
  list(mean = mean, error = error, freedom = units - 1)
}
