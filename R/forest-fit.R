# Growing the trees, and assembling the fitted object. What is not among
# randomForest's fields lies under `$smelt`, so that abbreviations of those stay unique.

fit_forest <- function(job) {
  local_threads(job$num.threads)
  assemble_forest(job, grow_job(job))
}

# The core's results for a job, with the `passes` of its training and test rows.
grow_job <- function(job) {
  training <- job$training
  settings <- job$settings
  check_result_sizes(training$frame$rows, job$test$frame$rows %||% 0, settings)
  settings$seed <- draw_seed()
  response <- c(
    list(type = job$outcome$type, splitrule = settings$splitrule),
    kind_of(job$outcome)$response(job$outcome, training$truth, training$frame$rows)
  )
  grow <- if (is.null(settings$daemons)) grow_trees else grow_on_daemons
  grown <- grow(training$frame, response, job$sampling, settings)
  grown$seen <- new_seen(grown$seen, training$frame)
  unseen <- if (!is.null(job$test)) unseen_rows(job$test, c(training["schema"], grown["seen"]))
  grown$passes <- list(
    oob = c(new_pass(grown$trees, training$frame, grown$out_of_bag), grown["oob_leaves"]),
    test = if (!is.null(job$test)) new_pass(grown$trees, job$test$frame, unseen = unseen)
  )
  grown
}

assemble_forest <- function(job, grown) {
  training <- job$training
  test <- job$test
  settings <- job$settings
  kind <- kind_of(job$outcome)
  forest <- empty_forest(job$outcome)
  y <- if (!is.null(training$truth)) restore_numbers(training$truth, job$outcome[["prototype"]])
  forest[c("call", "ntree", "mtry", "y")] <- list(job$call, settings$ntree, settings$mtry, y)
  forest$smelt <- list(
    schema = training$schema, outcome = job$outcome, corr.bias = settings$corr.bias,
    calibrate = settings$calibrate, splitrule = settings$splitrule, labels = training$labels,
    key = rows_key(training), seen = grown$seen, weightless = job$sampling$weightless,
    is_grouped = !is.null(job$sampling$unit),
    test = if (!is.null(test)) list(labels = test$labels, truth = test$truth, key = rows_key(test))
  )
  forest$smelt$recipe <- job$model$recipe
  forest$terms <- job$model$terms
  forest$na.action <- job$model$omitted

  totals <- list(
    oob = kind$aggregate(grown$passes$oob, job$outcome, judged_response(forest)),
    test = if (!is.null(test)) kind$aggregate(grown$passes$test, job$outcome, test$truth)
  )
  warn_never_out(totals$oob$times, job$sampling)
  forest <- set_totals(forest, totals)
  forest <- set_importance(forest, grown$importance, totals$oob$times)
  forest <- set_leaf_results(forest, grown$passes, settings)
  if (settings$keep.inbag) {
    dimnames <- list(training$labels, NULL)
    forest$inbag <- matrix(grown$inbag, ncol = settings$ntree, dimnames = dimnames)
  }
  forest$forest <- new_trees(grown$trees, grown$nodes, training$declared, forest$smelt)
  forest <- kind$finish(forest)
  if (!settings$keep.forest) {
    forest["forest"] <- list(NULL)
  }
  print_trace(forest, job$do.trace)
  add_checksum(forest)
}

# Classes keep their labels inside a forest.
restore_numbers <- function(y, prototype) {
  if (is.factor(y)) y else restore_response(y, prototype)
}

rows_key <- function(rows) {
  run_core(rust_checksum, rows$frame, task = "Reading rows")
}

# Fully grown trees take about 10 bytes for each.
max_rows_by_trees <- 2e10

check_result_sizes <- function(rows, test_rows, settings) {
  rows <- as.double(rows)
  if (rows * settings$ntree > max_rows_by_trees) {
    stop_size("{.arg ntree} times the rows must be at most 20 billion.")
  }
  if (settings$proximity && is.null(settings$top)) {
    check_dense_proximity(rows^2 + test_rows * (rows + test_rows))
  }
  if (settings$proximity || settings$keeps_leaves || settings$keep.inbag) {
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

# In randomForest's order.
empty_forest <- function(outcome) {
  own <- kind_of(outcome)$field_names
  fields <- c(
    "call", "type", "predicted", setdiff(own, c("classes", "coefs")), "oob.times",
    intersect(own, "classes"), "importance", "importanceSD", "localImportance", "proximity",
    "ntree", "mtry", "forest", intersect(own, "coefs"), "y", "test", "inbag", "format_version"
  )
  forest <- set_names(vector("list", length(fields)), fields)
  forest[c("type", "format_version")] <- list(outcome$type, format_version)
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

# A forest that only predicts. Of what it holds for each training row, only `keep` is left.
without_training_rows <- function(forest, keep = list()) {
  by_row <- c("predicted", "votes", "oob.times", "y", "proximity", "inbag", "localImportance")
  forest[intersect(by_row, names(forest))] <- list(NULL)
  forest$smelt[c("labels", "totals", "leaves", "out_of_bag", "weightless")] <- NULL
  forest$smelt[names(keep)] <- keep
  add_checksum(forest)
}

#' @export
prediction_parts.smelt_forest <- function(object) {
  list(
    some_fields(object, "type", "coefs"), some_fields(.subset2(object, "forest"), "trees"),
    some_fields(
      .subset2(object, "smelt"), "schema", "outcome", "recipe", "leaves", "seen", "calibration",
      "calibrate", "quantile_levels", "quantile_slope"
    )
  )
}
