test_that("invertible steps return to the original units", {
  methods <- list(
    c("center", "scale"), "range", c("BoxCox", "YeoJohnson", "expoTrans", "scale"), "poly",
    c("invHyperbolicSine", "pca"), c("range", "ica"), c("function", "center"), "knnImpute",
    list(pca = c("a", "b", "c"), keep = "b")
  )
  for (method in methods) {
    for (x in list(tiny, as.matrix(tiny))) {
      fit <- with_spare_options(smelt::preProcess(
        x, method, pcaComp = 3, n.comp = 3, func = log1p, inverse_func = expm1
      ))
      expect_equal(smelt::inverse_transform(fit, predict(fit, x)), x, tolerance = 1e-10)
    }
  }
  unnamed <- unname(as.matrix(tiny))
  fit <- smelt::preProcess(unnamed, "range")
  expect_equal(smelt::inverse_transform(fit, predict(fit, unnamed)), unnamed)
})

test_that("indicators return to their levels, and columns to their order", {
  x <- cbind(iris[5:3], text = c("p", "q", NA))
  fit <- smelt::preProcess(x, c("oneHot", "pca"))
  expect_equal(smelt::inverse_transform(fit, predict(fit, x)), x)
})

test_that("fewer components give the nearest reconstruction", {
  pca <- prcomp(mtcars, scale. = TRUE)
  expected <- t(pca$rotation[, 1:2] %*% t(pca$x[, 1:2]) * pca$scale + pca$center)
  fit <- smelt::preProcess(mtcars, "pca", pcaComp = 2)
  expect_close(smelt::inverse_transform(fit, predict(fit, mtcars)), expected)
})

test_that("a step that can't be undone is named", {
  for (method in c("spatialSign", "normalize", "binarize", "lda", "function")) {
    fit <- with_spare_options(smelt::preProcess(tiny, method, outcome = gl(2, 4), func = sqrt))
    expect_smelt_error(smelt::inverse_transform(fit, predict(fit, tiny)), method, "object")
  }
  expect_smelt_error(smelt::inverse_transform(smelt::preProcess(tiny, "pca"), tiny), "PC1")
})
