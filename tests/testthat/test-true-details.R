# Smaller results that must be true.

test_that("forests impute values that the column can hold", {
  withr::local_seed(1)
  a <- rnorm(300)
  full <- data.frame(
    a, count = rpois(300, exp(1 + a)), flag = 1 * (a + rnorm(300) > 0),
    grade = sample(c(0.5, 2.5, 10), 300, TRUE, c(55, 2, 43)), amount = a + rnorm(300)
  )
  holes <- full
  holes[1:40, -1] <- NA
  holes[1, ] <- NA
  filled <- smelt::fit_transform(holes, "forestImpute", outcome = FALSE, ntree = 20)$data[1:40, ]
  expect_identical(filled$count %% 1, numeric(40))
  expect_setequal(filled$flag, 0:1)
  expect_true(all(filled$grade %in% full$grade))
  expect_lt(mean(filled$grade == 2.5), 0.1)
  expect_false(any(filled$amount[-1] %in% full$amount))
  expect_gt(cor(filled$count, full$count[1:40]), 0.6)
})

test_that("the dependence grid of a column that is nearly all zeros covers its other values", {
  withr::local_seed(1)
  data <- data.frame(a = c(numeric(3430), runif(70, 1, 100)), y = rnorm(3500))
  grid <- smelt::partial_dependence(smelt::randomForest(y ~ a, data, ntree = 3), data, "a")$a
  expect_length(unique(grid), 50)
  expect_identical(range(grid), range(data$a))
  expect_lt(max(diff(grid)), 15)
})

test_that("folds that are repeated bring no new evidence", {
  folds <- split(1:32, rep_len(1:5, 32))
  error <- function(folds) {
    smelt::select_features(mpg ~ ., mtcars, k = 2, model = "linear", folds = folds)$performance
  }
  expect_equal(error(rep(folds, 10)), error(folds))
  importance <- function(folds) {
    pipeline <- smelt::fit_pipeline(
      mpg ~ wt + hp, mtcars, select = list(k = 2), folds = folds, ntree = 20
    )
    mean(pipeline$smelt$importance$std_error)
  }
  withr::local_seed(1)
  expect_gt(importance(rep(folds, 6)), 0.7 * importance(folds))
})

test_that("tuning trials can be compared, so none that dropped out beats the finalists", {
  for (seed in 1:5) {
    trials <- withr::with_seed(seed, smelt::tune_forest(Sepal.Length ~ ., iris, ntree = 200))$tuning
    is_final <- trials$trees == max(trials$trees)
    expect_gte(min(trials$value[!is_final]), min(trials$value[is_final]))
    expect_true(is_final[trials$chosen])
  }
})

test_that("ranger's class weights translate into priors", {
  y <- factor(mtcars$mpg > 25)
  grow <- function(...) seeded_forest(mtcars[-1], y, ntree = 20, nodesize = 8, ...)$votes
  expect_equal(grow(classwt = c(1, 1) * table(y)), grow())
  expect_smelt_warning(grow(class.weights = c(1, 1)), "table")
})

test_that("tuning by the log loss finds the larger leaves that it needs", {
  withr::local_seed(1)
  x <- matrix(rnorm(2000), 500)
  y <- factor(rbinom(500, 1, plogis(x[, 1])))
  trials <- smelt::tune_forest(x, y, ntree = 200, metric = "log_loss")$tuning
  expect_gt(trials$nodesize[trials$chosen], 1)
  expect_lt(diff(range(trials$value)), 0.15)
})

test_that("the lasso converges where an indicator separates a rare class", {
  soybean <- data_from("mlbench", "Soybean")
  found <- smelt::select_features(Class ~ ., soybean, "lasso", lambda = 0.03)
  expect_true("int.discolor" %in% found$selected)
})
