# Turning the `method` argument into a list of columns for each method.

requested_methods <- function(method, table) {
  if (is.list(method)) listed_methods(method, table) else common_methods(method, table)
}

# The table, with dates in place of the text that the plan could use as dates. Methods that are only
# for dates also read factors, and have no use for a column that they can't read.
with_method_dates <- function(table, plan, is_listed) {
  if (!any(table$kinds %in% categorical_kinds)) {
    return(table)
  }
  methods <- intersect(names(plan), names(method_table))
  takes <- lapply(methods, kinds_taken, is_listed)
  if (!"date" %in% unlist(takes, use.names = FALSE)) {
    return(table)
  }
  taking <- function(kind) vapply(takes, is.element, NA, el = kind)
  is_in <- function(chosen) table$names %in% worked_columns(plan, methods[chosen])
  is_open <- !table$names %in% c(plan[["ignore"]], plan[["remove"]])
  is_wanted <- is_open & is_in(taking("date") & !taking("number"))
  table <- with_dates(
    table, which(is_wanted & table$kinds %in% categorical_kinds),
    if (is_listed) "all" else "any"
  )
  # A method that takes every kind also predicts from the columns that are not listed for it.
  is_read <- is_in(taking("date")) | (any(taking("date") & taking("text")) & !is_in(TRUE))
  with_dates(table, which(is_open & is_read & !is_wanted & table$kinds == "text"))
}

# Also gives the user's `choices`: the columns that were `named`, those `excluded`, and the
# positions of the `offered_labels`.
plan_methods <- function(plan, is_listed, table, options) {
  wildcards <- planned_wildcards(plan, table)
  excluded <- c(plan[["ignore"]], plan[["remove"]])
  named <- if (is_listed) worked_columns(plan)
  is_other <- table$kinds != "number"
  offered <- integer()
  if (any(is_other)) {
    offered <- which(table$kinds %in% c("text", "factor") & !table$names %in% excluded)
    offered <- offered[!is_listed | table$names[offered] %in% named]
  }
  methods <- names(plan)[!names(plan) %in% names(directives)]
  for (name in methods) {
    plan[[name]] <- usable_columns(name, plan[[name]], table, excluded, is_listed)
  }
  if (length(methods) > 0 && all(lengths(plan[methods]) == 0)) {
    warn_nothing_usable(methods, table)
  }
  unused <- if (any(is_other)) setdiff(table$names[is_other], unite(plan))
  plan$ignore <- distinct_values(c(character(), plan[["ignore"]], unused))
  if (any(methods %in% related_methods)) {
    check_exclusive(plan)
    plan <- drop_lone_methods(without_yielded(plan), wildcards)
    check_conflicts(plan, table)
    plan <- with_implied(plan, options)
  }
  list(
    method = plan, wildcards = wildcards,
    choices = list(named = named, excluded = excluded, offered_labels = offered)
  )
}

# For each wildcard, under caret's name for it, the methods that it hands components to.
planned_wildcards <- function(plan, table) {
  is_taker <- names(plan) %in% methods_with("takes_components")
  if (!any(is_taker)) {
    return(no_wildcards)
  }
  takers <- plan[is_taker]
  users <- lapply(names(wildcard_sources), function(wildcard) {
    is_user <- vapply(takers, is.element, NA, el = wildcard) & !wildcard %in% table$names
    as.character(names(takers)[is_user])
  })
  set_names(users, names(no_wildcards))
}

# An imputer that keeps the units also fills a date, a time or a duration that the user lists.
kinds_taken <- function(name, is_listed) {
  method <- method_table[[name]]
  if (!is_listed) {
    return(method$takes)
  }
  fills_dates <- method$role == "imputer" && "number" %in% method$takes &&
    is.null(method[["implies"]])
  c(
    method$takes, if (fills_dates) c(calendar_kinds, "duration"),
    if (has_trait(name, "takes_codes")) c("number", "logical")
  )
}

usable_columns <- function(name, columns, table, excluded, is_listed) {
  is_taken <- table$kinds %in% kinds_taken(name, is_listed)
  usable <- table$names[is_taken]
  if (is_listed && !has_trait(name, "caret")) {
    check_taken(name, table, which(!is_taken & table$names %in% setdiff(columns, excluded)))
  }
  if (!is_listed && has_trait(name, "needs_column") && all(usable %in% excluded)) {
    stop_data(c(
      "{.val {name}} needs a column that is {.or {kind_labels[method_table[[name]]$takes]}}.",
      i = "None of {.field {setdiff(table$names, excluded)}} is. Convert one, or drop the method."
    ), column = setdiff(table$names, excluded))
  }
  if (identical(columns, usable) && length(excluded) == 0) {
    return(columns)
  }
  columns[columns %in% usable & !columns %in% excluded]
}

check_taken <- function(name, table, refused) {
  if (length(refused) > 0) {
    stop_data(c(
      "{.val {name}} can't work on {.field {table$names[refused]}}.",
      i = "{.field {table$names[refused[1]]}} is {kind_labels[[table$kinds[refused[1]]]]}, and the
      method takes a column that is {.or {unique(kind_labels[kinds_taken(name, TRUE)])}}."
    ), column = table$names[refused])
  }
}

warn_nothing_usable <- function(methods, table) {
  warn_smelt(c(
    "There is no column that {.or {.val {methods}}} can work on, so nothing is done.",
    i = if (identical(table$kinds, "text") || identical(table$kinds, "factor")) {
      "There is only {.field {table$names}}. Was the file read with the right separator?"
    }
  ))
}

