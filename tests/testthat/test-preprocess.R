real_tables <- function() {
  list(
    boston = data_from("mlbench", "BostonHousing"),
    glass = data_from("mlbench", "Glass"),
    concrete = data_from("modeldata", "concrete"),
    states = as.data.frame(state.x77),
    iris = iris
  )
}

test_that("closed forms match caret on real data, for unseen rows", {
  methods <- list(
    "center", "scale", c("center", "scale"), "range", "BoxCox", "spatialSign",
    c("invHyperbolicSine", "range"), c("BoxCox", "center", "scale"), c("zv", "nzv", "corr")
  )
  for (data in real_tables()) {
    held <- seq(1, nrow(data), by = 4)
    for (method in methods) {
      expect_like_caret(data[-held, ], method, new = data[held, ])
    }
  }
})

test_that("optimised transformations match caret to the optimiser's tolerance", {
  needs("caret")
  for (data in real_tables()) {
    expect_equal(
      smelt::preProcess(data, "YeoJohnson")$yj, caret::preProcess(data, "YeoJohnson")$yj,
      tolerance = 1e-4
    )
  }
  expect_like_caret(as.data.frame(scale(mtcars)), "YeoJohnson", tolerance = 1e-4)
  expect_like_caret(iris, "expoTrans", tolerance = 1e-6)
})

test_that("principal components match caret up to sign", {
  for (data in real_tables()) {
    held <- seq(1, nrow(data), by = 4)
    expect_like_caret(data[-held, ], "pca", new = data[held, ], tolerance = 1e-8)
    expect_like_caret(data, c("BoxCox", "pca"), pcaComp = 3, tolerance = 1e-8)
  }
  expect_like_caret(state.x77, "pca", thresh = 0.7, tolerance = 1e-8)
  expect_like_caret(tiny, "pca", thresh = 1, tolerance = 1e-8)
  expect_like_caret(tiny, "pca", pcaComp = 1, tolerance = 1e-8)
})

test_that("imputation matches caret on real missing values", {
  pima <- data_from("MASS", "Pima.tr2")
  for (data in list(airquality, pima, as.matrix(airquality))) {
    expect_like_caret(data, "medianImpute")
    expect_like_caret(data, c("BoxCox", "scale", "medianImpute"))
    expect_like_caret(data[1:100, ], "knnImpute", new = data[101:153, ])
    expect_like_caret(data, c("range", "knnImpute"), k = 3, knnSummary = median)
  }
})

test_that("the list form matches caret", {
  x <- cbind(tiny, f = gl(2, 4), k = 1)
  expect_like_caret(x, list(range = "a"))
  expect_like_caret(x, list(center = "a", pca = c("b", "c"), keep = "b", remove = "k"))
  expect_like_caret(x, list(pca = c("a", "b", "c"), spatialSign = "_PC_"))
  expect_like_caret(x, list(pca = c("b", "c"), spatialSign = c("_PC_", "a")))
  expect_like_caret(tiny, c("pca", "spatialSign"))
  expect_like_caret(tiny, "range", rangeBounds = c(-3, 5))
})

test_that("random frames and methods agree with caret", {
  withr::local_seed(1)
  shapes <- list(rnorm, rexp, function(n) rlnorm(n, 1), function(n) rpois(n, 6))
  some <- function(choices) unlist(sample(c(list(NULL), choices), 1))
  for (trial in 1:120) {
    n <- sample(30:80, 1)
    x <- as.data.frame(lapply(setNames(nm = letters[1:sample(4:7, 1)]), function(name) {
      sample(shapes, 1)[[1]](n)
    }))
    x$twin <- x$a + rnorm(n, sd = 0.1)
    x$group <- gl(2, 1, n)
    scaling <- some(list("center", "scale", c("center", "scale"), "range"))
    imputer <- some(list("medianImpute", "knnImpute"))
    bending <- some(list("invHyperbolicSine", "YeoJohnson", if (!"range" %in% scaling) "BoxCox"))
    # caret's components are wrong after range or with missing values, so those are tested apart.
    rotates <- is.null(imputer) && !"range" %in% scaling
    last <- some(list("spatialSign", if (rotates) "pca"))
    if (!is.null(imputer)) {
      x$b[sample(n, 3)] <- NA
      x$c[sample(n, 2)] <- NA
    }
    method <- c("zv", some(list("nzv", "corr")), bending, scaling, imputer, last)
    expect_like_caret(x, sample(method), tolerance = if ("YeoJohnson" %in% method) 1e-4 else 1e-8)
  }
})

