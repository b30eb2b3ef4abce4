#' How the prediction depends on one or two features
#'
#' Sets the features to each point of a grid in every row, and averages the predictions. The result
#' is on the scale of the prediction: a number, each class's probability, or a survival risk.
#' Where features are strongly correlated, some of those rows could not occur in real life.
#'
#' @inheritParams shap_values
#' @param data A data frame or a matrix: the rows to average over. By default it is the training
#'   table, if that is still where the call found it.
#' @param features A character vector: the names of one or two predictors.
#' @param grid A whole number: the most points for a numeric feature, which are taken at its
#'   quantiles. Or a named list with the points of some of the features.
#' @param individual `TRUE` or `FALSE`: return each row's own curve, in place of their mean?
#' @returns A data frame of class `smelt_dependence`, which [autoplot()][autoplot.smelt_shap]
#'   draws. It has a column for each feature, then `.row` for individual curves, `.class` if there
#'   are classes, and the prediction `.pred`.
#' @seealso [partialPlot()], which keeps randomForest's scale for classes.
#' @examples
#' set.seed(1)
#' forest <- randomForest(mpg ~ ., mtcars)
#' partial_dependence(forest, mtcars, "wt", grid = 5)
#' @export
partial_dependence <- function(object, data = NULL, features, grid = 50, individual = FALSE) {
  check_flag(individual)
  if (missing(features)) {
    # The table may be left out, so the names may come second.
    features <- if (is.character(data) && is.null(dim(data))) data
    data <- NULL
  }
  found <- explained(object, data, parent.frame(), "data")
  forest <- found$forest
  columns <- feature_positions(forest, features, "features")
  check_that(
    length(columns) <= 2 && !anyDuplicated(columns), features, "one or two names", "features"
  )
  values <- predictor_data(forest, found$rows)
  points <- lapply(set_names(columns, features), dependence_points, forest, values, grid)
  pass <- found$rows$pass
  classes <- forest$smelt$outcome[["classes"]]
  sides <- c(points, list(.class = if (!is.null(classes)) factor(classes, classes)))
  sides <- Filter(length, c(sides, list(.row = if (individual) seq_len(nrow(values)))))
  check_size(prod(lengths(sides), 3 + length(sides)), "The curves", "Use fewer rows or points.")

  codes <- Map(coded_points, columns, points, list(forest))
  is_direct <- is.null(pass$unseen) && !is_corrected(forest) && !anyNA(unlist(codes))
  means <- (if (is_direct) core_dependence else looped_dependence)(
    forest, pass, columns, codes, individual
  )
  places <- expand.grid(unname(lapply(sides, seq_along)))
  result <- as_plain_frame(c(Map(`[`, sides, places), list(.pred = c(means))), length(means))
  structure(result, class = c("smelt_dependence", "data.frame"), type = forest$smelt$outcome$type)
}

dependence_points <- function(column, forest, values, grid) {
  name <- names(values)[column]
  if (is.list(grid)) {
    if (!is.null(grid[[name]])) {
      points <- grid[[name]]
      check_that(
        is.atomic(points) && length(points) > 0 && !anyNA(points), points, "points", "grid"
      )
      return(unique(points))
    }
    grid <- 50
  }
  levels <- forest$smelt$schema$levels[[column]]
  x <- values[[column]]
  if (forest$smelt$schema$kinds[column] %in% categorical_kinds) {
    levels <- intersect(c(declared_levels(standard_column(x)), levels), levels[!is.na(levels)])
    return(factor(levels, levels))
  }
  x <- sort(x[is.finite(plain_numbers(standard_column(x)))])
  check_that(length(x) > 0, name, "predictors with finite values", "features")
  most <- check_count(grid, 2)
  unname(if (sum(!duplicated(x)) <= most) x[!duplicated(x)] else unique(evenly_from(x, most)))
}

# The points as the trees read them.
coded_points <- function(column, points, forest) {
  schema <- schema_subset(forest$smelt$schema, column)
  table <- as_table(as_plain_frame(set_names(list(points), schema$names), length(points)))
  frame <- conform(table, schema, ignore_unseen, 1L)
  table_columns(frame, frame$columns)[[1]]
}

# Both return an array of points by outputs by rows, with the classes in their own order.
core_dependence <- function(forest, pass, columns, codes, individual) {
  grids <- Map(function(column, x) list(column = column, points = as.double(x)), columns, codes)
  means <- run_core(
    rust_partial_dependence, pass, class_count(forest), unname(grids), individual,
    task = "Finding partial dependence"
  )
  outputs <- max(class_count(forest), 1)
  dim(means) <- c(prod(lengths(codes)), outputs, if (individual) pass$frame$rows else 1)
  means[, order(forest$smelt$outcome[["order"]] %||% 1), ]
}

# For calibrated forests and unseen values, whose predictions are no plain mean over the trees.
looped_dependence <- function(forest, pass, columns, codes, individual) {
  places <- as.matrix(expand.grid(unname(lapply(codes, seq_along))))
  scores <- lapply(seq_len(nrow(places)), function(place) {
    point <- function(x, index) rep(codes[[index]][places[place, index]], length(x))
    scores <- as.matrix(forest_scores_of(forest, pass_with(forest, pass, columns, point)))
    if (individual) t(scores) else colMeans(scores, na.rm = TRUE)
  })
  do.call(rbind, lapply(scores, c))
}
