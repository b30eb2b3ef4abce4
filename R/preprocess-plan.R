# Turning the `method` argument into a list of columns for each method.

plan_methods <- function(method, table, options) {
  plan <- if (is.list(method)) listed_methods(method, table) else common_methods(method, table)
  wildcards <- lapply(wildcard_sources, function(source) character())
  for (name in intersect(names(plan), row_methods)) {
    for (wildcard in setdiff(intersect(plan[[name]], names(wildcards)), table$names)) {
      wildcards[[wildcard]] <- c(wildcards[[wildcard]], name)
    }
  }
  names(wildcards) <- c("PCA", "ICA")

  excluded <- c(plan[["ignore"]], plan[["remove"]])
  offered <- which(table$kinds %in% c("text", "factor") & !table$names %in% excluded)
  offered <- offered[!is.list(method) | table$names[offered] %in% unite(plan)]
  for (name in intersect(names(plan), names(method_table))) {
    usable <- table$names[table$kinds %in% method_table[[name]]$takes]
    if (!identical(plan[[name]], usable) || length(excluded) > 0) {
      plan[[name]] <- plan[[name]][plan[[name]] %in% usable & !plan[[name]] %in% excluded]
    }
  }
  others <- table$names[table$kinds != "number"]
  plan["ignore"] <- list(union(as.character(plan[["ignore"]]), setdiff(others, unite(plan))))

  check_imputers(plan)
  plan <- drop_lone_methods(prefer_ica(plan), wildcards)
  list(method = imply_scaling(plan, options), wildcards = wildcards, offered_labels = offered)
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
    unknown <- setdiff(columns, c(table$names, if (name %in% row_methods) names(wildcard_sources)))
    if (length(unknown) > 0) {
      stop_absent(unknown, "x")
    }
    columns
  })
}

check_imputers <- function(plan) {
  imputed <- unlist(plan[intersect(names(plan), imputing_methods)], use.names = FALSE)
  twice <- unique(imputed[duplicated(imputed)])
  if (length(twice) > 0) {
    stop_argument("{.arg method} imputes {.field {twice}} in more than one way.", arg = "method")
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
  for (name in setdiff(intersect(names(plan), joint_methods), unlist(wildcards))) {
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
  centred <- worked_columns(plan, setdiff(scaling_implied_by, if (!options$knn_scale) "knnImpute"))
  unscaled <- c("knnImpute", "pca")[!c(options$knn_scale, options$pca_scale)]
  scaled <- worked_columns(plan, setdiff(scaling_implied_by, unscaled))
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

# Records why `method` passed over or dropped some columns.
add_notes <- function(object, columns, method, reason) {
  new <- list(column = columns, method = method, reason = reason)
  object$notes <- Map(function(old, new) c(old, rep_len(new, length(columns))), object$notes, new)
  object
}
