# The lasso, and the lasso that shares its weights among like columns.

lasso_selector <- function(options) {
  new_selector(
    outcomes = c("numeric", "class"),
    options = options,
    model = "linear",
    search = function(task, columns, count, options) {
      delta <- if ("delta" %in% names(options)) check_number(options$delta, 0, arg = "delta")
      check_linear_size(task, columns)
      if (is.null(options$lambda)) {
        return(search_lasso(task, columns, count, delta))
      }
      check_that(check_number(options$lambda, 0) > 0, options$lambda, "above 0", "lambda")
      run_lasso(task, columns, delta, lambda = min(options$lambda, .Machine$double.xmax))
    },
    stop_rule = function(found, task, columns, options) {
      if (is.null(found$is_needed)) {
        return(NA)
      }
      is_kept <- found$is_needed
      # A column that shares the weight of a needed one stays, if it has a link of its own.
      shares <- !is_kept & found$score > 0 & found$score %in% found$score[is_kept]
      if (any(shares) && !is.null(options$delta)) {
        is_kept <- is_kept | (shares & is_discovery(marginal_test(task))[columns])
      }
      drop_unneeded(is_kept)
    }
  )
}

selector_lasso <- lasso_selector(list(lambda = NULL))

selector_lasso_shared <- lasso_selector(list(lambda = NULL, delta = 0.01))

# The penalty is divided by this, so many times at most, for needed columns to get their weight.
penalty_step <- 3
max_penalty_steps <- 6

# Columns whose variance is so inflated work as a difference only under a far smaller penalty.
hiding_inflation <- 10

# The lasso with a penalty of its own choice. The one that predicts best lets in noise, and yet can
# leave out columns that are weak or work only together. So a test says which are needed.
search_lasso <- function(task, columns, count, delta) {
  task <- with_steady_target(task)
  if (is.null(count)) {
    groups <- task$roles$groups
    folds <- stratified_folds(task$y, min(5, max(groups %||% length(task$y))), groups)
    first <- run_lasso(task, columns, delta, folds = folds)
    wanted <- is_needed(task, columns, columns[order(-first$score)])
  } else {
    first <- run_lasso(task, columns, delta, count = count)
    hidden <- contrast_columns(with_responses(task), columns, inflation = hiding_inflation)
    wanted <- columns %in% hidden & length(hidden) <= count
  }
  missed <- function(found) {
    ranks <- if (is.null(count)) 0 else rank(-found$score, ties.method = "first")
    sum(wanted & (found$score == 0 | ranks > max(count, 0)))
  }
  best <- found <- first
  for (step in seq_len(max_penalty_steps)) {
    if (missed(best) == 0 || sum(found$score > 0) > length(task$y) / 2) {
      break
    }
    # Where classes can be separated, a smaller penalty may not converge.
    found <- tryCatch(
      run_lasso(task, columns, delta, lambda = first$extra$lambda / penalty_step^step),
      smelt_error_data = function(error) NULL
    )
    if (is.null(found)) {
      break
    }
    best <- if (missed(found) < missed(best)) found else best
  }
  c(best, list(is_needed = if (is.null(count)) wanted))
}

# The penalty is `lambda`, or the best in some `folds`, or the largest that leaves a `count`.
run_lasso <- function(task, columns, delta, lambda = NULL, folds = NULL, count = NULL) {
  settings <- list(count = count, delta = delta, lambda = lambda, folds = folds)
  fit <- run_task(rust_lasso, task, columns, settings, title = "Fitting the lasso")
  score <- sum_by_feature(abs(fit$coefficients), fit$terms, columns)
  dimnames(fit$coefficients) <- list(
    term_names(task, columns, fit$terms),
    if (is.factor(task$y)) utils::tail(levels(task$y), ncol(fit$coefficients))
  )
  list(
    score = score, excluded = ifelse(score > 0, NA, "zero coefficient"),
    extra = c(fit[c("lambda", "coefficients")], normal_scores = isTRUE(task$is_transformed))
  )
}

term_names <- function(task, columns, terms) {
  columns <- columns[terms$column]
  names <- task$schema$names[columns]
  is_level <- terms$level > 0
  levels <- Map(`[`, task$schema$levels[columns[is_level]], terms$level[is_level])
  replace(names, is_level, paste0(names[is_level], unlist(levels)))
}
