test_that("polynomial terms come by degree, then in lexicographic order", {
  terms <- processed(tiny[1:2], "poly", degree = 3)
  expected <- with(tiny, list(
    `1` = rep(1, 8), a = a, b = b, `a^2` = a^2, `a b` = a * b, `b^2` = b^2,
    `a^3` = a^3, `a^2 b` = a^2 * b, `a b^2` = a * b^2, `b^3` = b^3
  ))
  expect_identical(as.list(terms), expected)
  expect_identical(processed(as.matrix(tiny[1:2]), "poly", degree = 3), as.matrix(terms))
  expect_smelt_error(smelt::preProcess(mtcars, "poly", degree = 30), "million", "size")
})

test_that("one-hot columns cover every training level, matched by label", {
  x <- data.frame(f = factor(c("v", "u", NA), c("v", "u", "w")), n = 1:3, s = c("q", "p", "q"))
  fit <- smelt::preProcess(x, "oneHot")
  result <- predict(fit, x)
  expect_named(result, c("n", "f.v", "f.u", "f.w", "s.p", "s.q"))
  expect_close(result[1:2, 2:4], model.matrix(~ f - 1, x))
  expect_true(all(is.na(result[3, 2:4])))
  expect_close(predict(fit, data.frame(s = factor("p"), f = "u", n = 2L)), result[2, ])

  novel <- data.frame(f = "z", n = 1, s = "p")
  expect_smelt_error(predict(fit, novel), "f.*z", "data")
  expect_close(predict(smelt::preProcess(x, "oneHot", unseen = "zero"), novel), c(1, 0, 0, 0, 1, 0))
  expect_close(processed(x, c("modeImpute", "oneHot"))[3, 2:4], c(1, 0, 0))
})

test_that("rows are normalised without standardising, at any magnitude", {
  x <- rbind(c(3, 4), c(0, 0), c(3e-300, 4e-300), c(3e300, -4e300), c(NA, 2))
  expected <- rbind(c(0.6, 0.8), c(0, 0), c(0.6, 0.8), c(0.6, -0.8), c(NA, 1))
  expect_equal(processed(x, "normalize"), expected)
})

test_that("binarising is strict, and follows imputation", {
  expect_identical(processed(tiny_incomplete, "binarize", threshold = 3)$a[1:4], c(0, NA, 0, 1))
  expect_identical(processed(tiny_incomplete, c("binarize", "medianImpute"), threshold = 3)$a[2], 1)
})

test_that("the user's function runs before the steps that learn", {
  expected <- scale(log1p(tiny))
  for (x in list(tiny, as.matrix(tiny))) {
    expect_close(processed(x, c("scale", "center", "function"), func = log1p), expected)
  }
  expect_identical(
    processed(tiny, list(`function` = "b"), func = sqrt), transform(tiny, b = sqrt(b))
  )
  expect_smelt_error(smelt::preProcess(tiny, "function", func = mean), "func.*a")
})
