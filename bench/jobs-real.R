# Forests on real tables, against ranger with its defaults and the same `mtry`.

grow_real <- list(
  smelt = grow_with$smelt,
  ranger = function(data) {
    mtry <- floor(if (is.factor(data$y)) sqrt(ncol(data$x)) else ncol(data$x) / 3)
    ranger::ranger(
      x = data$x, y = data$y, num.trees = 100, mtry = mtry, num.threads = threads, verbose = FALSE
    )
  }
)

growing_real <- function(input) {
  job(
    input, 3.5, no_worse,
    smelt = tool("smelt", grow_real$smelt, final_error),
    ranger = tool("ranger", grow_real$ranger, ranger_error)
  )
}

predicting_real <- function(input) {
  with_package <- function(package, ...) {
    tool(
      package, function(fit) stats::predict(fit$forest, fit$x, num.threads = threads, ...),
      answer = is.null, setup = function(data) list(forest = grow_real[[package]](data), x = data$x)
    )
  }
  job(
    input, 6, function(ours, theirs) NA,
    smelt = with_package("smelt"), ranger = with_package("ranger", verbose = FALSE)
  )
}

on_real_tables <- function(prefix, make) {
  stats::setNames(lapply(names(real_tables), make), paste0(prefix, names(real_tables)))
}

real_jobs <- c(on_real_tables("grow_", growing_real), on_real_tables("predict_", predicting_real))
