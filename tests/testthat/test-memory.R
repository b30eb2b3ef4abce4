# The lines of a script, after which `capped(bytes, calls)` says what becomes of each call with so
# much more address space. Each runs in a fork, with its own threads, so that a crash shows as one.
capping_lines <- function() {
  testthat::skip_if_not(Sys.info()[["sysname"]] == "Linux" && nzchar(Sys.which("prlimit")))
  helper <- normalizePath(testthat::test_path("helper-entry-points.R"))
  c(
    "library(smelt); set.seed(1); options(smelt.threads = 2, smelt.max_bytes = Inf); pdf(NULL)",
    paste0("source(", deparse(helper), ")"),
    "cap <- function(bytes) {",
    "  used <- grep('VmSize', readLines('/proc/self/status'), value = TRUE)",
    "  bytes <- bytes + 1024 * as.numeric(gsub('[^0-9]', '', used))",
    "  invisible(system2('prlimit', sprintf('--pid %d --as=%.0f', Sys.getpid(), bytes)))",
    "}",
    "outcome <- function(bytes, call, env) {",
    "  assign('id', Sys.getpid(), asNamespace('smelt')$process)",
    "  randomForest(Species ~ ., iris)",
    "  cap(bytes)",
    "  error <- entry_error(call, env)",
    "  if (is.null(error)) 'result' else if (inherits(error, 'smelt_error_size')) 'size' else",
    "    gsub('\\\\s+', ' ', conditionMessage(error))",
    "}",
    "capped <- function(bytes, calls, env = globalenv()) {",
    "  force(env)",
    "  invisible(gc())",
    "  for (call in calls) {",
    "    found <- parallel::mccollect(parallel::mcparallel(outcome(bytes, call, env)))[[1]]",
    "    writeLines(if (is.null(found)) 'died' else found)",
    "  }",
    "}"
  )
}

test_that("the calls that these tests share reach every export", {
  expect_setequal(
    intersect(names(c(entry_calls, bridge_calls)), getNamespaceExports("smelt")),
    getNamespaceExports("smelt")
  )
})

test_that("under a memory cap, every export gives a result if it fits, and else a size error", {
  needs(entry_packages)
  output <- in_new_process(timeout = 900, c(
    capping_lines(), "calls <- c(entry_calls, bridge_calls)",
    "small <- entry_case(entry_table(300)); invisible(lapply(calls, entry_error, small))",
    "capped(4e7, calls, small)", "capped(1e7, calls, entry_case(entry_table(1e5), small$table))",
    "capped(4e6, calls, entry_case(entry_table(3e6), small$table))"
  ))
  calls <- c(entry_calls, bridge_calls)
  # Now and then R runs out in this test's own code, or with no room left to call a handler.
  is_own <- grepl("^(memory exhausted|cannot allocate)", output)
  expect_lte(sum(is_own), 6)
  output[is_own] <- "size"
  expect_identical(setdiff(output, c("result", "size")), character())
  expect_length(output, 3 * length(calls))
  outcomes <- matrix(output, ncol = 3, dimnames = list(names(calls), c("small", "large", "huge")))
  expect_identical(unique(outcomes[, "small"]), "result")
  expect_setequal(outcomes[, "large"], c("result", "size"))
  # That leaves room for this test's own code, but for nothing of the rows' size.
  reads_rows <- vapply(calls, function(call) any(c("x", "y", "table") %in% all.vars(call)), NA)
  expect_setequal(outcomes[, "huge"], c("result", "size"))
  expect_gt(mean(outcomes[reads_rows, "huge"] == "size"), 0.9)
})

test_that("results that far outgrow their input are size errors, and R lives", {
  needs("Matrix")
  output <- in_new_process(c(
    capping_lines(),
    "sparse <- Matrix::rsparsematrix(5e4, 1e4, nnz = 2e5); colnames(sparse) <- seq_len(1e4)",
    "ids <- data.frame(id = factor(sample(2e4, 5e4, TRUE))); classes <- gl(2, 25000)",
    "labels <- data.frame(a = sample(letters, 3e5, TRUE), b = sample(letters, 3e5, TRUE))",
    "x <- as.data.frame(matrix(runif(4e6), 2e5))",
    "small <- randomForest(x[1:99, ], 1:99, ntree = 1)",
    "jobs <- alist(",
    "  preProcess(sparse, 'pca'), preProcess(sparse, 'ica'), preProcess(sparse, 'corr'),",
    "  predict(preProcess(sparse, 'center'), sparse), findLinearCombos(sparse),",
    "  fit_transform(ids, 'oneHot'), predict(dummyVars(~id, ids), ids), fit_transform(x, 'poly'),",
    "  fit_transform(labels, 'targetEncode', outcome = gl(200, 1500)),",
    "  select_features(sparse, classes, 'lasso'), select_features(sparse, classes, 'rfe'),",
    "  randomForest(ids, classes, ntree = 2, proximity = TRUE), randomForest(x, x$V1 + x$V2),",
    "  shap_values(small, x, interactions = TRUE), randomForest(V1 ~ I(numeric(1e9)), x),",
    "  partial_dependence(small, x, c('V1', 'V2'), individual = TRUE)",
    ")",
    "capped(2e8, jobs)"
  ))
  expect_identical(output, rep("size", 16))
})

test_that("values that training never saw need no more memory than complete rows", {
  needs("survival")
  output <- in_new_process(c(
    capping_lines(), "x <- as.data.frame(matrix(runif(1e5), 2e4)); y <- rowSums(x) + rnorm(2e4)",
    "forest <- randomForest(x, y, ntree = 20, keep_quantiles = TRUE)",
    "survivor <- randomForest(x, survival::Surv(exp(y)), ntree = 20)",
    "new <- x[1:1500, ]; new[1:4] <- NA_real_",
    "jobs <- alist(",
    "  predict(forest, new), predict(forest, new, 'quantile'), predict(survivor, new, 'time'),",
    "  predict(survivor, new, 'survival', times = 1:10)",
    ")",
    "capped(3e7, jobs)"
  ))
  expect_identical(output, rep("result", 4))
})

test_that("a job runs on R's own thread if no other can start", {
  output <- in_new_process(c(
    capping_lines(), "x <- as.data.frame(matrix(runif(1e4), 1e3))",
    "grow <- function(threads) {",
    "  set.seed(1)",
    "  randomForest(x[-1], x[[1]], ntree = 20, num.threads = threads)$mse",
    "}",
    "expected <- grow(1); cap(5e7); cat(identical(grow(500), expected))"
  ))
  expect_identical(output, "TRUE")
})
