# Whether a feature adds anything, given the others.
#
# A shuffle also breaks a feature's link with the others, so a mere proxy of a useful feature seems
# useful. Such a feature is shuffled again, among rows for which the others predict the same of it.

# Sets get a second test below this p-value. Features may predict them if their importance is
# positive, and they are among so many of the most significant.
retested_below <- 0.1
max_predicting_features <- 100

# The chance that an independent set is taken to depend on others.
dependence_level <- 0.01

# A predictor's curve needs many pieces to follow a season, as far as rows and cost allow.
rows_per_piece <- 40
max_curve_pieces <- 40
max_curve_values <- 5e5

# More draws would each need predictions of their own, and add little power.
max_matched_repeats <- 5

# `log_p` of each of the `sets`, raised to that of a second test where it `is_conditional`.
# `permute(sets, keys)` runs that test, on features that have the values in `data`.
conditional_tests <- function(log_p, sets, data, roles, permute) {
  tested <- which(log_p < log(retested_below))
  useful <- unique(unlist(sets[utils::head(order(log_p), sum(log_p < log(0.5), na.rm = TRUE))]))
  keys <- list()
  if (length(tested) > 0 && length(useful) > 1) {
    predictors <- utils::head(useful, max_predicting_features)
    keys <- matching_keys(data, sets[tested], predictors, roles)
  }
  tested <- tested[which(lengths(keys) > 0)]
  if (length(tested) > 0) {
    log_p[tested] <- pmax(log_p[tested], permute(sets[tested], Filter(length, keys))$log_p)
  }
  list(log_p = log_p, is_conditional = seq_along(sets) %in% tested)
}

# For each set, a matrix of what the `predictors` say about it in each row, or NULL for nothing.
matching_keys <- function(data, sets, predictors, roles) {
  weights <- roles[["weights"]] %||% rep(1, nrow(data))
  roles$weights <- weights / sum(weights)
  used <- intersect(c(predictors, unlist(sets)), names(data))
  terms_of <- function(features, pieces) {
    curves <- lapply(data[intersect(features, used)], curve_terms, pieces)
    Filter(ncol, lapply(curves, orthonormal, roles$weights))
  }
  coarse <- min(ceiling(nrow(data)^(1 / 3) / 2), 8)
  affordable <- min(max_curve_pieces, max_curve_values / nrow(data) / length(used))
  fine <- floor(min(nrow(data) / rows_per_piece, affordable))
  terms <- terms_of(used, coarse)
  predictors <- if (fine > coarse) {
    terms_of(predictors, fine)
  } else {
    terms[intersect(predictors, names(terms))]
  }
  if (length(predictors) == 0) {
    return(list())
  }
  pool <- list(
    terms = do.call(cbind, predictors), owner = rep(names(predictors), vapply(predictors, ncol, 1L))
  )
  pool$between <- between_shares(pool$terms, roles)
  lapply(sets, function(set) {
    own <- do.call(cbind, terms[intersect(set, names(terms))])
    if (!is.null(own)) matching_key(orthonormal(own, roles$weights), set, pool, roles)
  })
}

# Columns that can follow a curve in `x`, its commonest levels, and where it is missing.
curve_terms <- function(x, pieces) {
  if (is.factor(x) || is.character(x)) {
    codes <- number_as_met(as.character(x))
    common <- utils::head(order(-tabulate(codes)), min(length(x) / 4, 100))
    return(1 * outer(codes, common, "=="))
  }
  x <- as.double(unclass(x))
  ranks <- (rank(x, na.last = "keep") - 0.5) / sum(!is.na(x))
  hinges <- pmax(outer(ranks, (seq_len(pieces) - 1) / pieces, "-"), 0)
  terms <- cbind(hinges, x / max(abs(x[is.finite(x)]), 0), is.na(x))
  replace(terms, !is.finite(terms), 0)
}

# A term that varies by less than this is left with rounding errors alone.
least_variation <- 1e-10

# The `weights` add up to 1. A constant term becomes 0.
standardised <- function(terms, weights) {
  terms <- terms - rep(colSums(weights * terms), each = nrow(terms))
  spread <- sqrt(colSums(weights * terms^2))
  terms / rep(replace(spread, spread < least_variation, Inf), each = nrow(terms))
}

# Uncorrelated terms with mean 0 and variance 1 that span the same. The `weights` add up to 1.
orthonormal <- function(terms, weights) {
  terms <- standardised(terms, weights)
  parts <- qr(terms * sqrt(weights), tol = 1e-5)
  kept <- seq_len(parts$rank)
  terms <- terms[, parts$pivot[kept], drop = FALSE]
  if (parts$rank == 0) terms else terms %*% backsolve(parts$qr, diag(parts$rank), parts$rank)
}

# The orthonormal `terms`, followed by what `more` of them add.
with_terms <- function(terms, more, weights) {
  more <- more - terms %*% crossprod(terms, weights * more)
  is_new <- colSums(weights * more^2) > 1e-10
  cbind(terms, orthonormal(more[, is_new, drop = FALSE], weights))
}

# The share of each term's variance that lies between subjects.
between_shares <- function(terms, roles) {
  if (is.null(roles[["groups"]])) {
    return(numeric(ncol(terms)))
  }
  totals <- c(rowsum(roles$weights, roles$groups))
  colSums(rowsum(roles$weights * terms, roles$groups)^2 / totals, na.rm = TRUE)
}

