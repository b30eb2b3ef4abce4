#' @export
print.smelt_preprocess <- function(x, ...) {
  complete <- if (x$dim[1] < x$n_rows) paste0(" (", x$dim[1], " complete)")
  cat(
    "Created from ", x$n_rows, " samples", complete, " and ", x$dim[2], " variables\n\n", sep = ""
  )
  cat("Pre-processing:\n")
  for (name in sort(names(x$method))) {
    count <- length(x$method[[name]]) + wildcard_count(x, name)
    cat("  - ", method_label(x, name), " (", count, ")\n", sep = "")
  }
  cat("\n")
  print_lambdas(lambdas(x$bc), "Box-Cox")
  print_lambdas(x$yj, "Yeo-Johnson")
  print_components(x)
  print_skipped(x$notes)
  invisible(x)
}

method_label <- function(object, name) {
  label <- method_table[[name]]$label
  switch(name,
    knnImpute = paste(object$k, label),
    range = paste0(label, " [", toString(object$rangeBounds), "]"),
    label %||% directives[[name]]
  )
}

wildcard_count <- function(object, name) {
  length(unlist(object$generated[wildcards_of(object, name)]))
}

print_lambdas <- function(values, title) {
  if (length(values) == 0) {
    return(invisible())
  }
  cat("Lambda estimates for", title, "transformation:\n")
  if (length(values) <= 10) cat(toString(round(values, 2))) else print(summary(unname(values)))
  cat("\n")
}

print_components <- function(object) {
  count <- object$numComp
  if (!is.null(count)) {
    share <- function(share) paste(format(100 * share, digits = 4), "percent of the variance")
    writeLines(switch(component_rule(object$pcaComp, object$thresh)$rule,
      share = paste("PCA needed", count, "components to capture", share(object$thresh)),
      count = paste("PCA used", count, "components as specified"),
      kaiser = paste(
        "PCA kept", count, "components by the Kaiser rule:", share(object$trace[count])
      )
    ))
  }
  if (!is.null(object$ica)) {
    cat("ICA used", ncol(object$ica$W), "components\n")
  }
  if (!is.null(object[["lda"]])) {
    cat("LDA used", length(object$lda$shares), "discriminants\n")
  }
}

print_skipped <- function(notes) {
  is_skip <- notes$method %in% c("BoxCox", "YeoJohnson", "expoTrans")
  causes <- paste0(notes$method, " skipped (", notes$reason, "): ")[is_skip]
  for (cause in unique(causes)) {
    cat(cause, toString(notes$column[is_skip][causes == cause], width = 200), "\n", sep = "")
  }
}

#' What preprocessing does to each column
#'
#' @param object The result of [preProcess()].
#' @param ... Not used.
#' @returns A data frame with one row for each training column: its name in
#'   `column`; its `status` (`"transformed"`, `"replaced"` by new columns, `"removed"`
#'   or `"untouched"`); its `steps` in order, with their parameters; and a `note` on
#'   why a method skipped or removed it.
#' @examples
#' summary(preProcess(cbind(airquality, k = 1), c("zv", "BoxCox", "medianImpute")))
#' @export
summary.smelt_preprocess <- function(object, ...) {
  check_dots(...)
  columns <- open_object(object)$columns
  plan <- object$method
  steps <- character(length(columns))
  for (name in intersect(names(method_table), names(plan))) {
    parameters <- step_parameters(object, name)
    text <- if (is.null(parameters)) name else paste0(name, "(", parameters, ")")
    steps <- append_text(steps, match(plan[[name]], columns), text)
  }
  notes <- append_text(character(length(columns)), match(plan$ignore, columns), "ignored")
  for (name in unique(object$notes$method)) {
    is_own <- object$notes$method == name
    text <- paste0(name, ": ", object$notes$reason[is_own])
    notes <- append_text(notes, match(object$notes$column[is_own], columns), text)
  }
  status <- ifelse(nzchar(steps), "transformed", "untouched")
  status[columns %in% consumed_columns(plan)] <- "replaced"
  status[columns %in% plan[["remove"]]] <- "removed"
  data.frame(column = columns, status = as.character(status), steps = steps, note = notes)
}

append_text <- function(texts, positions, text) {
  texts[positions] <- paste0(texts[positions], ifelse(nzchar(texts[positions]), ", ", ""), text)
  texts
}

step_parameters <- function(object, name) {
  short <- function(values) as.character(signif(values, 4))
  switch(name,
    BoxCox = short(round(lambdas(object$bc), 1)),
    YeoJohnson = short(object$yj),
    expoTrans = short(lambdas(object$et)),
    center = short(object$mean),
    scale = short(object$std),
    range = paste(short(object$ranges[1, ]), "to", short(object$ranges[2, ])),
    knnImpute = paste("k =", object$k),
    medianImpute = short(object$median),
    meanImpute = short(object$fill_mean),
    modeImpute = vapply(object$fill_mode, as.character, ""),
    binarize = short(object$threshold),
    oneHot = paste(lengths(one_hot_levels(object)), "levels"),
    poly = paste("degree", object$degree),
    pca = ,
    ica = ,
    lda = paste(length(object$generated[[name]]), "components")
  )
}
