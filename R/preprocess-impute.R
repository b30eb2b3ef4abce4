# Imputation from neighbours, trees and modes.

fit_imputers <- function(object, frame, table) {
  if (length(object$method[["knnImpute"]]) > 0) {
    object$data <- choose_donors(object, frame)
  }
  if (length(object$method[["bagImpute"]]) > 0) {
    object <- fit_bagging(object, frame, table)
  }
  if (length(object$method[["modeImpute"]]) > 0) {
    columns <- set_names(match(object$method$modeImpute, table$names), object$method$modeImpute)
    object$fill_mode <- lapply(columns, function(column) commonest(table_column(table, column)))
    empty <- names(columns)[vapply(object$fill_mode, is.na, TRUE)]
    if (length(empty) > 0) {
      warn_smelt("{.field {empty}} {?has/have} no values to impute from, so gaps remain.")
      object <- add_notes(object, empty, "modeImpute", "no values")
    }
  }
  object
}

# Some input columns as they stand just before imputation.
before_imputation <- function(object, frame, columns) {
  steps <- pipeline_steps(object, object$schema$names, methods_before("knnImpute"))
  set_names(transform_frame(frame, steps, match(columns, object$schema$names)), columns)
}

# The complete rows; or, with fewer than k of them, all rows.
choose_donors <- function(object, frame) {
  columns <- before_imputation(object, frame, object$method$knnImpute)
  columns[object$donors$is_empty] <- list(numeric(frame$rows))
  donors <- as_plain_frame(columns, frame$rows)
  is_complete <- stats::complete.cases(donors)
  if (all(is_complete) || sum(is_complete) < object$k) {
    return(donors)
  }
  structure(lapply(columns, `[`, is_complete), class = "data.frame", row.names = which(is_complete))
}

nearest_step <- function(object, slots) {
  list(
    kind = "nearest", slots = slots, donors = as_frame(as_table(object$data)), k = object$k,
    scales = object$donors$scales, fallbacks = object$donors$fallbacks,
    summary = if (!identical(object$knnSummary, mean)) object$knnSummary
  )
}

# The core never calls R, so a summary of the user's runs here, on its donors.
fill_by_summary <- function(columns, rows, step) {
  frame <- frame_of_columns(columns[step$slots], rows)
  gaps <- run_core(rust_find_gaps, frame, step, task = "Finding neighbours")
  takes_na_rm <- any(c("na.rm", "...") %in% names(formals(args(step$summary))))
  fills <- vapply(gaps$values, function(values) {
    fill <- if (takes_na_rm) step$summary(values, na.rm = TRUE) else step$summary(values)
    check_that(is.numeric(fill) && length(fill) == 1, fill, "one number", "knnSummary()")
  }, 1)
  for (cells in split(seq_along(fills), gaps$column)) {
    slot <- step$slots[gaps$column[cells[1]]]
    columns[[slot]][gaps$row[cells]] <- fills[cells]
  }
  columns
}

warn_empty_rows <- function(table, columns) {
  rows <- seq_len(table$rows)
  for (column in columns) {
    rows <- rows[is.na(table_column(table, column)[rows])]
    if (length(rows) == 0) {
      return(invisible())
    }
  }
  warn_smelt(
    "{length(rows)} row{?s} {?has/have} no value to find neighbours by, and take{?s/} the
    training means."
  )
}

# Every column that a tree can split, except labels that mostly identify rows.
bag_predictors <- function(plan, table) {
  is_usable <- table$kinds %in% c("number", "logical", categorical_kinds)
  is_labelled <- table$kinds %in% c("factor", "text")
  distinct <- lengths(lapply(table_columns(table, which(is_labelled)), unique))
  is_usable[is_labelled] <- distinct <= table$rows / 2
  ignored_numbers <- intersect(plan[["ignore"]], table$names[table$kinds == "number"])
  setdiff(table$names[is_usable], c(ignored_numbers, plan[["remove"]]))
}

fit_bagging <- function(object, frame, table) {
  predictors <- bag_predictors(object$method, table)
  slots <- match(predictors, object$schema$names)
  is_factor <- object$schema$kinds[slots] %in% c("factor", "text")
  columns <- vector("list", length(slots))
  columns[is_factor] <- frame$data[frame$columns[slots[is_factor]]]
  columns[!is_factor] <- before_imputation(object, frame, predictors[!is_factor])
  targets <- object$method$bagImpute
  models <- run_core(
    rust_fit_bagging, frame_of_columns(columns, frame$rows), match(targets, predictors),
    draw_seed(),
    task = "Growing imputation trees"
  )
  object$bagImp <- Map(function(var, model) list(var = var, model = model), targets, models)
  object$bag_predictors <- predictors
  object
}

bagged_step <- function(object, slots) {
  list(
    kind = "bagged", slots = slots, trees = lapply(object$bagImp, `[[`, "model"),
    predictors = match(object$bag_predictors, object$schema$names)
  )
}

# Of equally common values, the one met first, so that level order does not matter.
commonest <- function(x) {
  x <- if (is.logical(x)) x[!is.na(x)] else stats::na.omit(as.character(x))
  values <- unique(x)
  values[which.max(tabulate(match(x, values)))][1]
}

fill_with_mode <- function(x, mode) {
  if (!anyNA(x) || is.na(mode)) {
    return(x)
  }
  if (is.factor(x) && !mode %in% levels(x)) {
    levels(x) <- c(levels(x), mode)
  }
  replace(x, is.na(x), mode)
}
