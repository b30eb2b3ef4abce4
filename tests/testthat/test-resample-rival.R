rival_of <- function(x, y, new, ...) {
  linear_rival(list(x = x, y = y, roles = list(...)), new)
}

rmse_of <- function(predicted, y) sqrt(mean((predicted - y)^2))

test_that("the rival predicts about as well as glmnet's validated lasso", {
  needs("glmnet")
  withr::local_seed(1)
  for (shape in list(c(2000, 10), c(150, 600))) {
    x <- matrix(rnorm((shape[1] + 1000) * shape[2]), ncol = shape[2])
    signal <- drop(x[, 1:3] %*% c(2, -1, 1)) + rnorm(nrow(x))
    train <- seq_len(shape[1])
    outcomes <- list(gaussian = signal, binomial = cut(signal, 2), multinomial = cut(signal, 3))
    for (family in names(outcomes)) {
      y <- outcomes[[family]]
      fit <- suppressWarnings(
        glmnet::cv.glmnet(x[train, ], y[train], family = family, nfolds = 5, nlambda = 30)
      )
      theirs <- drop(predict(fit, x[-train, ], s = "lambda.min", type = "response"))
      theirs <- if (family == "binomial") cbind(1 - theirs, theirs) else theirs
      loss <- function(predicted) metric_value(as_metric(NULL, y), y[-train], predicted)
      expect_lt(loss(rival_of(x[train, ], y[train], x[-train, ])), 1.08 * loss(theirs))
    }
  }
})

test_that("the rival of noise is about the baseline, also where rows come in groups", {
  withr::local_seed(1)
  id <- rep(1:30, each = 10)
  excess <- replicate(10, {
    x <- matrix(rnorm(30 * 40), 30)[id, ]
    y <- rnorm(30)[id]
    new <- matrix(rnorm(200 * 40), 200)
    c(sd(rival_of(x, y, new, groups = id)), sd(rival_of(x, y, new)))
  })
  expect_lt(median(excess[1, ]), 0.1)
  expect_gt(median(excess[2, ]), 0.5)
})

test_that("under a time, the penalty is the one that predicts later rows", {
  withr::local_seed(1)
  x <- data.frame(a = rnorm(400))
  time <- sample(400)
  y <- x$a * ifelse(time > 300, -1, 1) + rnorm(400)
  expect_gt(sd(rival_of(x, y, x)), 0.2)
  expect_equal(rival_of(x, y, x, time = time), rep(mean(y), 400))
})

test_that("the rival follows weights, also in its sample of a long table", {
  withr::local_seed(1)
  for (rows in c(600, 30000)) {
    x <- data.frame(a = rnorm(rows))
    weights <- rep_len(c(1, 0.2, 0), rows)
    y <- x$a * rep_len(c(3, -3, 100), rows) + rnorm(rows, sd = 0.1)
    new <- data.frame(a = c(-1, 1))
    expected <- predict(stats::lm(y ~ a, x, weights = weights), new)
    expect_close(rival_of(x, y, new, weights = weights), expected, 0.1)
  }
})

test_that("a sample keeps a rare class, and its probability", {
  withr::local_seed(1)
  x <- data.frame(a = rnorm(60000))
  y <- factor(runif(60000) < stats::plogis(x$a - 6))
  expect_close(mean(rival_of(x, y, x)[, 2]) / mean(y == "TRUE"), 1, 0.05)
})

test_that("the rival reads every kind of column, and values that training never saw", {
  withr::local_seed(1)
  x <- data.frame(
    text = sample(letters[1:3], 3000, TRUE), shop = factor(sample(300, 3000, TRUE)),
    day = as.Date("2020-01-01") + sample(100, 3000, TRUE), gaps = sample(c(1, NA), 3000, TRUE),
    grade = ordered(sample(3, 3000, TRUE)), flag = runif(3000) < 0.5, same = 1, none = NA
  )
  y <- (x$text == "b") + rnorm(300)[x$shop] + as.double(x$day) / 30 + is.na(x$gaps) +
    (x$grade == 2) + x$flag + rnorm(3000, sd = 0.1)
  train <- 1:2500
  new <- x[-train, ]
  expect_lt(rmse_of(rival_of(x[train, ], y[train], new), y[-train]), 0.6)
  new[c("text", "shop", "day", "same")] <- list("new", "new", as.Date(NA), Inf)
  expect_lt(rmse_of(rival_of(x[train, ], y[train], new), y[-train]), sd(y))
})

test_that("probabilities have a column for each level, also one that training lacks", {
  withr::local_seed(1)
  found <- rival_of(iris[51:150, 1:4], iris$Species[51:150], iris[c(51, 150), 1:4])
  expect_identical(found[, 1], c(0, 0))
  expect_identical(max.col(found), 2:3)
  expect_close(rowSums(found), c(1, 1))
})

test_that("the rival's risk ranks survival as Cox's model does", {
  needs("survival")
  withr::local_seed(1)
  x <- survival::gbsg[2:9]
  y <- survival::Surv(survival::gbsg$rfstime, survival::gbsg$status)
  train <- seq(1, nrow(x), 2)
  cox <- predict(survival::coxph(y[train] ~ ., x[train, ]), x[-train, ])
  ours <- rival_of(x[train, ], y[train], x[-train, ])
  expect_gt(concordance_index(y[-train], ours), concordance_index(y[-train], cox) - 0.03)
})

test_that("the rival leaves the random stream alone, and is absent where it can't be had", {
  withr::local_seed(1)
  before <- .Random.seed
  expect_length(rival_of(mtcars[-1], mtcars$mpg, mtcars[1, -1]), 1)
  expect_identical(.Random.seed, before)
  x <- matrix(runif(2000 * 300), 2000)
  expect_null(rival_of(x, gl(100, 20), x[1:2, ]))
})