test_that("the fitted object has caret's fields", {
  needs("caret", "e1071")
  x <- cbind(tiny, f = gl(2, 4), k = 1)
  method <- c("zv", "BoxCox", "YeoJohnson", "pca", "knnImpute")
  ours <- smelt::preProcess(x, method)
  theirs <- caret::preProcess(x, method)
  expect_true(all(names(theirs) %in% names(ours)))
  expect_false(inherits(ours, "preProcess"))
  for (field in c("dim", "yj", "mean", "std", "method", "numComp", "wildcards", "data", "k")) {
    expect_equal(ours[[field]], theirs[[field]], tolerance = 1e-6, info = field)
  }
  expect_equal(abs(ours$rotation), abs(theirs$rotation), tolerance = 1e-6)
  expect_equal(unclass(ours$bc$a)[names(theirs$bc$a)], unclass(theirs$bc$a))

  method <- c("range", "medianImpute")
  fields <- c("ranges", "median", "dim")
  expect_equal(
    smelt::preProcess(
      tiny_incomplete, method
    )[fields], caret::preProcess(tiny_incomplete, method)[fields]
  )
})

test_that("the list form gives each method only its own columns", {
  expect_identical(processed(tiny, list(center = names(tiny), ignore = "b"))$b, tiny$b)
  expect_named(processed(cbind(tiny, k = 1, j = 2), list(zv = "k")), c("a", "b", "c", "j"))
  expect_identical(processed(tiny_incomplete, list(knnImpute = c("a", "b")))$c, tiny$c)
  both <- processed(tiny, list(center = "a", range = "b"))
  expect_equal(both[1:2], data.frame(a = tiny$a - 13.5, b = (tiny$b - 1) / 8))
})

test_that("filters remove what they should, beside other methods and with missing values", {
  expect_named(processed(cbind(tiny, a2 = 2 * tiny$a), "corr"), c("b", "c", "a2"))
  expect_named(processed(cbind(tiny, a2 = 2 * tiny$a), c("corr", "BoxCox")), c("b", "c", "a2"))
  expect_named(processed(cbind(tiny, k = 1), "corr"), names(tiny))
  one_value <- cbind(tiny, k = c(NA, rep(1, 7)))
  expect_named(processed(one_value, "zv"), names(tiny))
  expect_named(processed(one_value, "zv", na.remove = FALSE), names(one_value))

  apart <- data.frame(a = c(1:3, NA, NA, NA), b = c(NA, NA, NA, 4, 6, 5), c = c(1, 3, 2, 6, 5, 4))
  expect_named(processed(apart, "corr"), c("a", "b", "c"))
  by_class <- as.matrix(cbind(tiny, g = c(1, 1, 1, 1, 2:5)))
  expect_identical(processed(by_class, "conditionalX", outcome = gl(2, 4)), as.matrix(tiny))
  expect_smelt_warning(smelt::preProcess(tiny, "conditionalX"), "outcome")
})

test_that("a filter may leave one column, or none", {
  expect_smelt_warning(one <- processed(data.frame(a = tiny$a, k = 1), c("zv", "pca")), "pca")
  expect_equal(one, data.frame(a = as.vector(scale(tiny$a))))
  constants <- data.frame(j = rep(1, 3), k = 2)
  expect_identical(dim(processed(constants, c("nzv", "corr", "pca", "knnImpute"))), c(3L, 0L))
  expect_identical(dim(processed(as.matrix(constants), c("zv", "center"))), c(3L, 0L))
})

test_that("bad arguments are named", {
  fit <- function(...) smelt::preProcess(tiny, ...)
  expect_smelt_warning(fit("pca", pcacomp = 1), "pcaComp")
  expect_smelt_error(fit("centre"), "center")
  expect_smelt_error(fit(list(center = "z")), "z", "data")
  expect_smelt_error(fit(c("range", "center")), "range")
  expect_smelt_error(fit(c("knnImpute", "medianImpute")), "more than one way")
  expect_smelt_error(fit(k = 1.5), "k")
  expect_smelt_error(fit(thresh = NA), "thresh")
  expect_smelt_error(fit(rangeBounds = 1:0), "rangeBounds")
  expect_smelt_error(fit("function"), "func")
  expect_smelt_error(smelt::preProcess(1:3), "data frame")
  expect_smelt_error(smelt::preProcess(tiny[0, ]), "no rows")
  expect_smelt_error(smelt::preProcess(tiny_incomplete, na.remove = FALSE), "na.remove")
  expect_smelt_error(predict(fit(), tiny, inverse = TRUE), "inverse_transform")
  expect_smelt_warning(fit(colour = "red"), "colour")
})

test_that("one call's options never reach the next", {
  methods <- c("range", "pca")
  stated <- smelt::preProcess(iris, methods, thresh = 0.95)
  other <- smelt::preProcess(iris, methods, thresh = 0.5, rangeBounds = c(-1, 1))
  expect_false(identical(other$rotation, stated$rotation))
  expect_identical(smelt::preProcess(iris, methods), stated)
  expect_identical(smelt::preProcess(iris, rangeBounds = c(-1, 1))$rangeBounds, c(-1, 1))
  expect_error(smelt::preProcess(iris, k = 0), class = "smelt_error_argument")
})
