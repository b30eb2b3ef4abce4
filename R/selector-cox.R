# The score test of a Cox model with one column, with Breslow's treatment of ties.

selector_cox <- new_selector(
  outcomes = "survival",
  options = test_options,
  score = function(task, options) with_missingness(task, cox_scores),
  stop_rule = keep_significant
)

# The test of a factor inverts a matrix of its levels.
max_cox_levels <- 200

cox_scores <- function(task) {
  all_rows <- risk_sets(task$y, task$roles$weights)
  # Where the test does not hold, that of the log-rank scores stands in for it.
  found <- automatic_scores(replace(task, "y", list(martingale_residuals(all_rows))))
  found$method[] <- "cox"
  if (has_roles(task)) {
    found$note[!is.na(found$score)] <- "by_residuals"
    return(found)
  }
  for (column in which(!is.na(found$score))) {
    x <- table_column(task$table, column)
    known <- !is.na(x)
    sets <- if (all(known)) all_rows else risk_sets(task$y[known])
    test <- cox_test(x[known], task$scales[column] == nominal_scale, sets)
    found$score[column] <- test$statistic %||% found$score[column]
    if (isTRUE(test$holds)) {
      found$log_p[column] <- stats::pchisq(test[[1]], test[[2]], lower.tail = FALSE, log.p = TRUE)
      found$note[column] <- ""
    } else {
      found$note[column] <- "by_residuals"
    }
  }
  found
}

# Rows in falling `order` of time. The first `at_risk` of them are at risk at each event time.
risk_sets <- function(y, weights = NULL) {
  times <- event_times(y)
  y <- unclass(y)
  weights <- weights %||% rep(1, nrow(y))
  order <- order(-y[, "time"])
  is_event <- y[, "status"] == 1
  events <- c(rowsum(weights[is_event], y[is_event, "time"]))
  at_risk <- nrow(y) - findInterval(times, sort(y[, "time"]), left.open = TRUE)
  hazard <- c(0, cumsum(events / cumsum(weights[order])[at_risk]))
  list(
    order = order, events = events, at_risk = at_risk,
    hazard = hazard[findInterval(y[, "time"], times) + 1],
    status = unname(y[, "status"])
  )
}

martingale_residuals <- function(sets) {
  sets$status - sets$hazard
}

# The `statistic`, its `freedom` and whether chi-squared `holds` for it, or NULL if there is none.
cox_test <- function(x, is_nominal, sets) {
  codes <- if (is.character(x)) match(x, unique(x)) else plain_numbers(unclass(x))
  if (is_nominal && length(unique(codes)) > max_cox_levels) {
    return(NULL)
  }
  terms <- if (is_nominal) 1 * outer(codes, unique(codes)[-1], "==") else scale(codes)
  if (!all(is.finite(terms))) {
    return(NULL)
  }
  score <- crossprod(terms, martingale_residuals(sets))
  sums <- apply(terms[sets$order, , drop = FALSE], 2, cumsum)[sets$at_risk, , drop = FALSE]
  means <- sums * sqrt(sets$events) / sets$at_risk
  information <- eigen(crossprod(terms * sqrt(sets$hazard)) - crossprod(means), symmetric = TRUE)
  used <- information$values > 1e-9 * sum(sets$events)
  if (any(used)) {
    along <- crossprod(information$vectors[, used, drop = FALSE], score)
    list(
      statistic = sum(along^2 / information$values[used]), freedom = sum(used),
      holds = has_enough_events(scale(terms), sum(sets$events))
    )
  }
}

# The score is a sum over the events, whose skewness and kurtosis must have worn off.
has_enough_events <- function(terms, events) {
  slack <- events * sqrt(ncol(terms))
  max(colMeans(terms^3)^2) <= 0.02 * slack && max(colMeans(terms^4)) - 3 <= 0.05 * slack
}
