# Columns that show nothing alone: those that work as a difference, and those that interact.

# Each of these searches has this share of the level.
together_share <- 0.1

# They compare every term with every other, so they take only so many rows, terms and levels.
max_together_rows <- 10000
max_contrast_terms <- 500
max_pair_products <- 1e9
max_together_levels <- 10

max_pairs <- 10

few_valued <- function(task, columns) {
  columns[lengths(task$schema$levels[columns]) <= max_together_levels]
}

# A task with responses, on evenly spread rows.
thinned_task <- function(task) {
  if (task$table$rows <= max_together_rows) {
    return(task)
  }
  rows <- round(seq(1, task$table$rows, length.out = max_together_rows))
  responses <- task$responses[rows, , drop = FALSE]
  c(without_warnings(feature_rows(task, rows)), list(responses = responses))
}

# The log p-values of derived `values` beside the `given` columns.
derived_log_p <- function(task, values, given) {
  partial_tests(task, matrix_frame(values), given, "straight")[, "straight"]
}

has_contrasts <- function(task, columns) {
  length(columns) > 1 &&
    design_width(task, columns) <= min(max_contrast_terms, 0.9 * task$table$rows)
}

# Only numbers whose variance is inflated so much more than by chance predict each other's gaps.
filling_inflation <- 1.2
filling_rounds <- 10

# A missing value that counts as the mean swamps a small difference. This gives the thinned task
# with such values predicted from the other `columns`, or NULL if there are none to predict.
filled_task <- function(task, columns) {
  if (!has_contrasts(task, few_valued(task, columns))) {
    return(NULL)
  }
  task <- thinned_task(task)
  columns <- columns[task$scales[columns] == interval_scale]
  if (!anyNA(task_data(task, columns))) {
    return(NULL)
  }
  x <- task_data(task)
  values <- vapply(x[columns], function(x) as.double(plain_numbers(x)), numeric(nrow(x)))
  gaps <- !is.finite(values)
  values[gaps] <- 0
  for (at in which(colSums(!gaps) > 0)) {
    values[!gaps[, at], at] <- standard_scores(values[!gaps[, at], at])
  }
  products <- crossprod(values) / nrow(x)
  inflation <- diag(ridged_inverse(products)) * diag(products) * (1 - length(columns) / nrow(x))
  close <- which(inflation > filling_inflation)
  if (length(close) < 2 || !any(gaps[, close])) {
    return(NULL)
  }
  x[columns[close]] <- as.data.frame(predicted_gaps(values[, close], gaps[, close]))
  c(without_warnings(new_features(x)), list(roles = task$roles, responses = task$responses))
}

# Standard `values` whose `gaps` are refitted in turn, by least squares on the other columns.
predicted_gaps <- function(values, gaps) {
  for (round in seq_len(filling_rounds)) {
    values <- scale(values, scale = FALSE)
    inverse <- ridged_inverse(crossprod(values) / nrow(values))
    for (column in which(colSums(gaps) > 0)) {
      rows <- which(gaps[, column])
      errors <- values[rows, , drop = FALSE] %*% inverse[, column] / inverse[column, column]
      values[rows, column] <- values[rows, column] - errors
    }
  }
  values
}

# The columns whose difference from all others adds to the `given` ones, best first. Only those are
# tried whose variance the others inflate by some factor, as the rest would show alone.
contrast_columns <- function(task, columns, given = integer(), inflation = 2) {
  columns <- few_valued(task, columns)
  if (!has_contrasts(task, columns)) {
    return(integer())
  }
  task <- thinned_task(task)
  terms <- straight_terms(task, columns)
  if (length(terms$owners) < 2) {
    return(integer())
  }
  inverse <- ridged_inverse(crossprod(terms$values))
  tried <- which(diag(inverse) > inflation & !terms$owners %in% given)
  log_p <- derived_log_p(task, terms$values %*% inverse[, tried, drop = FALSE], given)
  ranking <- order(signif(log_p, 6))
  passes <- log_p[ranking] < log(together_share * significance / length(terms$owners))
  unique(terms$owners[tried[ranking[passes]]])
}

# The columns of the pairs whose product adds to the `given` ones. In a very wide table, one of a
# pair must be among those.
interacting_columns <- function(task, columns, given) {
  task <- thinned_task(task)
  terms <- straight_terms(task, few_valued(task, columns))
  rows <- task$table$rows
  is_given <- terms$owners %in% given
  firsts <- which(is_given | max(rows, 500) * length(is_given)^2 <= max_pair_products)
  if (length(firsts) == 0) {
    return(integer())
  }
  model <- cbind(1, terms$values[, is_given, drop = FALSE])
  # Bounded terms keep a few rows from making a product.
  values <- terms$values * sqrt(rows)
  beyond <- which(abs(values) > 2)
  values[beyond] <- 2 * sign(values[beyond])
  level <- log(together_share * significance / length(firsts) / length(is_given))
  found <- integer()
  for (step in seq_len(max_pairs)) {
    pair <- best_product(values, firsts, terms$owners, qr.resid(qr(model), task$responses), task)
    product <- as.matrix(values[, pair[1]] * values[, pair[2]])
    owners <- terms$owners[pair]
    if (owners[1] == owners[2] || derived_log_p(task, product, union(given, owners)) >= level) {
      break
    }
    found <- union(found, owners)
    model <- cbind(model, values[, pair], product)
    task$responses <- qr.resid(qr(model), task$responses)
  }
  setdiff(found, given)
}

# The two terms, one of them among the `firsts`, whose product goes most with the `residuals`.
best_product <- function(values, firsts, owners, residuals, task) {
  residuals <- residuals * (task$roles$weights %||% 1)
  left <- values[, firsts, drop = FALSE]
  squares <- 0
  for (response in seq_len(ncol(residuals))) {
    squares <- squares + crossprod(left * residuals[, response], values)^2
  }
  sizes <- squares / (crossprod(left^2 * rowSums(residuals^2), values^2) + 1e-300)
  sizes[outer(owners[firsts], owners, "==")] <- 0
  # Rounding must not decide between copies.
  best <- arrayInd(which.max(sizes >= max(sizes) * (1 - 1e-9)), dim(sizes))
  c(firsts[best[1]], best[2])
}