# Adds features of the `pool` while they predict the `own` terms of a set. The key is their
# canonical variates, each scaled by how well it predicts.
matching_key <- function(own, set, pool, roles) {
  weights <- roles$weights
  chosen <- character()
  left <- own
  terms <- own[, 0, drop = FALSE]
  while (ncol(left) > 0 && sum(pool$owner %in% chosen) < effective_rows(weights) / 4) {
    log_p <- dependence_tests(left, pool, roles)
    log_p <- log_p[!names(log_p) %in% c(set, chosen)]
    if (!any(log_p < log(dependence_level / length(log_p)))) {
      break
    }
    chosen <- c(chosen, names(which.min(log_p)))
    terms <- with_terms(terms, pool$terms[, pool$owner == names(which.min(log_p))], weights)
    correlations <- crossprod(terms, weights * own)
    left <- orthonormal(own - terms %*% correlations, weights)
  }
  if (length(chosen) == 0) {
    return(NULL)
  }
  pairs <- svd(correlations, min(dim(correlations), 4), 0)
  shares <- pairs$d[seq_len(ncol(pairs$u))]^2
  chance <- min(sum(sqrt(dim(correlations)))^2 / effective_rows(weights), shares[1] / 2)
  scales <- sqrt(pmax(shares - chance, 0) / pmax(1 - shares, 1e-4))
  # Rows with the same predictors must tie, whatever the rounding.
  round(terms %*% (pairs$u * rep(scales, each = ncol(terms))), 8)
}

# For each feature of the `pool`, the log p-value of its link with some `terms`: by all their
# correlations, or by that of the first terms alone, which finds a monotone link sooner.
dependence_tests <- function(terms, pool, roles) {
  weights <- roles$weights
  subjects <- effective_rows(rowsum(weights, roles[["groups"]] %||% seq_along(weights)))
  variances <- 1 / effective_rows(weights) +
    outer(pool$between, between_shares(terms, roles)) / subjects
  squares <- crossprod(pool$terms, weights * terms)^2 / variances
  sums <- rowsum(cbind(rowSums(squares), ncol(terms)), pool$owner, reorder = FALSE)
  tail <- function(...) stats::pchisq(..., lower.tail = FALSE, log.p = TRUE)
  first <- squares[!duplicated(pool$owner), 1]
  set_names(pmin(tail(sums[, 1], sums[, 2]), tail(first, 1)) + log(2), rownames(sums))
}

# The rows of each cell of neighbours. A cell is halved along its widest `key`, never between
# ties, while each half keeps a few subjects that have weight.
matched_cells <- function(key, roles) {
  subjects <- roles[["groups"]] %||% seq_len(nrow(key))
  subjects[(roles[["weights"]] %||% 1) == 0] <- NA
  least <- max(sqrt(length(unique(subjects))) / 8, 3)
  halve <- function(rows) {
    if (length(rows) < 2 * least) {
      return(list(rows))
    }
    part <- key[rows, , drop = FALSE]
    along <- part[, which.max(colMeans(part^2) - colMeans(part)^2)]
    ranking <- order(along, method = "radix")
    rows <- rows[ranking]
    count <- function(subjects) cumsum(!duplicated(subjects) & !is.na(subjects))
    smaller <- pmin(count(subjects[rows]), c(rev(count(rev(subjects[rows])))[-1], 0))
    cuts <- which(smaller >= least & c(diff(along[ranking]) > 0, FALSE))
    if (length(cuts) == 0) {
      return(list(rows))
    }
    first <- seq_len(cuts[which.min(abs(cuts - length(rows) / 2))])
    c(halve(rows[first]), halve(rows[-first]))
  }
  halve(seq_len(nrow(key)))
}

# As shuffled_rises(), with donors that match by each set's `keys`.
matched_rises <- function(judge, sets, repeats, keys) {
  repeats <- min(repeats, max_matched_repeats)
  aggregate <- function(pass) forest_kind(judge$forest)$aggregate(pass, judge$forest$smelt$outcome)
  losses_of <- function(set, cells) {
    pass <- judge$pass
    donors <- integer(pass$frame$rows)
    donors[unlist(cells)] <- unlist(lapply(cells, drawn_donors, judge$roles[["weights"]]))
    totals <- judge$totals
    if (!is.null(pass$out_of_bag)) {
      # With its neighbour's value a row is nearly that neighbour, which a tree must not have seen.
      totals <- aggregate(out_of_both_bags(pass, donors))
      alone <- which(totals$times == 0)
      donors[alone] <- alone
      pass <- out_of_both_bags(pass, donors)
      totals <- if (length(alone) > 0) aggregate(pass) else totals
    }
    shuffled <- shuffled_totals(judge$forest, pass, totals, list(set), donors)
    cbind(judge$losses_of(totals), judge$losses_of(shuffled(1)))
  }
  vapply(seq_along(sets), function(set) {
    cells <- matched_cells(keys[[set]], judge$roles)
    losses <- Reduce(`+`, lapply(seq_len(repeats), function(...) losses_of(sets[[set]], cells)))
    judge$rise(losses[, 1] / repeats, losses[, 2, drop = FALSE] / repeats)
  }, numeric(2))
}

# The pass by the trees that have left out both a row and its donor.
out_of_both_bags <- function(pass, donors) {
  bags <- pass$out_of_bag
  pass$out_of_bag <- bags &
    call_core(rust_select_bags, bags, length(donors), length(pass$trees), donors)
  pass
}
