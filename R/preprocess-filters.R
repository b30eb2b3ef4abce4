# The methods that remove columns.

fit_filters <- function(object, table, options) {
  object <- add_notes(object, as.character(object$method[["remove"]]), "remove", "as requested")
  for (name in intersect(filter_methods, names(object$method))) {
    columns <- setdiff(object$method[[name]], object$method[["remove"]])
    reasons <- if (length(columns) > 0) {
      filter_reasons(name, as_frame(table, match(columns, table$names)), columns, options)
    }
    dropped <- columns[as.integer(names(reasons))]
    object <- add_notes(object, dropped, name, unname(as.character(reasons)))
    object$method[[name]] <- NULL
    object$method$remove <- c(object$method[["remove"]], dropped)
  }
  others <- setdiff(names(object$method), "remove")
  if (length(object$method[["remove"]]) > 0) {
    object$method[others] <- lapply(object$method[others], setdiff, object$method$remove)
  }
  object
}

# Why columns of `frame` go, named by their positions in it.
filter_reasons <- function(name, frame, columns, options) {
  because <- function(positions, reason) set_names(rep(reason, length(positions)), positions)
  switch(name,
    zv = because(which(is_constant(frame, options$na.remove)), "zero variance"),
    nzv = because(
      which(frequency_metrics(frame, options$freqCut, options$uniqueCut)$nzv),
      "near-zero variance"
    ),
    conditionalX = because(
      which(conditionally_constant(frame, options$outcome)),
      "constant within a class"
    ),
    corr = {
      constant <- is_constant(frame, na.remove = TRUE)
      varying <- which(!constant)
      correlated <- too_correlated(frame_subset(frame, varying), columns[varying], options$cutoff)
      c(because(which(constant), "zero variance"), because(varying[correlated], "high correlation"))
    }
  )
}

is_constant <- function(frame, na.remove) {
  found <- column_statistics(frame)
  found$count == 0 | (found$min == found$max & (na.remove | found$count == frame$rows))
}

conditionally_constant <- function(frame, outcome) {
  if (is_streamed(frame)) {
    return(streamed_constant_in_class(frame, outcome))
  }
  if (!is.factor(outcome) && !is.character(outcome)) {
    warn_smelt("{.val conditionalX} does nothing unless {.arg outcome} holds classes.")
    return(logical())
  }
  constant_in_class(frame, class_labels(outcome, frame$rows, "outcome"))
}

too_correlated <- function(frame, columns, cutoff) {
  check_size(length(columns)^2, "The correlation matrix")
  correlations <- if (is_streamed(frame) && length(columns) > 0) {
    streamed_correlations(frame, min_shared = 2)
  } else {
    run_core(rust_correlations, frame, task = "Correlating", columns = columns)
  }
  correlated_columns(as_table(correlations), cutoff, exact = length(columns) < 100)
}
