# What other features say about a set of features, in each row.
#
# Each feature gets terms that can follow a curve. The core gives their covariances, and all else is
# worked out from those. So a matrix of `terms` here has coefficients, and no row of the data.

# The chance that an independent set is taken to depend on others.
dependence_level <- 0.01

# A predictor's curve needs many pieces to follow a season, as far as rows and cost allow.
rows_per_piece <- 40
max_curve_pieces <- 40
max_curve_values <- 5e5

# The terms of so many sets share a matrix of covariances.
sets_at_once <- 100

# A term that varies by less than this, or keeps less than this share of its variance, is left with
# rounding errors alone.
least_variance <- 1e-12
least_new_variance <- 1e-8

# For each set, a matrix of what the `predictors` say about it in each row, or NULL for nothing.
matching_keys <- function(data, sets, predictors, roles) {
  weights <- roles[["weights"]] %||% rep(1, nrow(data))
  weights <- weights / sum(weights)
  groups <- roles[["groups"]]
  groups <- if (!is.null(groups)) number_as_met(groups)
  counts <- list(rows = effective_rows(weights))
  counts$subjects <- if (!is.null(groups)) effective_rows(rowsum(weights, groups))
  used <- intersect(c(predictors, unlist(sets)), names(data))
  predictors <- intersect(predictors, used)
  if (length(predictors) == 0) {
    return(list())
  }
  coarse <- min(ceiling(nrow(data)^(1 / 3) / 2), 8)
  affordable <- min(max_curve_pieces, max_curve_values / nrow(data) / length(used))
  fine <- floor(min(nrow(data) / rows_per_piece, affordable))
  pool <- lapply(data[predictors], curved_column, max(fine, coarse))
  keys_of <- function(sets) {
    members <- setdiff(intersect(unlist(sets), used), if (fine <= coarse) predictors)
    columns <- c(pool, lapply(data[members], curved_column, coarse))
    space <- c(term_space(columns, length(pool), weights, groups), counts)
    keys <- lapply(sets, matching_coefficients, space)
    widths <- lengths(keys) / max(nrow(space$all), 1)
    if (sum(widths) == 0) {
      return(keys)
    }
    coefficients <- space$as_given(do.call(cbind, keys))
    values <- run_core(rust_curve_values, columns, weights, coefficients, task = "Matching rows")
    lapply(places_of(widths), function(at) if (length(at) > 0) values[, at, drop = FALSE])
  }
  do.call(c, unname(lapply(in_parts(sets, sets_at_once), keys_of)))
}

# The places of consecutive runs of these `sizes`.
places_of <- function(sizes) {
  Map(function(size, end) end - size + seq_len(size), sizes, cumsum(sizes))
}

# A column for the core, which gives it a `size` of terms: those of a curve of so many `pieces` and
# of where it is missing, or those of its commonest levels.
curved_column <- function(x, pieces) {
  if (!is.factor(x) && !is.character(x)) {
    values <- as.double(unclass(x))
    return(list(values = values, has_levels = FALSE, count = pieces, size = pieces + 2))
  }
  codes <- number_as_met(if (is.factor(x)) as.integer(x) else x)
  common <- order(-tabulate(codes))
  count <- max(min(length(common), length(x) %/% 4, 100), 1)
  list(values = as.double(order(common))[codes], has_levels = TRUE, count = count, size = count)
}

# The covariances of the terms of some `columns`, in `all` and `between` groups, once those of each
# column are orthonormal. The first columns are the `pool`, and the last of each name has its `own`
# terms. `as_given()` turns coefficients of such terms into those of the core's.
term_space <- function(columns, pooled, weights, groups) {
  given <- run_core(rust_curve_covariances, columns, weights, groups, task = "Matching rows")
  before <- places_of(vapply(columns, `[[`, 1, "size"))
  bases <- lapply(before, function(at) {
    covariances <- given$all[at, at, drop = FALSE]
    variances <- diag(covariances)
    scales <- 1 / sqrt(replace(variances, variances < least_variance, Inf))
    orthonormal(diag(scales, length(at)), covariances)
  })
  after <- places_of(vapply(bases, ncol, 1L))
  by_column <- function(product, values, places) {
    of_column <- function(basis, at) product(basis, values[at, , drop = FALSE])
    do.call(rbind, Map(of_column, bases, places))
  }
  changed <- function(covariances) {
    by_column(crossprod, t(by_column(crossprod, covariances, before)), before)
  }
  pool <- after[seq_len(pooled)]
  list(
    all = changed(given$all), between = if (!is.null(groups)) changed(given$between),
    pool = pool, owner = rep(names(pool), lengths(pool)),
    own = after[!duplicated(names(after), fromLast = TRUE)],
    as_given = function(coefficients) by_column(`%*%`, coefficients, after)
  )
}

