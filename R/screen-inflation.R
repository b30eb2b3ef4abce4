#' Variance inflation factors
#'
#' A column's factor is \eqn{1/(1-R^2)} in its regression on the other columns and an
#' intercept: the diagonal of the inverse correlation matrix. Only complete rows are used.
#'
#' A factor of several levels gets Fox and Monette's generalised factor, to the power of one
#' over its degrees of freedom, so that the same limits apply to it. That is the square of the
#' last column of `car::vif()`. The levels and numeric columns may number up to 5,000.
#'
#' @inheritParams score_features
#' @returns A named numeric vector. Members of an exact linear combination have `Inf`, and a
#'   constant or all-missing column `NA`.
#' @seealso [screen_features()], whose `max_vif` drops columns by this measure.
#' @examples
#' variance_inflation(mpg ~ ., mtcars)
#' @export
variance_inflation <- function(x, ...) {
  UseMethod("variance_inflation", first_or_formula(x, ...))
}

#' @rdname variance_inflation
#' @export
variance_inflation.default <- function(x, ...) {
  check_dots(...)
  features <- new_features(x)
  columns <- which(is.na(unusable_reasons(column_statistics(features$frame))))
  factors <- set_names(rep(NA_real_, length(features$scales)), features$schema$names)
  if (length(columns) > 0) {
    factors[columns] <- run_on_complete_rows(rust_inflation, features, columns)
  }
  replace(factors, is.na(factors), NA)
}

#' @rdname variance_inflation
#' @export
variance_inflation.formula <- function(formula, data = NULL, ...) {
  method <- function(x, y, ...) variance_inflation.default(x, ...)
  on_formula(method, formula, data, ..., predicts = FALSE)
}

# The time grows with the cube of the columns.
max_inflation_width <- 5000

run_on_complete_rows <- function(entry, features, columns, ...) {
  # In a regression, ordered levels take a term each, as unordered ones do.
  features$scales[features$scales == ordinal_scale] <- nominal_scale
  width <- design_width(features, columns)
  if (width > max_inflation_width) {
    stop_size("Variance inflation takes at most {max_inflation_width} columns and levels, not
      {width}.")
  }
  check_design_size(features, columns)
  schema <- schema_subset(features$schema, columns)
  schema$kinds[schema$kinds == "ordered"] <- "factor"
  frame <- conform(features$table, schema, ignore_unseen, columns)
  complete <- complete_rows(frame)
  if (complete < frame$rows) {
    frame <- complete_frame(frame, schema$names, complete, width)
  }
  run_core(entry, frame, ..., task = "Variance inflation", columns = schema$names)
}

complete_frame <- function(frame, names, complete, width) {
  values <- table_columns(frame, frame$columns)
  # With too few rows every column would seem an exact combination of the others.
  if (complete <= min(width, frame$rows / 2)) {
    incomplete <- names[vapply(values, anyNA, TRUE)]
    stop_data(
      c(
        "Only {complete} row{?s} {?is/are} complete, which is too few for variance inflation.",
        i = "Impute or drop {.field {incomplete}} first."
      ),
      column = incomplete
    )
  }
  is_complete <- stats::complete.cases(values)
  frame_of_columns(lapply(values, `[`, is_complete), complete)
}
