# Which columns a model's terms give, and their coding for the core.

unseen_rules <- c("error", "zero", "missing")

sparse_advice <- "Use {.fn dummyVars} with {.code sparse = TRUE}."

# Each term is a list of parts, one for each of its variables: the `columns` of
# the schema that hold it and, for a factor, its `levels` and `contrasts`.
plan_design <- function(object, model, sources, ordered) {
  schema <- object$schema
  columns_of <- seq_along(sources)
  if (!identical(columns_of, sources)) {
    columns_of <- split(columns_of, sources)
  }
  needs_first_full <- !model$intercept
  terms <- lapply(model$terms, function(term) {
    lapply(seq_along(term$variables), function(index) {
      variable <- term$variables[index]
      columns <- columns_of[[variable]]
      kind <- schema$kinds[columns[1]]
      if (!kind %in% c(categorical_kinds, "logical")) {
        return(list(columns = columns, labels = schema$names[columns]))
      }
      levels <- schema$levels[[columns[1]]] %||% c("FALSE", "TRUE")
      # As in model.matrix(), the first factor stands in for an absent intercept.
      full <- term$full[index] || needs_first_full
      needs_first_full <<- FALSE
      is_polynomial <- kind == "ordered" && ordered == "polynomial"
      contrasts <- if (!full) choose_contrasts(levels, is_polynomial, object$fullRank)
      is_own_column <- kind != "logical" && is.symbol(model$variables[[variable]])
      part <- list(columns = columns[1], levels = levels, contrasts = contrasts)
      part$labels <- level_labels(object, part, is_own_column, length(term$variables) == 1)
      part
    })
  })
  names <- as.character(unlist(lapply(terms, term_labels), use.names = FALSE))
  if (object$levelsOnly && anyDuplicated(names) > 0) {
    stop_argument(
      "{.arg levelsOnly} needs distinct levels, but {.val {unique(names[duplicated(names)])}}
      recur.",
      arg = "levelsOnly"
    )
  }
  list(terms = terms, names = make.unique(names))
}

# NULL for every level's indicator, "treatment" for all but the first's, or a matrix.
choose_contrasts <- function(levels, is_polynomial, full_rank) {
  if (length(levels) < 2) {
    return(if (full_rank) "treatment")
  }
  if (!is_polynomial && !full_rank) {
    return(NULL)
  }
  name <- if (full_rank) getOption("contrasts")[[1 + is_polynomial]] else "contr.poly"
  if (name == "contr.treatment") {
    return("treatment")
  }
  with_formula_errors(get(name, globalenv(), mode = "function")(levels))
}

level_labels <- function(object, part, is_own_column, is_main_effect) {
  name <- object$schema$names[part$columns]
  if (is.matrix(part$contrasts)) {
    return(paste0(name, colnames(part$contrasts) %||% seq_len(ncol(part$contrasts))))
  }
  levels <- if (is.null(part$contrasts)) part$levels else part$levels[-1]
  if (object$levelsOnly && is_own_column) {
    return(levels)
  }
  paste0(paste0(name, if (is_own_column && is_main_effect) object$sep), levels, recycle0 = TRUE)
}

term_labels <- function(term) {
  if (length(term) == 1) {
    return(term[[1]]$labels)
  }
  labels <- lapply(term, `[[`, "labels")
  check_size(prod(lengths(labels)), "The names of the interaction columns", bytes_per_cell = 1000)
  Reduce(function(a, b) paste(a, rep(b, each = length(a)), sep = ":", recycle0 = TRUE), labels)
}

design_terms <- function(object, table, unseen) {
  schema <- object$schema
  found <- locate_columns(table, schema)
  is_number <- !schema$kinds %in% c(categorical_kinds, "logical")
  numbers <- conform(table, schema_subset(schema, is_number), ignore_unseen, found[is_number])
  number_of <- cumsum(is_number)
  lapply(object$design$terms, lapply, function(part) {
    if (is.null(part[["levels"]])) {
      return(list(codes = NULL, numbers = frame_subset(numbers, number_of[part$columns])))
    }
    values <- table_column(table, found[part$columns])
    codes <- indicator_codes(values, part$levels, schema$names[part$columns], unseen)
    level_coding(codes, part$levels, part$contrasts)
  })
}

# Each row's position among the `levels`, or the next for a new one. Most factors hold just that.
indicator_codes <- function(x, levels, name = NULL, unseen = "zero") {
  if (inherits(x, "factor") && identical(attr(x, "levels"), levels) && !anyNA(levels)) {
    return(x)
  }
  column <- list(name = name, kind = "factor", levels = levels)
  kind <- column_kind(standard_column(x))
  codes <- conform_column(x, kind, column, if (unseen == "error") stop_unseen else ignore_unseen)
  if (unseen == "missing") replace(codes, which(codes > length(levels)), NA) else codes
}

# The non-zero cells of a contrast matrix. One further level, without any, takes
# the rows whose level is unseen.
level_coding <- function(codes, levels, contrasts) {
  if (is.matrix(contrasts)) {
    cells <- which(contrasts != 0, arr.ind = TRUE)
    coding <- list(level = cells[, 1], column = cells[, 2], value = contrasts[cells])
    width <- ncol(contrasts)
  } else {
    level <- if (is.null(contrasts)) seq_along(levels) else seq_along(levels)[-1]
    width <- length(level)
    coding <- list(level = level, column = seq_len(width), value = rep(1, width))
  }
  c(coding, list(codes = codes, levels = length(levels) + 1, width = width))
}

sparse_design <- function(terms, rows, dimnames) {
  check_package("Matrix", "A sparse result")
  parts <- run_core(rust_sparse_design, terms, rows, task = "Encoding")
  Matrix::sparseMatrix(
    i = parts$rows, p = c(0L, cumsum(parts$counts)), x = parts$values,
    dims = lengths(dimnames), dimnames = dimnames, index1 = FALSE
  )
}
