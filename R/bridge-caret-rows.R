# Per-row arguments inside caret's resampling, which passes them whole to every fit.

caret_fitters <- c("createModel", "rec_model", "rfeIter", "sbfIter")

# caret tells a model nothing about its rows, so they are read from the call that subsets them.
# Returns the `rows` out of a `total`, and whether caret `samples` the classes afterwards.
caret_resample <- function() {
  frame <- Position(function(call) is_call(call, caret_fitters), sys.calls(), right = TRUE)
  if (is.na(frame)) {
    return(list())
  }
  caller <- do.call(parent.frame, list(), envir = sys.frame(frame))
  subsetting <- Find(function(arg) is_call(arg, c("subset_x", "[")), as.list(sys.call(frame)))
  list(
    rows = if (!is.null(subsetting)) eval(subsetting[[3]], caller) else caller$modelIndex,
    total = if (!is.null(subsetting)) NROW(eval(subsetting[[2]], caller)),
    samples = !is.null(sys.frame(frame)$sampling)
  )
}

# The `arguments` for the current resample, with its `weights`. If they come with the rows that
# were `sampled` from it, they are that resample's already.
resampled_arguments <- function(arguments, weights = NULL, sampled = NULL) {
  if (is.null(sampled) && (any(is_row_argument(arguments)) || !is.null(weights))) {
    resample <- caret_resample()
    if (isTRUE(resample$samples)) {
      stop_argument(c(
        "caret's {.arg sampling} parts the rows from their weights, strata and groups.",
        i = "Use smelt's {.fn train}, which keeps them together."
      ))
    }
    if (!is.null(resample$rows)) {
      arguments <- subset_row_arguments(arguments, resample$rows, resample$total)
    }
  }
  arguments$weights <- weights %||% arguments$weights
  if (is.null(sampled)) arguments else subset_row_arguments(arguments, sampled)
}

# Runs one of caret's samplers. Where `needs_rows`, the result has the `rows` that it drew.
sample_classes <- function(sampler, x, y, needs_rows) {
  if (is.null(sampler) || !needs_rows) {
    return((sampler %||% list)(x = x, y = y))
  }
  name <- unique_beside(".row", colnames(x))
  found <- sampler(x = rebuild(x, seq_len(ncol(x)), added = set_names(list(seq_along(y)), name)), y)
  rows <- if (name %in% colnames(found$x)) as.data.frame(found$x)[[name]]
  if (!all(rows %in% seq_along(y)) || !identical(as.character(y[rows]), as.character(found$y))) {
    stop_argument("This {.arg sampling} makes up rows, which have no weights, strata or groups.")
  }
  list(x = rebuild(found$x, which(colnames(found$x) != name)), y = found$y, rows = rows)
}
