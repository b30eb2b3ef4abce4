#' @export
print.smelt_forest <- function(x, ...) {
  object <- open_object(x)
  x <- unclass(object)
  cat("\nCall:\n", deparse(x$call), "\n")
  print_line("Type of random forest", x$type, 36)
  print_line("Number of trees", x$ntree, 36)
  print_line("No. of variables tried at each split", x$mtry, 36)
  cat("\n")
  forest_kind(x)$report(x)
  if (!is.null(x$smelt$held_out) && !is.null(x$smelt$training$y)) {
    print_note(period_note(x))
  }
  invisible(object)
}

print_line <- function(label, value, width = 35) {
  cat(sprintf("%*s", width, label), ": ", value, "\n", sep = "")
}

print_trace <- function(forest, every) {
  if (every == 0 || is.null(forest[["err.rate"]] %||% forest[["mse"]])) {
    return(invisible())
  }
  columns <- function(fields, title) {
    if (!is.null(fields$err.rate)) {
      return(
        array(
          sprintf("%.2f%%", 100 * fields$err.rate), dim(fields$err.rate), dimnames(fields$err.rate)
        )
      )
    }
    if (!is.null(fields$mse)) {
      values <- cbind(sprintf("%.4g", fields$mse), sprintf("%.2f", 100 * (1 - fields$rsq)))
      structure(values, dimnames = list(NULL, paste(title, c("MSE", "%Var(y)"))))
    }
  }
  trace <- cbind(
    ntree = seq_len(forest$ntree), columns(forest, "OOB"), columns(forest$test, "Test")
  )
  trace <- trace[seq_len(forest$ntree) %% every == 0, , drop = FALSE]
  rownames(trace) <- character(nrow(trace))
  print(trace, quote = FALSE, right = TRUE)
}
