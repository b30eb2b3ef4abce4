# Folds that the user lists.

listed <- function(folds, ..., data = mtcars) {
  withr::with_seed(1, smelt::fit_pipeline(mpg ~ ., data, folds = folds, ..., ntree = 20))
}

as_folds <- function(folds, rows = 32, roles = list()) {
  smelt:::new_folds(folds, numeric(rows), roles)
}

test_that("every form of the same folds gives the same model", {
  needs("rsample", "caret")
  splits <- withr::with_seed(1, rsample::vfold_cv(mtcars, 4))
  tests <- lapply(splits$splits, rsample::complement)
  trains <- lapply(splits$splits, as.integer, data = "analysis")
  expected <- listed(tests)
  forms <- list(
    splits, splits$splits, list(train = trains, test = tests), rsample::rsample2caret(splits),
    Map(list, test = tests, train = trains), Map(list, trains, tests)
  )
  for (folds in forms) {
    model <- listed(folds)
    expect_identical(model$performance, expected$performance)
    expect_identical(fitted(model), fitted(expected))
  }
  expect_close(sqrt(mean(residuals(expected)^2)), expected$performance$mean[1])
  expect_length(expected$forest$mse, 20)
})

test_that("rsample's and caret's rows are taken as they give them", {
  needs("rsample", "caret")
  withr::local_seed(1)
  sets <- list(
    rsample::rolling_origin(mtcars, 20, 4, skip = 3, cumulative = FALSE),
    rsample::bootstraps(mtcars, 2), rsample::group_vfold_cv(mtcars, cyl), rsample::mc_cv(mtcars)
  )
  for (set in sets) {
    expect_equal(as_folds(set), lapply(set$splits, function(split) {
      sides <- c(train = "analysis", test = "assessment")
      lapply(sides, function(side) sort(unique(as.integer(split, data = side))))
    }))
  }
  slices <- caret::createTimeSlices(mtcars$mpg, 20, 4, skip = 3)
  expect_equal(as_folds(slices), as_folds(sets[[1]]))
  baselines <- unlist(Map(function(train, test) {
    mtcars$mpg[test] - mean(mtcars$mpg[train])
  }, slices$train, slices$test))
  expect_close(listed(slices)$performance$baseline[1], sqrt(mean(baselines^2)))
  selection <- smelt::select_features(mpg ~ ., mtcars, k = 2, folds = slices)
  expect_close(selection$performance$baseline, sqrt(mean(baselines^2)))
})

test_that("intervals from spatial blocks hold in new places", {
  withr::local_seed(1)
  sites <- function(count) {
    site <- rep(seq_len(count), each = 10)
    data.frame(east = runif(count)[site], a = rnorm(10 * count), mpg = rnorm(count)[site]) |>
      transform(mpg = mpg + a / 2)
  }
  blocks <- split(1:1000, rep(1:5, each = 200))
  new <- sites(300)
  ends <- predict(listed(blocks, data = sites(100)), new, "interval", level = 0.8)
  expect_close(mean(new$mpg >= ends$lower & new$mpg <= ends$upper), 0.8, 0.08)
})

test_that("a time trims listed folds to their past", {
  roles <- list(time = as.double(1:32), gap = rep(2, 32))
  expect_equal(as_folds(list(21:25), roles = roles), list(list(train = 1:18, test = 21:25)))
  expect_equal(
    as_folds(list(train = 11:20, test = 21:25), roles = roles),
    list(list(train = 11:18, test = 21:25))
  )
  expect_smelt_error(listed(list(train = 11:32, test = 1:10), time = 1:32), "later", "argument")
  expect_equal(as_folds(list(1:20, 21:32), roles = roles), list(list(train = 1:18, test = 21:32)))
  expect_smelt_error(listed(list(1:10), time = 1:32), "earlier", "argument")
})

test_that("folds that can't be honest are refused", {
  needs("rsample")
  refused <- function(folds, pattern, ...) {
    expect_smelt_error(listed(folds, ...), pattern, "argument")
  }
  refused(rsample::apparent(mtcars), "also tests")
  refused(rsample::vfold_cv(mtcars[1:30, ]), "30 rows")
  refused(rsample::vfold_cv(mtcars[32:1, ]), "another order")
  refused(list(train = 1:20, test = 21:33), "row positions")
  refused(list(train = integer(), test = 21:32), "some rows")
  refused(list(train = list(1:9, 1:5), test = list(21:32)), "as many")
  refused(list(list(fit = 1:20, check = 21:32)), "pairs")
  refused(list(train = 1:20, test = 21:32), "both sides", groups = mtcars$cyl)
})
