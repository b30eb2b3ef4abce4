abc <- data.frame(g = c("a", "b", "c"))

test_that("factors with many levels get real subset splits", {
  withr::local_seed(1)
  x <- data.frame(g = gl(200, 15))
  odd <- as.integer(x$g) %% 2
  expect_gt(smelt::randomForest(x, odd * 10 + rnorm(3000), ntree = 20, maxnodes = 2)$rsq[20], 0.95)
  for (classes in 2:3) {
    y <- factor(as.integer(x$g) %% classes)
    expect_lt(smelt::randomForest(x, y, ntree = 20, maxnodes = classes)$err.rate[20, 1], 0.01)
  }
})

test_that("levels are matched by label, in any batch", {
  for (retype in list(identity, as.character, ordered)) {
    train <- transform(grouped, g = retype(g))
    forest <- seeded_forest(y ~ g, train, ntree = 20)
    expected <- predict(forest, abc)
    expect_equal(round(unname(expected)), c(0, 10, 20))
    expect_identical(predict(forest, data.frame(g = factor(abc$g, c("b", "c", "a")))), expected)
    expect_identical(predict(forest, abc[3, , drop = FALSE]), expected[3])
  }
  expect_smelt_error(predict(forest, data.frame(g = 1:3)), "g was a factor")
})

test_that("the forest does not depend on the order or names of levels and classes", {
  withr::local_seed(1)
  x <- data.frame(g = factor(sample(letters, 200, TRUE)), h = gl(4, 1, 200))
  y <- factor(sample(c("p", "q", "r"), 200, TRUE))
  reversed <- function(f) factor(f, rev(levels(f)))
  forest <- seeded_forest(x, y, ntree = 4, sampsize = c(p = 30, q = 20, r = 10))
  other <- seeded_forest(
    data.frame(g = reversed(x$g), h = paste0("h", x$h)), reversed(y),
    ntree = 4, sampsize = c(p = 30, q = 20, r = 10)
  )
  expect_identical(other$forest$trees, forest$forest$trees)
  expect_identical(as.character(other$predicted), as.character(forest$predicted))
})

test_that("unseen and unused levels are averaged over both children", {
  for (levels in list(c("a", "b", "c"), c("b", "a", "c"))) {
    x <- data.frame(g = factor(rep(c("a", "b"), c(45, 15)), levels))
    forest <- seeded_forest(x, factor(x$g == "b"), ntree = 20)
    unused <- suppressWarnings(predict(forest, data.frame(g = c("c", NA)), type = "prob"))
    expect_close(unused[, "FALSE"], c(0.75, NA), 0.04)
    expect_smelt_warning(unseen <- predict(forest, data.frame(g = c("b", "zz"))), "g.*zz")
    expect_identical(as.character(unseen), c("TRUE", "FALSE"))
  }
})

test_that("missing values learn their direction, and can be split on", {
  withr::local_seed(1)
  y <- rep(c(0, 10), each = 50) + rnorm(100, 0, 0.1)
  for (present in list(runif(50), rep(1, 50))) {
    forest <- smelt::randomForest(y ~ x, data.frame(x = c(present, rep(NA, 50)), y))
    expect_equal(
      round(unname(predict(forest, data.frame(x = c(0.01, 99, NA, NaN))))), c(0, 0, 10, 10)
    )
  }
  forest <- smelt::randomForest(data.frame(f = factor(rep(c("u", NA), each = 50))), y)
  expect_equal(round(unname(predict(forest, data.frame(f = c("u", NA))))), c(0, 10))

  x <- data.frame(x = c(1:80, rep(NA, 20)))
  for (missing_like in c(1, 80)) {
    forest <- smelt::randomForest(x, factor(c(1:80, rep(missing_like, 20)) > 40), maxnodes = 2)
    expect_identical(
      as.character(predict(forest, data.frame(x = NA))), as.character(missing_like > 40)
    )
  }
})

test_that("infinite, adjacent and huge values are told apart", {
  pairs <- list(
    c(-Inf, Inf), c(-Inf, 0, Inf), 1 + c(1, 2) * 2^-52, c(1.6e308, 1.7e308), c(0, 5e-324)
  )
  for (values in pairs) {
    y <- gl(length(values), 1, 60)
    forest <- seeded_forest(data.frame(x = rep_len(values, 60)), y, ntree = 10)
    expect_identical(unname(predict(forest, data.frame(x = values))), y[seq_along(values)])
  }
})

