# Running one scoring method. Its findings are each column's `score`, `log_p`, `n` and the
# key of its `note`.

significance <- 0.05

core_methods <- c(
  "pearson", "spearman", "correlation", "anova", "fisher", "auc", "chisq", "chisq_counts",
  "wilcoxon", "kruskal", "srcf", "relative_entropy", "rfsc", "info_gain", "gain_ratio", "mdl",
  "mutual_info", "mic"
)
forest_methods <- c("forest_gini", "forest_permutation")
score_methods <- c("auto", core_methods, forest_methods)

score_notes <- c(
  unfit = "the method does not fit this kind of column", empty = "all missing",
  constant = "constant", constant_target = "the target is constant on its rows",
  too_few_rows = "too few rows", too_many_groups = "too many groups to compare in pairs",
  infinite = "infinite values", negative = "negative values", pearson = "pearson",
  spearman = "spearman", wilcoxon = "wilcoxon", exact_wilcoxon = "exact wilcoxon",
  kruskal = "kruskal", chisq = "chisq", sparse_table = "sparse table", yates = "yates",
  exact_fisher = "exact fisher"
)

# The time grows with almost the square of the rows.
max_mic_rows <- 1e5

find_scores <- function(task, method, settings) {
  if (is.function(method)) {
    return(custom_scores(task, method))
  }
  if (method %in% forest_methods) {
    return(forest_scores(task, method, settings$ntree))
  }
  if (method == "auto") {
    return(automatic_scores(task))
  }
  if (method == "mic" && task$table$rows > max_mic_rows) {
    stop_size(c(
      "{.val mic} takes at most {format(max_mic_rows, big.mark = ',', scientific = FALSE)} rows.",
      i = "Score a sample of the rows, or use {.val mutual_info}."
    ))
  }
  found <- core_scores(task, method, strength = settings$strength)
  report_unfit(task, method, found$note)
  found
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
    score = replace(found$score, is.na(found$score), NA), log_p = log_p, n = found$n,
    note = found$notes[found$note]
  )
}

empty_findings <- function(task) {
  none <- rep(NA_real_, length(task$scales))
  list(score = none, log_p = none, n = as.integer(none), note = character(length(none)))
}

automatic_scores <- function(task) {
  by_scale <- list(
    c("pearson", "spearman", "anova"), c("spearman", "spearman", "kruskal"),
    c("anova", "kruskal", "chisq")
  )
  methods <- by_scale[[core_task(task, integer())$scale]][task$scales]
  found <- empty_findings(task)
  for (method in unique(methods)) {
    columns <- which(methods == method)
    found <- Map(replace, found, list(columns), core_scores(task, method, columns))
  }
  c(found, list(method = methods))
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
screened_findings <- function(task) {
  moments <- column_statistics(task$frame)
  found <- empty_findings(task)
  found$n <- moments$count
  reasons <- unusable_reasons(moments)
  found$note[!is.na(reasons)] <- names(score_notes)[match(reasons[!is.na(reasons)], score_notes)]
  found
}

forest_scores <- function(task, method, ntree) {
  found <- screened_findings(task)
  usable <- which(found$note == "")
  if (length(usable) == 0) {
    return(found)
  }
  permutes <- method == "forest_permutation"
  forest <- quiet_forest(task_data(task, usable), task$y, ntree = ntree, importance = permutes)
  found$score[usable] <- importance(forest, type = 2 - permutes, scale = FALSE)
  if (permutes) {
    errors <- as.matrix(forest$importanceSD)
    found$std_error <- replace(numeric(length(found$n)), usable, errors[, ncol(errors)])
  }
  found
}

quiet_forest <- function(x, y, ...) {
  without_warnings(randomForest.default(as_predictors(x), y, ...))
}

custom_scores <- function(task, score) {
  found <- screened_findings(task)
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
