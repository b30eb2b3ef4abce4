# The marginal test for rows that have weights or groups.
#
# A test is of the covariances between the terms of a column and those of the target. Terms are
# values, ranks or the indicators of levels. A selector's `test` says which:
# * `by_ranks`: whether numbers are replaced by their ranks.
# * `levels(scale, target)`: whether a column of that scale, and the target, are taken as levels.
# * `statistic(fit)`: the weighted score, or NULL for none. The fit has each column's `share` of
#   explained variance, the `groups` that are compared, the effective `rows`, and its `dispersion`.
new_test <- function(levels, statistic = NULL, by_ranks = FALSE) {
  list(levels = levels, statistic = statistic, by_ranks = by_ranks)
}

both_as_numbers <- function(scale, target) {
  c(FALSE, FALSE)
}

one_as_levels <- function(scale, target) {
  by_classes <- target == nominal_scale || (target == ordinal_scale && scale != nominal_scale)
  c(!by_classes && scale != interval_scale, by_classes)
}

# Findings with the p-values, and under weights the scores, of the test of each column's `method`.
with_role_tests <- function(found, task, methods) {
  if (!has_roles(task)) {
    return(found)
  }
  methods <- rep_len(methods, length(task$scales))
  scored <- which(!is.na(found$score))
  for (method in unique(methods[scored])) {
    test <- selector_table[[method]]$test
    own <- scored[methods[scored] == method]
    for (scale in unique(task$scales[own])) {
      columns <- own[task$scales[own] == scale]
      is_levels <- test$levels(scale, target_scale(task$y))
      codings <- as.list(ifelse(is_levels, "levels", if (test$by_ranks) "ranks" else "values"))
      fit <- run_task(
        rust_role_tests, task, columns, codings, task$roles$groups,
        title = "Testing features"
      )
      if (!is.null(task$roles$weights) && !is.null(test$statistic)) {
        found$score[columns] <- test$statistic(fit)
      }
      # Ranks have only so many orders.
      least <- if (test$by_ranks) -lfactorial(found$n[columns]) else -Inf
      found$log_p[columns] <- pmax(role_log_p(fit), least)
    }
  }
  found$note[scored] <- ""
  found
}

# Each column's log p-value, from the t tests of its two parts. Several tests of one part become
# chi-squared, and their sum is scaled by their `overlap`.
role_log_p <- function(fit) {
  each <- suppressWarnings(stats::pf(fit$squares, 1, fit$freedom, lower.tail = FALSE, log.p = TRUE))
  counts <- tabulate(fit$owners, length(fit$overlap))
  log_p <- replace(rep(NA_real_, length(counts)), fit$owners, each)
  several <- which(counts > 1)
  is_summed <- counts[fit$owners] > 1
  totals <- rowsum(stats::qnorm(each[is_summed] - log(2), log.p = TRUE)^2, fit$owners[is_summed])
  overlap <- fit$overlap[several]
  log_p[several] <- stats::pchisq(
    totals / overlap, counts[several] / overlap,
    lower.tail = FALSE, log.p = TRUE
  )
  # The smaller of two p-values is doubled, and where nothing can be tested, nothing is shown.
  parts <- matrix(log_p, 2)
  least <- pmin(parts[1, ], parts[2, ], na.rm = TRUE)
  pmin(least + log(colSums(!is.na(parts))), 0, na.rm = TRUE)
}
