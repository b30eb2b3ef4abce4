# From a method to the features that it keeps.
#
# A ranking has each feature's `details` (at least `score` and `rank`), why it is `barred`
# (or NA), the `default` rule of the method, and any `extra` fields of the result.

default_count <- function(usable) {
  max(min(usable %/% 2, 10), 1)
}

new_rule <- function(width, k, fraction, threshold, p_value, p_adjusted) {
  if (!is.null(k)) {
    ok <- length(k) > 0 && are_within(k, 1, Inf) && all(k == trunc(k))
    check_that(ok, k, "a whole number of at least 1", "k")
  }
  most <- if (!is.null(fraction)) ceiling(check_number(fraction, 0, 1) * width - 1e-9)
  list(
    count = if (!is.null(c(k, most))) sort(unique(pmin(k %||% width, min(most, width)))),
    threshold = if (!is.null(threshold)) check_number(threshold),
    p_value = if (!is.null(p_value)) check_number(p_value, 0, 1),
    p_adjusted = if (!is.null(p_adjusted)) check_number(p_adjusted, 0, 1)
  )
}

# The positions that are `kept`, best first, and each feature's `reason`.
apply_rule <- function(ranking, rule) {
  if (all(lengths(rule) == 0)) {
    rule <- ranking$default
  }
  details <- ranking$details
  reason <- ranking$barred
  drop <- function(passes, why) {
    reason[is.na(reason) & !passes %in% TRUE] <<- why
  }
  if (!is.null(rule$threshold)) {
    drop(details$score > rule$threshold, paste("score not above", format(rule$threshold)))
  }
  if (!is.null(rule$least)) {
    drop(details$score >= rule$least, "score below the mean")
  }
  for (name in intersect(c("p_value", "p_adjusted"), names(rule)[lengths(rule) > 0])) {
    if (is.null(details[[name]])) {
      stop_argument("{.arg {name}} needs a method that is a test.", arg = name)
    }
    drop(details[[name]] < rule[[name]], paste(name, "not below", format(rule[[name]])))
  }
  order <- order(details$rank, na.last = NA)
  kept <- utils::head(order[is.na(reason[order])], rule$count %||% length(order))
  drop(seq_along(reason) %in% kept, paste("not among the best", length(kept)))
  list(kept = kept, reason = replace(reason, kept, "selected"))
}

searches <- function() {
  list(
    mrmr = search_mrmr, jmi = search_jmi, fisher_subset = search_fisher, rfe = search_rfe,
    boruta = search_boruta, lasso = search_lasso, lasso_shared = search_lasso_shared,
    boosting = search_boosting
  )
}

# A function from a task and a rule to a ranking.
new_ranker <- function(methods, settings, model) {
  method <- methods[[1]]
  search <- if (!is.function(method)) searches()[[method]]
  fixed <- c("task", "method", "label", "columns", "count", "model")
  known <- setdiff(names(formals(search %||% score_table)), fixed)
  unknown <- setdiff(names2(settings), known)
  if (length(unknown) > 0) {
    meant <- nearest_name(unknown[1], c(known, names(formals(select_features.default))))
    stop_argument(
      c(
        "{.val {names(methods)}} has no setting {.val {unknown[1]}}.",
        i = if (length(meant) > 0) "Did you mean {.arg {meant}}?"
      ),
      arg = unknown[1]
    )
  }
  if (identical(method, "rfe")) {
    settings$model <- model
  }
  function(task, rule) {
    if (is.null(search)) {
      rank_by_score(do.call(score_table, c(list(task, method, names(methods)), settings)))
    } else {
      rank_by_search(task, search, settings, rule)
    }
  }
}

rank_by_score <- function(table) {
  is_test <- !all(is.na(table$p_value)) || all(is.na(table$score))
  barred <- ifelse(is.na(table$note), "no score", table$note)
  list(
    details = table[c("score", if (is_test) c("p_value", "p_adjusted"), "rank")],
    barred = replace(barred, !is.na(table$rank), NA),
    default = if (is_test) {
      list(p_value = significance)
    } else {
      list(count = default_count(sum(!is.na(table$rank))))
    }
  )
}

# A search sees only the usable `columns`. It returns their `score`, and may return their
# `order` (else by score), why each is `barred`, its `default` rule and `extra` fields.
rank_by_search <- function(task, search, settings, rule) {
  barred <- unusable_reasons(column_statistics(task$frame))
  columns <- which(is.na(barred))
  score <- rep(NA_real_, length(barred))
  found <- list(score = numeric())
  if (length(columns) > 0) {
    count <- if (!is.null(rule$count)) min(max(rule$count), length(columns))
    found <- do.call(search, c(list(task, columns, count), settings))
  }
  score[columns] <- found$score
  barred[columns] <- found$barred %||% NA
  order <- columns[found$order %||% order(-found$score)]
  if (!is.null(found$order) && !is.null(rule$threshold)) {
    stop_argument("This search keeps {.arg k} features, and takes no {.arg threshold}.",
      arg = "threshold"
    )
  }
  list(
    details = list(score = score, rank = match(seq_along(score), order)), barred = barred,
    default = found$default %||% list(count = default_count(length(columns))), extra = found$extra
  )
}
