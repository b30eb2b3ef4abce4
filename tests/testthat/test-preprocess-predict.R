every_method <- list(
  c("center", "scale"), "range", "BoxCox", "YeoJohnson", "expoTrans", "knnImpute", "bagImpute",
  "medianImpute", "meanImpute", c("medianImpute", "pca"), "ica", "spatialSign", "poly",
  "normalize", "binarize", c("nzv", "corr")
)

seeded_fit <- function(x, method) {
  withr::with_seed(1, smelt::preProcess(x, method))
}

test_that("results do not depend on the container, the storage type or the names", {
  needs("tibble", "data.table", "bit64")
  classed <- data.frame(a = I(tiny_incomplete$a), b = bit64::as.integer64(tiny$b), c = 0)
  classed$c <- as.matrix(as.integer(tiny$c))
  forms <- list(
    tibble::as_tibble(
      tiny_incomplete
    ), data.table::as.data.table(tiny_incomplete), as.matrix(tiny_incomplete),
    unname(as.matrix(tiny_incomplete)), setNames(tiny_incomplete, c("a 1", "{b}%s", "`é`")), classed
  )
  for (method in every_method) {
    expected <- predict(seeded_fit(tiny_incomplete, method), tiny_incomplete)
    for (x in forms) {
      result <- predict(seeded_fit(x, method), x)
      expect_identical(class(result), class(x))
      columns <- if (is.matrix(result)) result else lapply(result, as.double)
      expect_close(columns, expected, info = toString(method))
    }
  }
})

test_that("a row's result depends on no other row or column", {
  for (method in every_method) {
    fit <- seeded_fit(tiny_incomplete, method)
    whole <- predict(fit, tiny_incomplete)
    alone <- predict(fit, data.frame(extra = "x", c = 9L, b = 1, a = NA))
    expect_close(alone[names(whole)], whole[2, ], info = toString(method))
    expect_identical(dim(predict(fit, tiny[0, ])), c(0L, ncol(whole)))
  }
})

test_that("untouched columns, their order and the row names are kept", {
  x <- data.frame(
    day = as.Date("2020-01-01") + 1:3, n = c(2, 4, 9), flag = c(TRUE, NA, FALSE), id = 1:3,
    row.names = c("x", "y", "z")
  )
  x$nested <- list(1, "a", NULL)
  result <- processed(x, list(center = c("n", "day")))
  x$n <- x$n - 5
  expect_identical(result, x)
})

test_that("a data.table result shares nothing with its input", {
  needs("data.table")
  x <- data.table::data.table(n = c(1, 2, 6), s = c("a", "b", "c"), key = "n")
  result <- processed(x, "center")
  data.table::set(result, 1L, "s", "changed")
  data.table::set(result, j = "added", value = 1)
  expect_identical(x$s, c("a", "b", "c"))
  expect_identical(x$n, c(1, 2, 6))
  expect_named(result, c("n", "s", "added"))
})

test_that("new columns never overwrite old ones", {
  x <- cbind(tiny, PC1 = letters[1:8])
  result <- processed(x, "pca", pcaComp = 2)
  expect_named(result, c("PC1", "PC1.1", "PC2"))
  expect_identical(result$PC1, x$PC1)
  expect_close(processed(setNames(tiny, c("PC2", "PC1", "z")), "pca"), processed(tiny, "pca"))
  expect_smelt_error(predict(smelt::preProcess(tiny, "pca"), x), "PC1", "data")
})

test_that("ambiguous data are an error that names the column", {
  fit <- smelt::preProcess(tiny)
  expect_smelt_error(smelt::preProcess(setNames(tiny, c("a", "a", "c"))), "named a")
  expect_smelt_error(predict(fit, cbind(tiny, b = 1)), "named b")
  expect_smelt_error(predict(fit, tiny[1:2]), "column c")
  expect_smelt_error(predict(fit, transform(tiny, b = factor(b))), "b was numeric")
  expect_smelt_error(predict(fit, matrix(1, 2, 2)), "position")
  odd <- smelt::preProcess(setNames(tiny, c("a", "b", "{stop()}%n")))
  expect_error(predict(odd, tiny), "{stop()}%n", fixed = TRUE, class = "smelt_error")
})

test_that("new values that Box-Cox can't take draw a warning", {
  fit <- smelt::preProcess(data.frame(x = c(2, 7, 8, 9, 9, 10, 10)), "BoxCox")
  expect_smelt_warning(result <- predict(fit, data.frame(x = c(-4, 4))), "x")
  expect_equal(result$x, c(1.5, 7.5))
})

test_that("sparse input gives the dense results, and stays sparse where it can", {
  needs("Matrix")
  withr::local_seed(1)
  dense <- matrix(rpois(300, 0.6) * 1.5, 50, dimnames = list(NULL, letters[1:6]))
  dense[, "d"] <- 0
  dense[3, "a"] <- NA
  sparse <- methods::as(Matrix::Matrix(dense, sparse = TRUE), "TsparseMatrix")
  stays <- list(
    "scale", "normalize", c("YeoJohnson", "medianImpute"), "binarize", "function", "nzv"
  )
  for (method in c(stays, list("center", "pca", "knnImpute"))) {
    result <- processed(sparse, c("zv", method), func = log1p)
    expect_identical(methods::is(result, "sparseMatrix"), list(method) %in% stays)
    expect_equal(as.matrix(result), processed(dense, c("zv", method), func = log1p))
  }
})
