#' Predict from a random forest
#'
#' Columns are matched by name and levels by label. A row's prediction never
#' depends on the other rows, and rows with missing values are predicted too. A
#' level that training never saw draws a warning, and goes to the larger child of
#' each split; in an ordered factor it counts as missing.
#'
#' A tied vote goes to the class that was commoner in training, and then to the
#' one that appeared first.
#'
#' Quantiles are those of the training responses, each weighted by how often it
#' shares a leaf with the row and by the size of that leaf (Meinshausen's quantile
#' regression forest).
#'
#' @param object A forest from [randomForest()].
#' @inheritParams predict.smelt_preprocess
#' @param newdata A data frame or a matrix, a vector for one row, an Arrow Dataset
#'   or a Spark table. Without it, the results are those of the training rows, out of bag.
#' @param type `"response"` (or `"class"`); in classification, `"prob"` or
#'   `"vote"`; or in regression, `"quantile"`, which needs `keep_quantiles = TRUE`.
#' @param norm.votes `TRUE` or `FALSE`: give votes as shares rather than counts?
#' @param predict.all `TRUE` or `FALSE`: also give every tree's prediction?
#' @param proximity `TRUE` or `FALSE`: also give the proximities between the rows?
#' @param nodes `TRUE` or `FALSE`: also give each row's leaf in every tree?
#' @param cutoff `NULL`, or a number for each class, to replace the forest's own.
#' @param ... Not used.
#' @param quantiles Probabilities from 0 to 1, for `type = "quantile"`.
#' @param proximity_top `NULL`, or a whole number, as in [randomForest()].
#' @returns A factor or numeric vector, or a matrix with a column for each class or
#'   quantile. With `predict.all`, a list of that as `aggregate`, and `individual`.
#'   With `proximity`, a list of `predicted` and `proximity`. With `nodes`, the
#'   result has an attribute `"nodes"` of row numbers in [getTree()].
#'
#'   From Arrow or Spark, a table of `newdata`'s columns followed by `.pred`,
#'   `.pred_class`, or `.pred_` and each class or quantile.
#' @examples
#' set.seed(1)
#' forest <- randomForest(Species ~ ., iris)
#' predict(forest, iris[c(1, 71), ], type = "prob")
#'
#' forest <- randomForest(mpg ~ ., mtcars, keep_quantiles = TRUE)
#' predict(forest, mtcars[1:3, ], type = "quantile", quantiles = c(0.1, 0.9))
#' @export
predict.smelt_forest <- function(object, newdata, type = "response", norm.votes = TRUE,
                                 predict.all = FALSE, proximity = !is.null(proximity_top),
                                 nodes = FALSE, cutoff = NULL, ..., quantiles = c(0.1, 0.5, 0.9),
                                 proximity_top = NULL, path = NULL, overwrite = FALSE) {
  # Under a class, every `$` would first look for a method.
  has_trees <- is.list(object) && !is.null(.subset2(object, "forest"))
  object <- if (has_trees) open_for_prediction(object) else open_object(object)
  fields <- unclass(object)
  outcome <- fields$smelt$outcome
  if (missing(newdata) && "data" %in% ...names()) {
    stop_argument(c("There is no argument {.arg data}.", i = "Did you mean {.arg newdata}?"))
  }
  check_dots(...)
  request <- list(
    type = prediction_type(type, outcome), norm.votes = check_flag(norm.votes),
    quantiles = quantiles
  )
  if (!is.null(cutoff) && outcome$type != "regression") {
    outcome$cutoff <- check_cutoff(cutoff, outcome$classes)
  }
  wants <- c(check_flag(predict.all), check_flag(proximity), check_flag(nodes))
  if (missing(newdata) || is.null(newdata)) {
    check_no_path(path)
    if (predict.all || nodes) {
      stop_argument("{.arg predict.all} and {.arg nodes} need {.arg newdata}.", arg = "newdata")
    }
    result <- predict_out_of_bag(object, outcome, request)
    return(
      if (proximity) list(predicted = result, proximity = forest_proximity(object)) else result
    )
  }

  # randomForest's users move the cutoff by editing this field.
  edited <- fields[["forest"]]$cutoff
  if (is.null(cutoff) && !is.null(edited) && !identical(edited, outcome$cutoff)) {
    outcome$cutoff <- check_cutoff(edited, outcome$classes)
  }
  if (is_source(newdata)) {
    if (any(wants)) {
      stop_needs_rows(cli::format_inline("{.arg predict.all}, {.arg proximity} or {.arg nodes}"))
    }
    return(predict_source(
      object, newdata, inputs_of(fields$smelt$schema, fields$smelt$recipe), path, overwrite,
      type = type, norm.votes = norm.votes, cutoff = cutoff, quantiles = quantiles,
      apply = with_predictions
    ))
  }
  check_no_path(path)
  rows <- new_rows(fields, newdata)
  predict_rows(fields, rows, outcome, request, wants, proximity_top)
}

