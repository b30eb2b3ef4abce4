# Polynomial terms and indicator columns.

# The positions multiplied in each term: by degree, then in lexicographic order.
polynomial_terms <- function(width, degree) {
  terms <- list(list(integer()))
  for (power in seq_len(degree)) {
    extend <- function(term) lapply(max(term, 1L):width, function(last) c(term, last))
    terms[[power + 1]] <- unlist(lapply(terms[[power]], extend), recursive = FALSE)
  }
  unlist(terms, recursive = FALSE)
}

polynomial_names <- function(columns, degree, rows) {
  count <- choose(length(columns) + degree, degree)
  if (count > 1e6) {
    stop_size("{.arg degree} {degree} gives {format(count)} terms, and the limit is a million.")
  }
  check_size(count * rows, "The polynomial terms", "Lower the degree, or list fewer columns.")
  vapply(polynomial_terms(length(columns), degree), function(term) {
    if (length(term) == 0) {
      return("1")
    }
    factors <- unique(term)
    powers <- tabulate(match(term, factors))
    paste0(columns[factors], ifelse(powers > 1, paste0("^", powers), ""), collapse = " ")
  }, "")
}

one_hot_levels <- function(object) {
  columns <- object$method$oneHot
  set_names(object$schema$levels[match(columns, object$schema$names)], columns)
}

one_hot_names <- function(object) {
  levels <- one_hot_levels(object)
  paste(rep(names(levels), lengths(levels)), unlist(levels, use.names = FALSE), sep = ".")
}

# The indicators of the named list of `columns`.
one_hot_columns <- function(object, columns, rows) {
  levels <- one_hot_levels(object)
  check_size(as.double(rows) * sum(lengths(levels)), "The indicator columns", sparse_advice)
  terms <- lapply(names(levels), function(name) {
    codes <- indicator_codes(columns[[name]], name, levels[[name]], object$unseen)
    list(level_coding(codes, levels[[name]], contrasts = NULL))
  })
  run_core(rust_design, terms, rows, FALSE, task = "Encoding")
}

# The level of each row of some indicators: the largest, if it is positive.
decode_one_hot <- function(indicators, levels, kind, rows) {
  # The zeros stand for no level, and serve a column that has none.
  values <- do.call(cbind, c(indicators, list(numeric(rows))))
  codes <- max.col(values, "first")
  codes[values[cbind(seq_along(codes), codes)] <= 0] <- NA
  class <- c(if (kind == "ordered") "ordered", "factor")
  if (kind == "text") levels[codes] else structure(codes, levels = levels, class = class)
}
