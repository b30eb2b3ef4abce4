# In CI a missing oracle is a failure, not a skip.
needs <- function(...) {
  for (package in c(...)) {
    if (nzchar(Sys.getenv("CI"))) {
      suppressMessages(loadNamespace(package))
    } else {
      suppressMessages(testthat::skip_if_not_installed(package))
    }
  }
}

data_from <- function(package, name) {
  needs(package)
  as.data.frame(get(utils::data(list = name, package = package, envir = environment())))
}

tiny <- data.frame(
  a = c(1, 2, 3, 5, 8, 13, 21, 55),
  b = c(4, 1, 7, 2, 9, 3, 8, 5),
  c = c(2, 9, 4, 4, 1, 7, 6, 3)
)
tiny_incomplete <- tiny
tiny_incomplete$a[2] <- NA

# A loop over methods gives each of them the options of all.
with_spare_options <- function(code) {
  suppressWarnings(code, classes = "smelt_warning_unread")
}

processed <- function(x, method, ...) {
  predict(with_spare_options(smelt::preProcess(x, method, ...)), x)
}

encoded <- function(formula, x, ...) {
  predict(smelt::dummyVars(formula, x, ...), x)
}

noise <- function(n) {
  data.frame(a = runif(n), b = runif(n))
}

# Three groups whose responses are about 0, 10 and 20.
grouped <- data.frame(g = factor(rep(c("a", "b", "c"), 20)), y = rep(c(0, 10, 20), 20) + 1:60 / 1e3)

seeded_forest <- function(..., seed = 1) {
  withr::with_seed(seed, smelt::randomForest(...))
}

without_call <- function(forest) {
  forest$call <- NULL
  forest
}

# A pipeline prints its summary.
reported <- function(model) {
  utils::capture.output(report <- summary(model))
  report
}
