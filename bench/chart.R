# Draws docs/speed.png from the results that bench/run.R saved.
#
# Usage: Rscript bench/chart.R RESULTS.csv

results <- utils::read.csv(commandArgs(trailingOnly = TRUE)[1])
peers <- results[!results$tool %in% c("smelt", "one copy", "fit alone"), ]
first <- peers[!duplicated(peers$job), ]
fastest <- peers[order(peers$seconds), ]
fastest <- fastest[match(first$job, fastest$job), ]

kinds <- c("caret or ranger", "the fastest peer", "target")
points <- data.frame(
  job = factor(first$job, rev(first$job)), ratio = c(first$ratio, fastest$ratio, first$target),
  kind = factor(rep(kinds, each = nrow(first)), kinds)
)
chart <- ggplot2::ggplot(points, ggplot2::aes(ratio, job, colour = kind, shape = kind)) +
  ggplot2::geom_vline(xintercept = 1, colour = "grey40") +
  ggplot2::geom_point(size = 3) +
  ggplot2::scale_x_log10(breaks = c(1, 3, 10, 30, 100, 300, 1000, 3000)) +
  ggplot2::scale_colour_manual(NULL, values = c("#0072B2", "#D55E00", "black")) +
  ggplot2::scale_shape_manual(NULL, values = c(16, 1, 124)) +
  ggplot2::labs(x = "Times faster than the peer", y = NULL) +
  ggplot2::theme_bw() +
  ggplot2::theme(legend.position = "bottom", panel.grid.minor = ggplot2::element_blank())
ggplot2::ggsave("docs/speed.png", chart, width = 7, height = 5, dpi = 110)
