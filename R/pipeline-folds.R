# Learning a whole pipeline again in each fold.

# Calls `judge(fold, pass, test)` with each fold's model, and the pass of its `test` rows.
resample_pipeline <- function(job, data, y, folds, judge) {
  extras <- c(
    "calibrate", "corr.bias", "importance", "localImp", "proximity", "proximity_top", "keep.inbag",
    "do.trace"
  )
  job$arguments[extras] <- NULL
  # A fold's rows are bound to hold some levels that its other rows lack.
  if (identical(job$spec$options[["unseen"]] %||% "error", "error")) {
    job$spec$options$unseen <- "zero"
  }
  resample(y, data$roles, folds, function(train, test) {
    if (isFALSE(job$arguments[["replace"]]) && !is.null(job$arguments[["sampsize"]])) {
      job$arguments$sampsize <- fold_sampsize(job$arguments$sampsize, y, data$roles, train)
    }
    fold <- learn_fold(job, data_rows(data, train))
    if (is.null(fold)) {
      # A forest can't split a constant, and so predicts what no features do.
      data$x <- data.frame(none = numeric(NROW(y)))
      job <- list(arguments = job$arguments, inputs = column_places(as_table(data$x)))
      job$arguments$monotone <- NULL
      fold <- learn_fold(job, data_rows(data, train))
    }
    judge(fold, new_rows(fold, take_rows(data$x, test))$pass, test)
  })
}

# The sizes that draw the same share of each stratum from the `train` rows as from all.
fold_sampsize <- function(sizes, y, roles, train) {
  units <- roles[["groups"]] %||% seq_len(NROW(y))
  strata <- if (length(sizes) > 1) roles[["strata"]] %||% y else gl(1, NROW(y))
  count <- function(rows) c(table(strata[rows][!duplicated(units[rows])]))
  shares <- count(train) / count(seq_along(units))
  shares <- shares[length(shares) == length(sizes) | !is.nan(shares)]
  shares <- shares[if (length(sizes) > 1) names(sizes) %||% TRUE else 1]
  floor(sizes * unname(replace(shares, is.nan(shares), 0)) + 1e-9)
}

# The whole model, or NULL if the stages leave it no feature.
learn_fold <- function(job, data) {
  tryCatch(whole_pipeline(learn_model(job, data)), smelt_error = function(error) {
    if (inherits(error, c("smelt_error_size", "smelt_error_internal"))) {
      stop(error)
    }
    if (!isTRUE(error$has_no_features)) {
      kind <- if (inherits(error, "smelt_error_data")) "data" else "argument"
      stop_smelt(kind, c(
        "The pipeline can't be learned without the rows of one of its folds.",
        i = "Give other {.arg folds}, or {.code folds = FALSE} to do without its figures."
      ), emptyenv(), parent = error)
    }
  })
}

