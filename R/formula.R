# Reading formulas. terms() needs time and memory in the square of the number of
# columns, so the dot is expanded here, and names are never parsed.

# Splits a formula into its `response`, its `variables` (expressions, named by
# their labels) and its `terms`. A term holds the positions of its variables, and
# whether each needs an indicator for every level rather than contrasts.
read_formula <- function(formula, columns) {
  response <- if (length(formula) == 3) formula[[2]]
  right <- formula[[length(formula)]]
  dot <- setdiff(columns, all.vars(response))
  names <- summed_names(right)
  model <- if (is.null(names)) {
    read_terms(right, dot)
  } else {
    main_effects(unlist(lapply(names, function(name) if (name == ".") dot else name)))
  }
  if (!is.null(response) && expression_label(response) %in% names(model$variables)) {
    model <- drop_main_effect(model, expression_label(response))
  }
  c(list(response = response), model)
}

expression_label <- function(expression) {
  if (is.symbol(expression)) as.character(expression) else deparse1(expression, backtick = TRUE)
}

# The names in `a + b + ...`, however many; NULL for any other expression.
summed_names <- function(expression) {
  names <- character()
  while (is.call(expression) && identical(expression[[1]], quote(`+`)) && length(expression) == 3) {
    if (!is.symbol(expression[[3]])) {
      return(NULL)
    }
    names[length(names) + 1] <- as.character(expression[[3]])
    expression <- expression[[2]]
  }
  if (is.symbol(expression)) rev(c(names, as.character(expression)))
}

main_effects <- function(names) {
  names <- unique(as.character(names))
  list(
    variables = set_names(lapply(names, as.name), names),
    terms = lapply(seq_along(names), main_effect),
    intercept = TRUE
  )
}

main_effect <- function(position) {
  list(variables = position, full = FALSE)
}

drop_main_effect <- function(model, label) {
  position <- match(label, names(model$variables))
  model$terms <- Filter(function(term) !identical(term$variables, position), model$terms)
  drop_unused_variables(model)
}

drop_unused_variables <- function(model) {
  used <- sort(unique(unlist(lapply(model$terms, `[[`, "variables"))))
  position <- match(seq_along(model$variables), used)
  model$terms <- lapply(model$terms, function(term) {
    list(variables = position[term$variables], full = term$full)
  })
  model$variables <- model$variables[used]
  model
}

# terms() sees the dot as the columns that the formula mentions, between two
# markers. Unless the markers interact, the other columns then take their place.
read_terms <- function(right, dot) {
  if (!"." %in% all.vars(right)) {
    return(terms_with_dot(right, character()))
  }
  markers <- unique_beside(c(".first", ".last"), c(dot, all.vars(right)))
  mentioned <- intersect(dot, all.vars(right))
  model <- terms_with_dot(right, c(markers[1], mentioned, markers[2]))
  ends <- match(markers, names(model$variables))
  is_marked <- vapply(model$terms, function(term) any(term$variables %in% ends), TRUE)
  if (anyNA(ends) || sum(is_marked) != 2) {
    check_size(length(dot)^3, "Expanding the interactions of the dot", bytes_per_cell = 2)
    return(terms_with_dot(right, dot))
  }

  span <- seq(which(is_marked)[1], which(is_marked)[2])
  label_of <- function(term) names(model$variables)[term$variables]
  survivors <- unlist(lapply(model$terms[span], label_of))
  expanded <- dot[!dot %in% mentioned | dot %in% survivors]
  labels <- append(names(model$variables), dot, ends[1])
  labels <- unique(labels[!labels %in% markers])
  variables <- set_names(lapply(labels, as.name), labels)
  known <- intersect(names(model$variables), labels)
  variables[known] <- model$variables[known]
  others <- lapply(model$terms[-span], function(term) {
    list(variables = match(label_of(term), labels), full = term$full)
  })
  terms <- append(others, lapply(match(expanded, labels), main_effect), span[1] - 1)
  drop_unused_variables(list(variables = variables, terms = terms, intercept = model$intercept))
}

terms_with_dot <- function(right, dot) {
  sum <- Reduce(function(a, b) call("+", a, b), lapply(dot, as.name))
  right <- do.call(substitute, list(right, list(. = call("(", sum))))
  terms <- with_formula_errors(stats::terms(new_formula(NULL, right)))
  if (!is.null(attr(terms, "offset"))) {
    stop_argument("The formula can't hold an {.fn offset}.", arg = "formula")
  }
  variables <- as.list(attr(terms, "variables"))[-1]
  codes <- attr(terms, "factors")
  drop_unused_variables(list(
    variables = set_names(variables, vapply(variables, expression_label, "")),
    terms = lapply(seq_along(attr(terms, "term.labels")), function(term) {
      used <- unname(which(codes[, term] > 0))
      list(variables = used, full = unname(codes[used, term]) == 2)
    }),
    intercept = attr(terms, "intercept") == 1
  ))
}

with_formula_errors <- function(code) {
  withCallingHandlers(code, error = function(error) {
    stop_argument("Can't evaluate the formula.", arg = "formula", parent = error)
  })
}
