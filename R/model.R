# There is one model: stages, a forest and an adjustment. A bare forest is the case without stages.
#
# Every method opens its object with open_model(), and then has a forest whose state, under
# `$smelt`, is that of the whole model. randomForest's fields are written from the state.

new_state <- function(
  schema, # the columns that the trees read
  seen, # what training saw of each
  outcome, # the kind of forest, with its classes or event times
  settings, # the `splitrule`, any `monotone` signs, and whether it `is_adjusted` or `is_grouped`
  arguments = NULL, # the values of those `growth_arguments` that the call had
  recipe = NULL, # how a formula's terms are computed
  stages = NULL, # how a pipeline turns those into the trees' columns
  adjustment = list(), # what held-out predictions taught: a `line`, `calibration` or `quantiles`
  training = NULL, # the training rows' `labels`, `y`, `roles` and `keys`, but not their predictors
  held_out = NULL, # the totals of those rows, out of bag or from `folds`
  test = NULL, # the `labels`, `y`, `keys` and `totals` of the rows of `xtest`
  importance = NULL, # each column's decrease in impurity, out of bag
  out_of_bag = NULL, # a bit for each training row and tree
  leaves = NULL # the leaf of each training row in each tree
) {
  mget(state_parts)
}

state_parts <- names(formals(new_state))

# Checks that the parts of a forest agree, and records what prediction reads.
validate_forest <- function(forest) {
  state <- .subset2(forest, "smelt")
  training <- state$training
  by_row <- c(
    lengths(training$roles), NROW(training$y), NROW(state$leaves), length(training$labels),
    length(state$held_out$times), if (is.double(training$keys)) length(training$keys)
  )
  by_column <- c(length(state$schema$names), length(state$seen$max_code), NROW(state$importance))
  is_sound <- all(names(state) %in% state_parts) && any(by_column > 0) &&
    all(by_row == 0 | by_row == max(by_row)) && all(by_column == 0 | by_column == max(by_column))
  if (is_sound) add_checksum(forest) else stop_damaged()
}

#' @export
prediction_parts.smelt_forest <- function(object) {
  state <- .subset2(object, "smelt")
  has_quantiles <- is.list(state) && "quantiles" %in% names(state$adjustment)
  list(
    some_fields(object, "type"), some_fields(.subset2(object, "forest"), "trees"),
    some_fields(state, "schema", "seen", "outcome", "settings", "recipe", "adjustment", "leaves"),
    if (has_quantiles) some_fields(state$training, "y", "roles")
  )
}

is_forest <- function(x) {
  inherits(x, "smelt_forest")
}

is_pipeline <- function(x) {
  inherits(x, "smelt_pipeline")
}

is_model <- function(x) {
  inherits(x, c("smelt_forest", "smelt_pipeline"))
}

# The model as a forest without a class, under which every `$` would first look for a method.
open_model <- function(object, arg = "object") {
  check_that(is_model(object), object, "a forest from randomForest(), or a pipeline", arg)
  if (is_pipeline(object)) {
    return(whole_pipeline(unclass(open_for_prediction(object))))
  }
  has_trees <- is.list(object) && !is.null(.subset2(object, "forest"))
  unclass(if (has_trees) open_for_prediction(object) else open_object(object))
}

# The forest of a model, for what concerns its trees alone.
check_forest <- function(x, arg = caller_arg(x)) {
  check_that(is_model(x), x, "a forest from randomForest(), or a pipeline", arg)
  open_object(if (is_pipeline(x)) open_object(x)$forest else x)
}

# As check_forest(), without its class, for what reads the trees.
open_trees <- function(x) {
  forest <- open_model(check_forest(x))
  kept_trees(forest)
  forest
}

kept_trees <- function(forest) {
  if (is.null(forest[["forest"]])) {
    stop_object(c("The forest has kept no trees.", i = "Grow it with {.code keep.forest = TRUE}."))
  }
  forest$forest$trees
}

training_weights <- function(forest) {
  forest$smelt$training$roles[["weights"]]
}

# The training rows' response as metrics take it. A row of weight zero has none.
judged_response <- function(forest) {
  without_weightless(forest$smelt$training$y, training_weights(forest))
}

without_weightless <- function(y, weights) {
  if (any(weights == 0)) {
    y[weights == 0] <- NA
  }
  y
}

held_out_totals <- function(forest) {
  totals <- forest$smelt$held_out %||% stop_object(if (uses_folds(forest)) {
    c(
      "{reason_for_folds(forest)}, so this needs the predictions of its folds.",
      i = "Fit it again with {.arg folds}, and do not butcher it."
    )
  } else {
    c(
      "The forest has no out-of-bag results.",
      i = "They are dropped when forests from different rows are combined, by butcher, and in a
      pipeline that is judged in folds."
    )
  })
  c(totals, list(positions = seq_along(totals$times)))
}

# Where the held-out predictions come from.
held_out_label <- function(forest) {
  folds <- forest$smelt$held_out[["folds"]]
  if (is.null(folds)) {
    return("Out of bag")
  }
  rows <- if (is_timed(forest)) "Later rows," else "Held out"
  paste(rows, "in", folds, if (folds == 1) "fold" else "folds")
}

# A forest that only predicts: of its training rows, it keeps what it has `learned` from them.
without_training_rows <- function(forest, learned = list()) {
  by_row <- c("predicted", "votes", "oob.times", "y", "proximity", "inbag", "localImportance")
  forest[intersect(by_row, names(forest))] <- list(NULL)
  state <- forest$smelt
  state$adjustment[names(learned)] <- learned
  if (is.null(state$adjustment$quantiles)) {
    state[c("training", "leaves")] <- list(NULL)
  } else {
    state$training <- list(y = state$training$y, roles = list(weights = training_weights(forest)))
  }
  state[c("held_out", "out_of_bag")] <- list(NULL)
  forest$smelt <- state
  validate_forest(forest)
}
