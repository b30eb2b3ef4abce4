# The marginal test for rows that have weights or groups.
#
# A test is of the covariances between the terms of a column and those of the target. Terms are
# values, ranks or the indicators of levels. A selector's `test` says which:
# * `by_ranks`: whether numbers are replaced by their ranks.
# * `levels(scale, target)`: whether a column of that scale, and the target, are taken as levels.
# * `statistic(fit)`: the weighted score, from the result of `weighted_fit()`, or NULL for none.
new_test <- function(levels, statistic = NULL, by_ranks = FALSE) {
  list(levels = levels, statistic = statistic, by_ranks = by_ranks)
}

both_as_numbers <- function(scale, target) {
  c(FALSE, FALSE)
}

one_as_levels <- function(scale, target) {
  by_classes <- target == nominal_scale || (target == ordinal_scale && scale != nominal_scale)
  c(!by_classes && scale != interval_scale, by_classes)
}

# The commonest levels of a column, and of a target, that get a term.
max_tested_levels <- c(30, 10)

# Findings with the p-values, and under weights the scores, of the test of each column's `method`.
with_role_tests <- function(found, task, methods) {
  if (!has_roles(task)) {
    return(found)
  }
  methods <- rep_len(methods, length(task$scales))
  rows_of <- function(rows) {
    weights <- task$roles$weights[rows] %||% rep(1, length(rows))
    groups <- if (!is.null(task$roles$groups)) number_as_met(task$roles$groups[rows])
    list(y = as.double(task$y)[rows], weights = weights / sum(weights), groups = groups)
  }
  all_rows <- rows_of(seq_along(task$y))
  for (column in which(!is.na(found$score))) {
    test <- selector_table[[methods[column]]]$test
    x <- as.double(unclass(table_column(task$frame, task$frame$columns[column])))
    rows <- if (anyNA(x)) rows_of(which(!is.na(x))) else all_rows
    is_levels <- test$levels(task$scales[column], target_scale(task$y))
    x <- x[!is.na(x)]
    pair <- Map(tested_values, list(x, rows$y), is_levels, test$by_ranks, rows["weights"])
    if (!is.null(task$roles$weights) && !is.null(test$statistic)) {
      found$score[column] <- test$statistic(weighted_fit(pair, rows$weights, x))
    }
    terms <- Map(standard_terms, pair, max_tested_levels, rows["weights"])
    log_p <- role_test(terms[[1]], terms[[2]], rows$weights, rows$groups)
    # The smaller of two p-values is doubled, and where nothing can be tested, nothing is shown.
    found$log_p[column] <- min(log_p + log(sum(!is.na(log_p))), 0, na.rm = TRUE)
    if (test$by_ranks) {
      # Ranks have only so many orders.
      found$log_p[column] <- max(found$log_p[column], -lfactorial(length(x)))
    }
    found$note[column] <- ""
  }
  found
}

# Levels as integer codes, weighted mid-ranks, or numbers of a size that can be squared.
tested_values <- function(x, is_levels, by_ranks, weights) {
  if (is_levels) {
    return(number_as_met(x))
  }
  if (by_ranks) {
    codes <- match(x, sort.int(unique(x), method = "radix"))
    shares <- c(rowsum(weights, codes))
    return((cumsum(shares) - shares / 2)[codes])
  }
  x <- x / 2 - x[1] / 2
  x / max(abs(x))
}

# The `share` of the variance that one of a `pair` explains in the other, summed over the levels if
# both have some. With it come the effective `rows`, the number of `groups` that are compared, and
# the column's `values` and `weights`.
weighted_fit <- function(pair, weights, values) {
  pair <- pair[order(!vapply(pair, is.integer, TRUE))]
  terms <- if (is.integer(pair[[2]])) {
    indicators <- outer(pair[[2]], seq_len(max(pair[[2]])), "==")
    shares <- colSums(weights * indicators)
    t((t(indicators) - shares) / sqrt(shares))
  } else {
    standard_terms(pair[[2]], weights = weights)
  }
  share <- if (is.integer(pair[[1]])) {
    sum(rowsum(weights * terms, pair[[1]])^2 / c(rowsum(weights, pair[[1]])))
  } else {
    min(sum(weights * terms * standard_terms(pair[[1]], weights = weights))^2, 1)
  }
  list(
    share = share, rows = effective_rows(weights), values = values, weights = weights,
    groups = if (is.integer(pair[[1]])) max(pair[[1]]) else 2
  )
}

