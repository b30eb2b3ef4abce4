odd_names <- c(
  "a", "b", "a", "", NA, "100%s %d", "{x}", "{.val x", "back`tick", "a b", "\u4e2d\u6587", "if",
  "PC1", "y", "...", "..1", "a\\b", "line\nbreak", iconv("\u00e9t\u00e9", "UTF-8", "latin1")
)

odd_columns <- list(
  normal = function(n) rnorm(n), positive = function(n) rexp(n), counts = function(n) rpois(n, 2),
  incomplete = function(n) replace(rnorm(n), runif(n) < 0.4, NA),
  missing = function(n) rep(NA_real_, n),
  untyped = function(n) rep(NA, n), constant = function(n) rep(3, n),
  infinite = function(n) sample(c(-Inf, Inf, NaN, 1, 2), n, TRUE),
  denormal = function(n) sample(0:9, n, TRUE) * 5e-324,
  huge = function(n) runif(n, -1, 1) * 1.7e308,
  integers = function(n) sample(c(-1L, 1L) * .Machine$integer.max, n, TRUE),
  flags = function(n) sample(c(TRUE, FALSE, NA), n, TRUE),
  text = function(n) sample(c(odd_names, "\u00e9t\u00e9"), n, TRUE),
  factor = function(n) factor(sample(c("u", "{v}", NA), n, TRUE), c("unused", "u", "{v}")),
  na_level = function(n) addNA(factor(sample(c("u", "v", NA), n, TRUE))),
  no_levels = function(n) factor(rep(NA, n)), ordered = function(n) ordered(sample(3, n, TRUE)),
  dates = function(n) as.Date("2020-01-01") + sample(9, n, TRUE),
  list = function(n) as.list(seq_len(n)), matrix = function(n) matrix(rnorm(2 * n), n, 2),
  frame = function(n) data.frame(inner = rnorm(n)), complex = function(n) rep(1i, n),
  raw = function(n) raw(n)
)

# Mostly ordinary columns, so that the odd ones are reached.
odd_frame <- function() {
  rows <- sample(c(0, 1, 2, 3, 12, 40), 1, prob = c(1, 1, 1, 1, 4, 4))
  width <- sample(0:5, 1, prob = c(1, 2, 4, 4, 4, 4))
  kinds <- sample(odd_columns, width, TRUE, c(6, 4, 2, 2, rep(1, length(odd_columns) - 4)))
  names <- if (runif(1) < 0.7) sample(odd_names, width) else letters[seq_len(width)]
  columns <- lapply(kinds, function(make) make(rows))
  structure(columns, names = names, class = "data.frame", row.names = .set_row_names(rows))
}

odd_target <- function(rows) {
  makers <- list(rnorm, function(n) gl(2, 1, n), function(n) gl(3, 1, n))
  sample(if (runif(1) < 0.8) makers else odd_columns, 1)[[1]](rows)
}

# NULL if `code` gives a result, or a refusal of its input, without a warning of R's. Otherwise
# it is what the code said. Only an object that was edited may be called damaged.
misbehaviour <- function(code, is_edited = FALSE) {
  said <- function(condition) {
    paste(conditionMessage(condition), "in", substr(deparse1(conditionCall(condition)), 1, 60))
  }
  quietly <- function(code) {
    suppressMessages(suppressWarnings(code, classes = "smelt_warning"))
  }
  tryCatch(
    {
      utils::capture.output(invisible(quietly(code)))
      NULL
    },
    smelt_error = function(error) {
      is_damage <- grepl("damaged", conditionMessage(error))
      if (inherits(error, "smelt_error_internal") || (is_damage && !is_edited)) said(error)
    },
    error = said, warning = said
  )
}

# More seeds search further: SMELT_SEEDS=1000.
seeds <- function(count) {
  seq_len(as.integer(Sys.getenv("SMELT_SEEDS", count)))
}
