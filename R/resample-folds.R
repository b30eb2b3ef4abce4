# Dividing rows into folds.

# The folds that a user asked for. `y` and its `roles` are the `known` ones of the user's `rows`.
new_folds <- function(folds, y, roles, known = seq_len(NROW(y)), rows = NROW(y), arg = "folds") {
  all <- seq_len(NROW(y))
  tests <- if (is.list(folds)) {
    listed_folds(folds, known, rows, roles)
  } else {
    groups <- copies_as_groups(roles)[["groups"]]
    split(all, stratified_folds(y, check_count(folds, 2, NROW(y), arg), groups))
  }
  lapply(unname(tests), function(test) list(train = all[-test], test = test))
}

listed_folds <- function(folds, known, rows, roles) {
  are_rows <- function(fold) are_within(fold, 1, rows) && all(fold == trunc(fold))
  ok <- length(folds) > 0 && all(vapply(folds, are_rows, TRUE))
  check_that(ok, folds, "a number, or a list of row positions", "folds")
  groups <- roles[["groups"]]
  places <- if (is.null(roles[["copies"]])) known else known[first_equal(roles$copies)]
  tests <- lapply(folds, function(fold) which(places %in% fold))
  # A fold of nothing but later copies has no row of its own.
  tests <- tests[lengths(tests) > 0 | !vapply(folds, function(fold) any(fold %in% known), NA)]
  ok <- length(tests) > 0 && all(lengths(tests) > 0 & lengths(tests) < length(known))
  check_that(ok, folds, "a list of folds that each hold some rows, but not all", "folds")
  if (any(vapply(tests, function(test) any(groups[test] %in% groups[-test]), TRUE))) {
    stop_argument(
      c(
        "{.arg folds} puts rows of one of the {.arg groups} on both sides of a fold.",
        i = "Hold out whole groups, or give a number of folds."
      ),
      arg = "folds"
    )
  }
  tests
}

# Each row's fold. Dealing the rows out in order of the target stratifies any kind. Whole `groups`
# are dealt out by their mean.
stratified_folds <- function(y, count, groups = NULL) {
  key <- if (is.factor(y)) number_as_met(y) else if (is_survival(y)) survival_order(y) else y
  if (!is.null(groups)) {
    groups <- number_as_met(as.integer(groups))
    check_count(count, 2, max(groups), "folds")
    return(stratified_folds(c(rowsum(as.double(key), groups)) / tabulate(groups), count)[groups])
  }
  dealt <- order(key, stats::runif(length(key)))
  rounds <- ceiling(length(key) / count)
  seats <- if (is.factor(y)) rep(seq_len(count), rounds) else replicate(rounds, sample.int(count))
  replace(integer(length(key)), dealt, seats[seq_along(key)])
}

# Events before censored rows, and each by time.
survival_order <- function(y) {
  order(order(-unclass(y)[, "status"], unclass(y)[, "time"]))
}
