# Quantiles and intervals hold their level, by simulation and on held-out rows.

coverage <- function(y, lower, upper, by = rep(1, length(y))) {
  c(tapply(y >= lower & y <= upper, by, mean))
}

test_that("a point mass at either end spoils neither quantiles nor intervals", {
  withr::local_seed(1)
  draw <- function(rows) {
    g <- sample(c("none", "some"), rows, TRUE, c(9, 1))
    data.frame(g, z = rnorm(rows), y = (g == "some") * runif(rows, 0, 100))
  }
  new <- draw(10000)
  is_some <- new$g == "some"
  levels <- c(0.1, 0.25, 0.5, 0.75, 0.9)
  for (sign in c(1, -1)) {
    data <- transform(draw(2000), y = sign * y)
    models <- list(
      smelt::randomForest(y ~ ., data, ntree = 60, keep_quantiles = TRUE),
      smelt::fit_pipeline(y ~ ., data, select = list(k = 2), ntree = 60, keep_quantiles = TRUE)
    )
    for (model in models) {
      found <- predict(model, new, "quantile", quantiles = levels)
      expect_close(colMeans(sign * new$y[is_some] <= found[is_some, ]), levels, 0.08)
      expect_lt(max(abs(colMeans(found[!is_some, ]))), 0.1)
      ends <- predict(model, new, "interval")
      expect_close(coverage(sign * new$y, ends$lower, ends$upper, is_some), c(1, 0.9), 0.06)
      expect_gte(min(sign * as.matrix(ends)), 0)
    }
  }
})

test_that("the quantiles of counts leave no more than their level on either side", {
  withr::local_seed(1)
  draw <- function(rows) transform(data.frame(a = runif(rows)), y = rpois(rows, 3 * a^2))
  forest <- smelt::randomForest(y ~ ., draw(2000), ntree = 60, keep_quantiles = TRUE, nodesize = 40)
  new <- draw(5000)
  levels <- c(0.1, 0.5, 0.75, 0.9)
  found <- predict(forest, new, "quantile", quantiles = levels)
  expect_true(all(colMeans(new$y < found) < levels + 0.03))
  expect_true(all(colMeans(new$y <= found) > levels - 0.03))
})

test_that("coverage holds in each fifth of the predictions of real rows", {
  needs("ggplot2")
  withr::local_seed(1)
  diamonds <- as.data.frame(ggplot2::diamonds)[sample(53940, 13000), ]
  forest <- smelt::randomForest(price ~ ., diamonds[1:5000, ], ntree = 100, keep_quantiles = TRUE)
  new <- diamonds[-(1:5000), ]
  ends <- quietly(predict(forest, new, "interval"))
  fifth <- ceiling(5 * rank(ends$fit) / nrow(new))
  expect_close(coverage(new$price, ends$lower, ends$upper, fifth), rep(0.9, 5), 0.04)
  found <- quietly(predict(forest, new, "quantile", quantiles = c(0.001, 0.05, 0.06, 0.95, 0.999)))
  expect_close(coverage(new$price, found[, 2], found[, 4], fifth), rep(0.9, 5), 0.04)
  expect_true(all(diff(t(found)) >= 0))
  expect_identical(predict(forest, new[7, ], "quantile", quantiles = 0.05)[[1]], found[[7, 2]])
})

test_that("the ends of a monotone forest rise, however its errors vary", {
  withr::local_seed(1)
  data <- transform(data.frame(a = runif(1500)), y = a + rnorm(1500, sd = ifelse(a < 0.5, 1, 0.01)))
  for (corr.bias in c(FALSE, TRUE)) {
    forest <- smelt::randomForest(
      y ~ a, data, ntree = 40, monotone = c(a = 1), corr.bias = corr.bias
    )
    ends <- predict(forest, data.frame(a = 0:200 / 200), "interval")
    expect_gte(min(diff(as.matrix(ends))), -1e-12)
  }
})

test_that("a level that the rows cannot support is refused", {
  forest <- seeded_forest(mpg ~ ., mtcars[1:20, ], keep_quantiles = TRUE)
  at <- function(...) predict(forest, mtcars, "quantile", quantiles = c(...))
  expect_smelt_error(
    at(0.5, 0.995), "0.995 needs 199 independent held-out rows, and there are 20", "object"
  )
  expect_smelt_error(at(0.005), "needs 199", "object")
  expect_identical(dim(at(0, 0.05, 0.95, 1)), c(32L, 4L))
})
