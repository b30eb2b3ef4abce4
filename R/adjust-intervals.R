# Prediction intervals, from the held-out residuals.

# The fit plus quantiles of the held-out residuals (Zhang and others, 2020), each in units of the
# error that is expected of its row.
predict_interval <- function(forest, totals, labels, level) {
  check_that(check_number(level, 0, 1) %% 1 != 0, level, "between 0 and 1", "level")
  model <- interval_model(forest)
  count <- floor(model$scaled$size + 1e-6)
  needed <- ceiling(2 / (1 - level) - 1 - 1e-9)
  if (count < needed) {
    stop_object("A level of {level} needs {needed} held-out rows, and there are {count}.")
  }
  ends <- exchangeable_quantile(model$scaled, (1 + c(-level, level)) / 2)
  fit <- corrected_means(totals, forest)
  size <- expected_error(model, totals)
  columns <- list(fit = fit, lower = fit + ends[1] * size, upper = fit + ends[2] * size)
  response_frame(columns, forest, labels)
}

# A line for each row's expected absolute error, in the trees' spread and in the fit, and the
# held-out residuals as `scaled` by it. With few rows a constant is safer, and it keeps the ends of
# a monotone forest monotone.
interval_model <- function(forest) {
  if (!is.null(forest$smelt$adjustment$interval)) {
    return(forest$smelt$adjustment$interval)
  }
  own <- held_out_totals(forest)
  residuals <- judged_response(forest) - corrected_means(own, forest)
  known <- which(!is.na(residuals))
  if (length(known) == 0) {
    return(list(scaled = new_sample(numeric())))
  }
  own <- lapply(own[c("means", "times", "squares")], `[`, known)
  sizes <- abs(residuals[known])
  weights <- training_weights(forest)[known]
  row_weights <- weights %||% rep(1, length(known))
  is_varied <- effective_rows(row_weights) >= 100 && !is_monotone(forest)
  x <- error_design(own)
  model <- list(
    used = which(is.finite(colSums(x^2)) & (is_varied | 1:3 == 1)),
    centers = c(0, colMeans(x)[-1]),
    least = max(weighted_mean(sizes, weights) / 10, .Machine$double.xmin)
  )
  coefficients <- stats::lm.wfit(centred_design(model, own), sizes, row_weights)$coefficients
  model$coefficients <- replace(coefficients, is.na(coefficients), 0)
  c(model, list(scaled = new_sample(residuals[known] / expected_error(model, own), weights)))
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
