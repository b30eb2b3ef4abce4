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

# The first of some forecasts has no earlier fold to be calibrated by. So the latest of its training
# `rows` are predicted too, which gives their `votes`. It is NULL where that can't be done.
warm_up_votes <- function(whole, job, data) {
  folds <- forecast_folds(whole)
  if (length(folds) == 0) {
    return(NULL)
  }
  roles <- data$roles
  roles$time <- roles[["time"]] %||% as.double(seq_len(NROW(data$y)))
  starts <- vapply(folds, function(fold) min(roles$time[fold$test]), 1)
  past <- folds[[which.min(starts)]]$train
  fold <- lapply(latest_fold(role_rows(roles, past)), function(side) past[side])
  judge <- function(fold, rows, ...) {
    totals <- totals_in_fold(fold, rows$pass, whole$smelt$outcome)
    totals$votes / pmax(totals$times, 1) * whole$ntree
  }
  if (length(fold) > 0) {
    tryCatch(
      list(
        rows = fold$test,
        votes = resample_pipeline(job, data, whole$smelt$training$y, list(fold), judge)$results[[1]]
      ),
      smelt_error_data = function(error) NULL, smelt_error_argument = function(error) NULL
    )
  }
}
