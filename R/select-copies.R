# Copied rows in tests of features. They are taken as groups, so that a copy adds no evidence.

# Copies agree in their features and their target at once. Of the pairs of rows that could do so
# beyond chance, this share must. It is less for numbers, which often tie by being rounded.
least_joint_ties <- c(class = 0.5, numeric = 0.2, survival = 0.2)

# As find_copies(). A test may be of one or two columns, so ties in those must not pass for copies.
copies_in_frame <- function(frame, y, roles) {
  is_open <- is.null(roles[["groups"]]) &&
    run_core(rust_may_repeat, frame, as.integer(least_copies + 1), task = "Reading rows")
  if (!is_open) {
    return(NULL)
  }
  keys <- row_keys(frame, character(length(frame$columns)))
  copies <- find_copies(frame, keys, y, roles)
  if (!is.null(copies) && ties_go_together(first_equal(keys), y)) copies
}

# Each row has the first `twin` with its features.
ties_go_together <- function(twin, y) {
  pairs <- function(first) sum(choose(tabulate(first), 2))
  apart <- c(pairs(twin), pairs(first_with_response(numeric(length(twin)), y)))
  chance <- prod(apart) / choose(length(twin), 2)
  needed <- least_joint_ties[[outcome_of(y)]] * (min(apart) - chance)
  pairs(first_with_response(twin, y)) - chance >= needed
}

# Whether each of a task's groups holds nothing but copies of one row.
are_copies <- function(task) {
  first <- first_equal(task$roles$groups)
  keys <- row_keys(task$frame, task$schema$names)
  identical(keys[first], keys) && identical(task$y[first], task$y[seq_along(first)])
}

without_copies <- function(task) {
  task_rows(task, which(!duplicated(task$roles$groups)))
}
