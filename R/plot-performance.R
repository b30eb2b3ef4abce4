# Plots of how well a model predicts, from its held-out predictions.

# For each class that is shown, `curve(is_case, probability, weights)`, in one data frame.
class_curves <- function(forest, class, curve) {
  if (!has_classes(forest) || is.null(forest$smelt$training$y %||% held_out_totals(forest)$y)) {
    stop_object("This plot needs a forest of classes.")
  }
  scores <- forest_scores_of(forest)
  truth <- judged_response(forest)
  known <- !is.na(truth) & !is.na(scores[, 1])
  weights <- training_weights(forest)[known] %||% rep(1, sum(known))
  shown <- levels(droplevels(truth[known]))
  # Two classes mirror each other.
  if (length(shown) == 2 || !is.null(class)) {
    shown <- shown_class(class, shown)
  }
  curves <- lapply(shown, function(class) {
    found <- curve(
      truth[known] == class, unname(scores[known, match(class, levels(truth))]), weights
    )
    cbind(found, class = paste0(class, attr(found, "note")))
  })
  data <- do.call(rbind, curves)
  replace(data, "class", list(factor(data$class, unique(data$class))))
}

unit_square_plot <- function(data, ...) {
  new_plot(data, .data$x, .data$y, colour = .data$class, ...) +
    ggplot2::geom_abline(linetype = "dashed", colour = "grey40") +
    ggplot2::scale_colour_manual(NULL, values = class_colours(nlevels(data$class))) +
    ggplot2::theme(legend.position = "right", aspect.ratio = 1)
}

plot_roc <- function(forest, class) {
  # The folds' own figure does not rank the rows of one fold against those of another.
  area <- if (length(forest$smelt$outcome[["classes"]]) == 2) forest$smelt$held_out$metrics[["auc"]]
  data <- class_curves(ranking_forest(forest), class, function(is_case, probability, weights) {
    order <- order(-probability)
    ends <- c(which(diff(probability[order]) != 0), length(order))
    rate <- function(counts) c(0, cumsum(counts[order])[ends]) / sum(counts)
    note <- sprintf(" (AUC %.3f)", area %||% binary_auc(is_case, probability, weights))
    structure(data.frame(x = rate(weights * !is_case), y = rate(weights * is_case)), note = note)
  })
  unit_square_plot(data) + ggplot2::geom_path() +
    ggplot2::labs(
      x = "False positive rate", y = "True positive rate", subtitle = held_out_label(forest)
    )
}

plot_calibration <- function(forest, class) {
  data <- class_curves(forest, class, function(is_case, probability, weights) {
    bins <- ceiling(10 * rank(probability) / length(probability))
    sums <- unname(rowsum(weights * cbind(1, weights, probability, is_case), bins))
    rows <- sums[, 1]^2 / sums[, 2]
    cases <- rows * pmin(sums[, 4] / sums[, 1], 1)
    data.frame(
      x = sums[, 3] / sums[, 1], y = cases / rows,
      low = stats::qbeta(0.025, cases, rows - cases + 1),
      high = stats::qbeta(0.975, cases + 1, rows - cases)
    )
  })
  limits <- c(0, max(data$x, data$high))
  unit_square_plot(data, ymin = .data$low, ymax = .data$high) +
    ggplot2::geom_line() + ggplot2::geom_pointrange(size = 0.25) +
    ggplot2::coord_cartesian(limits, limits) +
    ggplot2::labs(
      x = "Predicted probability", y = "Observed share",
      subtitle = paste0(held_out_label(forest), ", by tenths of the rows"),
      caption = "Bars: 95% intervals for the observed share."
    )
}

plot_tuning <- function(forest) {
  trials <- forest[["tuning"]] %||% stop_object("This plot needs the result of {.fn tune_forest}.")
  settings <- c("mtry", "nodesize", "sampsize")
  data <- do.call(rbind, lapply(settings, function(name) cbind(trials, name, x = trials[[name]])))
  data <- data[!is.na(data$value), ]
  new_plot(data, .data$x, .data$value) +
    ggplot2::geom_point(
      ggplot2::aes(size = .data$trees), colour = plot_colours[["blue"]], alpha = 0.5
    ) +
    ggplot2::geom_point(data = data[data$chosen, ], colour = plot_colours[["red"]], size = 3) +
    ggplot2::facet_wrap("name", scales = "free_x") +
    ggplot2::scale_x_log10() +
    ggplot2::scale_size("Trees tried", range = c(1, 4)) +
    ggplot2::labs(
      x = NULL, y = paste(attr(trials, "rows") %||% "Out-of-bag", attr(trials, "metric")),
      caption = "Red: the chosen settings."
    )
}
