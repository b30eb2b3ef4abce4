# Whether the default forest gives true answers on real kinds of table.

test_that("factors of pure noise cost little, and the out-of-bag error stays honest", {
  withr::local_seed(1)
  data <- data_from("modeldata", "concrete")
  y <- data$compressive_strength
  held <- seq_along(y) %% 3 == 0
  errors <- function(x) {
    forest <- smelt::randomForest(x[!held, ], y[!held], ntree = 150, mtry = 3)
    predicted <- suppressWarnings(predict(forest, x[held, ]))
    c(held_out = mean((predicted - y[held])^2), out_of_bag = forest$mse[150])
  }
  x <- data[1:8]
  noisy <- errors(cbind(x, batch = factor(sample(400, 1030, TRUE)), id = factor(1:1030)))
  expect_lt(noisy[["held_out"]], 1.5 * errors(x)[["held_out"]])
  expect_close(noisy[["out_of_bag"]] / noisy[["held_out"]], 1, 0.3)
})

test_that("thinly spread levels do not bias the predictions of a skewed response", {
  withr::local_seed(1)
  x <- data.frame(f = factor(sample(200, 5000, TRUE)), g = factor(sample(1000, 5000, TRUE)))
  x$u <- runif(5000)
  y <- exp(rnorm(200)[x$f] / 2 + x$u + rnorm(5000))
  expect_close(mean(predict(smelt::randomForest(x, y, ntree = 100))) / mean(y), 1, 0.08)
})

test_that("a factor of many levels keeps its interactions, for numbers and for classes", {
  withr::local_seed(1)
  x <- data.frame(f = factor(sample(40, 4000, TRUE)), u = runif(4000, -1, 1), v = runif(4000))
  y <- rep(c(-2, 2), 20)[x$f] * x$u
  expect_gt(smelt::randomForest(x, y, ntree = 50, mtry = 2)$rsq[50], 0.85)
  expect_lt(smelt::randomForest(x, cut(y, 3), ntree = 50, mtry = 2)$err.rate[50, 1], 0.1)
})

test_that("mixed leaves give their class shares", {
  cells <- as.data.frame(UCBAdmissions)
  data <- cells[rep(seq_len(nrow(cells)), cells$Freq), 1:3]
  forest <- seeded_forest(Admit ~ ., data, mtry = 2, ntree = 100)
  new <- cells[cells$Admit == "Admitted", ]
  shares <- predict(forest, new, "prob")
  expect_close(shares[, "Admitted"], prop.table(UCBAdmissions, 2:3)["Admitted", , ], 0.03)
  expect_identical(as.integer(predict(forest, new)), max.col(shares))
  expect_close(mean(forest$votes[, "Admitted"]), mean(data$Admit == "Admitted"), 0.01)
})

test_that("calibration undoes the shift from balanced samples", {
  withr::local_seed(1)
  x <- noise(6000)
  y <- factor(runif(6000) < plogis(5 * x$a - 6))
  grow <- function(...) smelt::randomForest(x[1:4000, ], y[1:4000], sampsize = c(150, 150), ...)
  mean_risk <- function(forest) mean(predict(forest, x[-(1:4000), ], "prob")[, 2])
  expect_gt(mean_risk(grow()), 0.2)
  expect_close(mean_risk(grow(calibrate = TRUE)), mean(y == "TRUE"), 0.015)
})

test_that("values that training never saw are averaged, and an empty row is NA", {
  forest <- seeded_forest(Species ~ ., iris)
  new <- replace(iris, 3:4, NA_real_)
  new[1, 1:2] <- NA
  expect_smelt_warning(predicted <- predict(forest, new), "Petal.Length.*Petal.Width")
  expect_true(is.na(predicted[1]))
  expect_gt(mean(predicted[-1] == iris$Species[-1]), 0.7)
})

test_that("intervals and quantiles hold their level, in any batch", {
  withr::local_seed(1)
  for (width in c(1, 2, 5, 20)) {
    x <- matrix(runif(6000 * width), 6000)
    y <- 3 * x[, 1] + (0.2 + x[, 1]) * rexp(6000)
    new <- 2001:6000
    forest <- smelt::randomForest(
      x[-new, , drop = FALSE], y[-new], ntree = 100, keep_quantiles = TRUE
    )
    interval <- predict(forest, x[new, , drop = FALSE], "interval")
    expect_close(mean(y[new] >= interval$lower & y[new] <= interval$upper), 0.9, 0.03)
    ends <- predict(forest, x[new, , drop = FALSE], "quantile", quantiles = c(0.05, 0.95))
    expect_close(mean(y[new] >= ends[, 1] & y[new] <= ends[, 2]), 0.9, 0.03)
    expect_close(predict(forest, x[2001, , drop = FALSE], "interval"), interval[1, ])
  }
})

test_that("rows of weight zero enter neither quantiles nor the out-of-bag error", {
  x <- withr::with_seed(1, noise(200))
  y <- replace(x$a, 1:50, 1000)
  forest <- seeded_forest(x, y, weights = rep(0:1, c(50, 150)), keep_quantiles = TRUE)
  expect_lt(forest$mse[500], 0.01)
  expect_lt(max(predict(forest, x, "quantile", quantiles = 1)), 2)
})

test_that("predictions are monotone where that is asked for", {
  withr::local_seed(1)
  x <- cbind(noise(400), c = rnorm(400), g = gl(4, 100))
  y <- sin(9 * x$a) + cos(7 * x$b) + x$c + rnorm(400)
  new <- cbind(noise(500), c = rnorm(500), g = gl(4, 125))
  for (response in list(y, factor(y > 0))) {
    forest <- smelt::randomForest(x, response, ntree = 30, monotone = c(a = 1, b = -1))
    score <- function(x) {
      if (is.factor(response)) predict(forest, x, "prob")[, 2] else predict(forest, x)
    }
    expect_gte(min(score(transform(new, a = a + rexp(500, 5))) - score(new)), -1e-12)
    expect_lte(max(score(transform(new, b = b + rexp(500, 5))) - score(new)), 1e-12)
    expect_gt(cor(score(new), new$c), 0.5)
  }
})

test_that("max_depth limits the trees", {
  expect_identical(max(smelt::treesize(seeded_forest(mpg ~ ., mtcars, max_depth = 2))), 4)
})

test_that("tuning finds the large nodes that a noisy response needs", {
  withr::local_seed(1)
  x <- cbind(noise(3000), c = runif(3000))
  y <- factor(runif(3000) < plogis(3 * x$a - 3))
  brier <- function(forest) {
    mean((predict(forest, x[-(1:1000), ], "prob")[, 2] - (y[-(1:1000)] == "TRUE"))^2)
  }
  tuned <- smelt::tune_forest(x[1:1000, ], y[1:1000], ntree = 200)
  expect_lt(brier(tuned), 0.98 * brier(smelt::randomForest(x[1:1000, ], y[1:1000], ntree = 200)))
  expect_identical(c(tuned$ntree, sum(tuned$tuning$chosen)), c(200, 1))
})
