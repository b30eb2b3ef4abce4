# The response of a forest. The core numbers classes by training frequency and
# then by first appearance, so ties break the same way under any level order:
# `outcome$order` gives the position in `classes` of each of its numbers.

new_outcome <- function(y, rows, classwt, cutoff, norm.votes) {
  if (is.null(y)) {
    outcome <- list(type = "unsupervised", classes = c("1", "2"), order = 1:2)
    return(c(outcome, list(cutoff = c(0.5, 0.5), norm.votes = norm.votes)))
  }
  y <- read_response(y, rows, "y")$values
  if (!is.factor(y)) {
    if (length(unique(utils::head(y, 1000))) <= 5 && length(unique(y)) <= 5) {
      warn_smelt(c(
        "The response has five or fewer distinct values, but this is regression.",
        i = "For classification, make it a factor."
      ))
    }
    return(list(type = "regression", y = y))
  }
  counts <- tabulate(y, nlevels(y))
  if (sum(counts > 0) < 2) {
    stop_data("The response needs at least two classes.", column = "y")
  }
  check_size(as.double(rows) * nlevels(y), "The votes for the classes of the response")
  order <- order(-counts, match(seq_along(counts), as.integer(y)))
  list(
    type = "classification", y = y, classes = levels(y), order = order,
    class_weights = class_weights(classwt, counts, levels(y))[order[counts[order] > 0]],
    cutoff = check_cutoff(cutoff, levels(y)), norm.votes = norm.votes
  )
}

# One positive number for each of `labels`, matched by name if there are names.
by_label <- function(x, labels, arg, min = .Machine$double.xmin) {
  ok <- are_within(x, min, .Machine$double.xmax) && length(x) == length(labels)
  check_that(ok, x, paste("a positive number for each of", toString(labels, width = 60)), arg)
  if (is.null(names(x))) {
    return(duplicate(as.double(x)))
  }
  if (!setequal(names(x), labels)) {
    stop_argument("The names of {.arg {arg}} must be {.val {labels}}.", arg = arg)
  }
  as.double(x)[match(labels, names(x))]
}

class_weights <- function(classwt, counts, classes) {
  if (is.null(classwt)) {
    return(rep(1, length(counts)))
  }
  priors <- rep(0, length(counts))
  given <- if (length(classwt) == length(counts)) seq_along(counts) else which(counts > 0)
  priors[given] <- by_label(classwt, classes[given], "classwt")
  priors <- priors / max(priors[counts > 0]) * (counts > 0)
  pmax(priors / sum(priors), 1e-100) * sum(counts) / counts
}

check_cutoff <- function(cutoff, classes) {
  if (is.null(cutoff)) {
    return(rep(1 / length(classes), length(classes)))
  }
  cutoff <- by_label(cutoff, classes, "cutoff", min = 1e-100)
  check_that(sum(cutoff) <= 1 + 1e-8, cutoff, "numbers that sum to at most 1", "cutoff")
}

# A response as the core takes it.
core_targets <- function(y, outcome) {
  if (is.factor(y)) match(as.integer(y), outcome$order) - 1 else if (!is.null(y)) as.vector(y)
}
