# Which rows of `x` pass through each node of a `tree_table()`, as rows by nodes.
rows_by_node <- function(tree, x) {
  passes <- matrix(TRUE, nrow(x), nrow(tree))
  for (node in which(!is.na(tree$left))) {
    values <- x[[tree$column[node]]]
    goes_left <- if (is.na(tree$threshold[node])) {
      values %in% tree$left_levels[[node]]
    } else {
      as.numeric(values) <= tree$threshold[node]
    }
    goes_left[is.na(values)] <- tree$missing_left[node]
    passes[, tree$left[node]] <- passes[, node] & goes_left
    passes[, tree$right[node]] <- passes[, node] & !goes_left
  }
  passes
}