# Uncorrelated terms of variance 1 that span the same as `terms`, whose variances are at most 1.
orthonormal <- function(terms, covariances) {
  products <- crossprod(terms, covariances %*% terms)
  basis <- products[, 0, drop = FALSE]
  for (term in which(diag(products) > least_new_variance)) {
    parts <- crossprod(basis, products[, term])
    left <- products[term, term] - sum(parts^2)
    if (left > least_new_variance) {
      basis <- cbind(basis, replace(-basis %*% parts, term, 1) / sqrt(left))
    }
  }
  terms %*% basis
}

# Adds features of the pool while they predict the terms of a `set`. Its key is their canonical
# variates, each scaled by how well it predicts.
matching_coefficients <- function(set, space) {
  at <- unlist(space$own[intersect(set, names(space$own))], use.names = FALSE)
  if (length(at) == 0 || length(space$owner) == 0) {
    return(NULL)
  }
  chosen <- character()
  left <- own <- orthonormal(diag(length(at)), space$all[at, at, drop = FALSE])
  terms <- own[, 0, drop = FALSE]
  while (ncol(left) > 0 && sum(space$owner %in% chosen) < space$rows / 4) {
    log_p <- dependence_tests(left, at, space)
    log_p <- log_p[!names(log_p) %in% c(set, chosen)]
    if (!any(log_p < log(dependence_level / length(log_p)))) {
      break
    }
    chosen <- c(chosen, names(which.min(log_p)))
    new <- space$pool[[names(which.min(log_p))]]
    more <- rbind(matrix(0, length(at), length(new)), diag(length(new)))
    padded <- function(terms) rbind(terms, matrix(0, length(new), ncol(terms)))
    own <- padded(own)
    terms <- padded(terms)
    at <- c(at, new)
    covariances <- space$all[at, at]
    more <- more - terms %*% crossprod(terms, covariances %*% more)
    terms <- cbind(terms, orthonormal(more, covariances))
    correlations <- crossprod(terms, covariances %*% own)
    left <- orthonormal(own - terms %*% correlations, covariances)
  }
  if (length(chosen) == 0) {
    return(NULL)
  }
  pairs <- svd(correlations, min(dim(correlations), 4), 0)
  shares <- pairs$d[seq_len(ncol(pairs$u))]^2
  chance <- min(sum(sqrt(dim(correlations)))^2 / space$rows, shares[1] / 2)
  scales <- sqrt(pmax(shares - chance, 0) / pmax(1 - shares, 1e-4))
  coefficients <- matrix(0, nrow(space$all), length(scales))
  coefficients[at, ] <- terms %*% (pairs$u * rep(scales, each = ncol(terms)))
  coefficients
}

# For each feature of the pool, the log p-value of its link with some `terms`, whose coefficients
# are of those `at` some places: by all their correlations, or by that of the first terms alone,
# which finds a monotone link sooner.
dependence_tests <- function(terms, at, space) {
  pool <- seq_along(space$owner)
  variances <- 1 / space$rows
  if (!is.null(space$between)) {
    shares <- colSums(terms * (space$between[at, at, drop = FALSE] %*% terms))
    variances <- variances + outer(diag(space$between)[pool], shares) / space$subjects
  }
  squares <- (space$all[pool, at, drop = FALSE] %*% terms)^2 / variances
  sums <- rowsum(cbind(rowSums(squares), ncol(terms)), space$owner, reorder = FALSE)
  tail <- function(...) stats::pchisq(..., lower.tail = FALSE, log.p = TRUE)
  first <- squares[!duplicated(space$owner), 1]
  set_names(pmin(tail(sums[, 1], sums[, 2]), tail(first, 1)) + log(2), rownames(sums))
}

# For each of some `keys`, the rows of each cell of neighbours. A cell keeps a few subjects that
# have weight.
matched_cells <- function(keys, roles) {
  if (length(keys) == 0) {
    return(list())
  }
  rows <- nrow(keys[[1]])
  subjects <- roles[["groups"]]
  subjects <- if (is.null(subjects)) seq_len(rows) else number_as_met(subjects)
  subjects[(roles[["weights"]] %||% 1) == 0] <- 0L
  least <- as.integer(ceiling(max(sqrt(sum(tabulate(subjects) > 0)) / 8, 3)))
  found <- run_core(rust_matched_cells, keys, subjects, least, task = "Matching rows")
  cells <- lapply(places_of(found$sizes), function(at) found$rows[at])
  split(cells, (cumsum(found$sizes) - 1L) %/% rows)
}
