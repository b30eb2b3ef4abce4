busy_data <- function() {
  withr::with_seed(1, {
    x <- as.data.frame(matrix(rexp(9000 * 8), ncol = 8))
    x[cbind(sample(9000, 300), sample(8, 300, TRUE))] <- NA
    x$f <- factor(sample(70, 9000, TRUE))
    list(x = x, y = rowSums(x[1:3], na.rm = TRUE) + rnorm(9000))
  })
}

test_that("results are identical at any thread count", {
  withr::local_envvar(c("_R_CHECK_PACKAGE_NAME_" = NA))
  data <- busy_data()
  methods <- list(c("corr", "BoxCox", "knnImpute", "pca"), c("YeoJohnson", "bagImpute", "ica"))
  run <- function(threads) {
    withr::local_options(smelt.threads = threads)
    withr::local_seed(1)
    forests <- lapply(list(data$y, cut(data$y, 2), cut(data$y, 5)), function(y) {
      smelt::randomForest(data$x, y, ntree = 6, localImp = TRUE, debias = TRUE)
    })
    list(forests, lapply(forests, predict, data$x), lapply(methods, processed, x = data$x))
  }
  serial <- run(1)
  expect_identical(run(2), serial)
  expect_identical(run(5), serial)
})

test_that("the thread count obeys the option, R CMD check and forks", {
  withr::local_envvar(c("_R_CHECK_PACKAGE_NAME_" = NA, "_R_CHECK_LIMIT_CORES_" = NA))
  withr::local_options(smelt.threads = 7)
  expect_equal(thread_count(), 7)
  withr::with_envvar(c("_R_CHECK_LIMIT_CORES_" = "TRUE"), expect_equal(thread_count(), 2))
  withr::with_options(list(smelt.threads = 0), expect_smelt_error(thread_count(), "smelt.threads"))

  skip_on_os("windows")
  withr::local_options(smelt.threads = 2)
  data <- busy_data()
  grow <- function(...) list(thread_count(), seeded_forest(data$x, data$y, ntree = 2)$mse)
  parent <- grow()
  expect_identical(parallel::mclapply(1:2, grow, mc.cores = 2), rep(list(list(1L, parent[[2]])), 2))
})

test_that("an interrupt stops a long job, and leaves R usable", {
  skip_on_os("windows")
  data <- busy_data()
  system(paste("(sleep 1; kill -INT", Sys.getpid(), ")"), wait = FALSE)
  result <- tryCatch(
    smelt::randomForest(data$x, data$y, ntree = 1e6, maxnodes = 50),
    interrupt = function(condition) "interrupted"
  )
  expect_identical(result, "interrupted")
  expect_length(smelt::randomForest(data$x, data$y, ntree = 2)$mse, 2)
})

test_that("long jobs show progress only when interactive", {
  data <- busy_data()
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  grow <- function() invisible(smelt::randomForest(data$x, data$y, ntree = 300))
  rlang::with_interactive(expect_output(grow(), "terminated"))
  rlang::with_interactive(expect_silent(grow()), value = FALSE)
})

test_that("saved objects predict the same in a new process", {
  objects <- list(
    seeded_forest(Species ~ ., iris, ntree = 10), smelt::dummyVars(~., iris),
    smelt::preProcess(iris, c("BoxCox", "bagImpute", "pca"))
  )
  file <- withr::local_tempfile()
  saveRDS(list(objects, lapply(objects, predict, iris)), file)
  output <- in_new_process(c(
    "library(smelt)", paste0("saved <- readRDS(", deparse(file), ")"),
    "cat(identical(lapply(saved[[1]], predict, iris), saved[[2]]))"
  ))
  expect_identical(output, "TRUE")
})

test_that("newer and damaged objects are refused", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 3)
  newer <- forest
  newer$format_version <- 99L
  expect_smelt_error(predict(newer, iris), "newer", "object")
  forest$forest$trees[[2]] <- forest$forest$trees[[2]][1:32]
  expect_smelt_error(predict(forest, iris), "damaged", "object")
  expect_smelt_error(smelt::getTree(forest, 2), "damaged")
  steps <- smelt::preProcess(iris)
  steps$mean <- steps$mean[-1]
  expect_smelt_error(predict(steps, iris), "damaged")
})
