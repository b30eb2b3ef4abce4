# From a method to the features that it keeps.
#
# A ranking has each feature's `details` (at least `score` and `rank`), why it is `excluded`
# (or NA), a function that gives the `default` rule of the method, and any `extra` fields of the
# result.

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

# The positions that are `kept`, best first, and each feature's `reason`.
apply_rule <- function(ranking, rule) {
  if (is_default_rule(rule)) {
    rule <- ranking$default()
  }
  details <- ranking$details
  reason <- ranking$excluded
  drop <- function(passes, why) {
    reason[is.na(reason) & !passes %in% TRUE] <<- why
  }
  if (!is.null(rule$threshold)) {
    drop(details$score > rule$threshold, paste("score not above", format(rule$threshold)))
  }
  if (!is.null(rule$is_linked)) {
    drop(rule$is_linked, no_evidence)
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
new_ranker <- function(methods, settings, model, metric) {
  method <- methods[[1]]
  search <- if (!is.function(method)) searches()[[method]]
  fixed <- c("task", "method", "label", "columns", "count", "model", "metric")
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
  shared <- list(model = model, metric = metric)
  settings <- c(settings, shared[intersect(names(shared), names(formals(search %||% score_table)))])
  function(task, rule) {
    if (is.null(search)) {
      table <- do.call(score_table, c(list(task, method, names(methods)), settings), quote = TRUE)
      rank_by_score(table, task)
    } else {
      check_suits_outcome(method, task$y)
      rank_by_search(with_flags(task), search, settings, rule)
    }
  }
}

rank_by_score <- function(table, task) {
  is_test <- !all(is.na(table$p_value)) || all(is.na(table$score))
  has_excess <- !all(is.na(table$excess))
  excluded <- ifelse(is.na(table$note), "no score", table$note)
  default <- function() {
    if (is_test) {
      return(list(p_adjusted = significance))
    }
    # A forest has a test of its own, which also sees interactions.
    is_linked <- is_discovery(link_evidence(task)) | is_discovery(table$support())
    list(is_linked = is_linked & (table$score > 0 | !has_excess))
  }
  shown <- c("score", if (has_excess) "excess", if (is_test) c("p_value", "p_adjusted"), "rank")
  list(
    details = table[shown], excluded = replace(excluded, !is.na(table$rank), NA), default = default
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

# A search sees only the usable `columns`. It returns their `score`, and may return their `excess`,
# their `order` (else by those), why each is `excluded`, and `extra` fields. A search that does not
# stop by itself has `is_linked()`, which says which columns it keeps by default.
rank_by_search <- function(task, search, settings, rule) {
  excluded <- task$excluded
  columns <- which(is.na(excluded))
  fill <- function(values) replace(rep(NA, length(excluded)), columns, values)
  found <- list(score = numeric())
  if (length(columns) > 0) {
    count <- if (!is.null(rule$count)) min(max(rule$count), length(columns))
    found <- do.call(search, c(list(task, columns, count), settings), quote = TRUE)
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
  default <- function() list(is_linked = if (!is.null(found$is_linked)) fill(found$is_linked()))
  list(details = details, excluded = excluded, default = default, extra = found$extra)
}
