test_that("jobs past a limit are refused before their memory is asked for", {
  skip_on_os(c("windows", "mac"))
  script <- withr::local_tempfile(lines = c(
    "library(smelt)", "options(smelt.threads = 2)", "n <- 2e5",
    "x <- data.frame(a = sqrt(1:n), b = sin(1:n))", "ids <- data.frame(id = factor(1:n))",
    "wide <- matrix(sin(1:4e4), 20)",
    "outcome <- function(code) tryCatch(class(code)[1], error = function(e) class(e)[1])",
    "writeLines(c(",
    "  outcome(randomForest(x, 2 * x$a, proximity = TRUE)), outcome(preProcess(wide, 'poly')),",
    "  outcome(predict(dummyVars(~., ids), ids)), outcome(randomForest(x, ids$id)),",
    "  outcome(predict(preProcess(ids, 'oneHot'), ids)),",
    "  outcome(score_features(x, 2 * x$a, 'mic')),",
    "  outcome(randomForest(x, 2 * x$a, ntree = 1e6)),",
    "  outcome(randomForest(x, 2 * x$a, ntree = 1e7))",
    "))"
  ))
  local_child_library()
  withr::local_envvar(OPENBLAS_NUM_THREADS = 1)
  command <- paste("ulimit -v 2000000;", shQuote(file.path(R.home("bin"), "Rscript")), script)
  output <- system(command, intern = TRUE, timeout = 120)
  expect_identical(output, rep(c("smelt_error_size", "smelt_error_argument"), c(7, 1)))
})
