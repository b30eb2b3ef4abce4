# Forests of a number.

regression_kind <- new_kind(
  accepts = function(y) is.double(y) && !is.object(y),
  new = function(y, options) {
    if (length(unique(utils::head(y, 1000))) <= 5 && length(unique(y)) <= 5) {
      warn_smelt(c(
        "The response has five or fewer distinct values, but this is regression.",
        i = "For classification, make it a factor."
      ))
    }
    list()
  },
  features = c("xtest", "nPerm", "localImp", "debias", "corr.bias", "keep_quantiles", "monotone"),
  defaults = function(width) list(mtry = width / 3, nodesize = 5, counts_draws = TRUE),
  response = function(outcome, y, rows) list(targets = plain_numbers(y)),
  aggregate = function(pass, outcome, truth = NULL, earlier = NULL) {
    aggregate_means(pass, if (!is.null(truth)) plain_numbers(truth), earlier)
  },
  field_names = c("mse", "rsq", "coefs"),
  fields = function(totals, forest, truth, labels, title) {
    regression_fields(totals, forest, if (!is.null(truth)) plain_numbers(truth), labels)
  },
  stored = stored_means,
  pool = function(total, more, outcome, truth) {
    total <- pool_means(total, more)
    errors <- if (!is.null(truth)) root_mean_square(known_means(total) - plain_numbers(truth))
    c(total, list(errors = errors))
  },
  types = c("response", "quantile", "interval"),
  predict = function(forest, pass, labels, outcome, request) {
    if (request$type == "quantile") {
      return(predict_quantiles(forest, pass, labels, request$quantiles))
    }
    totals <- if (is.null(pass)) stored_totals(forest, "oob") else aggregate_means(pass)
    if (request$type == "interval") {
      return(predict_interval(forest, totals, labels, request$level))
    }
    regression_fields(totals, forest, NULL, labels)$predicted
  },
  scores = function(totals, forest) corrected_means(totals, forest),
  titles = function(splitrule) list(impurity = "IncNodePurity", permutation = "%IncMSE"),
  report = function(forest) print_squared_errors(forest),
  curves = function(forest) cbind(OOB = forest$mse, Test = forest$test$mse),
  align = function(outcome, other) {
    if (!identical(outcome[["prototype"]], other[["prototype"]])) {
      stop_data("The forests' responses differ in their class or unit.", column = "y")
    }
    outcome
  },
  finish = function(forest) with_quantile_levels(forest),
  for_new_rows = function(forest) {
    kept <- list(leaves = forest$smelt[["leaves"]])
    kept$responses <- if (!is.null(kept$leaves)) quantile_responses(forest)
    has_errors <- !is.null(forest[["oob.times"]] %||% forest$smelt[["interval"]])
    kept$interval <- if (has_errors) interval_model(forest)
    Filter(length, kept)
  }
)

corrected_means <- function(totals, forest) {
  coefs <- forest[["coefs"]]
  if (is.null(coefs)) known_means(totals) else coefs[1] + coefs[2] * known_means(totals)
}

bias_line <- function(totals, y) {
  is_known <- totals$times > 0 & !is.na(y)
  means <- totals$means[is_known]
  y <- y[is_known]
  slope <- stats::cov(means, y) / stats::var(means)
  slope <- if (is.finite(slope)) slope else 1
  c(if (length(y) > 0) mean(y) - slope * mean(means) else 0, slope)
}

regression_fields <- function(totals, forest, truth, labels) {
  means <- corrected_means(totals, forest)
  predicted <- restore_response(set_names(means, labels), forest$smelt$outcome[["prototype"]])
  if (is.null(truth)) {
    return(list(predicted = predicted, mse = NULL, rsq = NULL))
  }
  rmse <- totals$curve[, 1]
  if (!is.null(forest[["coefs"]])) {
    rmse[length(rmse)] <- root_mean_square(means - truth)
  }
  spread <- root_mean_square(truth - mean(truth, na.rm = TRUE))
  list(predicted = predicted, mse = rmse^2, rsq = 1 - (rmse / spread)^2)
}

root_mean_square <- function(x) {
  largest <- max(abs(x), .Machine$double.xmin, na.rm = TRUE)
  largest * sqrt(mean((x / largest)^2, na.rm = TRUE))
}

print_squared_errors <- function(forest) {
  last <- function(values) values[forest$ntree]
  if (!is.null(forest[["mse"]])) {
    print_line("Mean of squared residuals", last(forest$mse))
    print_line("% Var explained", round(100 * last(forest$rsq), 2))
  }
  if (!is.null(forest$test[["mse"]])) {
    print_line("Test set MSE", round(last(forest$test$mse), 2))
    print_line("% Var explained", round(100 * last(forest$test$rsq), 2))
  }
  if (!is.null(forest[["coefs"]])) {
    cat("  Bias correction applied:\n  Intercept: ", forest$coefs[1], "\n")
    cat("      Slope: ", forest$coefs[2], "\n")
  }
}
