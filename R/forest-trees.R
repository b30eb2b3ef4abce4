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
  is_split <- nodes$left > 0
  tree <- list(
    `left daughter` = nodes$left, `right daughter` = nodes$left + is_split,
    `split var` = nodes$column, `split point` = nodes$point,
    status = is_split * (split_status(rfobj) + 1) - 1, prediction = nodes$prediction
  )
  rows <- as.character(seq_along(is_split))
  if (check_flag(labelVar)) {
    label <- function(labels, positions) labels[replace(positions, positions == 0, NA)]
    tree <- lapply(tree, as.double)
    names <- rfobj$smelt$schema$names
    used <- sort(names[tabulate(nodes$column, length(names)) > 0])
    codes <- label(match(names, used), nodes$column)
    tree$`split var` <- structure(codes, levels = used, class = "factor")
    if (has_classes(rfobj)) {
      tree$prediction <- label(rfobj$classes, nodes$prediction)
    }
    tree <- `attr<-`(as_plain_frame(tree, length(rows)), "row.names", rows)
  } else {
    tree <- do.call(cbind, tree)
    dimnames(tree)[[1]] <- rows
  }
  attr(tree, "left_levels") <- if (anyNA(nodes$point)) left_levels(rfobj, k, nodes)
  attr(tree, "missing_left") <- if (any(rfobj$smelt$seen$has_missing)) missing_left(nodes)
  tree
}

mask_levels <- 53

split_status <- function(forest) {
  if (has_classes(forest)) 1 else -3
}

# A tree's nodes, with levels and classes numbered as the user declared them.
tree_nodes <- function(forest, k) {
  nodes <- call_core(rust_tree_nodes, forest$forest$trees[[k]], level_bits(forest, k))
  nodes$prediction <- if (has_classes(forest)) {
    c(0, forest$smelt$outcome$order)[(nodes$value + 1) * (nodes$left == 0) + 1]
  } else {
    nodes$value
  }
  nodes
}

# For each factor of a tree that a mask can hold, what each code adds to the mask. Code 0 is NA.
level_bits <- function(forest, k) {
  levels <- forest$smelt$schema$levels
  counts <- forest$forest$ncat
  bits <- vector("list", length(counts))
  is_used <- split_counts(forest$forest$trees[k], length(counts)) > 0
  is_factor <- forest$smelt$schema$kinds %in% c("factor", "text")
  for (column in which(is_used & is_factor & counts <= mask_levels)) {
    bits[[column]] <- c(0, 2^(match(levels[[column]], forest$forest$xlevels[[column]]) - 1))
  }
  bits
}

missing_left <- function(nodes) {
  replace(nodes$missing_left == 1, nodes$left == 0, NA)
}

# For each of a tree's `nodes`, the levels that go left, or NULL unless it splits a factor.
left_levels <- function(forest, k, nodes) {
  schema <- forest$smelt$schema
  found <- call_core(rust_left_levels, forest$forest$trees[[k]])
  found <- lapply(found, `[`, found$code > 0)
  is_factor <- schema$kinds %in% c("factor", "text")
  splits <- which(c(FALSE, is_factor)[nodes$column + 1])
  levels <- replace(schema$levels, !is_factor, list(NULL))
  starts <- cumsum(c(0, lengths(levels)))[nodes$column[found$node]]
  labels <- as.character(unlist(levels, use.names = FALSE))[starts + found$code]
  by_split <- structure(match(found$node, splits), levels = as.character(splits), class = "factor")
  replace(vector("list", length(nodes$left)), splits, split(labels, by_split))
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
  describe <- function(trees) {
    counts <- split_counts(trees, width)
    if (count) counts else which(counts > 0)
  }
  check_flag(count)
  if (!check_flag(by.tree)) {
    return(describe(x$forest$trees))
  }
  by_tree <- lapply(x$forest$trees, function(tree) describe(list(tree)))
  if (count) do.call(cbind, by_tree) else by_tree
}

# How many splits of some `trees` test each of so many columns.
split_counts <- function(trees, width) {
  call_core(rust_split_counts, trees, width)
}