predict_rows <- function(object, rows, outcome, request, wants, proximity_top) {
  pass <- list(trees = kept_trees(object), frame = rows$frame, out_of_bag = NULL)
  result <- if (request$type == "quantile") {
    predict_quantiles(object, leaf_numbers(pass), rows$labels, request$quantiles)
  } else {
    found <- tally(pass, outcome, winner_only = request$type == "response")
    read_tally(found, object, outcome, rows$labels, request)
  }
  if (any(wants)) {
    add_tree_results(result, pass, rows$labels, outcome, wants, proximity_top)
  } else {
    result
  }
}

prediction_type <- function(type, outcome) {
  if (identical(type, "response")) {
    return(type)
  }
  types <- if (outcome$type == "regression") "quantile" else c("prob", "votes")
  type <- if (is_string(type)) tolower(type) else type
  type <- check_choice(type, c("response", "class", types), "type")
  if (type == "class") "response" else type
}

new_rows <- function(forest, newdata, arg = "newdata") {
  if (forest$type == "unsupervised") {
    stop_object("An unsupervised forest can't predict new data.")
  }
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
  list(frame = conform(as_table(newdata, arg), schema, warn_unseen), labels = row_labels(newdata))
}

read_tally <- function(tally, forest, outcome, labels, request) {
  if (outcome$type == "regression") {
    return(regression_fields(tally, NULL, labels, forest[["coefs"]])$predicted)
  }
  if (request$type == "response") {
    return(tally_winners(tally, outcome, labels))
  }
  tally_votes(tally, outcome, labels, request$type == "prob" || request$norm.votes)
}

predict_out_of_bag <- function(forest, outcome, request) {
  if (is.null(forest[["oob.times"]])) {
    stop_object("The forest was pooled from different rows, so it has no out-of-bag results.")
  }
  labels <- forest$smelt$labels
  result <- if (request$type == "quantile") {
    predict_quantiles(
      forest, forest$smelt$leaves, labels, request$quantiles, forest$smelt$out_of_bag
    )
  } else {
    read_tally(stored_tally(forest, "oob"), forest, outcome, labels, request)
  }
  stats::napredict(forest[["na.action"]], result)
}

predict_quantiles <- function(forest, leaves, labels, quantiles, out_of_bag = NULL) {
  require_measure(!is.null(forest$smelt$leaves), "keep_quantiles")
  ok <- length(quantiles) > 0 && are_within(quantiles, 0, 1)
  check_that(ok, quantiles, "probabilities from 0 to 1", "quantiles")
  values <- run_core(
    rust_quantiles, forest$smelt$leaves, leaves, forest$y, as.double(quantiles), out_of_bag,
    task = "Predicting quantiles"
  )
  dimnames <- list(labels, paste0(100 * quantiles, "%"))
  matrix(values, ncol = length(quantiles), byrow = TRUE, dimnames = dimnames)
}

# `wants` says whether to add every tree's prediction, proximity and leaves.
add_tree_results <- function(result, pass, labels, outcome, wants, proximity_top) {
  if (wants[1]) {
    check_size(as.double(length(labels)) * length(pass$trees), "A table of rows by trees")
    individual <- run_core(rust_leaf_values, pass, task = "Predicting")
    if (outcome$type != "regression") {
      individual[] <- outcome$classes[outcome$order][individual + 1]
    }
    rownames(individual) <- labels
    result <- list(aggregate = result, individual = individual)
  }
  if (wants[2] && is.null(proximity_top)) {
    check_dense_proximity(length(labels)^2)
  }
  leaves <- if (wants[2] || wants[3]) leaf_numbers(pass)
  if (wants[2]) {
    top <- proximity_settings(outcome, TRUE, FALSE, proximity_top)$top
    result <- list(
      predicted = result, proximity = leaf_proximity(leaves, nrow(leaves), labels, top)
    )
  }
  if (wants[3]) {
    attr(result, "nodes") <- structure(leaves, dimnames = list(labels, seq_len(ncol(leaves))))
  }
  result
}
