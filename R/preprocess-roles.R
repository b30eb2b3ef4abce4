# The outcome, weights and groups of the rows that preprocessing is learned from.

# The `outcome`, which is its values in memory and its name in a source; whether it `knows_outcome`,
# if only that there is none; the `roles`; and for each of these the columns that are `withheld`.
preprocess_roles <- function(x, table, outcome, weights, groups) {
  if (is.null(outcome) && is.null(weights) && is.null(groups)) {
    return(list(knows_outcome = FALSE, outcome = NULL, roles = list(), withheld = list()))
  }
  given <- list(outcome = outcome, weights = weights, groups = groups)
  is_name <- vapply(given, is_string, NA) & (is_streamed(table) || table$rows != 1)
  withheld <- given[is_name]
  for (role in names(withheld)) {
    name <- withheld[[role]]
    check_that(name %in% table$names, name, "a value for each row, or the name of a column", role)
  }
  found <- list(knows_outcome = !is.null(outcome), outcome = if (!isFALSE(outcome)) outcome)
  if (is_streamed(table)) {
    if (!is.null(weights)) {
      stop_needs_rows(cli::format_inline("Learning with {.arg weights}"))
    }
    for (role in c("outcome", "groups")[!is_name[c("outcome", "groups")]]) {
      is_none <- is.null(given[[role]]) || isFALSE(given[[role]])
      check_that(is_none, given[[role]], "the name of a column", role)
    }
    return(c(found, list(roles = list(), withheld = withheld)))
  }
  if (is_name[["outcome"]]) {
    found$outcome <- original_columns(table, match(outcome, table$names))[[1]]
  } else if (!is.null(found$outcome)) {
    found$outcome <- outcome_values(outcome, table$rows)
    # The caller has already chosen the columns of a marked table.
    if (!isTRUE(attr(x, "smelt_predictors", exact = TRUE))) {
      withheld$outcome <- table$names[response_copies(table, found$outcome)]
    }
  }
  c(found, list(roles = read_roles(given, table$rows, table), withheld = withheld))
}

# Unlike the other roles, a column that holds the time is still preprocessed.
preprocess_time <- function(table, method, time, gap) {
  check_that(is_cross_fitted(method), time %||% gap, 'NULL, except for "targetEncode"', "time")
  if (is_streamed(table)) {
    stop_needs_rows(cli::format_inline("Learning with a {.arg time}"))
  }
  read_time(time, gap, table$rows, table)
}

outcome_values <- function(outcome, rows) {
  if (!is_survival(outcome)) {
    return(check_length(read_vector(outcome, "outcome"), rows, "outcome"))
  }
  check_length(unclass(outcome)[, 1], rows, "outcome")
  standard_column(outcome)
}

# The plan, in which the columns that hold a role are ignored.
withhold_roles <- function(plan, is_listed, options) {
  for (role in names(options$withheld)) {
    columns <- options$withheld[[role]]
    named <- if (is_listed) setdiff(intersect(columns, worked_columns(plan)), plan[["ignore"]])
    if (length(named) > 0) {
      stop_argument(
        "{.arg method} names {.field {named}}, which hold{?s/} the {.arg {role}}.",
        arg = "method"
      )
    }
    plan$ignore <- union(plan[["ignore"]], setdiff(columns, if (is_listed) plan[["remove"]]))
    plan$remove <- if (is_listed) plan[["remove"]] else setdiff(plan[["remove"]], columns)
  }
  asking <- if (!options$knows_outcome) planned_among(plan, methods_with("needs_outcome"))
  if (length(asking) > 0) {
    stop_argument(
      c(
        "{.val {asking[1]}} needs {.arg outcome}, so that it never predicts from it.",
        i = "Give the outcome's name or its values, or {.code FALSE} if there is none."
      ),
      arg = "outcome"
    )
  }
  plan
}

# The `options` for some of the rows.
options_on_rows <- function(options, rows, roles = role_rows(options$roles, rows)) {
  options[c("outcome", "roles")] <- list(options$outcome[rows], effective_roles(roles))
  options
}

# Weights reach a method through the shared pass over the columns, or as `options$roles`, or else
# here: it learns from rows that stand for them. `on_rows(data, rows)` takes those.
fit_by_weight <- function(name, data, columns, options, on_rows) {
  weights <- options$roles[["weights"]]
  rows <- if (is.null(weights)) {
    NULL
  } else if (has_trait(name, "repeats_rows")) {
    repeated_rows(weights, max(length(columns), 1))
  } else if (has_trait(name, "thins_rows")) {
    systematic_rows(as_row_counts(weights))
  }
  if (!is.null(rows)) {
    data <- on_rows(data, rows)
    options <- options_on_rows(options, rows, roles = list())
  }
  method_table[[name]]$fit(data, columns, options)
}

# Some `rows` of a table, or of a frame.
table_on_rows <- function(table, rows) {
  column_rows <- function(x) {
    # A frame's codes have levels, but no class that would keep them.
    if (is.object(x)) take_rows(x, rows) else `attr<-`(take_rows(x, rows), "levels", levels(x))
  }
  data <- table$data
  table$data <- switch(table$layout,
    list = lapply(data, column_rows),
    matrix = take_rows(data, rows),
    sparse = {
      dims <- c(table$rows, length(data[[1]]) - 1)
      x <- Matrix::sparseMatrix(data[[2]] + 1L, p = data[[1]], x = data[[3]], dims = dims)
      as_table(take_rows(x, rows))$data
    }
  )
  table$originals <- if (!is.null(table$originals)) lapply(table$originals, take_rows, rows)
  replace(table, "rows", length(rows))
}
