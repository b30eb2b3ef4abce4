bags <- function(..., ntree = 50) {
  seeded_forest(..., ntree = ntree, keep.inbag = TRUE)$inbag
}

test_that("sample sizes are met, by stratum and without replacement", {
  expect_true(all(colSums(bags(Species ~ ., iris)) == 150))
  distinct <- bags(Species ~ ., iris, replace = FALSE)
  expect_true(all(colSums(distinct) == 95) && all(distinct <= 1))
  sizes <- c(virginica = 60, setosa = 5, versicolor = 0)
  expect_true(all(rowsum(bags(Species ~ ., iris, sampsize = sizes), iris$Species) == c(5, 0, 60)))
  by_gearbox <- bags(mpg ~ ., mtcars, strata = am, sampsize = c(5, 7))
  expect_true(all(rowsum(by_gearbox, mtcars$am) == c(5, 7)))

  expect_smelt_warning(bags(mpg ~ ., mtcars, strata = am), "strata")
  expect_smelt_error(bags(mpg ~ ., mtcars, sampsize = c(5, 5)), "strata")
  expect_smelt_error(bags(Species ~ ., iris, sampsize = sizes, replace = FALSE), "virginica")
})

test_that("rows are drawn in proportion to their weights, which may be zero", {
  weights <- rep(c(0, 1, 3), 50)
  draws <- rowsum(rowSums(bags(Species ~ ., iris, weights = weights, ntree = 400)), weights)
  expect_close(draws / sum(draws), c(0, 0.25, 0.75), 0.01)
  singles <- bags(Species ~ ., iris, weights = weights, replace = FALSE, sampsize = 2, ntree = 4000)
  expect_close(rowsum(rowSums(singles), weights) / 8000, c(0, 0.25, 0.75), 0.02)

  heavy <- rep(c(1, 100), c(146, 4))
  counts <- bags(Species ~ ., iris, weights = heavy, ntree = 1000)
  expect_close(rowMeans(counts[147:150, ] == 0), rep(exp(-1), 4), 0.07)
  expect_close(sum(counts[147:150, ]) / sum(counts), 400 / 546, 0.06)
  expect_smelt_error(bags(Species ~ ., iris, weights = -weights), "weights")
})

test_that("groups are drawn whole, so repeated subjects do not flatter the error", {
  withr::local_seed(1)
  subject <- rep(1:40, 5)
  repeated <- cbind(noise(40), y = rnorm(40))[subject, ]
  repeated$y <- repeated$y + rnorm(200, sd = 0.01)
  expect_gt(smelt::randomForest(y ~ ., repeated)$rsq[500], 0.9)
  forest <- smelt::randomForest(y ~ ., repeated, groups = subject, keep.inbag = TRUE)
  expect_lt(forest$rsq[500], 0.1)
  expect_close(forest$inbag, forest$inbag[subject, ])
  expect_smelt_error(bags(y ~ ., repeated, groups = subject, weights = 1:200), "constant within")
})
