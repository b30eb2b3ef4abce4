#' Margins of a classification forest
#'
#' A row's margin is its true class's share of the out-of-bag votes, less the
#' greatest share of any other class. It is positive when the row is classified
#' correctly by majority.
#'
#' @param x A classification forest; or a matrix of votes, with a column a class.
#'   For `plot()`, the margins.
#' @param observed For a matrix of votes, a vector with each row's true class. A forest uses its
#'   own response, and warns if this differs.
#' @param sort `TRUE` or `FALSE`: plot the margins in increasing order?
#' @param ... For `plot()`, graphical parameters.
#' @returns A numeric vector of class `smelt_margin`, named by the true classes.
#' @examples
#' set.seed(1)
#' plot(margin(randomForest(Species ~ ., iris)))
#' @export
margin <- function(x, ...) {
  if (!missing(x) && (is_model(x) || is.matrix(x))) {
    return(margin.smelt_forest(x, ...))
  }
  hand_back("margin", x)
}

#' @rdname margin
#' @export
#' @rawNamespace S3method(randomForest::margin, smelt_forest)
margin.smelt_forest <- function(x, observed = NULL, ...) {
  if (is_model(x)) {
    x <- open_model(x, "x")
    y <- x$smelt$training$y
    if (!is.factor(y) || is.null(x$smelt$held_out)) {
      stop_object("Margins need a classification forest with out-of-bag votes.")
    }
    if (!is.null(observed) && !identical(as.character(observed), as.character(y))) {
      warn_smelt(c(
        "Ignoring {.arg observed}: a forest's margins are those of its own training rows.",
        i = "For other rows, call {.code margin(predict(forest, rows, \"prob\"), observed)}."
      ))
    }
    observed <- y
    x <- forest_scores_of(deciding_forest(x))
  }
  check_that(is.matrix(x) && is.numeric(x), x, "a forest or a matrix of votes", "x")
  shares <- unclass(x) / rowSums(x)
  observed <- as.character(check_length(observed, nrow(shares)))
  own <- cbind(seq_along(observed), match(observed, colnames(shares)))
  check_that(!anyNA(own), observed, "classes among the columns of the votes", "observed")
  others <- replace(shares, own, -Inf)
  best_other <- others[cbind(own[, 1], max.col(others, "first"))]
  structure(shares[own] - best_other, names = observed, class = "smelt_margin")
}

#' @rdname margin
#' @export
plot.smelt_margin <- function(x, sort = TRUE, ...) {
  values <- unclass(x)
  if (check_flag(sort)) {
    values <- sort(values)
  }
  classes <- printable_labels(factor(names(values)))
  colours <- class_colours(nlevels(classes))
  draw(
    graphics::plot,
    list(unname(values), col = colours[classes], pch = 20, xlab = "Row", ylab = "Margin"), ...
  )
  graphics::legend("bottomright", levels(classes), col = colours, pch = 20, bty = "n")
  invisible(x)
}

#' @export
print.smelt_margin <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}
