test_that("on pure noise, honest performance is at chance", {
  withr::local_seed(1)
  y <- gl(2, 25)
  accuracy <- replicate(8, {
    x <- matrix(rnorm(50 * 2000), 50)
    judge <- function(x) {
      smelt::select_features(x, y, "anova", k = 20, folds = 5, model = "logistic")
    }
    honest <- judge(x)
    c(honest$performance$mean, judge(predict(honest, x))$performance$mean)
  })
  expect_lt(abs(mean(accuracy[1, ]) - 0.5), 0.08)
  expect_gt(mean(accuracy[2, ]), 0.85)
})

test_that("performance and frequency match a loop by hand", {
  folds <- split(1:32, 1:4)
  x <- mtcars[-1]
  chosen <- lapply(folds, function(test) order(-abs(cor(x[-test, ], mtcars$mpg[-test]))))
  rmse <- sapply(c(1, 4), function(k) {
    mapply(folds, chosen, FUN = function(test, chosen) {
      fit <- lm(mpg ~ ., mtcars[-test, c(1, 1 + chosen[1:k])])
      sqrt(mean((predict(fit, mtcars[test, ]) - mtcars$mpg[test])^2))
    })
  })
  ours <- smelt::select_features(x, mtcars$mpg, k = c(4, 1), folds = folds, model = "linear")
  expect_close(
    ours$performance[c("k", "mean", "std_error")], c(1, 4, colMeans(rmse), apply(rmse, 2, sd) / 2),
    1e-7
  )
  best <- c(1, 4)[which.min(colMeans(rmse))]
  expect_length(ours$selected, best)
  expect_equal(ours$features$frequency, tabulate(sapply(chosen, head, best), 10) / 4)
})

test_that("features are scored once a fold, however many sizes are tried", {
  calls <- 0
  score <- function(x, y) {
    calls <<- calls + 1
    abs(cor(x, y))
  }
  smelt::select_features(mpg ~ ., mtcars, score, k = 1:5, folds = 3, model = "linear")
  expect_identical(calls, 10 * (3 + 1))
})

test_that("folds cope with rare classes, missing targets and empty selections", {
  withr::local_seed(1)
  y <- replace(as.character(iris$Species), c(1, 60), c("rare", NA))
  for (model in c("forest", "linear")) {
    found <- smelt::select_features(iris[1:4], y, k = 2, folds = split(1:150, 1:3), model = model)
    expect_gt(found$performance$mean, 0.9)
  }
  none <- smelt::select_features(iris[1:4], y, threshold = 1e9, folds = 3)$performance
  expect_identical(c(none$k, none$mean), c(0, none$baseline))
})
