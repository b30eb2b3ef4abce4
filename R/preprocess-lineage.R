# Which training columns each column of the result comes from.
#
# A node is a training column or an extractor's output, numbered in that order, since an output may
# take the name of a column that is gone.

# For each column that predict() gives for the training table: the `sources` that it is computed
# from, all the columns that it `needs`, and whether it `is_increasing` in its one source.
preprocess_lineage <- function(fit) {
  fit <- unclass(open_object(fit))
  width <- length(fit$columns)
  # Many nodes have the same sources or needs, so each holds positions in a list of `sets`.
  sets <- as.list(fit$columns)
  sources <- needs <- seq_len(width)
  is_increasing <- rep(TRUE, width)
  unite_sets <- function(ids) {
    ids <- unique(ids)
    if (length(ids) == 1) {
      return(ids)
    }
    sets[[length(sets) + 1]] <<- as.character(unique(unlist(sets[ids], use.names = FALSE)))
    length(sets)
  }
  for (step in fit$steps) {
    nodes <- step_nodes(fit, step)
    if (step_role(step) != "extractor") {
      is_increasing[nodes$own] <- is_increasing[nodes$own] & has_trait(step$method, "increasing")
      if (is_joint(step)) {
        needs[nodes$own] <- unite_sets(needs[nodes$read])
      }
    } else if (is_joint(step)) {
      sources[nodes$made] <- unite_sets(sources[nodes$own])
      needs[nodes$made] <- unite_sets(needs[nodes$own])
      is_increasing[nodes$made] <- FALSE
    } else {
      parents <- lapply(output_sources(step), function(places) nodes$own[places])
      sources[nodes$made] <- vapply(parents, function(own) unite_sets(sources[own]), 1L)
      needs[nodes$made] <- vapply(parents, function(own) unite_sets(needs[own]), 1L)
      rises <- stated("increasing")[[step$method]] %||% function(step) FALSE
      is_increasing[nodes$made] <- rises(step) & is_increasing[vapply(parents, `[`, 1L, 1)]
    }
  }
  shown <- result_nodes(fit)
  fields <- list(sources = sets[sources], needs = sets[needs], is_increasing = is_increasing)
  lapply(fields, function(field) set_names(field[shown], names(shown)))
}

# The fit without the work that some `outputs` don't depend on. Its result has them, and of other
# columns only those that an extractor makes together with them.
preprocess_for <- function(fit, outputs) {
  fit <- unclass(open_for_prediction(fit))
  shown <- result_nodes(fit)
  if (all(names(shown) %in% outputs)) {
    return(structure(fit, class = "smelt_preprocess"))
  }
  wanted <- shown[names(shown) %in% outputs]
  is_needed <- seq_len(length(fit$columns) + length(generated_names(fit))) %in% wanted
  steps <- fit$steps
  for (step in rev(steps)) {
    nodes <- step_nodes(fit, step)
    is_extractor <- step_role(step) == "extractor"
    is_used <- is_needed[if (is_extractor) nodes$made else nodes$own]
    if (!any(is_used)) {
      steps[[step$method]] <- NULL
    } else if (is_joint(step)) {
      is_needed[nodes$read] <- TRUE
    } else {
      # A constant output still needs a column, to count the rows by.
      kept <- if (is_extractor) unlist(output_sources(step)[is_used]) else which(is_used)
      kept <- if (length(kept) > 0) sort(unique(kept)) else 1L
      steps[[step$method]] <- step_subset(step, kept)
      is_needed[nodes$own[kept]] <- TRUE
    }
  }
  fit$method[names(fit$steps)] <- lapply(names(fit$steps), function(name) steps[[name]]$columns)
  fit$method$remove <- fit$columns[!seq_along(fit$columns) %in% wanted]
  fit$wildcards <- lapply(fit$wildcards, intersect, names(steps))
  fit$method <- drop_empty_methods(fit$method, fit$wildcards)
  fit[names(reported_fields(fit$steps))] <- NULL
  new_preprocess(replace(fit, "steps", list(steps)))
}

# The nodes of the result's columns, under their names.
result_nodes <- function(fit) {
  added <- generated_names(fit)
  is_shown <- c(!fit$columns %in% gone_columns(fit), rep(TRUE, length(added)))
  set_names(which(is_shown), c(fit$columns, added)[is_shown])
}

# The nodes that a step has as its `own`, all that it has `read`, and those that it has `made`.
step_nodes <- function(fit, step) {
  makers <- rep(names(fit$generated), lengths(fit$generated))
  made_by <- function(methods) length(fit$columns) + which(makers %in% methods)
  own <- c(positions_in(step$columns, fit$columns), made_by(step[["components"]]))
  read <- c(own, positions_in(step[["predictors"]], fit$columns))
  list(own = own, read = read, made = made_by(step$method))
}

is_joint <- function(step) {
  is.null(stated("by_column")[[step$method]])
}

output_sources <- function(step) {
  stated("sources")[[step$method]](step)
}

# A step that works column by column, on only those at the positions `kept`.
step_subset <- function(step, kept) {
  if (step_role(step) == "extractor") {
    step$outputs <- step$outputs[vapply(output_sources(step), function(x) all(x %in% kept), NA)]
  }
  fields <- c("columns", stated("by_column")[[step$method]])
  step[fields] <- lapply(step[fields], function(field) {
    if (is.matrix(field)) field[, kept, drop = FALSE] else field[kept]
  })
  step
}
