# Plots of the user's columns.

histogram_bins <- 30
most_mapped_columns <- 300
most_named_columns <- 50

plot_distributions <- function(object, data, class, features, top) {
  table <- as_table(data)
  in_place <- function(step) {
    runs_in_core(step$method) && step_role(step) != "extractor" && is.null(step[["components"]])
  }
  steps <- Filter(function(step) in_place(step) || step$method == "function", object$steps)
  # Reshaped columns lead, since linear steps change only the axis.
  is_linear <- vapply(steps, function(step) !is.null(method_table[[step$method]][["divisor"]]), NA)
  is_imputer <- vapply(steps, step_role, "") == "imputer"
  changed <- unique(unlist(lapply(steps[order(is_linear | is_imputer)], `[[`, "columns")))
  shown <- features %||% utils::head(changed, top)
  if (length(shown) == 0 || !all(shown %in% changed)) {
    stop_argument("There is no transformed numeric column {.field {setdiff(shown, changed)}}.")
  }
  class <- if (is.null(class)) gl(1, table$rows) else factor(check_length(class, table$rows))
  check_that(nlevels(class) <= 12, class, "a vector of at most 12 classes", "class")

  found <- locate_columns(table, object$schema)
  names <- object$schema$names
  lazy <- new_lazy_frame(table, object$schema, found, union(object$layout$inputs, changed))
  lazy <- with_frame(without_warnings(apply_steps_to(lazy, steps)))
  after <- transform_frame(lazy$frame, lazy$core, lazy_slots(lazy, shown))
  before <- lapply(table_columns(table, found[match(shown, names)]), plain_numbers)
  panels <- paste0(rep(short_labels(shown, 20), each = 2), c("\nbefore", "\nafter"))
  bars <- Map(histogram, c(rbind(before, after)), list(class), factor(panels, panels))
  plot <- new_plot(
    do.call(rbind, bars),
    xmin = .data$from, xmax = .data$to, ymin = 0, ymax = .data$share
  ) +
    ggplot2::facet_wrap("panel", ncol = if (length(shown) > 3) 4 else 2, scales = "free") +
    ggplot2::scale_x_continuous(n.breaks = 4) +
    ggplot2::labs(
      y = "Share of rows", fill = NULL,
      subtitle = showing(length(shown), length(changed), "columns")
    ) +
    ggplot2::theme(strip.text = ggplot2::element_text(size = 7.5))
  plot + if (nlevels(class) > 1) {
    ggplot2::geom_rect(ggplot2::aes(fill = .data$class), alpha = 0.55)
  } else {
    ggplot2::geom_rect(fill = plot_colours[["blue"]])
  }
}

# Counting here keeps the plot small, however many rows there are.
histogram <- function(x, class, panel) {
  is_shown <- is.finite(x) & !is.na(class)
  ends <- if (any(is_shown)) range(x[is_shown]) else c(0, 0)
  ends <- ends + c(-1, 1) * (ends[1] == ends[2]) * max(abs(ends), 1)
  breaks <- sort(seq(ends[1], ends[2], length.out = histogram_bins + 1))
  bins <- factor(findInterval(x[is_shown], breaks, all.inside = TRUE), seq_len(histogram_bins))
  counts <- table(bins, class[is_shown])
  data.frame(
    from = breaks[-length(breaks)], to = breaks[-1],
    class = factor(levels(class)[col(counts)], levels(class)),
    share = c(counts) / pmax(colSums(counts), 1)[col(counts)], panel
  )
}

plot_correlations <- function(data, features, dropped) {
  table <- as_table(data)
  columns <- which(table$names %in% features & table$kinds %in% numeric_kinds)
  check_that(length(columns) > 1, data, "data with two of the numeric features", "data")
  total <- length(columns)
  columns <- evenly_from(columns, most_mapped_columns)
  names <- table$names[columns]
  values <- run_core(
    rust_correlations, as_frame(table, columns), task = "Correlating", columns = names
  )
  order <- stats::hclust(stats::as.dist(1 - abs(values)), "average")$order
  places <- seq_along(order)
  cells <- data.frame(
    x = places, y = rep(rev(places), each = length(places)), r = c(values[order, order])
  )
  marks <- which(names[order] %in% dropped)
  margin <- 0.5 - max(length(places) / 50, 0.25)
  marks <- data.frame(
    x = c(marks, rep(margin, length(marks))), y = c(rep(margin, length(marks)), rev(places)[marks])
  )
  named <- if (length(places) <= most_named_columns) places
  labels <- if (!is.null(named)) short_labels(names[order], 22)
  new_plot(cells, .data$x, .data$y) +
    ggplot2::geom_raster(ggplot2::aes(fill = .data$r)) +
    ggplot2::geom_point(data = marks, shape = 4, size = min(2, 60 / length(places) + 0.3)) +
    ggplot2::scale_fill_gradient2(
      low = plot_colours[["red"]], high = plot_colours[["blue"]], limits = c(-1, 1)
    ) +
    ggplot2::scale_x_continuous(NULL, breaks = named, labels = labels, expand = c(0.02, 0)) +
    ggplot2::scale_y_continuous(NULL, breaks = rev(named), labels = labels, expand = c(0.02, 0)) +
    ggplot2::coord_fixed() +
    ggplot2::labs(
      subtitle = showing(length(places), total, "numeric columns"),
      caption = if (nrow(marks) > 0) "Crosses mark the dropped columns."
    ) +
    ggplot2::theme(
      legend.position = "right", panel.grid.major = ggplot2::element_blank(),
      axis.text = ggplot2::element_text(size = min(9, 260 / length(places))),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
    )
}
