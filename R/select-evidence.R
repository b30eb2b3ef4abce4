# Which columns show any link to the target. Methods that are not tests keep only those by default.

# Enough to see a curve, and few enough to leave the test some power.
evidence_bins <- 5

# Each round looks again at what the columns found so far leave unexplained.
evidence_rounds <- 3

no_evidence <- "no evidence of a link"

is_discovery <- function(log_p) {
  stats::p.adjust(exp(log_p), "BH") < significance & !is.na(log_p)
}

# Each column's log p-value: that of "auto" or, if `is_curved`, the better of it and a test of bins.
link_evidence <- function(task, is_curved = TRUE) {
  log_p <- find_scores(task, "auto", list())$log_p
  columns <- which(task$scales == interval_scale)
  if (!is_curved || length(columns) == 0 || is_survival(task$y)) {
    return(log_p)
  }
  binned <- with_columns(task, columns, function(x) binned_column(plain_numbers(x)))
  curved <- automatic_scores(binned)$log_p
  if (!is.factor(task$y)) {
    # A column may change the target's spread alone.
    curved <- pmin(
      curved, automatic_scores(replace(binned, "y", list(binned_column(task$y))))$log_p
    )
    curved <- curved + log(2)
  }
  # Most links are monotone, so that test gets most of the level.
  log_p[columns] <- pmin(log_p[columns] - log(0.8), curved - log(0.2), 0, na.rm = TRUE)
  replace(log_p, log_p %in% 0, NA)
}

binned_column <- function(x) {
  sorted <- sort.int(x, method = "radix")
  breaks <- sorted[ceiling(length(sorted) * seq_len(evidence_bins - 1) / evidence_bins)]
  codes <- findInterval(x, breaks, left.open = TRUE) + 1L
  structure(codes, levels = as.character(seq_len(evidence_bins)), class = "factor")
}

# Whether each column shows a link, alone or beside the others that do.
has_joint_evidence <- function(task, is_curved = TRUE) {
  discoveries <- function(log_p) is_discovery(replace(log_p, is.na(log_p), 0))
  is_linked <- discoveries(link_evidence(task, is_curved))
  for (round in seq_len(if (is_survival(task$y) || nlevels(task$y) > 2) 0 else evidence_rounds)) {
    width <- design_width(task, which(is_linked))
    if (width == 0 || all(is_linked) || width > min(length(task$y) / 3, 1000)) {
      break
    }
    y <- as.double(task$y)
    linked <- new_features(finite_columns(task_data(task, which(is_linked))))
    residuals <- y - linear_fitted(c(linked, list(y = y)))
    if (stats::sd(residuals) < 1e-6 * stats::sd(y)) {
      break
    }
    more <- discoveries(link_evidence(replace(task, "y", list(residuals)), is_curved = FALSE))
    if (!any(more & !is_linked)) {
      break
    }
    is_linked <- is_linked | more
  }
  is_linked
}

finite_columns <- function(x) {
  x[] <- lapply(x, function(x) if (is.double(x)) replace(x, is.infinite(x), NA) else x)
  x
}

linear_fitted <- function(task) {
  drop(fit_linear(task, seq_along(task$scales))$scores)
}
