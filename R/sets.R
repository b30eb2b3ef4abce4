# R's set operations, for names and positions. R's own spend ten times as long on the classes of
# their arguments as on the work, which came to a quarter of the time of a small forest.

intersect <- function(x, y) {
  if (!is.null(x) && !is.null(y)) unique.default(c(x[match(x, y, 0L) > 0L], y[0L]))
}

setdiff <- function(x, y) {
  if (!is.null(x)) unique.default(x[match(x, y, 0L) == 0L])
}

union <- function(x, y) {
  unique(c(x, y))
}