# A matrix of terms with mean 0 and variance 1. Two levels share one.
standard_terms <- function(x, most_levels = NULL, weights) {
  if (is.integer(x)) {
    common <- order(-rowsum(weights, x))
    x <- 1 * outer(x, utils::head(common, if (length(common) == 2) 1 else most_levels), "==")
  }
  standardised(as.matrix(x), weights)
}

# A term that varies by less than this is left with rounding errors alone.
least_variation <- 1e-10

# The `weights` add up to 1. A constant term becomes 0.
standardised <- function(terms, weights) {
  terms <- terms - rep(colSums(weights * terms), each = nrow(terms))
  spread <- sqrt(colSums(weights * terms^2))
  terms / rep(replace(spread, spread < least_variation, Inf), each = nrow(terms))
}

# Log p-values, or NA. With groups, an association may lie between their means or within them. The
# two are tested apart, as noise in one would hide an effect in the other.
role_test <- function(x, y, weights, groups) {
  if (is.null(groups)) {
    return(independent_test(x, y, weights))
  }
  sizes <- tabulate(groups)
  totals <- c(rowsum(weights, groups))
  means <- lapply(list(x, y), function(terms) rowsum(weights * terms, groups) / totals)
  within <- Map(function(terms, means) {
    terms <- terms - means[groups, , drop = FALSE]
    replace(terms, abs(terms) < least_variation, 0)
  }, list(x, y), means)
  shares <- totals / sizes / sum(totals / sizes)
  c(
    independent_test(standardised(means[[1]], shares), standardised(means[[2]], shares), shares),
    clustered_test(within[[1]], within[[2]], weights / sqrt(sizes[groups]), groups)
  )
}

# The product of each term of `x` with each term of `y`.
crossed_terms <- function(x, y) {
  x[, rep(seq_len(ncol(x)), ncol(y)), drop = FALSE] * y[, rep(seq_len(ncol(y)), each = ncol(x))]
}

# The t test of each weighted correlation. Its variance is that under independence, or the sandwich
# estimate where that is larger, as when a few rows make the correlation. Between normal variables,
# a correlation of r raises that estimate by a share of 2 r^2, which is no sign of such rows.
independent_test <- function(x, y, weights) {
  rows <- effective_rows(weights)
  if (rows <= 2) {
    return(NA_real_)
  }
  products <- weights * crossed_terms(x, y)
  squares <- colSums(products)^2
  independent <- rep(colSums((weights * y)^2), each = ncol(x))
  sandwich <- colSums(products^2) - 2 * squares * independent
  variance <- pmax(independent, sandwich) - independent * pmin(squares, 1 - 1e-12)
  combined_test(squares / variance * (rows - 2) / rows, rows - 2, products)
}

# The t test of the groups' own covariances, so rows may depend on each other in any way. Groups can
# agree by chance, as when two rare values never meet, so the variance is at least that of
# independent rows.
clustered_test <- function(x, y, weights, groups) {
  sums <- rowsum(weights * crossed_terms(x, y), groups)
  counts <- colSums(sums != 0)
  squares <- colSums(sums)^2
  independent <- outer(colSums(weights * x^2) / sum(weights), colSums((weights * y)^2))
  variance <- pmax((counts * colSums(sums^2) - squares) / (counts - 1), c(independent))
  used <- counts > 1
  combined_test((squares / variance)[used], counts[used] - 1, sums[, used, drop = FALSE])
}

# One log p-value from the `squares` of t statistics. They become chi-squared, and their sum is
# scaled for the correlations of the `parts` that they add up (Satterthwaite, 1946).
combined_test <- function(squares, freedom, parts) {
  log_p <- suppressWarnings(stats::pf(squares, 1, freedom, lower.tail = FALSE, log.p = TRUE))
  sizes <- sqrt(colSums(parts^2))
  used <- which(sizes > 0)
  if (length(used) < 2) {
    return(log_p[used][1])
  }
  parts <- parts[, used] / rep(sizes[used], each = nrow(parts))
  scale <- sum(crossprod(parts)^2) / length(used)
  total <- sum(stats::qchisq(log_p[used], 1, lower.tail = FALSE, log.p = TRUE))
  stats::pchisq(total / scale, length(used) / scale, lower.tail = FALSE, log.p = TRUE)
}