# Adds the `performance` by some `metrics`, or by all. If the pipeline uses_folds(), their
# predictions also take the place of the out-of-bag ones.
cross_validate <- function(pipeline, job, data, folds, metrics = NULL) {
  whole <- whole_pipeline(pipeline)
  outcome <- whole$smelt$outcome
  kind <- kind_of(outcome)
  y <- whole$smelt$training$y
  features <- model_features(whole)$names
  resampled <- resample_pipeline(job, data, y, folds, function(fold, pass, test) {
    roles <- role_rows(copies_as_groups(data$roles), test)
    truth <- without_weightless(y[test], roles[["weights"]])
    own <- fold$smelt$outcome
    totals <- kind$convert(kind$aggregate(pass, own, truth), own, outcome)
    result <- list(scores = kind$scores(totals, list(smelt = list(outcome = outcome))))
    c(result, if (uses_folds(whole)) list(
      squares = totals[["squares"]], curve = totals[["curve"]],
      profiles = kind$profiles(fold, pass, outcome, truth),
      importance = feature_permutations(
        fold, pass, truth, as_metric(NULL, y), as.list(features), roles
      )
    ))
  })
  if (uses_folds(whole)) {
    whole$smelt$held_out <- fold_totals(resampled, whole)
    whole <- kind$learn(whole)
    pipeline$forest$smelt$adjustment <- whole$smelt$adjustment
    pipeline <- with_calibration(pipeline, whole)
    whole$smelt$adjustment$calibration <-
      pipeline$smelt$calibration %||% whole$smelt$adjustment$calibration
  }
  totals <- Map(function(result, test) {
    c(scores_as_totals(result$scores, whole), list(positions = test))
  }, resampled$results, resampled$tests)
  performance <- function(metrics) {
    figures <- vapply(metrics, function(metric) {
      held_out_figures(resampled, metric, lapply(totals, kind$scores, metric$view(whole)))
    }, numeric(3))
    data.frame(metric = vapply(metrics, `[[`, "", "name"), t(figures), row.names = NULL)
  }
  all <- performance(metrics_for(y, outcome))
  pipeline$performance <- structure(
    if (is.null(metrics)) all else performance(metrics),
    folds = length(folds), rows = length(unique(unlist(resampled$tests)))
  )
  if (uses_folds(whole)) {
    pipeline$smelt$held_out <- c(whole$smelt$held_out, list(
      metrics = set_names(all$mean, all$metric), candidates = candidate_features(pipeline, job)
    ))
    importance <- pool_permutations(resampled, lapply(resampled$results, `[[`, "importance"))
    pipeline$smelt$importance <- importance[c("importance", "std_error")]
    pipeline$smelt$job <- self_contained(job[c("spec", "arguments", "recipe", "inputs")])
  }
  pipeline
}

# The features that selection chose from.
candidate_features <- function(pipeline, job) {
  fit <- pipeline[["preprocess"]]
  columns <- if (is.null(fit)) job$inputs$names else names(preprocess_lineage(fit)$sources)
  unique(column_owners(columns, fit, job$recipe))
}

scores_as_totals <- function(scores, forest) {
  trees <- forest$ntree * !is.na(as.matrix(scores)[, 1])
  forest_kind(forest)$as_totals(scores, trees, forest$smelt$outcome)
}

# The totals of the training rows, from the folds that held them out.
fold_totals <- function(resampled, forest) {
  tested <- unlist(resampled$tests)
  part <- function(name) Filter(length, lapply(resampled$results, `[[`, name))
  by_row <- function(name) {
    if (length(part(name)) > 0) {
      sums <- unname(rowsum(cbind(1, do.call(rbind, lapply(part(name), as.matrix))), tested))
      means <- sums[, -1, drop = FALSE] / sums[, 1]
      means[match(seq_len(NROW(resampled$y)), sort(unique(tested))), , drop = TRUE]
    }
  }
  curves <- part("curve")
  c(scores_as_totals(by_row("scores"), forest), Filter(length, list(
    squares = by_row("squares"), profiles = by_row("profiles"),
    curve = if (length(curves) > 0) rowMeans(simplify2array(curves, except = NULL), TRUE, 2),
    folds = length(resampled$tests), tests = resampled$tests
  )))
}

# A function that gives the permutation importance of `sets` of features, on those of the `judged`
# rows that were trained on. No model at hand is free of their responses, so each fold is learned
# again.
refitted_permutations <- function(pipeline, judged, metric, repeats) {
  job <- pipeline$smelt$job
  tests <- held_out_totals(open_model(pipeline))$tests
  given <- judged$rows$given
  if (!is.null(job$recipe)) {
    given <- formula_predictors(job$recipe, job$inputs$names, given, "data")
  }
  positions <- judged$positions
  own <- which(!is.na(positions))
  x <- located_columns(given, job$inputs, "data")
  data <- data_rows(list(x = x, y = judged$truth, roles = judged$roles), own)
  tests <- Filter(length, lapply(tests, function(test) which(positions[own] %in% test)))
  folds <- new_folds(tests, data$y, data$roles)
  resampled <- resample_pipeline(job, data, data$y, folds, function(fold, pass, test) {
    list(fold = fold, pass = pass, test = test)
  })
  function(sets, keys = NULL) {
    pool_permutations(resampled, lapply(resampled$results, function(result) {
      test <- result$test
      feature_permutations(
        result$fold, result$pass, data$y[test], metric, sets, role_rows(data$roles, test), repeats,
        if (!is.null(keys)) lapply(keys, take_rows, own[test])
      )
    }))
  }
}
