# The training rows, which a cross-fitted step treats each without the outcomes of its own fold.

# Folds are numbered from zero, and a new row has a number beyond the last.
cross_folds <- 5
no_fold <- Inf

# Rows can be told apart if, of those that share a level with an earlier one, this share are
# distinct.
least_distinct_share <- 0.8

# With so many rows or groups to a level, a row's own outcome hardly moves its value.
harmless_level_size <- 10

# A fit holds a key for each row, and those of a source must not fill the memory.
max_streamed_keys <- 2^22

# How a step is cross-fitted on columns with so many `levels`, under their names: its `seed`, what
# it knows for the `recognition` of its rows, if they can be told apart, and in memory their
# `folds`, unless those are given.
plan_cross_fitting <- function(levels, response, options, folds = NULL) {
  table <- options$table
  groups <- options$roles[["groups"]]
  plan <- list(seed = draw_seed(), recognition = training_keys(options))
  keys <- plan$recognition$keys
  most <- min(max(levels), table$rows)
  if (is.null(keys) || distinct_keys(keys) - most < least_distinct_share * (table$rows - most)) {
    groups <- groups %||% if (!is_streamed(table)) training_copies(options, response, keys)
    plan$recognition <- NULL
    leaking <- names(levels)[levels * harmless_level_size > max(groups %||% table$rows)]
    if (length(leaking) > 0 && !options$with_folds) {
      stop_indistinct(leaking)
    }
  }
  plan$folds <- folds %||% if (!is.null(groups)) deal_folds(max(groups), plan$seed)[groups]
  if (!is.null(plan$folds)) {
    plan$recognition <- if (!is.null(plan$recognition)) {
      c(plan$recognition, list(folds = as.raw(plan$folds)))
    }
  } else if (!is_streamed(table)) {
    plan$folds <- training_folds(table, plan$seed, plan$recognition$keys)
  }
  plan
}

stop_indistinct <- function(columns) {
  stop_data(
    c(
      "{.field {columns}} {?has/have} few rows to a level, and the training rows can't be told
      apart. So {.fn predict} would encode them from their own outcomes.",
      i = "Use {.fn fit_transform}, which returns the training rows along with the fit."
    ),
    column = columns
  )
}

# The `schema` of the predictors, without their levels, and the training rows' `keys`. A recipe's
# step works on some of the predictors, and has all as `keyed`.
training_keys <- function(options) {
  table <- if (is.null(options[["keyed"]])) options$table else as_table(options$keyed)
  columns <- keyed_columns(table, options)
  schema <- new_schema(table, columns, levels_of = function(x) NULL)
  keys <- if (!is_streamed(table)) {
    predictor_keys(table, schema, columns)
  } else if (table$rows <= max_streamed_keys) {
    scan_stream(table$stream, keys = list(kind = "keys", columns = columns, schema = schema))$keys
  }
  list(schema = schema, keys = keys)
}

keyed_columns <- function(table, options) {
  which(!table$names %in% c(options$excluded, options$plan[["remove"]]) & table$kinds != "other")
}

# Rows that are not dealt by their keys must still share a fold with their copies.
training_copies <- function(options, response, keys) {
  # Keys of the same columns spare most tables the search.
  if (!is.null(options[["keyed"]]) || may_have_copies(keys, response)) {
    copies_in_table(options$table, response, options$roles, keyed_columns(options$table, options))
  }
}

# The keys of the rows, from the schema's columns, which are `found` in the table.
predictor_keys <- function(table, schema, found) {
  is_label <- schema$kinds %in% categorical_kinds
  frame <- conform(table, schema_subset(schema, !is_label), ignore_unseen, found[!is_label])
  labels <- lapply(original_columns(table, found[is_label]), label_hashes, as_read_back)
  if (any(is_label)) {
    columns <- c(table_columns(frame, frame$columns), lapply(labels, `[[`, "codes"))
    frame <- frame_of_columns(columns, table$rows)
  }
  meanings <- c(vector("list", sum(!is_label)), lapply(labels, `[[`, "hashes"))
  row_keys(frame, schema$names[order(is_label)], meanings)
}

# Labels as a file's reader may give them back: without spaces or leading zeros, and NA if blank.
as_read_back <- function(labels) {
  labels <- gsub("^ +| +$", "", labels, useBytes = TRUE)
  is_number <- are_plain_numbers(labels)
  numbers <- suppressWarnings(as.double(labels[is_number]))
  labels[is_number][!is.na(numbers)] <- sprintf("%.15g", numbers[!is.na(numbers)])
  replace(labels, labels %in% c("", "NA"), NA)
}

