# Turning the `method` argument into a list of columns for each method.

requested_methods <- function(method, table) {
  if (is.list(method)) listed_methods(method, table) else common_methods(method, table)
}

# The table, with dates in place of the text that the plan could use as dates. Methods that are only
# for dates also read factors, and have no use for a column that they can't read.
with_method_dates <- function(table, plan, is_listed, outcome) {
  methods <- method_table[intersect(names(plan), names(method_table))]
  takes <- lapply(names(methods), kinds_taken, is_listed)
  taking <- function(kind) vapply(takes, is.element, NA, el = kind)
  if (!any(taking("date"))) {
    return(table)
  }
  is_in <- function(chosen) table$names %in% worked_columns(plan, names(methods)[chosen])
  is_open <- !table$names %in% c(plan[["ignore"]], plan[["remove"]], outcome)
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
  wildcards <- lapply(wildcard_sources, function(source) character())
  for (name in intersect(names(plan), methods_with("takes_components"))) {
    for (wildcard in setdiff(intersect(plan[[name]], names(wildcards)), table$names)) {
      wildcards[[wildcard]] <- c(wildcards[[wildcard]], name)
    }
  }
  names(wildcards) <- c("PCA", "ICA")

  excluded <- c(plan[["ignore"]], plan[["remove"]])
  named <- if (is_listed) worked_columns(plan)
  offered <- which(table$kinds %in% c("text", "factor") & !table$names %in% excluded)
  offered <- offered[!is_listed | table$names[offered] %in% named]
  methods <- intersect(names(plan), names(method_table))
  for (name in methods) {
    avoided <- c(excluded, if (has_trait(name, "avoids_outcome")) options$outcome_columns)
    plan[[name]] <- usable_columns(name, plan[[name]], table, avoided, is_listed)
  }
  if (length(methods) > 0 && length(unite(plan[methods])) == 0) {
    warn_nothing_usable(methods, table)
  }
  others <- table$names[table$kinds != "number"]
  plan["ignore"] <- list(union(as.character(plan[["ignore"]]), setdiff(others, unite(plan))))

  check_exclusive(plan, methods_in_role("imputer"), "imputes")
  check_exclusive(plan, c("targetEncode", "oneHot"), "encodes")
  plan <- drop_lone_methods(prefer_ica(plan), wildcards)
  list(
    method = imply_scaling(plan, options), wildcards = wildcards,
    choices = list(named = named, excluded = excluded, offered_labels = offered)
  )
}

# An imputer that keeps the units also fills a date, a time or a duration that the user lists.
kinds_taken <- function(name, is_listed) {
  takes <- method_table[[name]]$takes
  fills_numbers <- method_table[[name]]$role == "imputer" && "number" %in% takes
  fills_dates <- is_listed && fills_numbers && !has_trait(name, "scales")
  c(takes, if (fills_dates) c(calendar_kinds, "duration"))
}

usable_columns <- function(name, columns, table, avoided, is_listed) {
  usable <- table$names[table$kinds %in% kinds_taken(name, is_listed)]
  if (identical(columns, usable) && length(avoided) == 0) {
    return(columns)
  }
  columns[columns %in% usable & !columns %in% avoided]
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
  unknown <- setdiff(names, known)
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
  lapply(set_names(unique(unname(method))), function(name) {
    if (name %in% names(directives)) table$names[table$kinds == "number"] else table$names
  })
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

check_exclusive <- function(plan, methods, verb) {
  columns <- unlist(plan[intersect(names(plan), methods)], use.names = FALSE)
  twice <- unique(columns[duplicated(columns)])
  if (length(twice) > 0) {
    stop_argument("{.arg method} {verb} {.field {twice}} in more than one way.", arg = "method")
  }
}

prefer_ica <- function(plan) {
  both <- intersect(plan[["pca"]], plan[["ica"]])
  if (length(both) > 0) {
    warn_smelt("{.val ica} decorrelates by itself, so {.val pca} leaves out {.field {both}}.")
    plan$pca <- setdiff(plan$pca, both)
  }
  plan
}

drop_lone_methods <- function(plan, wildcards) {
  for (name in setdiff(intersect(names(plan), methods_with("joint")), unlist(wildcards))) {
    if (length(plan[[name]]) == 1) {
      warn_smelt("{.val {name}} needs several columns, but has only {.field {plan[[name]]}}.")
      plan[[name]] <- NULL
    }
  }
  plan
}

imply_scaling <- function(plan, options) {
  standardized <- c(plan[["center"]], plan[["scale"]], plan[["BoxCox"]])
  conflicts <- if (length(plan[["range"]]) > 0) intersect(plan$range, standardized)
  if (length(conflicts) > 0) {
    stop_argument(
      "{.val range} can't be combined with {.val center}, {.val scale} or {.val BoxCox}, as it is
      on {.field {conflicts}}.",
      arg = "method"
    )
  }
  implied <- function(except) {
    columns <- worked_columns(plan, setdiff(methods_with("scales"), except))
    if (is.null(plan[["robustScale"]])) columns else setdiff(columns, plan$robustScale)
  }
  centred <- implied(except = if (!options$knn_scale) "knnImpute")
  scaled <- implied(except = c("knnImpute", "pca")[!c(options$knn_scale, options$pca_scale)])
  if (length(plan[["range"]]) > 0) {
    plan$range <- union(plan$range, setdiff(scaled, standardized))
  }
  plan$center <- unite(list(plan[["center"]], centred[!centred %in% plan[["range"]]]))
  plan$scale <- unite(list(plan[["scale"]], scaled[!scaled %in% plan[["range"]]]))
  plan
}

drop_empty_methods <- function(plan, wildcards) {
  plan[lengths(plan) > 0 | names(plan) %in% c("ignore", unlist(wildcards))]
}

# The columns that at least one method works on.
worked_columns <- function(plan, methods = names(method_table)) {
  unite(plan[names(plan) %in% methods])
}

# The union of a list of sets of names. They are often all the same, which is quick to tell.
unite <- function(sets) {
  sets <- sets[lengths(sets) > 0]
  is_one <- length(sets) > 0 && all(vapply(sets[-1], identical, TRUE, sets[[1]]))
  if (is_one) sets[[1]] else as.character(unique(unlist(sets, use.names = FALSE)))
}

# The columns that extractors are planned to replace.
consumed_columns <- function(plan) {
  extracted <- worked_columns(plan, methods_in_role("extractor"))
  setdiff(extracted, c(plan[["keep"]], worked_columns(plan, methods_with("takes_components"))))
}
