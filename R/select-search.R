# The searches that run whole in the core. `count` is how many features are wanted, or NULL.

# Each addition is compared with every column that is left.
max_default_additions <- 100

search_forward <- function(task, columns, count, method, bins = NULL) {
  bins <- as.integer(check_count(bins %||% max(min(ceiling(length(task$y)^(1 / 3)), 10), 2), 2))
  is_open <- rep(TRUE, length(columns))
  if (is.null(count)) {
    is_open <- has_joint_evidence(task, is_curved = method != "fisher_subset")[columns]
  }
  open <- which(is_open)
  count <- as.integer(count %||% min(length(open), max_default_additions))
  found <- if (count > 0) {
    run_task(rust_forward, task, columns[open], method, count, bins, title = "Searching features")
  }
  order <- open[found$column]
  fill <- function(values) replace(rep(NA_real_, length(columns)), order, as.double(values))
  excess <- fill(found$excess)
  # Only the trace has a rise of its own, which is nothing for a column that repeats others.
  is_linked <- function() is_open & (method != "fisher_subset" | (excess > 0) %in% TRUE)
  list(score = fill(found$value), excess = excess, order = order, is_linked = is_linked)
}

search_mrmr <- function(task, columns, count, bins = NULL) {
  search_forward(task, columns, count, "mrmr", bins)
}

search_jmi <- function(task, columns, count, bins = NULL) {
  search_forward(task, columns, count, "jmi", bins)
}

search_fisher <- function(task, columns, count) {
  check_linear_size(task, columns)
  search_forward(task, columns, count, "fisher_subset")
}

search_lasso <- function(task, columns, count, lambda = NULL) {
  run_lasso(task, columns, count, lambda, delta = NULL)
}

search_lasso_shared <- function(task, columns, count, lambda = NULL, delta = 0.01) {
  run_lasso(task, columns, count, lambda, check_number(delta, 0))
}

run_lasso <- function(task, columns, count, lambda, delta) {
  check_linear_size(task, columns)
  settings <- list(count = count, delta = delta, lambda = NULL, folds = NULL)
  if (!is.null(lambda)) {
    check_that(check_number(lambda, 0) > 0, lambda, "above 0", "lambda")
    settings$lambda <- min(lambda, .Machine$double.xmax)
  } else if (is.null(count)) {
    settings$folds <- stratified_folds(task$y, min(5, length(task$y)))
  }
  fit <- run_task(rust_lasso, task, columns, settings, title = "Fitting the lasso")
  score <- sum_by_feature(abs(fit$coefficients), fit$terms, columns)
  dimnames(fit$coefficients) <- list(
    term_names(task, columns, fit$terms),
    if (is.factor(task$y)) utils::tail(levels(task$y), ncol(fit$coefficients))
  )
  list(
    score = score, excluded = ifelse(score > 0, NA, "zero coefficient"),
    extra = fit[c("lambda", "coefficients")],
    # The penalty that predicts best still lets in noise, above all on a wide table.
    is_linked = if (is.null(lambda)) function() has_joint_evidence(task, is_curved = FALSE)[columns]
  )
}

term_names <- function(task, columns, terms) {
  columns <- columns[terms$column]
  names <- task$schema$names[columns]
  is_level <- terms$level > 0
  levels <- Map(`[`, task$schema$levels[columns[is_level]], terms$level[is_level])
  replace(names, is_level, paste0(names[is_level], unlist(levels)))
}

# For the choice of a split point, and for a level of about 5%.
boosting_margin <- 6

search_boosting <- function(task, columns, count, rounds = 100, depth = 3, rate = 0.1) {
  check_class_size(task)
  settings <- list(
    rounds = check_count(rounds, max = 1e6), depth = check_count(depth),
    rate = check_number(rate, 0, 1), seed = draw_seed()
  )
  gains <- run_task(rust_boosting, task, columns, settings, title = "Boosting trees")
  # The best of p columns of noise gains about 2 log(p) residual variances.
  excess <- gains$out_of_bag - boosting_margin - 2 * log(length(columns))
  list(
    score = gains$shares, excess = excess,
    excluded = ifelse(gains$shares > 0 | excess > 0, NA, "never split on"),
    is_linked = function() excess > 0
  )
}
