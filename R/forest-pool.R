# Pooling each part of several forests. `pooled` starts with the first one's labels.

# Extends the schema and the classes to cover every forest.
align_labels <- function(pooled, forests) {
  schema <- pooled$smelt$schema
  outcome <- pooled$smelt$outcome
  for (forest in forests[-1]) {
    theirs <- forest$smelt$schema
    if (forest$type != pooled$type || !setequal(theirs$names, schema$names)) {
      stop_argument("Forests must have the same type and predictors to be combined.", arg = "...")
    }
    theirs <- schema_subset(theirs, match(schema$names, theirs$names))
    is_factor <- schema$kinds %in% c("factor", "text") & theirs$kinds %in% c("factor", "text")
    is_alike <- schema$kinds == theirs$kinds & as.logical(
      Map(identical, schema$levels, theirs$levels)
    )
    differing <- schema$names[!is_factor & !is_alike]
    if (length(differing) > 0) {
      stop_data(
        "The forests differ in the type or order of {.field {differing}}.", column = differing
      )
    }
    schema$levels[is_factor] <- Map(union, schema$levels[is_factor], theirs$levels[is_factor])
    outcome$classes <- union(outcome$classes, forest[["classes"]])
    pooled$smelt$has_missing <- pooled$smelt$has_missing || forest$smelt$has_missing
  }
  if (length(outcome$classes) > length(outcome$order)) {
    outcome$order <- union(outcome$order, seq_along(outcome$classes))
    outcome$cutoff <- check_cutoff(NULL, outcome$classes)
  }
  pooled$smelt[c("schema", "outcome")] <- list(schema, outcome)
  pooled
}

# What `part` gives of each forest, or NULL unless every forest has it.
from_all <- function(forests, part) {
  parts <- lapply(forests, part)
  if (!any(vapply(parts, is.null, TRUE))) parts
}

pool_trees <- function(pooled, forests) {
  stored <- from_all(forests, function(forest) forest[["forest"]])
  if (is.null(stored)) {
    return(pooled)
  }
  schema <- pooled$smelt$schema
  core_classes <- function(outcome) outcome$classes[outcome$order]
  trees <- lapply(forests, function(forest) {
    columns <- match(forest$smelt$schema$names, schema$names)
    recoding <- list(
      columns = columns,
      levels = Map(
        function(old, new) c(0, match(old, new)), forest$smelt$schema$levels, schema$levels[columns]
      ),
      classes = if (forest$type != "regression") {
        match(core_classes(forest$smelt$outcome), core_classes(pooled$smelt$outcome))
      }
    )
    is_same <- identical(forest$smelt$schema, schema) &&
      all(recoding$classes == seq_along(recoding$classes))
    if (is_same) {
      forest$forest$trees
    } else {
      run_core(rust_recode, forest$forest$trees, recoding, task = "Combining")
    }
  })
  declared <- stored[[1]]$xlevels
  is_factor <- schema$kinds %in% c("factor", "text")
  declared[is_factor] <- Map(union, declared[is_factor], schema$levels[is_factor])
  nodes <- unlist(lapply(stored, `[[`, "ndbigtree"))
  pooled$forest <- new_trees(do.call(c, trees), nodes, declared, pooled$smelt)
  pooled
}

# The mean of `parts`, one a forest, in proportion to their trees.
mean_by_trees <- function(parts, forests) {
  trees <- vapply(forests, `[[`, 1, "ntree")
  Reduce(`+`, Map(`*`, parts, trees / sum(trees)))
}

pool_importance <- function(pooled, forests) {
  names <- pooled$smelt$schema$names
  titles <- vapply(forests, function(forest) utils::tail(colnames(forest$importance), 1), "")
  if (any(titles != titles[1])) {
    stop_argument("Forests must have the same {.arg splitrule} to be combined.", arg = "...")
  }
  by_name <- function(values) if (!is.null(values)) as.matrix(values)[names, , drop = FALSE]
  impurity <- lapply(forests, function(forest) by_name(importance(forest, type = 2)))
  pooled$importance <- mean_by_trees(impurity, forests)
  debiased <- from_all(forests, function(forest) by_name(forest$smelt$debiased))
  pooled$smelt$debiased <- if (!is.null(debiased)) mean_by_trees(debiased, forests)
  if (is.null(from_all(forests, function(forest) forest$importanceSD))) {
    return(pooled)
  }

  outcome <- pooled$smelt$outcome
  aligned <- function(forest, field) {
    result <- by_class(numeric(length(names)), names, outcome)
    columns <- c(match(forest[["classes"]], outcome$classes), ncol(result))
    result[, columns] <- by_name(forest[[field]])[, seq_along(columns)]
    result
  }
  means <- lapply(forests, aligned, "importance")
  mean <- mean_by_trees(means, forests)
  # The variance over all trees: that within the forests, and that between them.
  variances <- Map(function(forest, own) {
    aligned(forest, "importanceSD")^2 * forest$ntree + (own - mean)^2
  }, forests, means)
  errors <- sqrt(mean_by_trees(variances, forests) / pooled$ntree)
  pooled$importance <- cbind(mean, pooled$importance)
  pooled$importanceSD <- if (pooled$type == "regression") set_names(errors[, 1], names) else errors
  pooled
}

