# Learning the methods that look at one column at a time, all in one pass.

planned_in_core <- c("invHyperbolicSine", "BoxCox", "YeoJohnson", "expoTrans", "medianImpute")

# Each column's count, extremes, mean and standard deviation, after whatever the
# logical matrix `plan` (columns by `planned_in_core`) asks for.
column_statistics <- function(frame, plan = NULL, settings = power_settings()) {
  plan <- plan %||% matrix(FALSE, length(frame$columns), length(planned_in_core))
  if (is_streamed(frame)) {
    return(streamed_statistics(frame, plan, settings))
  }
  run_core(rust_fit_columns, frame, plan, settings, task = "Fitting columns")
}

power_settings <- function(numUnique = 3, fudge = 0.2, limits = c(-4, 4)) {
  list(min_distinct = numUnique, fudge = fudge, limits = limits)
}

fit_column_methods <- function(object, frame, options) {
  columns <- worked_columns(object$method, numeric_methods)
  columns <- object$schema$names[object$schema$names %in% columns]
  frame <- frame_subset(frame, match(columns, object$schema$names))
  is_planned <- lapply(planned_in_core, function(name) columns %in% object$method[[name]])
  found <- column_statistics(
    frame,
    matrix(unlist(is_planned), length(columns), length(planned_in_core)),
    power_settings(options$numUnique, options$fudge)
  )
  check_learnable(object$method, columns, found, frame$rows, options$na.remove)

  gappy <- frame_subset(frame, found$count < frame$rows)
  object$dim <- if (length(gappy$columns) == 0) frame$rows else complete_rows(gappy)
  object["invHyperbolicSine"] <- list(object$method[["invHyperbolicSine"]])
  object <- store_powers(object, columns, found, options$fudge)
  found <- lapply(found[c("count", "min", "max", "mean", "sd", "median")], set_names, columns)
  store_fills(store_scaling(object, found), found)
}

check_learnable <- function(plan, columns, found, rows, na.remove) {
  insensitive <- c("function", "invHyperbolicSine", "medianImpute", "binarize", "poly", "normalize")
  sensitive <- worked_columns(plan, setdiff(names(method_table), insensitive))
  check_finite(found, columns, columns %in% sensitive | is.infinite(found$median))
  if (!na.remove) {
    strict <- worked_columns(plan, c("BoxCox", "center", "scale", "range"))
    gappy <- intersect(columns[found$count < rows], strict)
    if (length(gappy) > 0) {
      stop_data("{.field {gappy}} {?has/have} missing values, but {.arg na.remove} is off.",
        column = gappy
      )
    }
  }
}

skip_reasons <- c(
  few_values = "too few distinct values",
  not_positive = "values that are not positive",
  at_limit = "lambda at the limit of its search",
  collapses = "distinct values would become equal",
  overflows = "values would become infinite"
)

store_powers <- function(object, columns, found, fudge) {
  for (name in intersect(c("BoxCox", "YeoJohnson", "expoTrans"), names(object$method))) {
    planned <- object$method[[name]]
    fits <- found[[name]]
    index <- match(planned, columns[columns %in% planned])
    is_skipped <- is.na(fits$lambda[index])
    reasons <- unname(skip_reasons[fits$skip[index[is_skipped]]])
    object <- add_notes(object, planned[is_skipped], name, reasons)
    object$method[[name]] <- planned[!is_skipped]
    index <- set_names(index, planned)[!is_skipped]
    switch(name,
      BoxCox = object$bc <- lapply(index, new_box_cox, fits = fits, fudge = fudge),
      YeoJohnson = object$yj <- set_names(fits$lambda[index], names(index)),
      expoTrans = object$et <- lapply(index, new_expo, fits = fits)
    )
  }
  object
}

store_scaling <- function(object, found) {
  plan <- object$method
  if (length(plan[["center"]]) > 0) {
    object$mean <- found$mean[plan$center]
    object$mean[found$count[plan$center] == 0] <- 0
  }
  if (length(plan[["scale"]]) > 0) {
    object$std <- found$sd[plan$scale]
    is_flat <- is.na(object$std) | object$std == 0
    object$std[is_flat] <- 1
    object <- note_flat(object, plan$scale[is_flat], "scale", "can't be scaled")
  }
  if (length(plan[["range"]]) > 0) {
    object$ranges <- rbind(found$min[plan$range], found$max[plan$range])
    is_flat <- object$ranges[1, ] >= object$ranges[2, ]
    object$ranges[, found$count[plan$range] == 0] <- object$rangeBounds
    object <- note_flat(object, plan$range[is_flat], "range", "can only go to the lower bound")
  }
  object
}

note_flat <- function(object, columns, method, consequence) {
  if (length(columns) == 0) {
    return(object)
  }
  warn_smelt("{.field {columns}} {?has/have} zero variance, and {consequence}.")
  add_notes(object, columns, method, "zero variance")
}

# Means and medians are found before scaling, and then scaled like any value.
store_fills <- function(object, found) {
  imputed <- worked_columns(object$method, setdiff(imputing_methods, "modeImpute"))
  if (length(imputed) == 0) {
    return(object)
  }
  values <- rbind(found$mean, found$median)
  steps <- pipeline_steps(object, colnames(values), c("center", "scale", "range"))
  values[] <- transform_frame(as_frame(as_table(values)), steps, seq_len(ncol(values)), TRUE)

  empty <- imputed[found$count[imputed] == 0]
  if (length(empty) > 0) {
    warn_smelt("{.field {empty}} {?has/have} no values to impute from, so gaps become 0.")
    object <- add_notes(object, empty, "impute", "no values, so gaps become 0")
    values[, empty] <- 0
  }
  of <- function(row, method) {
    columns <- object$method[[method]]
    if (length(columns) > 0) set_names(values[row, columns], columns)
  }
  object["median"] <- list(of(2, "medianImpute"))
  object$fill_mean <- of(1, "meanImpute")
  if (length(object$method[["knnImpute"]]) > 0) {
    columns <- object$method$knnImpute
    is_scaled <- columns %in% c(object$method[["scale"]], object$method[["range"]])
    sds <- unname(found$sd[columns])
    object$donors <- list(
      fallbacks = unname(of(1, "knnImpute")),
      scales = ifelse(is_scaled | is.na(sds) | sds == 0, 1, sds),
      is_empty = columns %in% empty
    )
  }
  object
}

# Refuses infinite values, as a column's `statistics` show them, where that `matters`.
check_finite <- function(statistics, columns, matters = TRUE) {
  is_infinite <- matters & (statistics$min == -Inf | statistics$max == Inf)
  if (any(is_infinite)) {
    stop_infinite(columns[is_infinite])
  }
}
