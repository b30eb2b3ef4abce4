# Quantiles and intervals whose levels hold, since they are calibrated on the out-of-bag rows.

# Enough that a level is off by well under a point.
quantile_calibration_rows <- 10000

# The value below which a new one falls with probability `p`, given some `sorted` ones like it.
exchangeable_quantile <- function(sorted, p) {
  position <- pmin(pmax(p * (length(sorted) + 1), 1), length(sorted))
  below <- sorted[floor(position)]
  below + (position %% 1) * (sorted[ceiling(position)] - below)
}

quantile_responses <- function(forest) {
  forest$smelt[["responses"]] %||% plain_numbers(judged_response(forest))
}

# Quantiles at the core's `levels`, or without any the levels of the rows' own responses.
core_quantiles <- function(forest, rows, levels) {
  responses <- quantile_responses(forest)
  errors <- root_mean_square(plain_numbers(forest[["predicted"]]) - responses)
  # Out of bag, a row must not meet the other rows of its group.
  is_strict <- is.null(rows$frame) && isTRUE(forest$smelt[["is_grouped"]])
  training <- list(
    leaves = forest$smelt$leaves, responses = responses,
    in_bag_only = if (is_strict) forest$smelt$out_of_bag,
    slope = forest$smelt[["quantile_slope"]] %||% if (is.finite(errors)) errors else 0
  )
  values <- run_core(rust_quantiles, rows, training, levels, task = "Predicting quantiles")
  list(values = values, slope = training$slope)
}

with_quantile_levels <- function(forest) {
  forest$smelt[c("quantile_levels", "quantile_slope")] <- NULL
  if (!is.null(forest$smelt$leaves)) {
    rows <- out_of_bag_rows(forest)
    rows$rows <- evenly_from(which(!is.na(judged_response(forest))), quantile_calibration_rows)
    found <- core_quantiles(forest, rows, NULL)
    forest$smelt[c("quantile_levels", "quantile_slope")] <- list(sort(found$values), found$slope)
  }
  forest
}

predict_quantiles <- function(forest, pass, labels, quantiles) {
  require_measure(!is.null(forest$smelt$leaves), "keep_quantiles")
  ok <- length(quantiles) > 0 && are_within(quantiles, 0, 1)
  check_that(ok, quantiles, "probabilities from 0 to 1", "quantiles")
  met <- forest$smelt[["quantile_levels"]]
  levels <- if (length(met) > 1) exchangeable_quantile(met, quantiles) else as.double(quantiles)
  values <- core_quantiles(forest, pass %||% out_of_bag_rows(forest), levels)$values
  dimnames <- list(labels, paste0(100 * quantiles, "%"))
  matrix(values, ncol = length(quantiles), byrow = TRUE, dimnames = dimnames)
}

# The fit plus quantiles of the out-of-bag residuals (Zhang and others, 2020), each in units of the
# error that is expected of its row.
predict_interval <- function(forest, totals, labels, level) {
  check_that(check_number(level, 0, 1) %% 1 != 0, level, "between 0 and 1", "level")
  model <- interval_model(forest)
  count <- length(model$scaled)
  needed <- ceiling(2 / (1 - level) - 1 - 1e-9)
  if (count < needed) {
    stop_object("A level of {level} needs {needed} out-of-bag rows, and there are {count}.")
  }
  ends <- exchangeable_quantile(model$scaled, (1 + c(-level, level)) / 2)
  fit <- corrected_means(totals, forest)
  size <- expected_error(model, totals)
  columns <- list(fit = fit, lower = fit + ends[1] * size, upper = fit + ends[2] * size)
  columns <- lapply(columns, restore_response, forest$smelt$outcome[["prototype"]])
  structure(columns, class = "data.frame", row.names = make.unique(labels))
}

# A line for each row's expected absolute error, in the trees' spread and in the fit, and the
# out-of-bag residuals as `scaled` by it. With few rows, a constant is safer.
interval_model <- function(forest) {
  if (!is.null(forest$smelt[["interval"]])) {
    return(forest$smelt$interval)
  }
  own <- stored_totals(forest, "oob")
  residuals <- plain_numbers(judged_response(forest)) - corrected_means(own, forest)
  known <- which(!is.na(residuals))
  if (length(known) == 0) {
    return(list(scaled = numeric()))
  }
  own <- lapply(own[c("means", "times", "squares")], `[`, known)
  sizes <- abs(residuals[known])
  x <- error_design(own)
  model <- list(
    used = which(is.finite(colSums(x^2)) & (nrow(x) >= 100 | 1:3 == 1)),
    centers = c(0, colMeans(x)[-1]), least = max(mean(sizes) / 10, .Machine$double.xmin)
  )
  coefficients <- stats::lm.fit(centred_design(model, own), sizes)$coefficients
  model$coefficients <- replace(coefficients, is.na(coefficients), 0)
  c(model, list(scaled = sort(residuals[known] / expected_error(model, own))))
}

error_design <- function(totals) {
  cbind(rep(1, length(totals$times)), sqrt(totals$squares / pmax(totals$times, 1)), totals$means)
}

centred_design <- function(model, totals) {
  t(t(error_design(totals)) - model$centers)[, model$used, drop = FALSE]
}

expected_error <- function(model, totals) {
  pmax(drop(centred_design(model, totals) %*% model$coefficients), model$least)
}
