# Quantiles and intervals whose levels hold, since they are calibrated on the out-of-bag rows.

# Enough that a level is off by well under a point.
quantile_calibration_rows <- 10000

# The value below which a new one falls with probability `p`, given some `sorted` ones like it.
exchangeable_quantile <- function(sorted, p) {
  position <- pmin(pmax(p * (length(sorted) + 1), 1), length(sorted))
  below <- sorted[floor(position)]
  below + (position %% 1) * (sorted[ceiling(position)] - below)
}

# Quantiles at the core's `levels`, or without any the levels of the rows' own responses.
core_quantiles <- function(forest, rows, levels) {
  responses <- plain_numbers(judged_response(forest))
  errors <- root_mean_square(plain_numbers(forest$predicted) - responses)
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
  own <- stored_totals(forest, "oob")
  residuals <- plain_numbers(judged_response(forest)) - corrected_means(own, forest)
  known <- which(!is.na(residuals))
  needed <- ceiling(2 / (1 - level) - 1 - 1e-9)
  if (length(known) < needed) {
    stop_object("A level of {level} needs {needed} out-of-bag rows, and there are {length(known)}.")
  }
  size_of <- error_size(lapply(own[c("means", "times", "squares")], `[`, known), residuals[known])
  scaled <- sort((residuals / size_of(own))[known])
  ends <- exchangeable_quantile(scaled, (1 + c(-level, level)) / 2)
  fit <- corrected_means(totals, forest)
  size <- size_of(totals)
  columns <- list(fit = fit, lower = fit + ends[1] * size, upper = fit + ends[2] * size)
  columns <- lapply(columns, restore_response, forest$smelt$outcome[["prototype"]])
  structure(columns, class = "data.frame", row.names = make.unique(labels))
}

# A function of totals that gives each row's expected absolute error: a line in the trees' spread
# and in the fit. With few rows, a constant is safer.
error_size <- function(totals, residuals) {
  design <- function(totals) {
    cbind(rep(1, length(totals$times)), sqrt(totals$squares / pmax(totals$times, 1)), totals$means)
  }
  x <- design(totals)
  used <- which(is.finite(colSums(x^2)) & (nrow(x) >= 100 | 1:3 == 1))
  centers <- c(0, colMeans(x)[-1])
  centred <- function(x) t(t(x) - centers)[, used, drop = FALSE]
  coefficients <- stats::lm.fit(centred(x), abs(residuals))$coefficients
  coefficients[is.na(coefficients)] <- 0
  least <- max(mean(abs(residuals)) / 10, .Machine$double.xmin)
  function(totals) pmax(drop(centred(design(totals)) %*% coefficients), least)
}
