# R's set operations, for names and positions. R's own spend ten times as long on the classes of
# their arguments as on the work, which came to a quarter of the time of a small forest.

intersect <- function(x, y) {
  if (!is.null(x) && !is.null(y)) distinct_values(c(x[match(x, y, 0L) > 0L], y[0L]))
}

setdiff <- function(x, y) {
  distinct_values(if (length(y) > 0) x[match(x, y, 0L) == 0L] else x)
}

union <- function(x, y) {
  unique(c(x, y))
}

# Those of `all` that are among `some`. Often that is all of them, which is quick to tell.
in_order_of <- function(some, all) {
  if (identical(some, all)) all else all[all %in% some]
}

distinct_values <- function(x) {
  if (length(x) > 1 || !is.null(attributes(x))) unique.default(x) else x
}

# The items of a list that are not NULL.
without_null <- function(x) {
  x[!vapply(x, is.null, NA)]
}
