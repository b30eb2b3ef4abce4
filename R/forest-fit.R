# Growing the trees, and assembling the fitted object. What is not among
# randomForest's fields lies under `$smelt`, so that abbreviations of those stay unique.

# A set of rows is their `frame`, their `labels` and their `truth`, if known.
training_rows <- function(table, x, outcome) {
  check_misread(table)
  schema <- new_schema(table, levels_of = levels_as_met)
  is_labelled <- table$kinds %in% categorical_kinds
  declared <- set_names(rep(list(0), length(table$names)), table$names)
  declared[is_labelled] <- lapply(table_columns(table, which(is_labelled)), declared_levels)
  list(
    frame = conform(table, schema, ignore_unseen, seq_along(table$names)),
    labels = row_labels(x), truth = outcome$y,
    schema = schema, declared = declared
  )
}

test_rows <- function(xtest, ytest, schema, outcome) {
  if (outcome$type == "unsupervised") {
    stop_argument("An unsupervised forest takes no {.arg xtest}.", arg = "xtest")
  }
  table <- as_columns_table(xtest)
  check_has_rows(table)
  rows <- list(frame = conform(table, schema, warn_unseen), labels = row_labels(xtest))
  if (!is.null(ytest)) {
    truth <- read_response(ytest, table$rows, "ytest")$values
    if (outcome$type == "classification") {
      truth <- factor(as.character(truth), outcome$classes)
    }
    is_alike <- is.factor(truth) == is.factor(outcome$y) && !anyNA(truth)
    check_that(is_alike, ytest, "of the same kind and classes as y", "ytest")
    rows$truth <- truth
  }
  rows
}

warn_unseen <- function(column, labels) {
  warn_smelt(c(
    "Column {.field {column}} has {cli::qty(length(labels))}{?a level/levels} that training never
    saw: {.val {labels}}.",
    i = "Such rows go to the larger child of each split, or as missing in an ordered factor."
  ))
}

fit_forest <- function(training, test, outcome, sampling, settings) {
  check_result_sizes(training$frame$rows, test$frame$rows %||% 0, outcome, settings)
  settings$seed <- draw_seed()
  response <- list(
    type = outcome$type, targets = core_targets(outcome$y, outcome),
    class_weights = outcome$class_weights, splitrule = settings$splitrule
  )
  grow <- if (is.null(settings$daemons)) grow_trees else grow_on_daemons
  grown <- grow(training$frame, response, sampling, settings)
  passes <- list(
    oob = list(trees = grown$trees, frame = training$frame, out_of_bag = grown$out_of_bag),
    test = if (!is.null(test)) list(trees = grown$trees, frame = test$frame, out_of_bag = NULL)
  )
  tallies <- list(
    oob = tally(passes$oob, outcome, training$truth),
    test = if (!is.null(test)) tally(passes$test, outcome, test$truth)
  )
  warn_never_out(tallies$oob$times, sampling)

  forest <- empty_forest(outcome$type)
  forest[c("ntree", "mtry", "y")] <- list(settings$ntree, settings$mtry, outcome$y)
  forest$smelt <- list(
    schema = training$schema, outcome = outcome[names(outcome) != "y"],
    corr.bias = settings$corr.bias, splitrule = settings$splitrule, labels = training$labels,
    key = rows_key(training), has_missing = grown$has_missing,
    test = if (!is.null(test)) list(labels = test$labels, truth = test$truth, key = rows_key(test))
  )
  forest <- set_tallies(forest, tallies)
  forest <- set_importance(forest, grown$importance, tallies$oob$times)
  forest <- set_leaf_results(forest, passes, settings)
  if (settings$keep.inbag) {
    forest$inbag <- matrix(
      grown$inbag, ncol = settings$ntree, dimnames = list(training$labels, NULL)
    )
  }
  if (settings$keep.forest) {
    forest$forest <- new_trees(grown$trees, grown$nodes, training$declared, forest$smelt)
  }
  # grow() listens for this, to carry on an earlier forest's error curves.
  signal("", "smelt_passes", passes = passes)
  add_checksum(forest)
}

rows_key <- function(rows) {
  run_core(rust_checksum, rows$frame, task = "Reading rows")
}

# Fully grown trees take about 10 bytes for each.
max_rows_by_trees <- 2e10

check_result_sizes <- function(rows, test_rows, outcome, settings) {
  if (settings$keep_quantiles && outcome$type != "regression") {
    stop_argument("{.arg keep_quantiles} is for regression.", arg = "keep_quantiles")
  }
  rows <- as.double(rows)
  if (rows * settings$ntree > max_rows_by_trees) {
    stop_size("{.arg ntree} times the rows must be at most 20 billion.")
  }
  if (settings$proximity && is.null(settings$top)) {
    check_dense_proximity(rows^2 + test_rows * (rows + test_rows))
  }
  if (settings$proximity || settings$keep_quantiles || settings$keep.inbag) {
    check_size(rows * settings$ntree, "A table of rows by trees", bytes_per_cell = 4)
  }
}

warn_never_out <- function(times, sampling) {
  count <- sum(times == 0)
  if (count > 0 && !is.null(sampling$weights)) {
    warn_smelt("{count} row{?s} {?was/were} drawn for every tree, and {?is/are} not in the
      out-of-bag error.")
  }
}

empty_forest <- function(type) {
  fields <- c(
    "call", "type", "predicted",
    if (type == "regression") c("mse", "rsq") else c("err.rate", "confusion", "votes"),
    "oob.times", if (type != "regression") "classes",
    "importance", "importanceSD", "localImportance", "proximity", "ntree", "mtry", "forest",
    if (type == "regression") "coefs", "y", "test", "inbag", "format_version"
  )
  forest <- set_names(vector("list", length(fields)), fields)
  forest[c("type", "format_version")] <- list(type, format_version)
  structure(forest, class = "smelt_forest")
}

# `declared` holds each factor's levels in the user's order, and 0 for a number.
new_trees <- function(trees, nodes, declared, smelt) {
  is_factor <- smelt$schema$kinds %in% c("factor", "text")
  list(
    trees = trees, ndbigtree = nodes, nrnodes = max(nodes), ntree = length(trees),
    ncat = set_names(ifelse(is_factor, lengths(declared), 1L), names(declared)),
    xlevels = declared, cutoff = smelt$outcome$cutoff
  )
}

is_forest <- function(x) {
  inherits(x, "smelt_forest")
}

check_forest <- function(x, arg = caller_arg(x)) {
  open_object(check_that(is_forest(x), x, "a forest from randomForest()", arg))
}

forest_trees <- function(forest) {
  kept_trees(open_object(forest))
  open_for_prediction(forest)$forest$trees
}

kept_trees <- function(forest) {
  if (is.null(forest[["forest"]])) {
    stop_object(c("The forest has kept no trees.", i = "Grow it with {.code keep.forest = TRUE}."))
  }
  forest$forest$trees
}

# A forest that only predicts, and holds nothing for each training row.
without_training_rows <- function(forest) {
  forest[c("predicted", "votes", "oob.times", "y", "call")] <- list(NULL)
  forest$smelt$labels <- NULL
  add_checksum(forest)
}

#' @export
prediction_parts.smelt_forest <- function(object) {
  format_1_parts(object)
}
