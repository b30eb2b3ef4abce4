# Samples of held-out scores, whose quantiles hold for new rows.

# The known `values` in order and, if they have weights, the `chances` that a new one lies below.
# So many `dependent` values are worth one.
new_sample <- function(values, weights = NULL, dependent = 1) {
  order <- order(values, na.last = NA)
  weights <- weights[order]
  if (is.null(weights)) {
    return(list(values = values[order], size = length(order)))
  }
  typical <- dependent * sum(weights^2) / sum(weights)
  chances <- (cumsum(weights) + (typical - weights) / 2) / (sum(weights) + typical)
  list(values = values[order], size = sum(weights) / typical, chances = cummax(chances))
}

# The probabilities `p`, held between those of a sample's first and last rows.
within_sample <- function(p, sample) {
  pmin(pmax(p, 1 / (sample$size + 1)), sample$size / (sample$size + 1))
}

# The value below which a new one falls with probability `p`, given a `sample` of some like it.
exchangeable_quantile <- function(sample, p) {
  sorted <- sample$values
  position <- if (is.null(sample[["chances"]]) || length(sorted) < 2) {
    pmin(pmax(p * (length(sorted) + 1), 1), length(sorted))
  } else {
    # Beyond these lie only rows that hardly count.
    p <- within_sample(p, sample)
    stats::approx(sample$chances, seq_along(sorted), p, rule = 2, ties = "ordered")$y
  }
  below <- sorted[floor(position)]
  below + (position %% 1) * (sorted[ceiling(position)] - below)
}

# A stratum has so many rows, if that leaves no more than so many strata.
stratum_rows <- 70
max_strata <- 10

# A sample of the `scores` of rows with these `totals`. Errors differ between low and high
# predictions, so it also has `strata` of those, each with its middle prediction among the `knots`.
stratified_sample <- function(scores, totals, roles) {
  known <- which(!is.na(scores))
  scores <- scores[known]
  fits <- totals$means[known]
  spreads <- tree_spread(totals)[known]
  roles <- independent_units(role_rows(roles, known))
  weights <- roles[["weights"]] %||% rep(1, length(known))
  if (length(known) == 0) {
    return(new_sample(scores))
  }
  dependent <- design_effect(scores, roles)
  counted <- function(rows) weights[rows] * informative_share(spreads[rows], weights[rows])
  whole <- new_sample(scores, counted(TRUE), dependent)
  whole$rows <- effective_rows(weights) / dependent
  count <- min(whole$rows %/% stratum_rows, max_strata)
  if (count < 2) {
    return(whole)
  }
  breaks <- exchangeable_quantile(new_sample(fits, weights), seq_len(count - 1) / count)
  members <- unname(split(seq_along(fits), findInterval(fits, cummax(breaks), left.open = TRUE)))
  members <- Filter(function(rows) effective_rows(counted(rows)) >= 10 * dependent, members)
  middle <- function(rows) exchangeable_quantile(new_sample(fits[rows], counted(rows)), 0.5)
  c(whole, if (length(members) > 1) list(
    knots = vapply(members, middle, 1),
    strata = lapply(members, function(rows) new_sample(scores[rows], counted(rows), dependent))
  ))
}

# How many rows are worth one, as the `scores` of a group lie on the same side (Kish, 1965).
design_effect <- function(scores, roles) {
  if (is.null(roles[["groups"]])) {
    return(1)
  }
  weights <- roles[["weights"]] %||% rep(1, length(scores))
  ranks <- rank(scores)
  terms <- weights * (ranks - weighted_mean(ranks, weights))
  ratio <- sum(rowsum(terms, roles$groups)^2) / sum(terms^2)
  most <- effective_rows(weights) / effective_rows(c(rowsum(weights, roles$groups)))
  min(max(ratio, 1, na.rm = TRUE), most)
}

# The standard deviation of the trees' predictions.
tree_spread <- function(totals) {
  sqrt(totals$squares / pmax(totals$times, 1))
}

# Where the trees all agree on a point mass, any level covers the row. It must not pass for evidence
# about the rows that are in doubt.
informative_share <- function(spreads, weights) {
  usual <- weighted_mean(spreads, weights) / 5
  if (is.finite(usual) && usual > 0) pmax(pmin(spreads / usual, 1), 1e-9) else 1
}

# Refuses the probabilities `p` that leave less than one held-out row beyond them.
check_supported <- function(p, rows, what) {
  needed <- ceiling(1 / min(p, 1 - p, 1) - 1 - 1e-6)
  count <- floor(rows + 1e-6)
  if (count < needed) {
    stop_object("{what} needs {needed} independent held-out rows, and there are {count}.")
  }
}

# A sample's quantiles, as a matrix of its knots by `p`, or of one row if it has none. Beyond a
# stratum's own rows, they rise as those of the whole sample do.
quantiles_at_knots <- function(sample, p) {
  whole <- exchangeable_quantile(sample, p)
  do.call(rbind, lapply(sample[["strata"]], function(stratum) {
    within <- within_sample(p, stratum)
    exchangeable_quantile(stratum, within) + whole - exchangeable_quantile(sample, within)
  })) %||% matrix(whole, 1)
}

# The rows of `values`, which belong to some `knots`, interpolated to each of the `fits`.
between_knots <- function(values, knots, fits) {
  if (is.null(knots)) {
    return(values[rep(1, length(fits)), , drop = FALSE])
  }
  places <- stats::approx(knots, seq_along(knots), fits, rule = 2, ties = "ordered")$y
  low <- values[floor(places), , drop = FALSE]
  low + places %% 1 * (values[ceiling(places), , drop = FALSE] - low)
}
