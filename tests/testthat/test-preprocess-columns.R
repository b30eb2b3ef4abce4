test_that("scaling is right at any magnitude and offset", {
  standard <- as.vector(scale(tiny$a))
  for (x in list(tiny$a * 1e300, tiny$a * 1e-300, tiny$a + 1e15, (tiny$a - 28) * 6e306)) {
    expect_close(processed(data.frame(x), c("center", "scale")), standard, 1e-12)
    expect_close(processed(data.frame(x), "range"), (tiny$a - 1) / 54, 1e-12)
  }
})

test_that("a transformation that would collapse a column skips it, and says why", {
  offset <- data.frame(x = 1e9 + tiny$a)
  for (method in c("BoxCox", "YeoJohnson", "expoTrans")) {
    fit <- smelt::preProcess(offset, method)
    expect_identical(predict(fit, offset), offset)
    expect_match(summary(fit)$note, "equal|limit")
  }
  expect_match(summary(smelt::preProcess(data.frame(z = c(0, 1, 3, 9)), "BoxCox"))$note, "positive")
})

test_that("lambda does not depend on the scale of the data", {
  lambda <- function(x) smelt::preProcess(data.frame(x), "BoxCox")$bc$x$lambda
  expect_equal(c(lambda(tiny$a * 1e200), lambda(tiny$a * 1e-200)), c(-0.1, -0.1))
})

test_that("Yeo-Johnson works on a matrix, and keeps missing values", {
  fit <- smelt::preProcess(as.matrix(tiny), "YeoJohnson")
  expect_equal(round(fit$yj, 4), c(a = -0.2252, b = 0.5182, c = 0.3634))
  result <- processed(tiny_incomplete, "YeoJohnson", na.remove = FALSE)
  expect_identical(result$a[2], NA_real_)
  expect_equal(result$a[-2], processed(tiny[-2, ], "YeoJohnson")$a)
})

test_that("an infinite training value is an error that names the column", {
  x <- data.frame(fine = 1:3, wild = c(1, 2, Inf))
  for (method in c("range", "center", "YeoJohnson", "pca", "knnImpute", "meanImpute", "corr")) {
    expect_smelt_error(smelt::preProcess(x, method), "wild", "data")
  }
  expect_identical(processed(x, "medianImpute"), x)
})

test_that("constant and empty columns warn, and lose nothing", {
  expect_smelt_warning(ranged <- processed(cbind(tiny, k = 5), "range", rangeBounds = 2:3), "k")
  expect_identical(ranged$k, rep(2, 8))
  expect_smelt_warning(scaled <- processed(cbind(tiny, k = 0.1), c("center", "scale")), "k")
  expect_identical(scaled$k, rep(0, 8))

  empty <- cbind(tiny, e = NA_real_)
  for (method in list("center", "range", c("center", "scale"))) {
    fit <- suppressWarnings(smelt::preProcess(empty, method))
    expect_identical(predict(fit, cbind(tiny, e = 3))$e, rep(3, 8))
  }
  for (method in c("medianImpute", "meanImpute", "knnImpute", "bagImpute")) {
    expect_identical(suppressWarnings(processed(empty, method))$e, rep(0, 8))
  }
})

test_that("medians and means are exact on long columns", {
  withr::local_seed(1)
  x <- data.frame(smooth = rexp(30001), tied = rpois(30001, 1))
  x[sample(30001, 500), ] <- NA
  medians <- vapply(x, median, 1, na.rm = TRUE)
  expect_identical(smelt::preProcess(x, "medianImpute")$median, medians)
  expect_equal(smelt::preProcess(x, "meanImpute")$fill_mean, colMeans(x, na.rm = TRUE))
  expect_equal(smelt::preProcess(x)$std, vapply(x, sd, 1, na.rm = TRUE), tolerance = 1e-14)
})

test_that("values that are not positive come out of Box-Cox as its least training value", {
  fit <- smelt::preProcess(tiny["a"], c("BoxCox", "medianImpute"))
  expect_smelt_warning(found <- predict(fit, data.frame(a = c(1, 0, -3)))$a, "positive")
  expect_identical(found, rep(found[1], 3))
})

test_that("values that differ only by rounding are a constant", {
  x <- cbind(tiny, flat = rep(c(0.3, 0.1 + 0.2), 4))
  expect_smelt_warning(scaled <- processed(x, c("center", "scale")), "flat")
  expect_close(scaled$flat, numeric(8))
  expect_named(processed(x, "zv"), names(tiny))
  expect_close(suppressWarnings(processed(x, "pca")), processed(tiny, "pca"))
})

test_that("a table with nothing to work on draws a warning", {
  expect_smelt_warning(smelt::preProcess(data.frame(a.b = c("x;y", "z;w"))), "separator")
})

test_that("values that no input gives are undone as NaN, with a warning", {
  fit <- smelt::preProcess(tiny["a"], "YeoJohnson")
  expect_smelt_warning(found <- smelt::inverse_transform(fit, data.frame(a = 1e3)), "NaN")
  expect_identical(found$a, NaN)
  expect_identical(smelt::preProcess(tiny, "pca", thresh = 1.5)$numComp, 3)
})
