# Filling missing values of any kind from a forest on the other columns.

method_forest_impute <- new_method(
  "random forest imputation",
  role = "imputer", takes = c(numeric_kinds, categorical_kinds), first_pass = NULL,
  traits = c("increasing", "needs_outcome"), exclusive = "imputes",
  predictors = function(table, plan, options) {
    informative_columns(table, rep(TRUE, length(table$names)), plan, options)
  },
  options = "ntree",
  fit = function(lazy, columns, options) {
    check_forest_impute_size(lazy$table, columns, options$ntree)
    is_usable <- columns %in% options$predictors
    notes <- new_notes(columns[!is_usable], "an identifier")
    data <- lapply(lazy_values(lazy, options$predictors), without_blanks)
    models <- lapply(columns[is_usable], fit_imputation_forest, data, options$ntree, options$roles)
    list(
      columns = columns[is_usable], predictors = options$predictors, models = models, notes = notes
    )
  },
  apply = function(step, lazy) {
    given <- lazy_values(lazy, step$predictors)
    data <- lapply(given, without_blanks)
    is_incomplete <- function(name) anyNA(data[[name]]) || !identical(data[[name]], given[[name]])
    incomplete <- which(vapply(step$columns, is_incomplete, TRUE, USE.NAMES = FALSE))
    names <- step$columns[incomplete]
    filled <- data[names]
    # A later round sees the other columns filled in.
    for (round in seq_len(imputation_rounds)) {
      filled <- Map(
        impute_column, names, step$models[incomplete], data[names],
        list(replace(data, names, filled))
      )
    }
    if (length(filled) > 0) replace_values(lazy, names, filled) else lazy
  },
  describe = function(step) {
    errors <- imputation_errors(step)
    ifelse(is.na(errors$error), "constant fill", paste(errors$measure, round(errors$error, 3)))
  },
  fields = function(step) list(imputation_error = imputation_errors(step))
)

imputation_rounds <- 2

# A forest of more classes than this would take far longer than all the others.
max_imputed_levels <- 200

# More rows a tree would add to the object's size much more than to its accuracy.
max_imputation_rows <- 20000

check_forest_impute_size <- function(table, columns, ntree) {
  check_size(
    min(table$rows, max_imputation_rows) * as.double(ntree) * length(columns),
    "The imputation forests", "List fewer columns, or lower {.arg ntree}."
  )
}

# The column's `forest`, if one can be grown, its out-of-bag `error`, and the `typical` value that
# fills a row with nothing to go by. A column that is complete in training gets fewer trees.
fit_imputation_forest <- function(name, data, ntree, roles) {
  x <- data[[name]]
  known <- which(!is.na(x))
  if (!is.null(roles$weights) && !is.null(roles$groups) && length(known) > 0) {
    # A forest draws whole groups, so it could not follow the weights within them.
    known <- known[systematic_rows(as_row_counts(roles$weights[known]))]
    roles$weights <- NULL
  }
  is_number <- column_kind(x) %in% setdiff(numeric_kinds, "logical")
  y <- if (is_number) as.double(plain_numbers(x))[known] else droplevels(read_labels(x, length(x)))
  y <- if (is_number) y else y[known]
  roles <- effective_roles(role_rows(roles, known))
  sample <- if (is.null(roles$weights)) x else x[known[repeated_rows(roles$weights, 1)]]
  model <- list(typical = duplicate(typical_value(sample)), is_number = is_number, error = NA_real_)
  if (is_number && any(is.infinite(y))) {
    stop_infinite(name)
  }
  if (is_number && length(y) > 0) {
    model <- with_number_steps(model, y, sample)
    y <- if (model$is_number) y else factor(match(y, model$codes))
  }
  if (length(data) == 1 || length(unique(y)) < 2 || nlevels(y) > max_imputed_levels) {
    return(model)
  }
  # One group leaves nothing to hold out.
  groups <- if (any(roles$groups > 1)) roles$groups
  forest <- quiet_forest(
    as_plain_frame(lapply(data[names(data) != name], `[`, known), length(known)), y,
    ntree = if (anyNA(x)) ntree else ceiling(ntree / 4),
    mtry = max(ceiling(sqrt(length(data) - 1)), if (model$is_number) (length(data) - 1) %/% 3),
    sampsize = imputation_sample_size(length(known), groups), weights = roles$weights,
    groups = groups
  )
  model$error <- if (model$is_number) {
    sqrt(1 - forest$rsq[forest$ntree])
  } else {
    forest$err.rate[[forest$ntree, 1]]
  }
  c(model, list(forest = without_training_rows(forest)))
}

# A column of so few numbers, which recur, holds codes.
max_codes <- 10

# Notes what a column with the numbers `y` can hold: only its `codes`, which are then predicted as
# classes, or any number that `is_whole`, or anything.
with_number_steps <- function(model, y, sample) {
  values <- unique(y)
  model$is_whole <- all(values == round(values))
  typical <- plain_numbers(model$typical)
  if (length(values) <= max_codes && 3 * length(values) <= length(y)) {
    model[c("codes", "is_number")] <- list(values, FALSE)
    typical <- values[which.max(tabulate(match(plain_numbers(sample), values)))]
  }
  typical <- if (model$is_whole) round(typical) else typical
  replace(model, "typical", list(`attributes<-`(typical, attributes(model$typical))))
}

# A tree draws whole groups, if there are any.
imputation_sample_size <- function(rows, groups) {
  ceiling(max(groups %||% rows) * min(max_imputation_rows / rows, 1) - 1e-6)
}

impute_column <- function(name, model, x, data) {
  rows <- which(is.na(x))
  if (!is.null(model[["forest"]]) && length(rows) > 0) {
    others <- as_plain_frame(lapply(data[names(data) != name], `[`, rows), length(rows))
    found <- unname(without_warnings(predict(model$forest, others)))
    found <- if (model$is_number) {
      if (isTRUE(model[["is_whole"]])) round(found) else found
    } else if (!is.null(model[["codes"]])) {
      model$codes[found]
    } else if (is.logical(model$typical)) {
      as.logical(found)
    } else {
      as.character(found)
    }
    x <- fill_missing(x, replace(found[rep(NA_integer_, length(x))], rows, found))
  }
  if (anyNA(x) && !is.na(model$typical)) fill_missing(x, model$typical) else x
}

imputation_errors <- function(step) {
  is_number <- vapply(step$models, `[[`, TRUE, "is_number")
  data.frame(
    column = step$columns, measure = c("error rate", "scaled RMSE")[1 + is_number],
    error = vapply(step$models, `[[`, 1, "error")
  )
}
