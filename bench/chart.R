# Draws docs/speed.png from the results that bench/run.R saved.
#
# Usage: Rscript bench/chart.R RESULTS.csv...

source("bench/real-tables.R")
results <- do.call(rbind, lapply(commandArgs(trailingOnly = TRUE), utils::read.csv))
results <- results[results$tool %in% c("caret", "ranger"), ]
is_real <- results$job %in% outer(c("grow_", "predict_"), names(real_tables), paste0)
results$tables <- ifelse(is_real, "Forests on real tables", "Main jobs")
results$job <- factor(results$job, rev(results$job))

chart <- ggplot2::ggplot(results, ggplot2::aes(ratio, job, colour = tool)) +
  ggplot2::geom_vline(xintercept = 1, colour = "grey40") +
  ggplot2::geom_point(size = 2.5) +
  ggplot2::facet_wrap("tables", scales = "free_y") +
  ggplot2::scale_x_log10(breaks = 10^(0:3)) +
  ggplot2::scale_colour_manual("Against", values = c("#0072B2", "#D55E00")) +
  ggplot2::labs(x = "Times faster", y = NULL) +
  ggplot2::theme_bw() +
  ggplot2::theme(legend.position = "bottom", panel.grid.minor = ggplot2::element_blank())
ggplot2::ggsave("docs/speed.png", chart, width = 7, height = 5, dpi = 110)
