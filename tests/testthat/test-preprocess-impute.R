test_that("neighbours ignore columns that they do not use", {
  expected <- processed(tiny_incomplete, "knnImpute")$a
  expect_equal(round(expected[1:2], 4), c(-0.7508, 0.2260))
  others <- cbind(tiny_incomplete, f = gl(2, 4), note = c("x", "x", rep(NA, 6)))
  expect_identical(processed(others, "knnImpute")$a, expected)
})

test_that("kNN imputation can keep the original units", {
  fit <- smelt::preProcess(airquality, "knnImpute")
  original <- processed(airquality, "knnImpute", knn_scale = FALSE)
  expect_close(original, smelt::inverse_transform(fit, predict(fit, airquality)))
  expect_identical(original$Temp, airquality$Temp)
})

test_that("a row without values takes the training means, with a warning", {
  fit <- smelt::preProcess(tiny, "knnImpute", knn_scale = FALSE)
  expect_smelt_warning(filled <- predict(fit, tiny[1, ] * NA), "1 row")
  expect_equal(unlist(filled), colMeans(tiny))
})

test_that("with fewer than k complete rows, any row that holds the column lends", {
  x <- data.frame(a = c(NA, 2:6), b = c(2, NA, 1, 7, 3, 4), c = c(5, 1, NA, 2, 9, 4))
  filled <- processed(x, "knnImpute", knn_scale = FALSE)
  expect_equal(diag(as.matrix(filled)), unname(colMeans(x, na.rm = TRUE)))

  standard <- scale(x)
  distances <- colMeans((t(standard[-1, ]) - standard[1, ])^2, na.rm = TRUE)
  nearest <- processed(x, "knnImpute", k = 4, knn_scale = FALSE)
  expect_equal(nearest$a[1], mean(x$a[-1][order(distances)[1:4]]))
})

test_that("neighbours are exact among many donors", {
  withr::local_seed(1)
  x <- as.data.frame(matrix(rnorm(6000), ncol = 3) %*% matrix(runif(18), 3) + rnorm(12000, 0, 0.1))
  x[cbind(sample(2000, 150), sample(6, 150, replace = TRUE))] <- NA
  expect_like_caret(x, "knnImpute", k = 7)
})

test_that("bagged trees impute as well as caret's", {
  needs("caret", "ipred")
  withr::local_seed(1)
  boston <- data_from("mlbench", "BostonHousing")
  columns <- c("nox", "rm", "dis", "lstat", "tax")
  incomplete <- boston
  incomplete[columns] <- lapply(boston[columns], function(x) replace(x, sample(506, 60), NA))
  error <- function(fit) mean((scale(boston[columns]) - scale(predict(fit, incomplete)[columns]))^2)
  ours <- error(smelt::preProcess(incomplete, "bagImpute"))
  expect_lt(ours, 1.1 * error(caret::preProcess(incomplete, "bagImpute")))
})

test_that("bagged trees use factors, and accept any names and missing values", {
  withr::local_seed(1)
  x <- data.frame(`the value` = grouped$y, `a-b` = grouped$g, check.names = FALSE)
  x[1:3, 1] <- NA
  x[10, 2] <- NA
  filled <- processed(x, list(bagImpute = names(x)))
  expect_equal(filled[1:3, 1], c(0, 10, 20), tolerance = 0.05)
  expect_identical(filled[-(1:3), ], x[-(1:3), ])
  expect_false(anyNA(processed(tiny_incomplete["a"], "bagImpute")))
})

