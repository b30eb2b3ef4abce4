# From a formula and its data to predictors and a response.

# The `predictors` and `response` of a formula, and each of the quosures `by_row`,
# all cut down to the rows that `subset` and `na.action` leave. The response may
# have missing values only if not `needs_complete`.
formula_model <- function(formula, data, subset, na.action, by_row = list(),
                          needs_complete = TRUE) {
  env <- environment(formula) %||% globalenv()
  columns <- formula_columns(data, "data")
  model <- read_formula(formula, names(columns))
  if (length(model$variables) == 0) {
    stop_argument("The formula has no predictors.", arg = "formula")
  }
  values <- evaluate_variables(model$variables, columns, env)
  total <- NROW(values[[1]])
  response <- if (!is.null(model$response)) {
    evaluate_variables(
      set_names(list(model$response), expression_label(model$response)), columns, env
    )
  }
  check_same_rows(c(response, values), total)
  recipe <- new_recipe(model$variables, values, columns, env, total)

  frame <- as_plain_frame(c(response, spread_matrices(values, total)), total)
  chosen <- choose_rows(frame, in_data(subset, columns), na.action)
  predictors <- chosen$data
  if (!is.null(response)) {
    predictors[[1]] <- NULL
    check_response_complete(if (needs_complete) chosen$data[[1]], names(response))
  }
  labels <- if (identical(nrow(data), total)) attr(data, "row.names") %||% rownames(data)
  labels <- (labels %||% seq_len(total))[chosen$rows]
  attr(predictors, "row.names") <- if (anyDuplicated(labels) > 0) {
    make.unique(paste(labels))
  } else {
    labels
  }

  by_row <- lapply(by_row, function(quosure) {
    values <- in_data(quosure, columns)
    if (length(values) == total) values[chosen$rows] else values
  })
  c(by_row, list(
    predictors = predictors, response = if (!is.null(response)) chosen$data[[1]], recipe = recipe,
    terms = light_terms(formula, model, recipe), omitted = chosen$omitted
  ))
}

in_data <- function(quosure, columns) {
  if (!quo_is_missing(quosure) && !quo_is_null(quosure)) {
    with_formula_errors(eval_tidy(quosure, columns[!duplicated(names(columns))]))
  }
}

choose_rows <- function(frame, subset, na.action) {
  rows <- seq_len(nrow(frame))
  if (!is.null(subset)) {
    is_mask <- is.logical(subset) && length(subset) == length(rows)
    is_index <- are_within(subset, 0, length(rows)) || are_within(subset, -length(rows), 0)
    check_that(is_mask || is_index, subset, "row positions, or a flag for each row", "subset")
    rows <- if (is_mask) which(subset) else rows[subset]
    frame <- as_plain_frame(c(frame[rows, , drop = FALSE]), length(rows))
  }
  if (is.null(na.action)) {
    return(list(data = frame, rows = rows))
  }
  handled <- handle_missing(frame, na.action)
  handled$rows <- rows[handled$rows]
  handled
}

# Enough of a terms object for formula(), model.frame() and delete.response(). The
# usual matrix of variables by terms would outweigh the forest on wide data.
light_terms <- function(formula, model, recipe) {
  variables <- function(predictors) as.call(c(quote(list), model$response, unname(predictors)))
  structure(
    as.call(as.list(formula)),
    variables = variables(model$variables), predvars = variables(recipe$expressions),
    term.labels = names(model$variables), order = rep(1L, length(model$variables)),
    intercept = 0L, response = as.integer(!is.null(model$response)),
    class = c("terms", "formula"), .Environment = recipe$env
  )
}

# New data as a formula's predictors. Data that already are them pass as they are.
formula_predictors <- function(recipe, names, newdata, arg) {
  given <- colnames(newdata) %||% names(newdata)
  is_ready <- !all(recipe$inputs %in% given) && all(names %in% given)
  if (is_ready || is.null(given)) {
    return(newdata)
  }
  table <- follow_recipe(recipe, newdata, arg)
  result <- plain_table(table)
  labels <- attr(newdata, "row.names") %||% rownames(newdata) %||% seq_len(table$rows)
  structure(result, row.names = labels)
}
