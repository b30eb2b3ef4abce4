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
