# A term that a formula subtracts must be in it. R passes over one that is not, as in `. - c(a, b)`
# or `a - b`, and so fits another model than was meant.

# Names that are `left_out` of the `dot` anyway, such as the response's, may be removed too. One
# that is not among the `columns`, if those are known, is reported as absent.
check_removals <- function(expression, dot, left_out, columns = NULL) {
  if (!is_call(expression, formula_operators) || !"-" %in% all.names(expression)) {
    return(invisible())
  }
  chain <- summands(expression)
  if (is_call(expression, "-", 1)) {
    chain <- list(operands = list(expression[[2]]), is_subtracted = TRUE)
  }
  is_chain <- any(chain$is_subtracted) || length(chain$operands) > 1
  added <- if (is_chain) chain$operands[!chain$is_subtracted] else as.list(expression)[-1]
  lapply(added, check_removals, dot, left_out, columns)
  # Removals that follow each other are compared with the same terms.
  removals <- which(chain$is_subtracted)
  for (run in split(removals, cumsum(!chain$is_subtracted)[removals])) {
    is_earlier <- seq_along(chain$operands) < run[1] & !chain$is_subtracted
    present <- c(term_keys(sum_of(chain$operands[is_earlier]) %||% 1, dot), left_out)
    removed <- unlist(lapply(chain$operands[run], summed_parts))
    is_name <- vapply(removed, function(term) is.symbol(term) && term != ".", NA)
    is_found <- is_name
    is_found[is_name] <- vapply(removed[is_name], as.character, "") %in% present
    for (term in removed[!is_found]) {
      if (is.language(term) && !any(term_keys(term, dot) %in% present) || is.character(term)) {
        stop_removal(term, columns)
      }
    }
  }
}

# The operands of a sum in any number of brackets.
summed_parts <- function(expression) {
  if (is_call(expression, "(")) {
    return(summed_parts(expression[[2]]))
  }
  if (!is_call(expression, c("+", "-"), 2)) {
    return(list(expression))
  }
  chain <- summands(expression)
  unlist(lapply(chain$operands[!chain$is_subtracted], summed_parts))
}

# A text for each term of an expression, in which the order of its variables does not matter.
term_keys <- function(expression, dot) {
  variables <- summed_variables(expression, dot)
  if (!is.null(variables)) {
    return(names(variables))
  }
  model <- read_terms(expression, dot)
  vapply(model$terms, function(term) {
    paste(sort(names(model$variables)[term$variables], method = "radix"), collapse = "\n")
  }, "")
}

stop_removal <- function(term, columns) {
  label <- expression_label(term)
  if (is.symbol(term) && !is.null(columns) && !label %in% columns) {
    stop_absent(label, "data")
  }
  stop_argument(
    c(
      "The formula removes {.code {label}}, which is not one of its terms.",
      i = "Remove columns one by one, as in {.code y ~ . - a - b}. For a difference, write
      {.code I(a - b)}."
    ),
    arg = "formula"
  )
}
