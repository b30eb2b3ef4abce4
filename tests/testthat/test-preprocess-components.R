test_that("components are learned after imputation, from every usable row", {
  noted <- cbind(tiny, note = rep(c(NA, "x"), each = 4))
  expect_equal(round(abs(smelt::preProcess(noted, "pca")$rotation[1, 1]), 4), 0.3305)

  x <- data.frame(a = c(NA, 2, 3, 9), b = c(2, NA, 1, 7), c = c(5, 1, NA, NA))
  expected <- prcomp(processed(x, "medianImpute"), scale. = TRUE)$x[, 1:2]
  ours <- processed(x, c("medianImpute", "pca"), pcaComp = 2)
  expect_close(align_signs(ours, expected), expected)
  expect_smelt_error(smelt::preProcess(x, "pca"), "complete", "data")
})

test_that("scores are centred and uncorrelated under range, and with missing values", {
  expect_close(cor(processed(tiny, c("range", "pca"), pcaComp = 3)), diag(3))
  expected <- prcomp(na.omit(airquality), scale. = TRUE)$x
  ours <- na.omit(processed(airquality, "pca", pcaComp = 6))
  expect_close(align_signs(ours, expected), expected)
})

test_that("variances are stored, and PCA can be unscaled", {
  expected <- prcomp(USArrests)
  fit <- smelt::preProcess(USArrests, "pca", pcaComp = 4, pca_scale = FALSE)
  expect_close(fit$pca$variances, expected$sdev^2)
  expect_close(fit$trace, cumsum(expected$sdev^2) / sum(expected$sdev^2))
  expect_close(align_signs(predict(fit, USArrests), expected$x), expected$x, 1e-8)
  for (unit in c(1e-200, 1e200)) {
    extreme <- processed(USArrests * unit, "pca", pcaComp = 4, pca_scale = FALSE)
    expect_close(extreme / unit, predict(fit, USArrests), 1e-8)
  }
})

test_that("wide data and tiny components match a singular value decomposition", {
  withr::local_seed(1)
  wide <- matrix(rnorm(12 * 1500), 12)
  nearly <- matrix(rnorm(15000), ncol = 3) %*% diag(c(1, 1e-5, 1e-6)) %*% matrix(rnorm(9), 3)
  for (case in list(list(wide, 5), list(nearly, 3), list(t(nearly)[c(1:3, 1), 1:50] + 1:4, 2))) {
    expected <- prcomp(case[[1]], scale. = TRUE)$rotation[, seq_len(case[[2]])]
    ours <- smelt::preProcess(case[[1]], "pca", pcaComp = case[[2]])$rotation
    expect_close(align_signs(ours, expected), expected, 1e-8)
  }
  expect_equal(smelt::preProcess(wide, "pca", pcaComp = 99)$numComp, 12)
})

test_that("a constant column gets no loading, and rank zero gives zeros", {
  expect_smelt_warning(fit <- smelt::preProcess(cbind(tiny, k = 1), "pca"), "k")
  expect_close(fit$rotation["k", ], c(0, 0, 0))
  expect_close(predict(fit, cbind(tiny, k = 1)), processed(tiny, "pca"))
  flat <- data.frame(j = rep(1, 4), k = 2)
  expect_true(all(suppressWarnings(processed(flat, "pca")) == 0))
  expect_smelt_error(suppressWarnings(smelt::preProcess(flat, "ica")), "rank 0")
})

test_that("signs do not depend on the order of rows or columns", {
  for (x in list(mtcars, mtcars[c("hp", "wt")])) {
    shuffled <- smelt::preProcess(x[32:1, rev(names(x))], "pca")
    expect_close(predict(shuffled, x), processed(x, "pca"))
  }
})

mixture <- function() {
  sources <- cbind(runif(3000), rexp(3000), sin(1:3000 / 7))
  list(sources = sources, x = as.data.frame(sources %*% matrix(c(3, 1, 2, 1, 4, 0, 2, 2, 5), 3)))
}

test_that("ICA recovers the sources, with unit variance", {
  withr::local_seed(1)
  mixed <- mixture()
  variants <- list(list(), list(alg.typ = "deflation"), list(fun = "exp"), list(w.init = diag(3)))
  for (options in variants) {
    for (method in list("ica", c("range", "ica"))) {
      scores <- as.matrix(do.call(processed, c(list(mixed$x, method, n.comp = 3), options)))
      expect_gt(min(apply(abs(cor(scores, mixed$sources)), 2, max)), 0.99)
      expect_close(crossprod(scores) / 3000, diag(3))
    }
  }
})

test_that("ICA finds caret's components, in an order and sign that no seed changes", {
  needs("caret", "fastICA")
  withr::local_seed(1)
  x <- mixture()$x
  ours <- processed(x, "ica", n.comp = 3, tol = 1e-10)
  theirs <- predict(caret::preProcess(x, "ica", n.comp = 3, tol = 1e-10), x)
  expect_close(apply(abs(cor(ours, theirs)), 1, max), rep(1, 3), 1e-6)
  expect_close(processed(x, "ica", n.comp = 3, tol = 1e-10), ours, 1e-3)
})

test_that("ICA keeps as many components as PCA by default, and takes over from it", {
  expect_identical(ncol(processed(mtcars, "ica")), ncol(processed(mtcars, "pca")))
  expect_smelt_warning(both <- processed(tiny, c("pca", "ica"), n.comp = 2), "decorrelates")
  expect_named(both, c("ICA1", "ICA2"))
})

test_that("discriminants match MASS up to sign", {
  needs("MASS")
  for (case in list(list(iris[1:4], iris$Species), list(mtcars[-2], factor(mtcars$cyl)))) {
    theirs <- MASS::lda(case[[1]], case[[2]])
    scores <- predict(theirs)$x
    fit <- smelt::preProcess(case[[1]], "lda", outcome = case[[2]])
    expect_close(align_signs(predict(fit, case[[1]]), scores), scores, 1e-8)
    expect_close(fit$lda$shares, theirs$svd^2 / sum(theirs$svd^2), 1e-8)
  }
})

test_that("discriminants survive collinear columns, and name a separating one", {
  expected <- processed(iris[1:4], "lda", outcome = iris$Species)
  padded <- cbind(iris[1:4], twice = 2 * iris[[1]])
  expect_close(abs(processed(padded, "lda", outcome = iris$Species)), abs(expected), 1e-8)
  leaky <- cbind(iris[1:4], code = as.integer(iris$Species))
  expect_smelt_error(smelt::preProcess(leaky, "lda", outcome = iris$Species), "code")
  expect_smelt_error(smelt::preProcess(iris, "lda"), "outcome")
})
