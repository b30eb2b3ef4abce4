# The rows that a forest is grown on, and those that it predicts. A set of rows has its `frame`, its
# `labels` and its `truth`, if known.

training_rows <- function(table, x, truth) {
  check_misread(table)
  schema <- new_schema(table, levels_of = levels_as_met)
  is_labelled <- table$kinds %in% categorical_kinds
  declared <- set_names(rep(list(0), length(table$names)), table$names)
  declared[is_labelled] <- lapply(table_columns(table, which(is_labelled)), declared_levels)
  list(
    frame = conform(table, schema, ignore_unseen, seq_along(table$names)), labels = row_labels(x),
    truth = truth, schema = schema, declared = duplicate(declared)
  )
}

test_rows <- function(xtest, ytest, training, outcome) {
  table <- as_columns_table(xtest)
  check_has_rows(table)
  rows <- c(coded_rows(table, training$schema), list(labels = row_labels(xtest)))
  if (!is.null(ytest)) {
    rows$truth <- response_like(ytest, table$rows, outcome, "ytest")
  }
  rows
}

# A response for other rows, with the classes or the unit of the training `outcome`.
response_like <- function(y, rows, outcome, arg) {
  like <- outcome[["prototype"]] %||% list()
  truth <- read_response(y, rows, arg, like, allow_survival = TRUE)$values
  if (!is.null(outcome[["classes"]]) && !is_survival(truth)) {
    truth <- factor(as.character(if (is.logical(y)) y else truth), outcome$classes)
  }
  is_alike <- kind_of(outcome)$accepts(truth) && !anyNA(truth)
  check_that(is_alike, y, "of the same kind and classes as the training response", arg)
  truth
}

new_rows <- function(forest, newdata, arg = "newdata") {
  if (!has_feature(forest$smelt$outcome, "xtest")) {
    stop_object("An unsupervised forest can't predict new data.")
  }
  table <- new_table_for(forest, newdata, arg)
  rows <- c(coded_rows(table, forest$smelt$schema), list(labels = table$labels, table = table))
  rows$pass <- new_pass(kept_trees(forest), rows$frame, unseen = unseen_rows(rows, forest$smelt))
  rows
}

# The table of a forest's predictors, with its rows' `labels`.
new_table_for <- function(forest, newdata, arg) {
  schema <- forest$smelt$schema
  if (is.atomic(newdata) && is.null(dim(newdata))) {
    is_column <- schema$width == 1 && is.null(names(newdata))
    newdata <- if (is_column) {
      as_plain_frame(set_names(list(newdata), schema$names), length(newdata))
    } else {
      t(newdata)
    }
  } else if (is_bare_list(newdata)) {
    check_same_rows(newdata, max(lengths(newdata), 0))
    newdata <- as_plain_frame(newdata, max(lengths(newdata), 0L))
  }
  if (!is.null(forest$smelt$recipe)) {
    newdata <- formula_predictors(forest$smelt$recipe, schema$names, newdata, arg)
  }
  c(as_table(newdata, arg), list(labels = row_labels(newdata)))
}

# The `frame`, and each column's `new_levels`.
coded_rows <- function(table, schema) {
  new_levels <- list()
  frame <- conform(table, schema, function(column, labels) new_levels[[column]] <<- labels)
  list(frame = frame, new_levels = new_levels)
}

# What training saw of each column, from what the core found.
new_seen <- function(found, frame) {
  seen <- c(found, list(has_empty_rows = FALSE))
  if (all(seen$has_missing)) {
    kinds <- run_core(rust_classify_rows, frame, seen, task = "Reading rows")$kinds
    seen$has_empty_rows <- !is.null(kinds) && any(kinds == empty_row)
  }
  seen
}

# The core's kinds of row.
divided_row <- as.raw(1)
empty_row <- as.raw(2)

# NULL, or what a pass needs to know of the rows that hold a value which training never saw.
unseen_rows <- function(rows, smelt) {
  found <- run_core(
    rust_classify_rows, rows$frame, smelt$seen,
    task = "Reading rows", rows = rows$frame$rows
  )
  new <- rows$new_levels
  if (is.null(found) && length(new) == 0) {
    return(NULL)
  }
  incomplete <- setdiff(smelt$schema$names[found$incomplete], names(new))
  if (length(incomplete) + length(new) > 0) {
    warn_smelt(c(
      "Training never saw some values of {.field {c(names(new), incomplete)}}.",
      i = if (length(new) > 0) "{new_level_notes(new)}.",
      i = if (length(incomplete) > 0) "{.field {incomplete}} had no missing values in training.",
      i = "Such a value is averaged over both sides of each split."
    ), "smelt_warning_unseen")
  }
  if (!is.null(found)) c(smelt$seen, found["kinds"])
}

new_level_notes <- function(new) {
  vapply(utils::head(names(new), 5), function(name) {
    count <- length(new[[name]])
    cli::format_inline(printing_safely(if (count > 5) {
      "{.field {name}} has {count} new levels, such as {.val {new[[name]][1]}}"
    } else {
      "{.field {name}} has {.val {new[[name]]}}"
    }))
  }, "")
}
