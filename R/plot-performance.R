# Plots of how well a forest predicts, from its out-of-bag results.

# For each class that is shown, `curve(is_case, probability)`, in one data frame.
class_curves <- function(forest, curve) {
  if (!has_classes(forest)) {
    stop_object("This plot needs a forest of classes.")
  }
  scores <- forest_scores_of(forest)
  truth <- judged_response(forest)
  known <- !is.na(truth) & !is.na(scores[, 1])
  sizes <- tabulate(truth[known], nlevels(truth))
  shown <- which(sizes > 0)
  # Two classes mirror each other, and the rarer is usually the one of interest.
  shown <- if (length(shown) == 2) shown[2 - (sizes[shown[1]] < sizes[shown[2]])] else shown
  curves <- lapply(shown, function(class) {
    found <- curve(as.integer(truth[known]) == class, unname(scores[known, class]))
    cbind(found, class = paste0(levels(truth)[class], attr(found, "note")))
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

plot_roc <- function(forest) {
  data <- class_curves(forest, function(is_case, probability) {
    order <- order(-probability)
    ends <- c(which(diff(probability[order]) != 0), length(order))
    rate <- function(is_counted) c(0, cumsum(is_counted[order])[ends]) / sum(is_counted)
    note <- sprintf(" (AUC %.3f)", binary_auc(is_case, probability))
    structure(data.frame(x = rate(!is_case), y = rate(is_case)), note = note)
  })
  unit_square_plot(data) + ggplot2::geom_path() +
    ggplot2::labs(x = "False positive rate", y = "True positive rate", subtitle = "Out of bag")
}

plot_calibration <- function(forest) {
  data <- class_curves(forest, function(is_case, probability) {
    bins <- ceiling(10 * rank(probability) / length(probability))
    rows <- c(rowsum(rep(1, length(bins)), bins))
    cases <- c(rowsum(as.double(is_case), bins))
    data.frame(
      x = c(rowsum(probability, bins)) / rows, y = cases / rows,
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
      subtitle = "Out of bag, by tenths of the rows",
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
      x = NULL, y = paste("Out-of-bag", attr(trials, "metric")),
      caption = "Red: the chosen settings."
    )
}
