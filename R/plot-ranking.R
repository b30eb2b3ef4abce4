# Plots of how good features, or sets of them, are.

# A dot for each of the first `top` features in `order`, in a panel for each of `panel`.
plot_ranking <- function(names, values, order, top, title, status = NA, interval = cbind(NA, NA),
                         panel = "") {
  data <- data.frame(
    name = names, value = values, status, low = interval[, 1], high = interval[, 2], panel
  )
  shown <- utils::head(unique(names[order]), check_count(top))
  data <- data[data$name %in% shown & !is.na(values), ]
  if (nrow(data) == 0) {
    stop_data("No feature has a score to plot.")
  }
  data$name <- factor(data$name, rev(shown), rev(short_labels(shown)))
  data$low <- as.double(data$low)
  data$high <- as.double(data$high)
  colours <- set_names(plot_colours[1:2], levels(status) %||% significance_labels)
  data$status <- factor(data$status, names(colours))
  plot <- new_plot(data, .data$value, .data$name, colour = .data$status) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey40") +
    ggplot2::geom_segment(
      ggplot2::aes(.data$low, xend = .data$high, yend = .data$name), data[!is.na(data$low), ]
    ) +
    ggplot2::geom_point(size = 2) +
    ggplot2::scale_colour_manual(
      NULL,
      values = colours, breaks = names(colours), na.value = "grey15",
      guide = if (all(is.na(data$status))) "none" else "legend"
    ) +
    ggplot2::labs(
      x = title, y = NULL, subtitle = showing(length(shown), length(unique(names)), "features")
    )
  if (any(nzchar(panel))) plot + ggplot2::facet_wrap("panel", 1, scales = "free_x") else plot
}

plot_performance <- function(performance, chosen) {
  error <- replace(performance$std_error, is.na(performance$std_error), 0)
  performance[c("low", "high")] <- list(performance$mean - error, performance$mean + error)
  k <- performance$k
  scale <- if (min(k) > 0 && max(k) > 20 * min(k)) {
    ggplot2::scale_x_log10()
  } else {
    ggplot2::scale_x_continuous(breaks = whole_breaks)
  }
  new_plot(performance, .data$k, .data$mean, ymin = .data$low, ymax = .data$high) +
    ggplot2::geom_hline(yintercept = performance$baseline[1], linetype = "dashed") +
    (if (length(k) > 1) ggplot2::geom_line(colour = plot_colours[["grey"]])) +
    ggplot2::geom_pointrange(colour = unname(plot_colours[ifelse(k == chosen, "red", "blue")])) +
    scale +
    ggplot2::labs(
      x = "Features kept", y = paste("Held-out", performance$metric[1]),
      caption = "Red: the number that was kept. Dashed: no features. Bars: one standard error."
    )
}

plot_scree <- function(object, top) {
  variances <- object$pca$variances
  if (is.null(variances)) {
    stop_object("A scree plot needs the method {.val pca}.")
  }
  kaiser <- mean(variances[variances > 1e-12 * variances[1]])
  shown <- seq_len(min(top, length(variances)))
  status <- factor(shown <= object$numComp, c(TRUE, FALSE), c("kept", "dropped"))
  data <- data.frame(component = shown, variance = variances[shown], status)
  new_plot(data, .data$component, .data$variance) +
    ggplot2::geom_hline(yintercept = kaiser, linetype = "dashed", colour = plot_colours[["red"]]) +
    ggplot2::geom_line(colour = plot_colours[["grey"]]) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$status), size = 2) +
    ggplot2::scale_colour_manual(NULL, values = unname(plot_colours)) +
    ggplot2::scale_x_continuous(breaks = whole_breaks) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(
      x = "Principal component", y = "Variance", caption = "Dashed: the Kaiser line.",
      subtitle = showing(length(shown), length(variances), "components")
    )
}
