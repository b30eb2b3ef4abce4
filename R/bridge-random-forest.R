#' Convert a forest to the randomForest package's class
#'
#' For tools that read a `randomForest` object's internals. That package's own
#' `predict()` gives smelt's predictions from the result, except that it breaks
#' tied votes at random, and needs text columns as factors.
#'
#' Its format can't hold a forest grown on missing predictor values, a split on a
#' factor of more than 53 levels, an infinite split point, a matrix term such as
#' `poly(x, 2)`, survival curves or a calibration. Each is an error. Nor can it hold the class
#' shares of a mixed leaf, which then votes for its majority class, with a warning. It sends a level
#' that training never saw down one side of each split. The result takes about twice the memory.
#'
#' @param x A forest from [randomForest()] with its trees, or a pipeline without stages.
#' @returns An object of class `randomForest`.
#' @examples
#' set.seed(1)
#' converted <- as_randomForest(randomForest(Species ~ ., iris, ntree = 20))
#' class(converted)
#' @export
as_randomForest <- function(x) {
  if (is_pipeline(x) && !is.null(x[["screen"]] %||% x[["preprocess"]] %||% x[["selection"]])) {
    stop_object(c(
      "randomForest's format can't hold a pipeline's stages.",
      i = "Convert its {.field forest}, which takes the rows that the stages give."
    ))
  }
  x <- open_model(x, "x")
  kept_trees(x)
  check_convertible(x)
  trees <- lapply(seq_len(x$ntree), tree_nodes, forest = x)
  if (!all(vapply(trees, function(tree) all(is.finite(tree$point)), TRUE))) {
    stop_object("randomForest's format can't hold this forest's infinite split points.")
  }
  is_mixed <- vapply(trees, `[[`, TRUE, "has_entries")
  if (any(is_mixed)) {
    # Even fully grown trees have the odd mixed leaf.
    (if (mean(is_mixed) > 0.25) warn_smelt else inform_smelt)(c(
      "randomForest's format can't hold the class shares of a leaf that has several classes.",
      i = "Such a leaf will vote for its majority class, so some probabilities will differ."
    ))
  }
  converted <- unclass(x)[!names(x) %in% c("smelt", "format_version")]
  converted$forest <- padded_forest(x, trees)
  if (!is.null(converted[["proximity"]])) {
    converted$proximity <- as.matrix(converted$proximity)
  }
  structure(
    converted, class = c(if (!is.null(x[["terms"]])) "randomForest.formula", "randomForest")
  )
}

check_convertible <- function(forest) {
  if (!is.null(forest[["event_times"]]) || !is.null(forest$smelt$adjustment$calibration)) {
    stop_object("randomForest's format can't hold survival curves, or a calibration.")
  }
  if (any(forest$smelt$seen$has_missing)) {
    stop_object(c(
      "randomForest's format can't hold the directions that the forest learned for missing values.",
      i = "Impute them before growing it, for example with {.fn na.roughfix}."
    ))
  }
  wide <- names(which(forest$forest$ncat > mask_levels))
  if (length(wide) > 0) {
    stop_object(
      "randomForest's format can't hold the over {mask_levels} levels of {.field {wide}}."
    )
  }
  spread <- setdiff(names(forest$smelt$recipe$expressions), forest$smelt$schema$names)
  if (length(spread) > 0) {
    stop_object("randomForest's format can't hold the matrix term{?s} {.field {spread}}.")
  }
}

# Matrices of nodes by trees, padded with zeros.
padded_forest <- function(forest, trees) {
  size <- forest$forest$nrnodes
  padded <- function(field, type) {
    pad <- function(tree) as.vector(c(field(tree), numeric(size - length(tree$left))), type)
    matrix(unlist(lapply(trees, pad)), size)
  }
  is_regression <- !has_classes(forest)
  inner <- split_status(forest)
  left <- padded(function(tree) tree$left, "integer")
  right <- left + (left > 0)
  common <- c(forest$forest[c("ndbigtree", "nrnodes", "ntree", "ncat", "xlevels")], list(
    nodestatus = padded(function(tree) ifelse(tree$left == 0, -1, inner), "integer"),
    bestvar = padded(function(tree) tree$column, "integer"),
    xbestsplit = padded(function(tree) tree$point, "double"),
    nodepred = padded(function(tree) tree$prediction, if (is_regression) "double" else "integer")
  ))
  if (is_regression) {
    return(c(common, list(leftDaughter = left, rightDaughter = right)))
  }
  count <- length(forest$classes)
  weights <- forest$smelt$outcome$class_weights
  c(common, list(
    treemap = array(rbind(left, right), c(size, 2, length(trees))), nclass = count,
    pid = replace(rep(1, count), forest$smelt$outcome$order[seq_along(weights)], weights),
    cutoff = forest$forest$cutoff, maxcat = max(forest$forest$ncat)
  ))
}
