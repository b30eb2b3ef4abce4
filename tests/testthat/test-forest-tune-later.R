test_that("without a time, tuned_forest() is tune_forest()", {
  weights <- seq_len(32) / 32
  x <- mtcars[-1]
  y <- mtcars$mpg
  ours <- withr::with_seed(1, tuned_forest(x, y, list(ntree = 50), list(weights = weights), "mae"))
  theirs <- withr::with_seed(
    1, smelt::tune_forest(x, y, ntree = 50, weights = weights, metric = "mae")
  )
  expect_identical(ours$tuning, theirs$tuning)
  expect_identical(ours$predicted, theirs$predicted)
})

test_that("under a time, a trial's value is about its forest's loss on the latest rows", {
  withr::local_seed(1)
  time <- sample(600)
  x <- data.frame(a = runif(600), b = runif(600))
  signal <- x$a * (1 + time / 100) + rnorm(600)
  fold <- latest_fold(list(time = time))
  for (y in list(signal, cut(signal, c(-Inf, 0, 3, Inf)))) {
    settings <- list(mtry = 1, ntree = 1000)
    trials <- tuned_forest(x, y, settings, list(time = time))$tuning
    losses <- mapply(function(size, draws) {
      forest <- smelt::randomForest(
        x[fold$train, ], y[fold$train], mtry = 1, nodesize = size, sampsize = 0.75 * draws
      )
      predicted <- predict(forest, x[fold$test, ], if (is.factor(y)) "prob" else "response")
      metric_value(as_metric(NULL, y), y[fold$test], unclass(predicted))
    }, trials$nodesize, trials$sampsize)
    expect_close(trials$value / losses, rep(1, nrow(trials)), 0.04)
    expect_identical(attr(trials, "rows"), "Later rows'")
  }
})

test_that("trials in time take groups, strata, survival, and what only later rows hold", {
  needs("survival")
  withr::local_seed(1)
  time <- rep(1:20, each = 10)
  x <- data.frame(a = replace(runif(200), 200, NA), shop = factor(time %/% 6))
  id <- rep(1:10, 20)
  classes <- factor(ifelse(time > 18, "late", x$a > 0.5))
  cases <- list(
    list(y = rnorm(200), roles = list(groups = id, weights = id / 10)),
    list(y = classes, arguments = list(sampsize = c(table(classes)) - 2, replace = FALSE)),
    list(y = factor(time > 18)),
    list(y = survival::Surv(rexp(200), runif(200) < 0.7))
  )
  for (case in cases) {
    roles <- c(case$roles, list(time = time))
    forest <- tuned_forest(x, case$y, c(case$arguments, list(ntree = 30)), roles)
    expect_true(all(is.finite(forest$tuning$value)))
    expect_identical(NROW(forest$y), 200L)
  }
})

test_that("rows of one time are tuned out of bag, and say so", {
  withr::local_seed(1)
  forest <- tuned_forest(mtcars[-1], mtcars$mpg, list(ntree = 30), list(time = rep(1, 32)))
  expect_identical(attr(forest$tuning, "rows"), "Out-of-bag")
})

test_that("tune_forest() refuses a time, and names the way to give one", {
  expect_error(
    smelt::tune_forest(mpg ~ ., mtcars, time = "wt"), "fit_pipeline",
    class = "smelt_error_argument"
  )
})