test_that("means and modes fill missing values and keep types", {
  x <- data.frame(
    n = c(1, NA, 8, 3), f = factor(c("v", "u", NA, "u"), c("v", "u")),
    s = c("q", "p", NA, NA), l = c(NA, TRUE, TRUE, FALSE), i = 1:4
  )
  fit <- smelt::preProcess(x, c("meanImpute", "modeImpute"))
  expected <- data.frame(
    n = c(1, 4, 8, 3), f = factor(c("v", "u", "u", "u"), c("v", "u")),
    s = c("q", "p", "q", "q"), l = c(TRUE, TRUE, TRUE, FALSE), i = 1:4
  )
  expect_identical(predict(fit, x), expected)
  blank <- predict(fit, data.frame(n = NA, f = factor(NA), s = NA, l = NA, i = NA))
  expect_identical(blank, data.frame(n = 4, f = factor("u"), s = "q", l = TRUE, i = 2.5))
})

without_cells <- function(x, share) {
  x[] <- withr::with_seed(1, lapply(x, function(v) replace(v, runif(length(v)) < share, NA)))
  x
}

test_that("a few complete rows are not the only donors", {
  sonar <- as.data.frame(scale(data_from("mlbench", "Sonar")[1:60]))
  holed <- without_cells(sonar, 0.05)
  errors <- (processed(holed, "knnImpute", knn_scale = FALSE) - sonar)[is.na(holed)]
  expect_lt(sqrt(mean(errors^2)), 0.75)
})

test_that("bagged trees predict from dates, and from factors only if they are named", {
  withr::local_seed(1)
  d <- data.frame(y = gl(2, 1, 200), on = as.Date("2020-01-01") + 1:200, other = rnorm(200))
  by <- function(values, method) {
    d$a <- replace(values, seq(1, 200, 5), NA)
    cor(processed(d, method)$a[is.na(d$a)], values[is.na(d$a)])
  }
  classes <- as.double(d$y) + rnorm(200, sd = 0.1)
  expect_gt(by(1:200 + rnorm(200), "bagImpute"), 0.9)
  expect_lt(by(classes, "bagImpute"), 0.5)
  expect_gt(by(classes, list(bagImpute = c("a", "y"))), 0.9)
  expect_lt(by(1:200 + rnorm(200), list(bagImpute = "a", ignore = "on")), 0.5)
})

test_that("forests fill every kind of column about as well as missForest", {
  needs("missForest")
  withr::local_seed(1)
  holed <- without_cells(iris, 0.1)
  errors <- function(filled) {
    c(missForest::nrmse(filled[1:4], holed[1:4], iris[1:4]), mean(filled$Species != iris$Species))
  }
  ours <- errors(processed(holed, "forestImpute", outcome = FALSE))
  theirs <- errors(missForest::missForest(holed)$ximp)
  expect_lt(ours[1], 1.25 * theirs[1])
  expect_lte(ours[2], theirs[2] + 0.01)

  d <- transform(
    iris,
    on = as.Date("2020-01-01") + round(100 * Petal.Length), text = as.character(Species),
    long = Sepal.Length > 6
  )
  fit <- smelt::preProcess(d, "forestImpute", outcome = FALSE)
  expect_identical(fit$imputation_error$column, names(d))
  new <- d[c(1, 140, 2), ]
  new[1:2, c("on", "text", "long")] <- NA
  new[3, ] <- NA
  filled <- predict(fit, new)
  expect_false(anyNA(filled))
  expect_identical(filled[1:2, c("text", "long")], d[c(1, 140), c("text", "long")])
  expect_lt(max(abs(filled$on[1:2] - d$on[c(1, 140)])), 40)
  expect_identical(predict(fit, new[2, ]), filled[2, ])
})

test_that("forests never impute from the outcome or from an ignored column", {
  holed <- cbind(without_cells(iris[1:4], 0.1), iris[5])
  filled <- function(x, ...) withr::with_seed(1, processed(x, ...))[1:4]
  expected <- filled(holed[1:4], "forestImpute", outcome = FALSE)
  expect_identical(filled(holed, "forestImpute", outcome = holed$Species), expected)
  ignoring <- list(forestImpute = names(iris), ignore = "Species")
  expect_identical(filled(holed, ignoring, outcome = FALSE), expected)
})
