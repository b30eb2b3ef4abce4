# The lasso, and the lasso that shares its weights among like columns.

lasso_selector <- function(options) {
  new_selector(
    outcomes = c("numeric", "class"),
    options = options,
    model = "linear",
    search = function(task, columns, count, options) {
      delta <- if ("delta" %in% names(options)) check_number(options$delta, 0, arg = "delta")
      run_lasso(task, columns, count, options$lambda, delta)
    },
    stop_rule = function(found, task, columns, options) {
      # The penalty that predicts best still lets in noise, above all on a wide table.
      is_chosen <- is.null(options$lambda)
      drop_unless(if (is_chosen) is_associated(task, is_curved = FALSE)[columns] else TRUE)
    }
  )
}

selector_lasso <- lasso_selector(list(lambda = NULL))

selector_lasso_shared <- lasso_selector(list(lambda = NULL, delta = 0.01))

run_lasso <- function(task, columns, count, lambda, delta) {
  check_linear_size(task, columns)
  settings <- list(count = count, delta = delta, lambda = NULL, folds = NULL)
  if (!is.null(lambda)) {
    check_that(check_number(lambda, 0) > 0, lambda, "above 0", "lambda")
    settings$lambda <- min(lambda, .Machine$double.xmax)
  } else if (is.null(count)) {
    groups <- task$roles$groups
    settings$folds <- stratified_folds(task$y, min(5, max(groups %||% length(task$y))), groups)
  }
  fit <- run_task(rust_lasso, task, columns, settings, title = "Fitting the lasso")
  score <- sum_by_feature(abs(fit$coefficients), fit$terms, columns)
  dimnames(fit$coefficients) <- list(
    term_names(task, columns, fit$terms),
    if (is.factor(task$y)) utils::tail(levels(task$y), ncol(fit$coefficients))
  )
  list(
    score = score, excluded = ifelse(score > 0, NA, "zero coefficient"),
    extra = fit[c("lambda", "coefficients")]
  )
}

term_names <- function(task, columns, terms) {
  columns <- columns[terms$column]
  names <- task$schema$names[columns]
  is_level <- terms$level > 0
  levels <- Map(`[`, task$schema$levels[columns[is_level]], terms$level[is_level])
  replace(names, is_level, paste0(names[is_level], unlist(levels)))
}
