test_that("BoxCoxTrans matches caret, with and without covariates", {
  needs("caret", "e1071")
  withr::local_seed(1)
  for (trial in 1:40) {
    y <- (rnorm(40, 8) + rexp(40))^runif(1, -2, 3)
    x <- if (trial %% 2 == 0) rep(1, 40) else log(y) + rnorm(40)
    ours <- smelt::BoxCoxTrans(y, x)
    theirs <- caret::BoxCoxTrans(y, x)
    expect_equal(unclass(ours)[names(theirs)], unclass(theirs))
    expect_close(predict(ours, y), predict(theirs, y))
  }
  for (y in list(tiny$a, tiny$b, c(0, 1, 2, 3))) {
    expect_identical(capture.output(smelt::BoxCoxTrans(y)), capture.output(caret::BoxCoxTrans(y)))
  }
})

test_that("BoxCoxTrans is clear about missing values and values that are not positive", {
  expect_smelt_error(smelt::BoxCoxTrans(tiny_incomplete$a), "na.rm")
  expect_equal(smelt::BoxCoxTrans(tiny_incomplete$a, na.rm = TRUE), smelt::BoxCoxTrans(tiny$a[-2]))
  fit <- smelt::BoxCoxTrans(c(2, 7, 8, 9, 9, 10, 10))
  expect_smelt_warning(values <- predict(fit, c(-4, 4, NA)), "positive")
  expect_equal(values, c(1.5, 7.5, NA))
  expect_smelt_error(smelt::BoxCoxTrans(letters), "numeric")
})

test_that("expoTrans matches caret where caret works", {
  needs("caret", "e1071")
  for (y in iris[1:4]) {
    ours <- smelt::expoTrans(y)
    theirs <- caret::expoTrans(y)
    expect_close(
      ours[c("lambda", "est", "n", "ratio")], theirs[c("lambda", "est", "n", "ratio")], 1e-6
    )
    expect_identical(capture.output(ours), capture.output(theirs))
  }
})

test_that("expoTrans does not depend on offset or scale", {
  ages <- c(20, 25, 31, 38, 44, 52, 67, 90)
  expect_equal(round(smelt::expoTrans(ages)$lambda, 6), -0.020275)
  expect_equal(smelt::expoTrans(ages - 45)$lambda, smelt::expoTrans(ages)$lambda, tolerance = 1e-6)
  expect_equal(round(smelt::expoTrans(tiny$a * 100)$lambda, 6), -0.000639)
  expect_identical(smelt::expoTrans(c(1, 1, 2))$lambda, NA_real_)
})

test_that("spatialSign matches caret", {
  needs("caret")
  incomplete <- rbind(c(3, NA, 4), NA, 0, 1e-20)
  for (x in list(c(a = 1, b = 2), as.matrix(mtcars), tiny, incomplete)) {
    expect_equal(smelt::spatialSign(x), caret::spatialSign(x))
  }
  expect_true(all(is.na(smelt::spatialSign(incomplete, na.rm = FALSE)[1, ])))
  expect_smelt_error(smelt::spatialSign(iris), "Species")
})