pool_tallies <- function(pooled, forests, part, truth, passes) {
  outcome <- pooled$smelt$outcome
  tallies <- lapply(forests, stored_tally, part, outcome)
  if (!is.null(passes) && identical(forests[[2]]$smelt$outcome$order, outcome$order)) {
    total <- tally(passes[[part]], outcome, truth, earlier = tallies[[1]])
    total$curve <- rbind(tallies[[1]]$curve, total$curve)
    return(total)
  }
  total <- tallies[[1]]
  for (index in seq_along(forests)[-1]) {
    more <- tallies[[index]]
    total$times <- total$times + more$times
    if (outcome$type == "regression") {
      share <- more$times / pmax(total$times, 1)
      total$means <- total$means + (more$means * share - total$means * share)
    } else {
      total$votes <- total$votes + more$votes
    }
    if (!is.null(truth)) {
      unknown <- matrix(NA_real_, forests[[index]]$ntree - 1, ncol(total$curve))
      total$curve <- rbind(
        total$curve, unknown, final_errors(total, outcome, truth), deparse.level = 0
      )
    }
  }
  total
}

# The last row of a tally's curve.
final_errors <- function(tally, outcome, truth) {
  if (outcome$type == "regression") {
    return(root_mean_square((tally$means - truth)[tally$times > 0]))
  }
  predicted <- tally_winners(tally, outcome, NULL)
  by_class <- confusion_matrix(truth, predicted)[, nlevels(truth) + 1]
  unname(c(mean(as.integer(predicted) != as.integer(truth), na.rm = TRUE), by_class))
}

# The results with a value for each training row.
pool_by_row <- function(pooled, forests) {
  joined <- function(part, join) {
    parts <- from_all(forests, part)
    if (!is.null(parts)) do.call(join, parts)
  }
  pooled["inbag"] <- list(joined(function(forest) forest[["inbag"]], cbind))
  pooled$smelt$leaves <- joined(function(forest) forest$smelt$leaves, cbind)
  pooled$smelt$out_of_bag <- joined(function(forest) forest$smelt$out_of_bag, c)
  names <- pooled$smelt$schema$names
  local <- from_all(forests, function(forest) {
    if (!is.null(forest$localImportance)) {
      means <- forest$localImportance[names, , drop = FALSE]
      replace(means, is.na(means), 0) * rep(forest$oob.times, each = length(names))
    }
  })
  if (!is.null(local)) {
    pooled$localImportance <- Reduce(`+`, local) / rep(pooled$oob.times, each = length(names))
  }
  pool_proximity(pooled, forests)
}

pool_proximity <- function(pooled, forests) {
  parts <- from_all(forests, function(forest) forest[["proximity"]])
  if (is.null(parts)) {
    return(pooled)
  }
  by_bag <- vapply(forests, function(forest) forest$smelt$oob.prox, TRUE)
  if (!all(vapply(parts, is.matrix, TRUE)) || any(by_bag != by_bag[1])) {
    inform_smelt("Proximities that are sparse, or differ in {.arg oob.prox}, are dropped.")
    return(pooled)
  }
  pooled$proximity <- if (by_bag[1]) {
    bagged <- lapply(forests, function(forest) {
      list(proximity = forest$proximity, bags = forest$smelt$out_of_bag, trees = forest$ntree)
    })
    run_core(rust_pool_proximity, bagged, nrow(parts[[1]]), task = "Combining")
  } else {
    mean_by_trees(parts, forests)
  }
  dimnames(pooled$proximity) <- dimnames(parts[[1]])
  if (!is.null(pooled[["test"]])) {
    pooled$test$proximity <- mean_by_trees(
      lapply(forests, function(forest) forest$test$proximity), forests
    )
  }
  pooled
}
