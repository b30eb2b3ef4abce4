# The models that elimination refits and that folds are judged by. A model has the functions
# `importance(task, columns)` and `predict(task, columns, train, test)`.

# Enough trees to rank features or to compare sets of them.
judging_trees <- 200

# The time of a linear fit grows with the cube of its rows or its terms, whichever are fewer.
max_linear_rank <- 20000

as_model <- function(model, method, y) {
  is_linear <- is_string(method, c("rfe", "lasso", "lasso_shared", "fisher_subset"))
  model <- model %||% if (is_linear) "linear" else "forest"
  if (is.function(model)) {
    importance <- custom_model(list(fit = model, importance = identity))$importance
    return(list(importance = importance, predict = forest_predictions))
  }
  if (is.list(model)) {
    return(custom_model(model))
  }
  model <- check_choice(model, c("linear", "logistic", "forest"))
  check_that(model != "logistic" || is.factor(y), model, "another for a numeric target", "model")
  if (model == "forest") {
    list(importance = forest_importance, predict = forest_predictions)
  } else {
    list(importance = linear_importance, predict = linear_predictions)
  }
}

check_class_size <- function(task) {
  check_size(
    as.double(length(task$y)) * nlevels(task$y), "The classes' scores", bytes_per_cell = 64
  )
}

check_linear_size <- function(task, columns) {
  check_design_size(task, columns)
  check_class_size(task)
  if (min(length(task$y), design_width(task, columns)) > max_linear_rank) {
    stop_size("A linear model needs at most {max_linear_rank} rows, or columns and levels.")
  }
}

# Rows of the task past those of `y` are only predicted.
fit_linear <- function(task, columns, y = task$y) {
  check_linear_size(task, columns)
  # Least squares gets just enough of a ridge to have one solution.
  lambda <- if (is.factor(y)) 1 / length(y) else 1e-9
  run_core(
    rust_ridge, core_task(task, columns, y), lambda,
    task = "Fitting a linear model", columns = task$schema$names[columns]
  )
}

sum_by_feature <- function(values, terms, columns) {
  sums <- rowsum(rowSums(values), terms$column)
  replace(numeric(length(columns)), unique(terms$column), sums)
}

linear_importance <- function(task, columns) {
  fit <- fit_linear(task, columns)
  sum_by_feature(fit$coefficients^2, fit$terms, columns)
}

linear_predictions <- function(task, columns, train, test) {
  y <- if (is.factor(task$y)) droplevels(task$y[train]) else task$y[train]
  fit <- fit_linear(task_rows(task, c(train, test), columns), seq_along(columns), y)
  scores <- fit$scores[-seq_along(train), , drop = FALSE]
  if (!is.factor(y)) {
    return(drop(scores))
  }
  levels(y)[max.col(if (nlevels(y) == 2) cbind(0, scores) else scores, "first")]
}

forest_importance <- function(task, columns) {
  forest <- quiet_forest(task_data(task, columns), task$y, ntree = judging_trees, importance = TRUE)
  drop(importance(forest, type = 1, scale = FALSE))
}

forest_predictions <- function(task, columns, train, test) {
  forest <- quiet_forest(task_data(task, columns, train), task$y[train], ntree = judging_trees)
  without_warnings(predict(forest, task_data(task, columns, test)))
}

custom_model <- function(model) {
  part <- function(name) check_function(model[[name]], paste0("model$", name))
  fit <- function(task, columns, rows = seq_along(task$y)) {
    part("fit")(task_data(task, columns, rows), task$y[rows])
  }
  importance <- function(task, columns) {
    names <- task$schema$names[columns]
    values <- drop(part("importance")(fit(task, columns)))
    if (all(names %in% names(values))) {
      values <- values[names]
    }
    ok <- is.numeric(values) && length(values) == length(columns)
    check_that(ok, values, "one importance for each column", "model")
  }
  predict <- function(task, columns, train, test) {
    values <- part("predict")(fit(task, columns, train), task_data(task, columns, test))
    ok <- length(values) == length(test) && (is.factor(task$y) || is.numeric(values))
    check_that(ok, values, "one prediction for each row", "model")
  }
  list(importance = importance, predict = predict)
}
