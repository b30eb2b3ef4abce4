# A measure is a metric's `value` on some rows, with what its bounds need. `influence()` gives
# - `slopes`: the derivative of the value by the weight of each row;
# - `among`: NULL for all rows, or the rows on whose number the value mostly rests;
# - `unseen`: NULL, or the least and the greatest influence that one more of those could have;
# - `reach`: NULL, or how many times the greatest influence in the sample another may have.
new_measure <- function(value, influence = NULL) {
  list(value = if (is.finite(value)) value else NA_real_, influence = influence)
}

total_weight <- function(weights, rows) {
  if (is.null(weights)) length(rows) else sum(weights)
}

# The mean of some `terms`, which can take any value within the `limits`.
mean_measure <- function(terms, weights, limits = Inf) {
  value <- weighted_mean(terms, weights)
  new_measure(value, function() {
    list(
      slopes = (terms - value) / total_weight(weights, terms),
      unseen = if (all(is.finite(limits))) limits - value
    )
  })
}

# The share of `hits` among some rows.
share_measure <- function(hits, among, weights) {
  counted <- if (is.null(weights)) among else among * weights
  value <- sum(counted * hits) / sum(counted)
  new_measure(value, function() {
    list(slopes = among * (hits - value) / sum(counted), among = among > 0, unseen = 0:1 - value)
  })
}

# The mean of those `measures` that have a value. It rests on the one with the fewest rows.
mean_of_measures <- function(measures) {
  measures <- Filter(function(measure) !is.na(measure$value), measures)
  count <- length(measures)
  if (count == 1) {
    return(measures[[1]])
  }
  new_measure(mean(vapply(measures, `[[`, 1, "value")), function() {
    whole <- list(slopes = 0)
    for (measure in measures) {
      part <- measure$influence()
      whole$slopes <- whole$slopes + part$slopes / count
      if (!is.null(part$among) && sum(part$among) < sum(whole[["among"]] %||% Inf)) {
        whole[c("among", "unseen")] <- list(part$among, part$unseen / count)
      }
    }
    whole
  })
}

# Squares and products have so long a tail that a sample tends to miss the worst.
squares_reach <- 1.25

rmse_measure <- function(truth, predicted, weights) {
  squares <- (predicted - truth)^2
  value <- sqrt(weighted_mean(squares, weights))
  new_measure(value, function() {
    scale <- 2 * max(value, 1e-300) * total_weight(weights, truth)
    list(slopes = (squares - value^2) / scale, reach = squares_reach)
  })
}

r_squared_measure <- function(truth, predicted, weights) {
  squares <- (predicted - truth)^2
  spreads <- (truth - weighted_mean(truth, weights))^2
  variance <- weighted_mean(spreads, weights)
  left <- weighted_mean(squares, weights) / variance
  new_measure(1 - left, function() {
    scale <- variance * total_weight(weights, truth)
    list(slopes = (left * spreads - squares) / scale, reach = squares_reach)
  })
}
