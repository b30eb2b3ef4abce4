test_that("under a memory cap, every fitter gives a result or a size error, and R lives", {
  needs("Matrix", "survival")
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && nzchar(Sys.which("prlimit")))
  output <- in_new_process(c(
    "library(smelt); set.seed(1); options(smelt.threads = 2, smelt.max_bytes = Inf)",
    "sparse <- Matrix::rsparsematrix(5e4, 1e4, nnz = 2e5); colnames(sparse) <- seq_len(1e4)",
    "x <- as.data.frame(matrix(runif(2e7), 1e6)); y <- x$V1 + runif(1e6)",
    "ids <- data.frame(id = factor(sample(2e4, 5e4, TRUE))); classes <- gl(2, 25000)",
    "times <- survival::Surv(y, y > 0.5); small <- randomForest(x[1:99, ], y[1:99], ntree = 1)",
    "used <- grep('VmSize', readLines('/proc/self/status'), value = TRUE)",
    "cap <- 1024 * as.numeric(gsub('[^0-9]', '', used)) + 2e8",
    "invisible(system2('prlimit', sprintf('--pid %d --as=%.0f', Sys.getpid(), cap)))",
    "jobs <- alist(",
    "  preProcess(sparse, 'pca'), preProcess(sparse, 'ica'), preProcess(sparse, 'corr'),",
    "  predict(preProcess(sparse, 'center'), sparse), findLinearCombos(sparse),",
    "  fit_transform(ids, 'oneHot'), predict(dummyVars(~id, ids), ids),",
    "  fit_transform(x, 'poly'), select_features(sparse, classes, 'mrmr', k = 2),",
    "  select_features(sparse, classes, 'lasso'), select_features(sparse, classes, 'rfe'),",
    "  select_features(x, y, 'fisher_subset', k = 2), screen_features(x),",
    "  randomForest(x, y), randomForest(x, times),",
    "  randomForest(ids, classes, ntree = 2, proximity = TRUE),",
    "  fit_pipeline(V1 ~ ., x), shap_values(small, x, interactions = TRUE)",
    ")",
    "for (job in jobs) {",
    "  report <- function(error) cat(deparse(job), conditionMessage(error))",
    "  tryCatch(suppressWarnings(eval(job)), smelt_error_size = identity, error = report)",
    "  invisible(gc())",
    "}",
    "cat('alive with', nrow(x))"
  ))
  expect_identical(output, "alive with 1000000")
})
