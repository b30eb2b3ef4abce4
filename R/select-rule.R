# From a method to the features that it keeps.
#
# A ranking has each feature's `details` (at least `score` and `rank`), why it is `excluded`
# (or NA), the method's `stop_rule()`, which gives more such reasons, and any `extra` fields of
# the result.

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

is_default_rule <- function(rule) {
  all(lengths(rule) == 0)
}

# The positions that are `kept`, best first, and each feature's `reason` and final `rank`.
apply_rule <- function(ranking, rule) {
  details <- ranking$details
  reason <- ranking$excluded
  if (is_default_rule(rule) && anyNA(reason)) {
    reason <- ifelse(is.na(reason), ranking$stop_rule(), reason)
  }
  drop <- function(passes, why) {
    reason[is.na(reason) & !passes %in% TRUE] <<- why
  }
  if (!is.null(rule$threshold)) {
    drop(details$score > rule$threshold, paste("score not above", format(rule$threshold)))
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
  rank <- replace(details$rank, c(kept, order[!is.na(reason[order])]), seq_along(order))
  list(kept = kept, reason = replace(reason, kept, "selected"), rank = rank)
}

rank_features <- function(task, selector, options, rule) {
  if (is.null(selector$search)) {
    rank_by_score(task, selector, options, rule)
  } else {
    rank_by_search(with_flags(task), selector, options, rule)
  }
}

rank_by_score <- function(task, selector, options, rule) {
  found <- ranked_scores(task, selector, options)
  if (!is.null(selector$refine) && is_default_rule(rule[names(rule) != "count"])) {
    found <- selector$refine(found, task, max(rule$count %||% Inf), options)
  }
  is_test <- !all(is.na(found$p_value)) || all(is.na(found$score))
  has_excess <- !all(is.na(found$excess))
  shown <- c(
    "score", if (has_excess) "excess", if (is_test) c("p_value", "p_adjusted"),
    if (!is.null(found$link)) "link", "rank"
  )
  excluded <- replace(found$note, is.na(found$note), "no score")
  list(
    details = found[shown], excluded = replace(excluded, !is.na(found$rank), NA),
    stop_rule = function() selector$stop_rule(found, task, seq_along(excluded), options)
  )
}

# A column with one value besides NA becomes a flag for being missing, which linear models can use.
with_flags <- function(task) {
  moments <- column_statistics(task$frame)
  task$excluded <- unusable_reasons(moments, task$table$rows)
  flags <- which(is.na(task$excluded) & moments$min == moments$max)
  if (length(flags) > 0) {
    x <- task_data(task)
    x[flags] <- lapply(x[flags], is.na)
    features <- without_warnings(new_features(x))
    task[names(features)] <- features
  }
  task
}

rank_by_search <- function(task, selector, options, rule) {
  check_selector_suits(selector, task)
  excluded <- task$excluded
  columns <- which(is.na(excluded))
  fill <- function(values) replace(rep(NA, length(excluded)), columns, values)
  found <- list(score = numeric())
  if (length(columns) > 0) {
    count <- if (!is.null(rule$count)) min(max(rule$count), length(columns))
    found <- selector$search(task, columns, count, options)
  }
  excluded[columns] <- found$excluded %||% NA
  order <- columns[found$order %||% order(-(found$excess %||% found$score))]
  if (!is.null(found$order) && !is.null(rule$threshold)) {
    stop_argument("This search keeps {.arg k} features, and takes no {.arg threshold}.",
      arg = "threshold"
    )
  }
  details <- list(score = as.double(fill(found$score)))
  details$excess <- if (!is.null(found$excess)) fill(found$excess)
  details$rank <- match(seq_along(excluded), order)
  list(
    details = details, excluded = excluded, extra = found$extra,
    stop_rule = function() fill(selector$stop_rule(found, task, columns, options))
  )
}