# Keys are uniform below 2^53, so the least of them give the number to within 1%.
distinct_keys <- function(keys, counted = 50000) {
  share <- min(counted / length(keys), 1)
  count_distinct(keys[keys < share * 2^53]) / share
}

# Folds by key put equal rows together, and are the same in any order. Without keys, rows are dealt.
training_folds <- function(table, seed, keys = NULL) {
  if (is.null(keys)) {
    return(deal_folds(table$rows, seed, table[["offset"]] %||% 0))
  }
  floor(keys / (2^53 / cross_folds))
}

deal_folds <- function(rows, seed, offset = 0) {
  call_core(rust_deal_folds, as.double(rows), as.double(offset), cross_folds, seed)
}

# Each row's fold under a `step`, or NULL if all are new. `training` has the `table` as it was
# given, and either the `folds`, or whether it `is_training`, which is NULL if its rows must tell.
# `codes` are the levels in the step's columns.
row_folds <- function(step, training, codes) {
  table <- training$table
  known <- step[["recognition"]]
  if (!is.null(training$folds) || isFALSE(training$is_training)) {
    return(training$folds)
  }
  if (is.null(known)) {
    return(if (isTRUE(training$is_training)) training_folds(table, step$seed))
  }
  keys <- keys_if_alike(table, known$schema)
  if (is.null(keys)) {
    return(check_unlike_training(codes, known, table))
  }
  found <- match_keys(keys, known$keys)
  new <- if (anyNA(found)) which(is.na(found))
  if (length(new) < length(keys)) {
    folds <- as.double(known[["folds"]][found] %||% training_folds(table, step$seed, keys))
    folds[new] <- no_fold
    folds
  }
}

# How often each of some few-rowed levels occurs, by which rows without keys can be told to be new.
small_level_counts <- function(values, levels) {
  is_small <- lengths(levels) * harmless_level_size > lengths(values)
  Map(function(x, levels) {
    tabulate(indicator_codes(x, levels), length(levels) + 1)
  }, values[is_small], levels[is_small])
}

check_unlike_training <- function(codes, known, table) {
  fits_within <- function(name) {
    counts <- tabulate(codes[[name]], length(known$counts[[name]]))
    all(counts <= known$counts[[name]]) && any(counts > 1) && 4 * sum(counts) > length(known$keys)
  }
  small <- intersect(names(known[["counts"]]), names(codes))
  if (length(small) > 0 && all(vapply(small, fits_within, NA))) {
    stop_data(
      c(
        "These may be the training rows, which {.field {small}} must not encode from their own
        outcomes.",
        i = "To tell, {.arg newdata} needs {.field {known$schema$names}}, as training had them."
      ),
      column = setdiff(known$schema$names, table$names)
    )
  }
}

# NULL for a table that lacks a predictor, or has another kind of value in it.
keys_if_alike <- function(table, schema) {
  if (table$is_named && schema$is_named && !all(schema$names %in% table$names)) {
    return(NULL)
  }
  tryCatch(
    without_warnings(predictor_keys(table, schema, locate_columns(table, schema))),
    smelt_error_data = function(error) NULL
  )
}

#' Learn preprocessing, and apply it to the training rows
#'
#' `fit_transform()` calls [preProcess()] and transforms the same rows. Under `"targetEncode"`,
#' each training row is encoded without its own outcome, so that a model fitted to the result does
#' not learn to trust the encoding too much. This holds even where `predict()` could not tell the
#' training rows from new ones: see the section Encoding of [preProcess()].
#'
#' @inheritParams preProcess
#' @param ... Further arguments of [preProcess()].
#' @inheritParams predict.smelt_preprocess
#' @returns A list of the `fit`, as [preProcess()] returns it, and the transformed `data`.
#' @examples
#' set.seed(1)
#' learned <- fit_transform(chickwts["feed"], "targetEncode", outcome = chickwts$weight)
#' head(learned$data)
#' predict(learned$fit, data.frame(feed = "horsebean"))
#' @export
fit_transform <- function(x, method = c("center", "scale"), ..., path = NULL, overwrite = FALSE) {
  learned <- preProcess(x, method, ..., .with_folds = TRUE)
  data <- transform_rows(learned$fit, x, path, overwrite, is_training = TRUE, folds = learned$folds)
  list(fit = learned$fit, data = data)
}
