value_of <- function(metric, truth, predicted, weights = NULL) {
  smelt:::metric_value(smelt:::as_metric(metric, truth), truth, predicted, weights)
}

test_that("metrics follow their definitions, and a weight counts as repeated rows", {
  truth <- factor(mtcars$am)
  p <- round(fitted(glm(am ~ qsec + hp, binomial, mtcars)), 1) * 0.9 + 0.04
  expected <- list(
    brier = mean((p - mtcars$am)^2), log_loss = -mean(dbinom(mtcars$am, 1, p, log = TRUE)),
    auc = wilcox.test(p[truth == 1], p[truth == 0], exact = FALSE)$statistic / (13 * 19),
    accuracy = mean((p > 0.5) == mtcars$am)
  )
  weights <- rep(0:3, 8)
  rows <- rep(1:32, weights)
  for (name in names(expected)) {
    expect_close(value_of(name, truth, cbind(1 - p, p)), expected[[name]], info = name)
    expect_close(
      value_of(name, truth, cbind(1 - p, p), weights),
      value_of(name, truth[rows], cbind(1 - p, p)[rows, ])
    )
  }
  expect_close(value_of(NULL, c(1, 2, 3), c(4, 6, NA)), sqrt(12.5))
  expect_close(value_of("mae", c(1, 2, 3), c(4, 6, NA)), 3.5)
  expect_close(value_of("accuracy", iris$Species, matrix(1 / 3, 150, 3)), 1 / 3)
})

test_that("the direction of a user's metric is found", {
  is_larger <- function(metric, y) smelt:::as_metric(metric, y)$larger_is_better
  expect_true(is_larger(cor, mtcars$mpg))
  expect_false(is_larger(function(y, p) median(abs(y - p)), mtcars$mpg))
  expect_true(is_larger(function(y, p) mean(p[y == "setosa", "setosa"]), iris$Species))
  expect_smelt_error(is_larger(function(y, p) 1, mtcars$mpg), "good", "argument")
  expect_smelt_error(is_larger(function(y, p) p, mtcars$mpg), "one number", "argument")
  expect_smelt_error(is_larger("rmse", iris$Species), "brier", "argument")
})
