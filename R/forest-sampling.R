# How each tree's rows are drawn. The units drawn are rows, or whole groups.

new_sampling <- function(y, rows, replace, sampsize, roles) {
  if (is.null(y)) {
    # Each synthetic row is drawn like the real row in the same position.
    roles <- lapply(roles, rep, 2)
    roles$groups <- if (!is.null(roles[["groups"]])) {
      roles$groups + rep(c(0L, max(roles$groups)), each = rows)
    }
    y <- gl(2, rows)
    rows <- 2 * rows
  }
  unit <- roles[["groups"]]
  strata <- roles[["strata"]]
  by_unit <- function(values, arg) {
    if (is.null(unit) || is.null(values)) values else constant_by_group(values, unit, arg)
  }
  units <- if (is.null(unit)) rows else max(unit)
  weights <- by_unit(roles[["weights"]], "weights")
  replace <- check_flag(replace)

  if (length(sampsize) > 1) {
    strata <- strata %||% if (is.factor(y)) y
    check_that(!is.null(strata), sampsize, "one number, unless there are strata", "sampsize")
    strata <- by_unit(strata, "strata")
    if (length(sampsize) != nlevels(strata)) {
      strata <- droplevels(strata)
    }
    sizes <- floor(by_label(sampsize, levels(strata), "sampsize", min = 0))
  } else {
    if (!is.null(strata)) {
      warn_smelt("{.arg strata} has no effect unless {.arg sampsize} has a size for each stratum.")
    }
    strata <- `attr<-`(rep(1L, units), "levels", "the data")
    worth <- if (is.null(weights)) units else weighted_size(weights)
    default <- if (replace) worth else ceiling(0.632 * worth)
    sizes <- whole_size(sampsize %||% default, "sampsize")
  }
  stratum <- factor_codes(strata)
  labels <- attr(strata, "levels")
  drawable <- if (is.null(weights)) stratum else stratum[weights > 0]
  check_sizes(sizes, tabulate(drawable, length(labels)), labels, replace)
  most_draws <- sum(sizes) * if (is.null(unit)) 1 else max(tabulate(unit))
  if (most_draws > .Machine$integer.max && sum(sizes) > units) {
    stop_size("{.arg sampsize} asks for more than 2 billion rows a tree.")
  }
  list(stratum = stratum, sizes = sizes, weights = weights, unit = unit, replace = replace)
}

# The number of equal rows that would be drawn as evenly: the exponential of the weights' entropy.
# A larger sample would repeat the heavy rows, and a tree gives the same room to one row as to its
# copies. A few very heavy rows must not starve the others, though.
weighted_size <- function(weights) {
  counted <- weights[counted_rows(seq_along(weights), weights)]
  shares <- counted / sum(counted)
  round(max(exp(-sum(shares * log(shares))), length(shares) / 4))
}

constant_by_group <- function(values, unit, arg) {
  firsts <- values[!duplicated(unit)]
  if (any(values != firsts[unit])) {
    stop_argument("{.arg {arg}} must be constant within each of the {.arg groups}.", arg = arg)
  }
  firsts
}

check_sizes <- function(sizes, available, labels, replace) {
  check_that(sum(sizes) >= 1, sizes, "at least 1 in all", "sampsize")
  short <- which(if (replace) sizes > 0 & available == 0 else sizes > available)[1]
  if (!is.na(short)) {
    stop_argument(
      "{.arg sampsize} asks for {sizes[short]} from {.val {labels[short]}}, which has only
      {available[short]} to draw.",
      arg = "sampsize"
    )
  }
}

# The classes whose rows are out of bag in less than a `share` of the trees, as under a balanced
# `sampsize` that takes all of the rarest. With folds, those that none has tested.
classes_in_every_bag <- function(forest, share = 0.05) {
  times <- forest$smelt$held_out$times
  y <- judged_response(forest)
  if (!is.factor(y) || is.null(times)) {
    return(character())
  }
  rows <- tabulate(y, nlevels(y))
  left_out <- vapply(split(times, y), sum, 1)
  if (!is.null(forest$smelt$held_out[["folds"]])) {
    return(levels(y)[rows > 0 & left_out == 0])
  }
  # With few rows and trees, that may be chance.
  levels(y)[rows * forest$ntree >= 50 & left_out < share * rows * forest$ntree]
}

# Figures without one of the classes would be those of another population.
lacks_held_out_class <- function(forest) {
  length(classes_in_every_bag(forest, 1e-9)) > 0
}

# Two copies are both out of bag so often, in a bootstrap.
least_chance_out <- exp(-2)

# The `sampling` with its sets of `copies`. Rows are drawn one by one as ever, so that oversampling
# has its usual effect. A large set would then be in every bag, and so is withheld from some trees.
with_copies <- function(sampling, copies) {
  if (!is.null(copies)) {
    weights <- sampling$weights %||% rep(1, length(copies))
    stratum <- sampling$stratum
    totals <- if (all(stratum == 1)) sum(weights) else stats::ave(weights, stratum, FUN = sum)
    draws <- sampling$sizes[stratum] * weights / pmax.int(totals, .Machine$double.xmin)
    log_out <- if (sampling$replace) -draws else log(pmax.int(1 - draws, 0))
    all_out <- exp(c(rowsum(log_out, copies)))
    wanted <- pmin.int(exp(log_out[!duplicated(copies)]), least_chance_out)
    withheld <- replace((wanted - all_out) / (1 - all_out), all_out >= wanted, 0)
    copies <- list(sets = copies, withheld = withheld)
  }
  c(sampling, list(copies = copies))
}
