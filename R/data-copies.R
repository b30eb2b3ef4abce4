# Rows that are copies of one another, as after oversampling or a bootstrap. A copy says nothing
# new, so copies stay together wherever rows are divided. They have the role `copies`, which no user
# gives.

# Fewer copies than so many, and than this share of every class, would hardly flatter a figure.
least_copies <- 5
least_copy_share <- 0.02

# Fewer different rows may be all that there can be.
least_distinct_rows <- 20

# A repeat is taken for a copy if fewer twins than this are expected by chance, or than half the
# share of the rows that have one.
most_chance_twins <- 0.05

# Rows with equal predictors are copies only if this share of such sets agree in their response too.
least_agreement <- 0.9

# A continuous response is evidence of its own, where its value is this rare and repeats so seldom.
most_response_share <- 0.01
most_response_repeats <- 10

# Copies agree in their predictors and their response at once. Of the pairs of rows that could do so
# beyond chance, this share must. It is less for numbers, which often tie by being rounded.
least_joint_ties <- c(class = 0.5, numeric = 0.2, survival = 0.2)

screened_rows <- 20000

# NULL, or a number for each row of a `frame` that it shares only with its copies. Groups already
# say which rows belong together.
find_copies <- function(frame, keys, y, roles) {
  if (is.null(y) || !is.null(roles[["groups"]]) || !may_have_copies(keys, y)) {
    return(NULL)
  }
  # A row without weight is a removed row, and nobody's copy.
  removed <- which(roles[["weights"]] == 0)
  twin <- first_equal(replace(keys, removed, -removed))
  is_repeat <- twin != seq_along(twin)
  if (sum(!is_repeat) < least_distinct_rows || !are_many(which(is_repeat), y)) {
    return(NULL)
  }
  first <- first_with_response(twin, y)
  repeats <- which(first != seq_along(first))
  copied <- c(beyond_chance(frame, twin, first, y), if (is.factor(y)) oversampled(first, y))
  repeats <- repeats[first[repeats] %in% copied]
  if (are_many(repeats, y) && ties_go_together(twin, first, y)) {
    number_as_met(replace(seq_along(first), repeats, first[repeats]))
  }
}

# A large table is first judged by the rows of some of its keys, which spares a discrete one the
# search.
may_have_copies <- function(keys, y) {
  rows <- if (length(keys) > 2 * screened_rows) which(keys < 2^53 * screened_rows / length(keys))
  if (anyDuplicated(keys[rows]) == 0) {
    return(anyDuplicated(keys) > 0)
  }
  twin <- first_equal(keys[rows])
  first <- first_with_response(twin, y[rows])
  if (length(unique(twin[first != twin])) < length(unique(twin)) / 2) {
    return(TRUE)
  }
  is_rare <- has_rare_response(y[rows], first, which(tabulate(first) > 1))
  isTRUE(mean(is_rare) > 0.5) && are_many(which(first != seq_along(first)), y[rows])
}

first_with_response <- function(twin, y) {
  whole <- unname(cbind(twin, matrix(unclass(y), NROW(y))))
  first_equal(row_keys(as_frame(as_table(whole)), letters[seq_len(ncol(whole))]))
}

# Each row has the first `twin` with its predictors, and the `first` with its response too.
ties_go_together <- function(twin, first, y) {
  pairs <- function(first) sum(choose(tabulate(first), 2))
  apart <- c(pairs(twin), pairs(first_with_response(numeric(length(twin)), y)))
  chance <- prod(apart) / choose(length(twin), 2)
  needed <- least_joint_ties[[outcome_of(y)]] * (min(apart) - chance)
  pairs(first) - chance >= needed
}

# The rows whose repeats the columns have too many values to explain.
beyond_chance <- function(frame, twin, first, y) {
  originals <- which(tabulate(first) > 1)
  is_mixed <- twin %in% twin[first != twin]
  is_plain <- !is_mixed[originals]
  is_rare <- has_rare_response(y, first, originals)
  # Equal predictors with different responses show that a response does not repeat by itself.
  is_copied <- is_rare & length(unique(twin[is_mixed])) >= least_copies
  if (isTRUE(mean(is_plain) >= least_agreement)) {
    limit <- max(most_chance_twins, length(originals) / length(unique(twin)) / 2)
    is_unlikely <- chance_twins(frame, twin, originals[is_plain]) < limit
    is_copied[is_plain] <- is_copied[is_plain] |
      (is_unlikely["independent", ] & (is_unlikely["near", ] | is_rare[is_plain]))
  }
  # Where most repeats come by chance, so do the rest.
  if (isTRUE(mean(is_copied) > 0.5)) originals[is_copied]
}

# The rows of the classes that were drawn again and again. Such a class has fewer different rows
# than the largest, and yet most of them repeat, about equally often, where those of the largest do
# not.
oversampled <- function(first, y) {
  distinct <- unique(first)
  counts <- split(tabulate(first)[distinct], y[distinct])
  repeated <- vapply(counts, function(own) mean(own > 1), 1)
  is_even <- vapply(counts, function(own) isTRUE(stats::var(own) <= 3 * mean(own)), NA)
  is_drawn <- lengths(counts) >= least_copies & is_even &
    repeated > max(0.5, 3 * repeated[which.max(lengths(counts))])
  distinct[which(is_drawn[y[distinct]])]
}

# How many twins some `rows` should have by chance, by two estimates: from the columns as if they
# were "independent", and from the rows that are "near", in all columns but one.
chance_twins <- function(frame, twin, rows) {
  distinct <- c(rows, setdiff(twin, rows))
  twins <- run_core(rust_expected_twins, frame, distinct, length(rows), task = "Reading rows")
  matrix(twins, 2, dimnames = list(c("independent", "near"), NULL))
}

# A value that repeats very often may be that of all the rows of one kind.
has_rare_response <- function(y, first, originals) {
  if (is.factor(y)) {
    return(logical(length(originals)))
  }
  values <- number_as_met(unclass(y)[seq_along(first)])
  distinct <- unique(first)
  is_rare <- tabulate(values[distinct])[values[originals]] < most_response_share * length(distinct)
  is_rare & tabulate(first)[originals] <= most_response_repeats
}

first_equal <- function(x) {
  match(x, x)
}

are_many <- function(rows, y) {
  classes <- if (is.factor(y)) y else gl(1, NROW(y))
  shares <- tabulate(classes[rows], nlevels(classes)) / tabulate(classes, nlevels(classes))
  length(rows) >= least_copies && max(shares, na.rm = TRUE) >= least_copy_share
}

# As find_copies(), for a table that is yet to pass through some stages.
copies_in_table <- function(table, y, roles, columns = which(table$kinds != "other")) {
  if (length(columns) > 0) {
    schema <- new_schema(table, columns, levels_of = levels_as_met)
    frame <- conform(table, schema, ignore_unseen, columns)
    find_copies(frame, row_keys(frame, schema$names), y, roles)
  }
}

# The `roles` for what divides rows, or tests them.
copies_as_groups <- function(roles) {
  copies <- roles[["copies"]]
  if (!is.null(copies)) {
    sets <- roles$groups <- number_as_met(copies)
    # Only their total matters, and a group has one weight.
    roles$weights <- if (!is.null(roles[["weights"]])) {
      (c(rowsum(roles$weights, sets)) / tabulate(sets))[sets]
    }
  }
  given_roles(roles)
}

given_roles <- function(roles) {
  roles[names(roles) %in% names(role_readers)]
}
