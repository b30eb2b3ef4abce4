# A user's function of one column and the target.

function_selector <- function(fn) {
  new_selector(
    outcomes = c("numeric", "class", "survival"),
    options = test_options,
    score = function(task, options) {
      # The roles that the function has no argument for are honoured without it.
      own <- task$roles[takes_role(fn, names(task$roles))]
      score <- function(task) custom_scores(task, fn)
      if (length(own) == length(task$roles)) {
        return(score(task))
      }
      if (setequal(names(task$roles), c(names(own), "groups")) && are_copies(task)) {
        return(score(without_copies(task)))
      }
      found <- if (is.null(own$weights)) sampled_by_weight(task, score) else score(task)
      found$precedence <- discoveries_first(marginal_test(task))
      found$log_p[] <- NA
      found
    },
    stop_rule = function(found, task, ...) {
      if (all(is.na(found$p_value))) {
        drop_unless(is_discovery(marginal_test(task)))
      } else {
        keep_significant(found, task, ...)
      }
    }
  )
}

custom_scores <- function(task, score) {
  found <- screened_findings(task, rows = 0)
  for (column in which(found$note == "")) {
    x <- table_column(task$table, column)
    known <- !is.na(x)
    result <- call_with_roles(score, x[known], task$y[known], role_rows(task$roles, known))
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
