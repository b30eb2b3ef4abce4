# A monotone constraint must hold from the raw column to the prediction, or be refused.

stop_not_monotone <- function(name, through) {
  stop_argument(
    c(
      "The prediction can't be kept monotone in {.field {name}}.",
      x = "It also moves {.field {through}}, in a way that may undo the constraint."
    ),
    arg = "monotone"
  )
}

stop_unconstrained <- function(names) {
  stop_data(
    c(
      "{.arg monotone} names {.field {names}}, which {?is/are} not among the predictors.",
      i = "For a column that enters only through a term, name the term, as in {.val log(x)}."
    ),
    column = names
  )
}

# Refuses a constraint on a predictor that another of the formula's terms also reads.
check_monotone_terms <- function(constrained, recipe) {
  if (length(constrained) == 0) {
    return(invisible())
  }
  terms <- names(Filter(Negate(is.symbol), recipe$expressions))
  inputs <- term_inputs(recipe, terms)
  for (name in constrained) {
    readers <- terms[vapply(inputs, is.element, NA, el = name)]
    if (length(readers) > 0) {
      stop_not_monotone(name, readers)
    }
  }
}

# The constraints on a pipeline's predictors, as constraints on the columns of its forest.
staged_monotone <- function(monotone, record, job) {
  if (length(monotone) == 0) {
    return(NULL)
  }
  monotone <- named_monotone(monotone, job$inputs$names)
  monotone <- monotone[monotone != 0]
  lineage <- stage_lineage(record$preprocess, record$names)
  made <- if (!is.null(record$preprocess)) names(preprocess_lineage(record$preprocess)$sources)
  unknown <- setdiff(names(monotone), c(job$inputs$names, made))
  if (length(unknown) > 0) {
    stop_unconstrained(unknown)
  }
  check_monotone_terms(names(monotone), job$recipe)
  signs <- Map(function(name, sign) {
    moved <- if (name %in% job$inputs$names) {
      vapply(lineage$needs, is.element, NA, el = name)
    } else {
      record$names == name
    }
    is_kept <- lineage$is_increasing & vapply(lineage$sources, identical, NA, name)
    if (name %in% job$inputs$names && any(moved & !is_kept)) {
      stop_not_monotone(name, record$names[moved & !is_kept])
    }
    set_names(rep(sign, sum(moved)), record$names[moved])
  }, names(monotone), monotone)
  unlist(unname(signs))
}

named_monotone <- function(monotone, predictors) {
  names <- names(monotone) %||% predictors
  ok <- is.numeric(monotone) && all(monotone %in% -1:1) && length(names) == length(monotone) &&
    anyDuplicated(names) == 0
  check_that(ok, monotone, "1, -1 or 0, by the name of each predictor", "monotone")
  set_names(monotone, names)
}

# A sign for each column, for the mean or for the core's second class. Empty without constraints.
monotone_signs <- function(monotone, outcome, table, splitrule) {
  if (!check_feature(outcome, "monotone", length(monotone) > 0)) {
    return(numeric())
  }
  monotone <- named_monotone(monotone, table$names)
  names <- names(monotone)
  columns <- match(names, table$names)
  if (anyNA(columns)) {
    stop_unconstrained(names[is.na(columns)])
  }
  unordered <- names[table$kinds[columns] %in% c("factor", "text") & monotone != 0]
  if (length(unordered) > 0) {
    stop_data("{.field {unordered}} {?has/have} no order to be monotone in.", column = unordered)
  }
  if (!is.null(outcome[["classes"]])) {
    if (length(outcome$class_weights) != 2 || splitrule != "gini") {
      stop_argument("{.arg monotone} needs two classes, and the Gini rule.", arg = "monotone")
    }
  }
  replace(numeric(length(table$names)), columns, monotone * core_direction(outcome))
}

# -1 if the core's second class is the user's first.
core_direction <- function(outcome) {
  if (is.null(outcome[["classes"]])) 1 else sign(outcome$order[2] - outcome$order[1])
}

# The core's `signs` as the user would state them, in an order of their own.
stated_constraints <- function(signs, names, outcome) {
  stated <- set_names(signs[signs != 0] * core_direction(outcome), names[which(signs != 0)])
  if (length(stated) > 1) stated[order(names(stated), method = "radix")] else stated
}

is_monotone <- function(forest) {
  length(forest$smelt$settings[["monotone"]]) > 0
}
