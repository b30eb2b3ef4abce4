# What a method of select_features() is. `selector_table` in selectors.R lists them.

# * `outcomes`: those that it takes, of "numeric", "class" and "survival".
# * `options`: its settings, with their defaults. `model` and `metric` among them get the arguments
#   of those names. `stop_options` names those that only the stopping rule reads.
# * `score(task, options)`, for a method that score_features() has too. It returns findings, as
#   score-methods.R describes them. `order(found, task)` then ranks the columns. A score of the core
#   has its `measure` there, and a test has its `test` for weights and groups (score-roles.R).
# * `refine(found, task, count, options)`: what a selection adds to a score's ranked findings,
#   unless the user sets a limit on those.
# * `search(task, columns, count, options)`, for any other. It sees the usable `columns`, and how
#   many are wanted or NULL. It returns their `score`, and may return their `excess`, their `order`
#   (else by those), why each is `excluded`, and `extra` fields of the result.
# * `stop_rule(found, task, columns, options)`: why each column is dropped when the user sets no
#   limit, or NA. It gets what the score or the search has found.
# * `model`: the default model that folds are judged by.
# * `exceptions`: the roles that it cannot honour, as names, each with its reason.
new_selector <- function(..., outcomes, stop_rule, options = list(), stop_options = character(),
                         score = NULL, order = order_by_chance, measure = NULL, test = NULL,
                         refine = NULL, search = NULL, model = "forest",
                         exceptions = character()) {
  stopifnot(
    "A selector has an unknown field." = ...length() == 0,
    length(outcomes) > 0, outcomes %in% c("numeric", "class", "survival"),
    is.function(stop_rule), xor(is.function(score), is.function(search)),
    stop_options %in% names(options), names2(exceptions) %in% c("groups", "weights")
  )
  mget(setdiff(names(formals()), "..."))
}

# A score that the core computes for one column at a time. A test keeps what is significant, and any
# other score what is above 0 and associated with the target.
new_core_score <- function(measure, outcomes = c("numeric", "class"), test = NULL,
                           options = list(), score = NULL, ...) {
  is_test <- !is.null(test)
  score <- score %||% function(task, options) {
    plain <- function(task) core_scores(task, measure)
    if (is_test) with_role_tests(plain(task), task, measure) else with_roles(task, plain)
  }
  new_selector(
    outcomes = outcomes, measure = measure, test = test, ...,
    options = c(options, if (is_test) test_options),
    score = function(task, options) with_missingness(task, function(task) score(task, options)),
    stop_rule = if (is_test) keep_significant else keep_positive_associated
  )
}

test_options <- list(adjust = "BH")

order_by_chance <- function(found, task) {
  order(found$precedence %||% found$log_p, -found$excess, -found$score)
}

no_link <- "no evidence of a link"

drop_unless <- function(passes, reason = no_link) {
  replace(rep(reason, length(passes)), which(passes), NA)
}

keep_significant <- function(found, task, columns, options) {
  drop_unless(found$p_adjusted < significance, paste("p_adjusted not below", significance))
}

keep_positive_associated <- function(found, task, columns, options) {
  drop_unless(is_discovery(marginal_test(task)) & found$score > 0)
}

# A named list of selectors, from names among `choices` and from users' functions.
as_selectors <- function(method, choices = names(selector_table)) {
  methods <- if (is.function(method)) list(method) else as.list(method)
  check_that(length(methods) > 0, method, "a method's name or a function", "method")
  selectors <- lapply(methods, function(method) {
    if (is.function(method)) {
      return(c(function_selector(method), name = "custom"))
    }
    name <- check_choice(method, choices, "method")
    c(selector_table[[name]], name = name)
  })
  labels <- ifelse(nzchar(names2(methods)), names2(methods), vapply(selectors, `[[`, "", "name"))
  set_names(selectors, make.unique(unname(labels)))
}

# As as_selectors(), for the methods of score_features().
as_score_methods <- function(method) {
  as_selectors(method, score_names)
}

selectors_for <- function(outcome) {
  names(Filter(function(selector) outcome %in% selector$outcomes, selector_table))
}

outcome_of <- function(y) {
  if (is_survival(y)) "survival" else if (is.factor(y)) "class" else "numeric"
}

# Whether a score fits numbers or classes also depends on the column, so report_unfit() says that.
check_selector_suits <- function(selector, task) {
  if (is_survival(task$y) && !"survival" %in% selector$outcomes) {
    stop_argument(
      c(
        "{.val {selector$name}} does not apply to survival times.",
        i = "Use {.or {.val {selectors_for('survival')}}}."
      ),
      arg = "method"
    )
  }
  if (!is_survival(task$y) && identical(selector$outcomes, "survival")) {
    stop_argument(
      "{.val {selector$name}} needs a target made by {.fn survival::Surv}.",
      arg = "method"
    )
  }
  for (role in intersect(names(selector$exceptions), names(task$roles))) {
    stop_argument(
      c("{.val {selector$name}} takes no {.arg {role}}.", i = "{selector$exceptions[[role]]}"),
      arg = role
    )
  }
}

# The names of the options that have an effect, in a call that `stops` by the method's rule or not.
used_options <- function(selector, stops) {
  setdiff(names(selector$options), if (!stops) selector$stop_options)
}

# Refuses the `given` settings that are not `known` to the methods with these `labels`.
check_settings <- function(given, known, labels, arguments = NULL) {
  for (name in setdiff(given, known)) {
    meant <- setdiff(nearest_name(name, c(known, arguments)), name)
    stop_argument(
      c(
        "{.val {labels}} {?has/have} no setting {.val {name}}.",
        i = if (length(meant) > 0) "Did you mean {.arg {meant}}?"
      ),
      arg = name
    )
  }
}

# A selector's options, with those of the `settings` that are its own.
options_of <- function(selector, settings) {
  own <- intersect(names(settings), names(selector$options))
  replace(selector$options, own, settings[own])
}
