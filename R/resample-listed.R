# The folds that a user lists: each one's held-out rows, or its training and its test rows.

# What caret and rsample call the two sides of a fold.
side_names <- list(c("train", "test"), c("index", "indexOut"), c("analysis", "assessment"))

# Folds of the `known` ones of the user's `rows`.
listed_folds <- function(folds, known, rows, roles) {
  pairs <- as_pairs(folds, rows)
  are_rows <- function(x) is.null(x) || (are_within(x, 1, rows) && all(x == trunc(x)))
  ok <- length(pairs) > 0 && all(vapply(unlist(pairs, FALSE), are_rows, NA))
  check_that(ok, folds, "a number, or a list of row positions or of pairs of them", "folds")
  # Copies follow their original, unless a time tells them apart.
  copies <- if (is.null(roles[["time"]])) roles[["copies"]]
  places <- if (is.null(copies)) known else known[first_equal(copies)]
  found <- lapply(pairs, function(pair) {
    if (any(pair$test %in% pair[["train"]])) {
      stop_argument("A fold of {.arg folds} trains on rows that it also tests.", arg = "folds")
    }
    test <- which(places %in% pair$test)
    train <- if (is.null(pair[["train"]])) which(!places %in% pair$test)
    list(train = train %||% which(places %in% pair$train), test = test)
  })
  # A fold of nothing but later copies has no row of its own.
  is_kept <- mapply(function(fold, pair) {
    length(fold$test) > 0 || !any(pair$test %in% known)
  }, found, pairs)
  ok <- any(is_kept) && all(lengths(unlist(found[is_kept], FALSE)) > 0)
  check_that(ok, folds, "a list of folds that each hold some rows, but not all", "folds")
  found <- unname(found[is_kept])
  if (is.null(roles[["time"]])) {
    return(lapply(found, check_groups_apart, roles[["groups"]]))
  }
  is_pair <- vapply(pairs[is_kept], function(pair) !is.null(pair[["train"]]), NA)
  lapply(found[is_pair], check_trains_on_past, roles$time)
  found <- lapply(found, function(fold) past_fold(fold$test, roles, fold$train))
  # The first part of a partition can only be learned from.
  is_tested <- is_pair | vapply(found, has_past, NA, roles)
  lapply(if (any(is_tested)) found[is_tested] else found, check_has_past, roles)
}

# A list of each fold's `test` rows and, unless they are all the others, its `train` rows.
as_pairs <- function(folds, rows) {
  if (inherits(folds, c("rset", "rsplit"))) {
    splits <- if (inherits(folds, "rset")) folds$splits else list(folds)
    return(lapply(splits, rsplit_pair, rows))
  }
  sides <- named_sides(folds)
  if (is.null(sides)) {
    return(lapply(folds, as_pair, rows))
  }
  if (!is.list(sides$train)) {
    return(list(sides))
  }
  ok <- is.list(sides$test) && length(sides$train) == length(sides$test)
  check_that(ok, folds, "a list with as many sets of training rows as of test rows", "folds")
  Map(function(train, test) list(train = train, test = test), sides$train, sides$test)
}

as_pair <- function(fold, rows) {
  if (inherits(fold, "rsplit")) {
    return(rsplit_pair(fold, rows))
  }
  if (is.list(fold) && length(fold) == 2 && is.null(names(fold))) {
    names(fold) <- side_names[[1]]
  }
  named_sides(fold) %||% list(test = fold)
}

named_sides <- function(x) {
  names <- if (is.list(x)) Find(function(names) setequal(names, names(x)), side_names)
  if (!is.null(names)) list(train = x[[names[1]]], test = x[[names[2]]])
}

rsplit_pair <- function(split, rows) {
  split <- unclass(split)
  if (NROW(split$data) != rows) {
    stop_argument(
      c(
        "{.arg folds} was made for {NROW(split$data)} row{?s}, but the data have {rows}.",
        i = "Fit to the table that the folds hold, which is {.code folds$splits[[1]]$data}."
      ),
      arg = "folds"
    )
  }
  test <- if (anyNA(split$out_id)) setdiff(seq_len(rows), split$in_id) else split$out_id
  list(train = split$in_id, test = test)
}

# rsample's folds are positions in the table that they hold, which must be that of the rows `x`.
check_split_rows <- function(folds, x) {
  split <- if (inherits(folds, "rset")) folds$splits[[1]] else folds
  own <- if (inherits(split, "rsplit")) unclass(split)$data
  if (is.data.frame(own) && is.data.frame(x) && nrow(own) == nrow(x)) {
    shared <- intersect(names(own), names(x))
    numbers <- shared[vapply(shared, function(name) is_bare_numeric(own[[name]]), NA)]
    differs <- vapply(numbers, function(name) !identical(own[[name]], x[[name]]), NA)
    if (length(numbers) > 0 && all(differs)) {
      stop_argument(
        "{.arg folds} was made for other rows than these, or for another order of them.",
        arg = "folds"
      )
    }
  }
}

check_groups_apart <- function(fold, groups) {
  if (any(groups[fold$test] %in% groups[fold$train])) {
    stop_argument(
      c(
        "{.arg folds} puts rows of one of the {.arg groups} on both sides of a fold.",
        i = "Hold out whole groups, or give a number of folds."
      ),
      arg = "folds"
    )
  }
  fold
}

check_trains_on_past <- function(fold, time) {
  if (max(time[fold$train]) > min(time[fold$test])) {
    stop_argument(
      c(
        "A fold of {.arg folds} trains on rows whose {.arg time} is later than some that it tests.",
        i = "Sort the rows by their time before you make the folds, or give a number of folds."
      ),
      arg = "folds"
    )
  }
}