check_method_names <- function(names) {
  known <- c(names(method_table), names(directives))
  unknown <- names[!names %in% known]
  if (length(unknown) > 0) {
    meant <- nearest_name(unknown[1], known)
    stop_argument(
      c(
        "There is no method {.val {unknown[1]}}.",
        i = if (length(meant) > 0) "Did you mean {.val {meant}}?" else "See {.code ?preProcess}."
      ),
      arg = "method"
    )
  }
}

common_methods <- function(method, table) {
  check_that(is.character(method) && !anyNA(method), method, "text or a named list", "method")
  check_method_names(method)
  plan <- `names<-`(list(), character())
  for (name in method) {
    plan[[name]] <- table$names[table$kinds == "number" | !name %in% names(directives)]
  }
  plan
}

listed_methods <- function(method, table) {
  is_columns <- vapply(method, function(columns) is.character(columns) || is.null(columns), TRUE)
  ok <- (length(method) == 0 || is_named(method)) && all(is_columns)
  check_that(ok, method, "text or a named list of column names", "method")
  check_method_names(names(method))
  lapply(set_names(unique(as.character(names(method)))), function(name) {
    columns <- unique(as.character(unlist(method[names(method) == name], use.names = FALSE)))
    wildcards <- if (has_trait(name, "takes_components")) names(wildcard_sources)
    unknown <- setdiff(columns, c(table$names, wildcards))
    if (length(unknown) > 0) {
      stop_absent(unknown, "x")
    }
    columns
  })
}

check_exclusive <- function(plan) {
  rivals <- planned_among(plan, names(stated("exclusive")))
  if (length(rivals) < 2) {
    return(invisible())
  }
  verbs <- unlist(stated("exclusive")[intersect(names(plan), rivals)])
  for (verb in unique(verbs[duplicated(verbs)])) {
    columns <- unlist(plan[names(verbs)[verbs == verb]], use.names = FALSE)
    twice <- unique(columns[duplicated(columns)])
    if (length(twice) > 0) {
      stop_argument("{.arg method} {verb} {.field {twice}} in more than one way.", arg = "method")
    }
  }
}

check_conflicts <- function(plan, table) {
  refuse <- function(name, columns, rivals) {
    shared <- intersect(columns, worked_columns(plan, rivals))
    if (length(shared) > 0) {
      rivals <- Filter(function(rival) any(shared %in% plan[[rival]]), rivals)
      stop_argument(
        "{.val {name}} can't be combined with {.or {.val {rivals}}}, as it is on
        {.field {shared}}.",
        arg = "method"
      )
    }
  }
  for (name in planned_among(plan, names(stated("conflicts")))) {
    refuse(name, plan[[name]], stated("conflicts")[[name]])
  }
  # A code is no quantity.
  for (name in planned_among(plan, methods_with("takes_codes"))) {
    codes <- intersect(plan[[name]], table$names[table$kinds == "number"])
    refuse(name, codes, names(stated("core")))
  }
}

# Those of the `methods` that have columns in the plan.
planned_among <- function(plan, methods) {
  methods <- methods[methods %in% names(plan)]
  if (length(methods) > 0) methods[lengths(plan[methods]) > 0] else methods
}

without_yielded <- function(plan) {
  for (name in planned_among(plan, names(stated("yields_to")))) {
    reasons <- stated("yields_to")[[name]]
    for (other in names(reasons)) {
      both <- intersect(plan[[name]], plan[[other]])
      if (length(both) > 0) {
        warn_smelt(
          "{.val {other}} {reasons[[other]]}, so {.val {name}} leaves out {.field {both}}."
        )
        plan[[name]] <- setdiff(plan[[name]], both)
      }
    }
  }
  plan
}

drop_lone_methods <- function(plan, wildcards) {
  for (name in names(plan)[lengths(plan) == 1]) {
    if (has_trait(name, "joint") && !name %in% unlist(wildcards)) {
      warn_smelt("{.val {name}} needs several columns, but has only {.field {plan[[name]]}}.")
      plan[[name]] <- NULL
    }
  }
  plan
}

with_implied <- function(plan, options) {
  implied <- list()
  for (name in planned_among(plan, names(stated("implies")))) {
    for (added in stated("implies")[[name]](options)) {
      implied[[added]] <- unite(list(implied[[added]], plan[[name]]))
    }
  }
  if (length(implied) == 0) {
    return(plan)
  }
  # Adds the columns on which a method is implied to those of `name`, unless `others` have them.
  extend <- function(plan, name, columns, others = NULL) {
    taken <- worked_columns(plan, c(methods_with("standardizes"), others))
    replace(plan, name, list(unite(list(plan[[name]], columns[!columns %in% taken]))))
  }
  for (name in planned_among(plan, names(stated("stands_for")))) {
    plan <- extend(plan, name, implied[[stated("stands_for")[[name]]]], stated("conflicts")[[name]])
  }
  for (name in names(implied)) {
    plan <- extend(plan, name, implied[[name]])
  }
  plan
}

drop_empty_methods <- function(plan, wildcards) {
  plan[lengths(plan) > 0 | names(plan) %in% c("ignore", wildcards, recursive = TRUE)]
}

# The columns that at least one method works on.
worked_columns <- function(plan, methods = names(method_table)) {
  unite(plan[names(plan) %in% methods])
}

# The union of a list of sets of names. They are often all the same, which is quick to tell.
unite <- function(sets) {
  first <- character()
  for (set in sets) {
    if (length(first) == 0) {
      first <- if (length(set) > 0) set else first
    } else if (length(set) > 0 && !identical(set, first)) {
      return(as.character(unique.default(unlist(sets, use.names = FALSE))))
    }
  }
  first
}

# The columns that extractors are planned to replace.
consumed_columns <- function(plan) {
  extracted <- worked_columns(plan, methods_in_role("extractor"))
  setdiff(extracted, c(plan[["keep"]], worked_columns(plan, methods_with("takes_components"))))
}
