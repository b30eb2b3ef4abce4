test_that("on pure noise, honest performance is at chance", {
  withr::local_seed(1)
  y <- gl(2, 25)
  accuracy <- replicate(8, {
    x <- matrix(rnorm(50 * 2000), 50)
    judge <- function(x) {
      smelt::select_features(x, y, "anova", 20, folds = 5, model = "logistic", metric = "accuracy")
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
    ours$performance[c("k", "mean", "std_error")], c(
      1, 4, sqrt(colMeans(rmse^2)), apply(rmse, 2, sd) / 2
    ),
    1e-7
  )
  best <- c(1, 4)[which.min(colMeans(rmse^2))]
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
    expect_lt(found$performance$mean, 0.08)
  }
  none <- smelt::select_features(iris[1:4], y, threshold = 1e9, folds = 3)$performance
  expect_identical(c(none$k, none$mean), c(0, none$baseline))
})

test_that("a rare class is judged by the Brier score, and a useless selection says so", {
  withr::local_seed(1)
  x <- matrix(rnorm(1500 * 20), 1500)
  y <- runif(1500) < plogis(rowSums(x[, 1:5]) - 5)
  found <- smelt::select_features(x, y, k = c(1, 2, 5, 20), folds = 5, model = "linear")
  expect_setequal(found$selected, paste0("V", 1:5))
  expect_close(found$performance$baseline[1], mean(y) * (1 - mean(y)), 1e-3)
  expect_true(found$beats_baseline)
  expect_output(print(smelt::select_features(x, sample(y), k = 2, folds = 3)), "beats the baseline")
})

test_that("one fold for each row gives the leave-one-out RMSE", {
  fit <- lm(mpg ~ wt, mtcars)
  ours <- smelt::select_features(mpg ~ wt, mtcars, k = 1, folds = 32, model = "linear")
  expect_close(ours$performance$mean, sqrt(mean((resid(fit) / (1 - hatvalues(fit)))^2)), 1e-7)
})

test_that("the rows of a group stay in one fold", {
  withr::local_seed(1)
  data <- data.frame(subject = 1:40, a = rnorm(40), b = rnorm(40), y = rnorm(40))[rep(1:40, 8), ]
  judge <- function(...) smelt::select_features(y ~ a + b, data, k = 2, folds = 4, ...)
  error_share <- function(found) found$performance$mean / found$performance$baseline
  # Exact copies stay together unasked. Rows that are only alike need their groups.
  expect_gt(error_share(judge()), 0.85)
  data$a <- data$a + rnorm(nrow(data), sd = 0.01)
  expect_lt(error_share(judge()), 0.5)
  expect_gt(error_share(judge(groups = subject)), 0.85)
})
