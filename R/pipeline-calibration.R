# A pipeline's probabilities, which are calibrated unless the user says otherwise. The default lies
# with the pipeline, so its `forest` still gives the shares of the votes.

# `calibrate` is the user's choice, NA for the default, or NULL without classes. A pipeline that
# uses folds learns from those later.
start_calibration <- function(pipeline, calibrate) {
  if (isTRUE(calibrate)) {
    forest <- pipeline$forest
    forest$smelt$settings$is_adjusted <- TRUE
    pipeline$forest <- validate_forest(if (uses_folds(pipeline)) forest else finish_forest(forest))
  }
  pipeline$smelt$calibrates <- identical(calibrate, NA)
  if (uses_folds(pipeline)) pipeline else with_calibration(pipeline)
}

# Learns the default calibration from the held-out votes of a `forest`, if there are any.
with_calibration <- function(pipeline, forest = pipeline$forest) {
  can_learn <- isTRUE(pipeline$smelt[["calibrates"]]) && !is.null(forest$smelt$held_out) &&
    length(classes_in_every_bag(forest)) == 0
  pipeline$smelt["calibration"] <- list(if (can_learn) learn_calibration(forest, TRUE))
  pipeline
}

# The `model` with a `forest` of more trees.
with_pooled_forest <- function(model, forest) {
  if (is_pipeline(model)) add_checksum(with_calibration(with_forest(model, forest))) else forest
}
