# Columns that are steps or monotone functions of another, such as its bins or its logarithm.

# Columns whose terms correlate less than this are not compared.
least_recoding_correlation <- 0.1

# Whether `x` never turns back as `original` rises. For a factor, no level may come twice.
is_recoding <- function(x, original) {
  is_known <- !is.na(x)
  if (any(is_known == is.na(original))) {
    return(FALSE)
  }
  original <- plain_numbers(original)[is_known]
  rows <- order(original)
  values <- plain_numbers(x)[is_known][rows]
  is_step <- function(x) x[-1] != x[-length(x)]
  steps <- is_step(values)
  if (any(steps & !is_step(original[rows]))) {
    return(FALSE)
  }
  if (is.factor(x)) {
    return(!anyDuplicated(values[c(TRUE, steps)]))
  }
  !is.unsorted(values) || !is.unsorted(-values)
}

# The `kept` columns, with one of each recoding and its original. The tests cannot be left to choose
# one, as either makes up for what a model gets wrong about the link of the other.
without_recodings <- function(task, test, kept, limit) {
  if (length(kept) < 2) {
    return(kept)
  }
  terms <- straight_terms(task, kept)
  close <- which(abs(crossprod(terms$values)) > least_recoding_correlation, arr.ind = TRUE)
  pairs <- unique(matrix(terms$owners[close], ncol = 2))
  pairs <- pairs[pairs[, 1] != pairs[, 2], , drop = FALSE]
  columns <- unique(pairs[, 1])
  values <- lapply(task_data(task, columns), function(x) {
    if (is.character(x)) factor(x, unique(x)) else x
  })
  starts <- lapply(values, utils::head, 50)
  recodes <- function(pair, values) {
    at <- match(pair, columns)
    is_recoding(values[[at[1]]], values[[at[2]]])
  }
  for (index in seq_len(nrow(pairs))) {
    pair <- pairs[index, ]
    # Most pairs fail on their first rows.
    if (!all(pair %in% kept) || !recodes(pair, starts) || !recodes(pair, values)) {
      next
    }
    is_finer <- !recodes(rev(pair), values) && test(pair[2], setdiff(kept, pair[2])) < limit
    weaker <- pair[order(signif(test(pair, integer()), 7), pair)[2]]
    kept <- setdiff(kept, if (is_finer) pair[1] else weaker)
  }
  kept
}
