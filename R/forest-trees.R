#' One tree of a forest, as a table
#'
#' Nodes are numbered breadth-first from the root, which is 1. A value up to the
#' `split point` goes left. For a factor the split point is a bit mask, in which
#' bit `l - 1` is set if level `l` goes left.
#'
#' A mask holds at most 53 levels. For a wider factor the split point is `NA`, and
#' the attribute `"left_levels"` lists, for every node, the levels that go left. If
#' the training data had missing values, the attribute `"missing_left"` says for
#' every node whether they go left.
#'
#' @param rfobj A forest from [randomForest()], or a pipeline, whose forest is then meant.
#' @param k A whole number: which tree.
#' @param labelVar `TRUE` or `FALSE`: name the variables and classes?
#' @returns A matrix, or with `labelVar` a data frame, with a row for each node:
#'   `left daughter`, `right daughter`, `split var`, `split point`, `status` (-1 in a
#'   leaf; otherwise 1 in classification and -3 in the others) and `prediction`, which is the
#'   majority class, the mean or the risk.
#' @examples
#' set.seed(1)
#' getTree(randomForest(Species ~ ., iris, maxnodes = 4), k = 1, labelVar = TRUE)
#' @export
getTree <- function(rfobj, k = 1, labelVar = FALSE) {
  if (!is_model(rfobj)) {
    return(hand_back("getTree", rfobj))
  }
  rfobj <- open_trees(rfobj)
  nodes <- tree_nodes(rfobj, check_count(k, max = length(rfobj$forest$trees)))
  tree <- cbind(
    `left daughter` = nodes$left, `right daughter` = nodes$left + (nodes$left > 0),
    `split var` = nodes$column, `split point` = nodes$point,
    status = c(-1, split_status(rfobj))[1 + (nodes$left > 0)],
    prediction = nodes$prediction
  )
  dimnames(tree)[[1]] <- seq_along(nodes$left)
  if (check_flag(labelVar)) {
    label <- function(labels, positions) labels[replace(positions, positions == 0, NA)]
    columns <- lapply(set_names(colnames(tree)), function(name) as.vector(tree[, name]))
    columns$`split var` <- factor(label(rfobj$smelt$schema$names, nodes$column))
    if (has_classes(rfobj)) {
      columns$prediction <- label(rfobj$classes, nodes$prediction)
    }
    tree <- `attr<-`(as_plain_frame(columns, nrow(tree)), "row.names", rownames(tree))
  }
  attr(tree, "left_levels") <- if (anyNA(nodes$point)) nodes$left_levels
  attr(tree, "missing_left") <- if (any(rfobj$smelt$seen$has_missing)) nodes$missing_left
  tree
}

mask_levels <- 53

split_status <- function(forest) {
  if (has_classes(forest)) 1 else -3
}

# A tree's nodes, with levels and classes numbered as the user declared them.
tree_nodes <- function(forest, k) {
  nodes <- call_core(rust_tree_table, forest$forest$trees[[k]])
  is_leaf <- nodes$left == 0
  by_levels <- which(!is_leaf & is.na(nodes$threshold))
  if (length(by_levels) != length(nodes$levels) || any(nodes$column > length(forest$forest$ncat))) {
    stop_damaged()
  }
  point <- replace(nodes$threshold, is_leaf, 0)
  missing_left <- replace(!nodes$missing_right, is_leaf, NA)
  left_levels <- vector("list", length(is_leaf))
  for (index in seq_along(by_levels)) {
    node <- by_levels[index]
    codes <- nodes$levels[[index]]
    left <- forest$smelt$schema$levels[[nodes$column[node]]][codes]
    declared <- forest$forest$xlevels[[nodes$column[node]]]
    point[node] <- if (length(declared) > mask_levels) NA else sum(2^(match(left, declared) - 1))
    missing_left[node] <- any(codes == 0)
    left_levels[node] <- list(left)
  }
  prediction <- nodes$value
  if (has_classes(forest)) {
    prediction <- replace(
      numeric(length(is_leaf)), is_leaf, forest$smelt$outcome$order[prediction[is_leaf] + 1]
    )
  }
  list(
    has_entries = nodes$has_entries,
    left = nodes$left, column = nodes$column, prediction = prediction, missing_left = missing_left,
    point = point, left_levels = left_levels
  )
}

#' The sizes of a forest's trees, and the variables that they use
#'
#' @param x A forest from [randomForest()], or a pipeline, whose forest is then meant.
#' @param terminal `TRUE` or `FALSE`: count only the leaves?
#' @param by.tree `TRUE` or `FALSE`: answer for each tree apart?
#' @param count `TRUE` or `FALSE`: count each variable's splits, rather than list
#'   the positions of the variables that are used?
#' @returns `treesize()` gives a number for each tree. `varUsed()` gives a vector;
#'   with `by.tree`, a matrix of variables by trees, or a list of positions.
#' @examples
#' set.seed(1)
#' forest <- randomForest(Species ~ ., iris, ntree = 10)
#' treesize(forest)
#' varUsed(forest)
#' @export
treesize <- function(x, terminal = TRUE) {
  if (!is_model(x)) {
    return(hand_back("treesize", x))
  }
  nodes <- open_trees(x)$forest$ndbigtree
  if (check_flag(terminal)) (nodes + 1) / 2 else nodes
}

#' @rdname treesize
#' @export
varUsed <- function(x, by.tree = FALSE, count = TRUE) {
  if (!is_model(x)) {
    return(hand_back("varUsed", x))
  }
  x <- open_trees(x)
  width <- length(x$smelt$schema$names)
  columns <- lapply(x$forest$trees, split_columns)
  describe <- function(columns) {
    counts <- tabulate(columns, width)
    if (check_flag(count)) as.double(counts) else which(counts > 0)
  }
  if (!check_flag(by.tree)) {
    return(describe(unlist(columns)))
  }
  if (count) do.call(cbind, lapply(columns, describe)) else lapply(columns, describe)
}

split_columns <- function(tree) {
  call_core(rust_split_columns, tree)
}
