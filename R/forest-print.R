#' @export
print.smelt_forest <- function(x, ...) {
  cat("\nCall:\n", deparse(x$call), "\n")
  print_line("Type of random forest", x$type, 36)
  print_line("Number of trees", x$ntree, 36)
  print_line("No. of variables tried at each split", x$mtry, 36)
  cat("\n")
  last <- function(values) values[x$ntree]
  if (x$type == "classification") {
    print_errors(x, "OOB estimate of  error rate", x$ntree)
    print_errors(x$test, "Test set error rate", x$ntree)
  }
  if (!is.null(x[["mse"]])) {
    print_line("Mean of squared residuals", last(x$mse))
    print_line("% Var explained", round(100 * last(x$rsq), 2))
  }
  if (!is.null(x$test[["mse"]])) {
    print_line("Test set MSE", round(last(x$test$mse), 2))
    print_line("% Var explained", round(100 * last(x$test$rsq), 2))
  }
  if (!is.null(x[["coefs"]])) {
    cat(
      "  Bias correction applied:\n  Intercept: ", x$coefs[1], "\n      Slope: ", x$coefs[2], "\n"
    )
  }
  invisible(x)
}

print_line <- function(label, value, width = 35) {
  cat(formatC(label, width = width), ": ", value, "\n", sep = "")
}

print_errors <- function(fields, label, ntree) {
  if (!is.null(fields$confusion)) {
    print_line(label, paste0(round(100 * fields$err.rate[ntree, 1], 2), "%"))
    cat("Confusion matrix:\n")
    print(fields$confusion)
  }
}

print_trace <- function(forest, every) {
  if (every == 0 || forest$type == "unsupervised") {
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
