# Running one scoring method. Its findings are each column's `score`, its `excess` over chance,
# `log_p`, `n` and the key of its `note`.

significance <- 0.05

core_methods <- c(
  "pearson", "spearman", "correlation", "anova", "fisher", "auc", "chisq", "chisq_counts",
  "wilcoxon", "kruskal", "srcf", "relative_entropy", "rfsc", "info_gain", "gain_ratio", "mdl",
  "mutual_info", "mic"
)
forest_methods <- c("forest_gini", "forest_permutation")
score_methods <- c("auto", core_methods, "cox", forest_methods)

score_notes <- c(
  unfit = "the method does not fit this kind of column", empty = "all missing",
  constant = "constant", constant_target = "the target is constant on its rows",
  too_few_rows = "too few rows", too_many_groups = "too many groups to compare in pairs",
  infinite = "infinite values", negative = "negative values", pearson = "pearson",
  spearman = "spearman", wilcoxon = "wilcoxon", exact_wilcoxon = "exact wilcoxon",
  kruskal = "kruskal", chisq = "chisq", yates = "yates", exact_fisher = "exact fisher",
  by_means = "p-value from anova",
  by_ranks = "p-value from ranks", by_counts = "p-value from a G test",
  by_residuals = "p-value from residuals", missingness = "judged by being missing"
)

# The time grows with almost the square of the rows.
max_mic_rows <- 1e5

find_scores <- function(task, method, settings) {
  if (is.function(method)) {
    return(custom_scores(task, method))
  }
  check_suits_outcome(method, task$y)
  if (method %in% forest_methods) {
    return(forest_scores(task, method, settings))
  }
  if (method == "mic" && task$table$rows > max_mic_rows) {
    stop_size(c(
      "{.val mic} takes at most {format(max_mic_rows, big.mark = ',', scientific = FALSE)} rows.",
      i = "Score a sample of the rows, or use {.val mutual_info}."
    ))
  }
  score <- function(task) {
    if (is_survival(task$y)) {
      cox_scores(task)
    } else if (method == "auto") {
      automatic_scores(task)
    } else {
      core_scores(task, method, strength = settings$strength)
    }
  }
  found <- score(task)
  report_unfit(task, method, found$note)
  with_missingness(found, task, score, replaces = method == "auto")
}

check_suits_outcome <- function(method, y) {
  suited <- c("auto", "cox", forest_methods, "boruta", "rfe")
  if (is_survival(y) && !method %in% suited) {
    stop_argument(
      c("{.val {method}} does not apply to survival times.", i = "Use {.or {.val {suited}}}."),
      arg = "method"
    )
  }
  if (method == "cox" && !is_survival(y)) {
    stop_argument("{.val cox} needs a target made by {.fn survival::Surv}.", arg = "method")
  }
}

# Being missing counts as a value. It stands in for a column that shows nothing else and, if it
# `replaces`, for one whose values say less.
with_missingness <- function(found, task, score, replaces) {
  columns <- which(found$n > 0 & found$n < task$table$rows & found$note != "unfit")
  if (length(columns) == 0) {
    return(found)
  }
  flags <- score(missing_flags(task, columns))
  is_alone <- found$note[columns] %in% c("constant", "constant_target")
  # The better of two tests has its p-value doubled.
  flags$log_p <- pmin(flags$log_p + log(2) * !is_alone, 0)
  is_better <- replaces & flags$log_p < pmin(found$log_p[columns], log(significance), na.rm = TRUE)
  taken <- which(!is.na(flags$score) & (is_alone | is_better))
  flags$note[] <- "missingness"
  found$excess[columns] <- pmax(found$excess[columns], flags$excess, na.rm = TRUE)
  Map(function(own, flag) replace(own, columns[taken], flag[taken]), found, flags[names(found)])
}

core_scores <- function(task, method, columns = seq_along(task$scales), strength = "rfsc") {
  found <- run_task(rust_scores, task, columns, method, strength, title = "Scoring features")
  is_ratio <- !is.na(found$df2)
  is_chisq <- !is.na(found$df1) & !is_ratio
  log_p <- replace(found$log_p, is.na(found$log_p), NA)
  log_p[is_chisq] <- stats::pchisq(
    found$statistic[is_chisq], found$df1[is_chisq],
    lower.tail = FALSE, log.p = TRUE
  )
  # Far enough out, even the logarithm underflows with a warning; the score then decides.
  log_p[is_ratio] <- suppressWarnings(stats::pf(
    found$statistic[is_ratio], found$df1[is_ratio], found$df2[is_ratio],
    lower.tail = FALSE, log.p = TRUE
  ))
  list(
    score = replace(found$score, is.na(found$score), NA),
    excess = replace(found$excess, is.na(found$excess), NA), log_p = log_p, n = found$n,
    note = found$notes[found$note]
  )
}

