# Replacing each level by its shrunken mean of the outcome.
#
# A column's `values` have a row for each level, one for unseen levels and one for missing values,
# and a column for each output. Its `by_fold` has such rows for each fold, learned without it.

encoding_folds <- 5

method_target_encode <- new_method(
  "target encoded",
  role = "extractor", takes = categorical_kinds, first_pass = c("labelled", "outcome"),
  traits = c("takes_codes", "lossy", "supervised", "cross_fitted"),
  exclusive = "encodes", by_column = c("levels", "encodings"),
  fit = function(lazy, columns, options) {
    outcome <- encoding_outcome(lazy, options$outcome)
    levels <- duplicate(unname(lapply(lazy_values(lazy, columns), declared_levels)))
    request <- list(
      levels = levels, seed = draw_seed(), classes = outcome$classes, origin = outcome$origin,
      unit = outcome$unit
    )
    cells <- sum(lengths(levels) + 2) * (encoding_folds + 1) * max(length(outcome$classes), 3)
    check_size(2 * cells, "The target encodings")
    sums <- level_sums_of(lazy, columns, outcome, request)
    encodings <- lapply(sums, shrunken_means, outcome, options$smoothing)
    list(
      levels = levels, encodings = encodings, seed = request$seed, classes = outcome$classes,
      role = if (length(outcome$classes) > 2) "extractor" else "map"
    )
  },
  summarise = function(table, request) {
    values <- table$data[request$columns]
    last <- length(values)
    for (step in request$relabellings) {
      for (index in which(step$columns %in% request$names[-last])) {
        place <- match(step$columns[index], request$names)
        values[[place]] <- method_table[[step$method]]$relabel(step, values[[place]], index)
      }
    }
    level_sums(values[-last], values[[last]], request, table$offset)
  },
  outputs = function(step, rows) {
    check_size(as.double(rows) * length(step$columns) * length(step$classes), "The encodings")
    paste(rep(step$columns, each = length(step$classes)), step$classes, sep = ".")
  },
  sources = function(step) each_from_one(rep(length(step$classes), length(step$columns))),
  apply = function(step, lazy) {
    encoded <- Map(function(x, name, levels, encoding) {
      codes <- indicator_codes(x, name, levels, "zero")
      if (!lazy$is_training) {
        return(look_up_levels(codes, encoding$values, length(levels)))
      }
      offset <- lazy$table[["offset"]] %||% 0
      look_up_levels(codes, encoding$by_fold, length(levels), encoding_folds, step$seed, offset)
    }, lazy_values(lazy, step$columns), step$columns, step$levels, step$encodings)
    encoded <- do.call(c, unname(encoded))
    if (step$role == "map") {
      return(replace_values(lazy, step$columns, encoded))
    }
    lazy$added[[step$method]] <- encoded
    lazy
  },
  describe = function(step) {
    smoothing <- vapply(step$encodings, function(encoding) stats::median(encoding$smoothing), 1)
    paste0(lengths(step$levels), " levels, smoothing ", short_numbers(smoothing))
  }
)

# The outcome's `classes`, or the `origin` and `unit` that keep its squares accurate; and its
# `values` in memory, or its `column` in a source.
encoding_outcome <- function(lazy, outcome) {
  table <- lazy$table
  check_that(!is.null(outcome), outcome, 'given for "targetEncode"', "outcome")
  if (is_streamed(table)) {
    check_that(is_string(outcome, table$names), outcome, "the name of a column", "outcome")
    column <- match(outcome, table$names)
    found <- list(column = column)
    y <- if (table$kinds[column] %in% categorical_kinds) without_blanks(table$data[[column]])
    frame <- as_frame(table, column)
  } else {
    y <- read_response(outcome, table$rows, "outcome", allow_missing = TRUE, allow_survival = TRUE)
    y <- if (y$kind == "survival") log_rank_scores(y$values) else y$values
    found <- list(values = y)
    frame <- frame_of_columns(list(y), table$rows)
  }
  if (is.factor(y) || is.character(y)) {
    return(c(found, list(classes = levels(droplevels(as.factor(y))), origin = 0, unit = 1)))
  }
  moments <- column_statistics(frame)
  check_finite(moments, "outcome")
  check_that(moments$count > 0, NA, "a vector with some values", "outcome")
  unit <- if (isTRUE(moments$sd > 0)) 2^floor(log2(moments$sd)) else 1
  c(found, list(classes = NULL, origin = moments$mean, unit = unit))
}