test_that("the response may have any scale and offset", {
  x <- withr::with_seed(1, noise(300))
  y <- round(1000 * x$a)
  expected <- seeded_forest(x, y, ntree = 10)
  for (unit in 2^c(-1000, 1010)) {
    scaled <- seeded_forest(x, y * unit, ntree = 10)
    expect_close(predict(scaled, x) / unit, predict(expected, x))
    expect_close(scaled$rsq, expected$rsq)
  }
  expect_close(
    predict(seeded_forest(x, y + 2^40, ntree = 10), x) - 2^40, predict(expected, x), 1e-3
  )
})

test_that("logical, date, time and duration columns work as numbers", {
  days <- withr::with_seed(1, sample(100))
  typed <- data.frame(
    day = as.Date("2020-01-01") + days, time = .POSIXct(days^2, "UTC"),
    wait = as.difftime(days %% 9, units = "hours"), flag = days %% 2 == 0
  )
  y <- days + 30 * typed$flag + 5 * (days %% 9)
  forest <- seeded_forest(typed, y, ntree = 10)
  expect_identical(
    forest$forest$trees, seeded_forest(data.matrix(typed), y, ntree = 10)$forest$trees
  )
  in_minutes <- typed
  units(in_minutes$wait) <- "mins"
  expect_identical(predict(forest, in_minutes), predict(forest, typed))
  expect_smelt_error(predict(forest, transform(typed, day = days)), "day was a date")
})

test_that("containers and column order do not matter", {
  needs("tibble", "data.table", "Matrix")
  x <- `rownames<-`(mtcars[-1], NULL)
  forest <- seeded_forest(x, mtcars$mpg, ntree = 10)
  forms <- list(
    tibble::as_tibble(x), data.table::as.data.table(x), as.matrix(x), unname(as.matrix(x)),
    Matrix::Matrix(as.matrix(x), sparse = TRUE)
  )
  for (form in forms) {
    expect_identical(seeded_forest(form, mtcars$mpg, ntree = 10)$predicted, forest$predicted)
    expect_identical(predict(forest, form), predict(forest, x))
  }
  expect_identical(predict(forest, rev(x)), predict(forest, x))
  expect_identical(predict(forest, unlist(x[1, ])), predict(forest, x[1, ]))
  expect_length(predict(forest, x[0, ]), 0)
  expect_smelt_error(predict(forest, x[-3]), "hp")
})

test_that("degenerate data give one-leaf trees", {
  constant <- seeded_forest(data.frame(x = rep(1, 20)), gl(2, 10), ntree = 3)
  expect_equal(smelt::treesize(constant), rep(1, 3))
  expect_identical(dim(smelt::getTree(constant, labelVar = TRUE)), c(1L, 6L))
  expect_equal(
    smelt::treesize(seeded_forest(Species ~ ., iris, ntree = 3, maxnodes = 1)), rep(1, 3)
  )
  flat <- suppressWarnings(seeded_forest(noise(9), rep(0.1, 9), importance = TRUE))
  expect_identical(unname(predict(flat, noise(2))), c(0.1, 0.1))
  expect_identical(unname(predict(suppressWarnings(seeded_forest(noise(1), 7)), noise(1))), 7)
})

test_that("a constant column is never drawn", {
  x <- cbind(s = withr::with_seed(1, runif(200)), as.data.frame(matrix(0, 200, 29)))
  expect_gt(seeded_forest(x, 10 * x$s, mtry = 1, ntree = 30)$rsq[30], 0.99)
})

test_that("an empty class keeps its level and a zero column", {
  forest <- seeded_forest(Species ~ ., iris[51:150, ], ntree = 20, importance = TRUE)
  expect_identical(levels(predict(forest, iris)), levels(iris$Species))
  expect_close(predict(forest, iris, type = "prob")[, "setosa"], numeric(150))
  expect_close(smelt::importance(forest)[, "setosa"], numeric(4))
  expect_gt(smelt::importance(forest)["Petal.Width", "virginica"], 2)
})