empty_findings <- function(task) {
  none <- rep(NA_real_, length(task$scales))
  list(
    score = none, excess = none, log_p = none, n = as.integer(none), note = character(length(none))
  )
}

automatic_scores <- function(task) {
  by_scale <- list(
    c("pearson", "spearman", "anova"), c("spearman", "spearman", "kruskal"),
    c("anova", "kruskal", "chisq")
  )
  score <- function(found, methods) {
    for (method in setdiff(methods, NA)) {
      columns <- which(methods == method)
      more <- c(core_scores(task, method, columns), list(method = method))
      found <- Map(replace, found, list(columns), more)
    }
    found
  }
  methods <- by_scale[[target_scale(task$y)]][task$scales]
  found <- score(c(empty_findings(task), list(method = methods)), methods)
  # Where a test of means does not hold, its score is as misleading as its p-value.
  by_ranks <- c(pearson = "spearman", anova = "kruskal")[methods]
  score(found, replace(unname(by_ranks), found$note %in% c("", "constant", "empty"), NA))
}

report_unfit <- function(task, method, notes) {
  unfit <- which(notes == "unfit")
  if (length(unfit) == 0) {
    return(invisible())
  }
  word_unfit(
    method, task$schema$names[unfit], kind_labels[[task$table$kinds[unfit[1]]]],
    target = if (is.factor(task$y)) paste(nlevels(task$y), "classes") else "numbers",
    fitting = cli::cli_vec(fitting_methods(task, unfit[1]), list("vec-trunc" = Inf)),
    fits_none = all(notes %in% c("unfit", "constant", "empty"))
  )
}

word_unfit <- function(method, column, kind, target, fitting, fits_none) {
  message <- c(
    "{.val {method}} does not fit {.field {column}}, with a target of {target}.",
    i = "{.field {column[1]}} is {kind}, and can be scored by {.or {.val {fitting}}}."
  )
  if (fits_none) {
    stop_data(message, column = column)
  }
  warn_smelt(message)
}

# Tries every method on a few rows that show as many values as matter.
fitting_methods <- function(task, column) {
  x <- table_column(task$table, column)
  known <- which(!is.na(x))
  firsts <- function(values) utils::head(known[!duplicated(values[known])], 3)
  probe <- task_rows(task, union(firsts(x), firsts(task$y)), column)
  fits <- vapply(core_methods, function(method) core_scores(probe, method)$note != "unfit", TRUE)
  c(core_methods[fits], forest_methods)
}

# Findings without scores, but with the notes of the columns that can have none.
screened_findings <- function(task, rows = task$table$rows) {
  moments <- column_statistics(task$frame)
  found <- empty_findings(task)
  found$n <- moments$count
  reasons <- unusable_reasons(moments, rows)
  found$note[!is.na(reasons)] <- names(score_notes)[match(reasons[!is.na(reasons)], score_notes)]
  found
}

custom_scores <- function(task, score) {
  found <- screened_findings(task, rows = 0)
  for (column in which(found$note == "")) {
    x <- table_column(task$table, column)
    result <- score(x[!is.na(x)], task$y[!is.na(x)])
    parts <- if (is.list(result)) {
      list(
        result[["score"]] %||% result[["statistic"]], result[["p_value"]] %||% result[["p.value"]]
      )
    } else {
      list(result, NULL)
    }
    parts[[2]] <- parts[[2]] %||% NA
    is_value <- function(x) length(x) == 1 && (is.numeric(x) || identical(unname(x), NA))
    if (!all(vapply(parts, is_value, TRUE))) {
      stop_argument(
        "{.arg method} must return one number, but for {.field {task$schema$names[column]}} it
        returned {.obj_type_friendly {result}}.",
        arg = "method"
      )
    }
    found$score[column] <- parts[[1]]
    found$log_p[column] <- log(parts[[2]])
  }
  found
}