log_rank_scores <- function(y) {
  is_known <- !is.na(y)
  replace(rep(NA_real_, length(is_known)), is_known, martingale_residuals(risk_sets(y[is_known])))
}

level_sums_of <- function(lazy, columns, outcome, request) {
  if (!is_streamed(lazy$table)) {
    return(level_sums(lazy_values(lazy, columns), outcome$values, request, 0))
  }
  request[c("kind", "method", "columns", "relabellings")] <- list(
    "method", "targetEncode", c(table_positions(lazy, columns), outcome$column), lazy$relabellings
  )
  scan_stream(lazy$table$stream, sums = request)$sums
}

level_sums <- function(values, y, request, offset) {
  codes <- Map(indicator_codes, values, list(NULL), request$levels, "zero")
  outcome <- if (is.null(request$classes)) {
    (as.double(y) - request$origin) / request$unit
  } else {
    as.vector(indicator_codes(y, NULL, request$classes, "missing")) - 1
  }
  settings <- list(
    kind = "level_means", folds = encoding_folds, seed = request$seed, offset = offset,
    classes = length(request$classes), outcome = outcome, levels = lengths(request$levels)
  )
  frame <- frame_of_columns(unname(codes), length(outcome))
  run_core(rust_learn, frame, list(), seq_along(codes), settings, task = "Summing by level")
}

# Two classes need one output, the share of the second.
shrunken_means <- function(sums, outcome, smoothing) {
  rows <- nrow(sums) / encoding_folds
  folds <- lapply(seq_len(encoding_folds), function(fold) {
    sums[(fold - 1) * rows + seq_len(rows), , drop = FALSE]
  })
  total <- Reduce(`+`, folds)
  classes <- length(outcome$classes)
  outputs <- 1 + if (classes > 2) seq_len(classes) else max(classes, 1)
  encode <- function(sums) {
    lapply(outputs, function(output) {
      shrink_levels(sums[, 1], sums[, output], sums[, if (classes > 0) output else 3], smoothing)
    })
  }
  means <- function(encoded) {
    outcome$origin + outcome$unit * do.call(cbind, lapply(encoded, `[[`, "means"))
  }
  whole <- encode(total)
  list(
    values = means(whole), smoothing = vapply(whole, `[[`, 1, "smoothing"),
    by_fold = do.call(rbind, lapply(folds, function(fold) means(encode(total - fold))))
  )
}

# A level's mean, as if it had `smoothing` more rows of the overall mean. The default is the
# variance within levels over that between them, both by the analysis of variance.
shrink_levels <- function(counts, sums, squares, smoothing) {
  is_met <- counts > 0
  rows <- sum(counts)
  overall <- sum(sums) / max(rows, 1)
  if (is.null(smoothing)) {
    explained <- sum(sums[is_met]^2 / counts[is_met])
    within <- max(sum(squares) - explained, 0) / (rows - sum(is_met))
    between <- (explained - rows * overall^2 - (sum(is_met) - 1) * within) /
      (rows - sum(counts^2) / rows)
    smoothing <- if (is.finite(between) && between > 0) within / between else Inf
  }
  means <- rep(overall, length(counts))
  means[is_met] <- overall + ((sums - counts * overall) / (counts + smoothing))[is_met]
  list(means = means, smoothing = smoothing)
}

# The columns of `values` at each row's level, within its fold.
look_up_levels <- function(codes, values, levels, folds = 1, seed = 0, offset = 0) {
  step <- list(
    kind = "level_means", slots = 1L, values = as.double(values), width = NCOL(values),
    levels = levels, folds = folds, seed = seed, offset = offset
  )
  transform_frame(frame_of_columns(list(codes), length(codes)), list(step), 1 + seq_len(step$width))
}
