# Learning the methods that replace columns with new ones.

fit_extractors <- function(object, frame, options) {
  plan <- object$method
  wanted <- Filter(function(name) length(plan[[name]]) > 0, extracting_methods)
  source <- if (any(c("pca", "ica", "lda") %in% wanted)) component_source(object, frame)
  taken <- setdiff(object$columns, c(plan[["remove"]], consumed_columns(plan)))
  for (name in wanted) {
    object <- switch(name,
      pca = fit_pca(object, source, options$pca_scale),
      ica = fit_ica(object, source, options$ica),
      lda = fit_lda(object, source, options$outcome),
      object
    )
    # A source is only ever transformed a batch at a time.
    names <- generated_names(object, name, rows = if (is_streamed(frame)) 1 else frame$rows)
    object$generated[[name]] <- unique_beside(names, taken)
    taken <- c(taken, object$generated[[name]])
  }
  object
}

consumed_columns <- function(plan) {
  extracted <- worked_columns(plan, extracting_methods)
  extracted[!extracted %in% c(plan[["keep"]], worked_columns(plan, row_methods))]
}

generated_names <- function(object, method, rows) {
  switch(method,
    oneHot = one_hot_names(object),
    poly = polynomial_names(object$method$poly, object$degree, rows),
    pca = colnames(object$rotation),
    ica = paste0("ICA", seq_len(ncol(object$ica$W))),
    lda = colnames(object$lda$scaling)
  )
}

# The frame and steps that components are learned from. They take several
# passes, so a costly imputation is carried out once beforehand.
component_source <- function(object, frame) {
  names <- object$schema$names
  steps <- pipeline_steps(object, names, methods_before("oneHot"))
  if (!is.null(object$data) || !is.null(object$bagImp)) {
    frame <- frame_of_columns(run_pipeline(frame, steps, seq_along(names)), frame$rows)
    steps <- list()
  }
  list(frame = frame, steps = steps, names = names)
}

learn_components <- function(entry, source, columns, ..., task) {
  run_core(
    entry, source$frame, source$steps, match(columns, source$names), ...,
    task = task, columns = columns
  )
}

check_components <- function(pcaComp) {
  if (is.null(pcaComp)) {
    return(NULL)
  }
  if (is.character(pcaComp)) check_choice(pcaComp, "kaiser") else check_count(pcaComp)
}

component_rule <- function(count, thresh) {
  if (is.null(count)) {
    return(list(rule = "share", amount = thresh))
  }
  if (is.character(count)) list(rule = count, amount = NULL) else list(rule = "count", amount = count)
}

fit_pca <- function(object, source, pca_scale) {
  columns <- object$method$pca
  unit <- if (pca_scale) 1 else common_unit(source, columns)
  if (unit != 1) {
    slots <- match(columns, source$names)
    rescaling <- list(kind = "scale", slots = slots, values = rep(unit, length(slots)))
    source$steps <- c(source$steps, list(rescaling))
  }
  settings <- c(component_rule(object$pcaComp, object$thresh), standardize = pca_scale)
  fit <- if (is_streamed(source$frame)) {
    streamed_pca(source, columns, settings)
  } else {
    learn_components(rust_fit_pca, source, columns, settings, task = "PCA")
  }
  object$numComp <- as.double(ncol(fit$rotation))
  object$rotation <- fit$rotation
  dimnames(object$rotation) <- list(columns, paste0("PC", seq_len(object$numComp)))
  object$pca <- list(
    center = fit$center * unit, scale = fit$scale, variances = fit$variances * unit^2
  )
  object$trace <- cumsum(fit$variances) / sum(fit$variances)
  object
}

# A power of two that keeps the squares of unscaled columns in range.
common_unit <- function(source, columns) {
  slots <- match(columns, source$names)
  found <- column_statistics(frame_subset(source$frame, slots))
  ends <- matrix(0, 2, length(source$names))
  ends[, slots] <- rbind(found$min, found$max)
  ends <- transform_frame(as_frame(as_table(ends)), source$steps, slots, as_matrix = TRUE)
  largest <- max(abs(ends[is.finite(ends)]), 0)
  if (largest > 0 && abs(log10(largest)) > 100) 2^floor(log2(largest)) else 1
}

ica_defaults <- list(
  n.comp = NULL, alg.typ = "parallel", fun = "logcosh", alpha = 1, row.norm = FALSE,
  maxit = 200, tol = 1e-4, w.init = NULL
)

ica_options <- function(dots, other_arguments) {
  if (length(dots) == 0) {
    return(ica_defaults)
  }
  matched <- pmatch(names2(dots), names(ica_defaults))
  warn_unknown(names2(dots)[is.na(matched)], c(names(ica_defaults), other_arguments))
  options <- replace(ica_defaults, matched[!is.na(matched)], dots[!is.na(matched)])
  list(
    n.comp = if (!is.null(options$n.comp)) check_count(options$n.comp, arg = "n.comp"),
    alg.typ = check_choice(options$alg.typ, c("parallel", "deflation"), "alg.typ"),
    fun = check_choice(options$fun, c("logcosh", "exp"), "fun"),
    alpha = check_number(options$alpha, 1, 2, "alpha"),
    row.norm = check_flag(options$row.norm, "row.norm"),
    maxit = check_count(options$maxit, arg = "maxit"),
    tol = check_number(options$tol, 0, arg = "tol"),
    w.init = options$w.init
  )
}

fit_ica <- function(object, source, options) {
  columns <- object$method$ica
  count <- options$n.comp %||% nrow(options$w.init)
  if (!is.null(count) && count > length(columns)) {
    warn_smelt("{.arg n.comp} is lowered to the {length(columns)} columns that there are.")
    count <- length(columns)
  }
  start <- options$w.init
  if (!is.null(start)) {
    is_square <- is.matrix(start) && all(dim(start) == count) && all(is.finite(start))
    check_that(is_square, start, "a square numeric matrix with n.comp rows", "w.init")
    start <- as.double(t(start))
  }
  settings <- c(
    options, component_rule(count, object$thresh),
    list(standardize = options$row.norm, start = start, seed = draw_seed())
  )
  fit <- learn_components(rust_fit_ica, source, columns, settings, task = "ICA")
  object$ica <- c(list(row.norm = options$row.norm), fit)
  object
}

fit_lda <- function(object, source, outcome) {
  columns <- object$method$lda
  is_classes <- is.factor(outcome) || is.character(outcome) || is.logical(outcome)
  ok <- is_classes && !anyNA(outcome) && length(unique(outcome)) > 1
  check_that(ok, outcome, "a factor of at least two classes, without missing values", "outcome")
  classes <- class_labels(outcome, source$frame$rows, "outcome")
  check_size(3 * length(columns)^2, "The scatter matrices of LDA", "Reduce the columns first.")
  object$lda <- learn_components(
    rust_fit_lda, source, columns, classes$labels, classes$count,
    task = "LDA"
  )
  dimnames(object$lda$scaling) <- list(columns, paste0("LD", seq_along(object$lda$shares)))
  object
}
