test_that("nearZeroVar matches caret", {
  needs("caret")
  odd <- data.frame(
    empty = NA_real_, rare = c(rep(0, 39), 1), rounded = c(rep(0.3, 30), rep(0.1 + 0.2, 9), 1),
    incomplete = c(NA, 1:39), wide = c(rep(1e9, 38), -1e9, 0)
  )
  tables <- list(
    data_from("caret", "GermanCredit"), data_from("mlbench", "Soybean"), airquality,
    as.matrix(mtcars), odd, c(rep(0, 39), 1)
  )
  for (x in tables) {
    expect_equal(
      smelt::nearZeroVar(x, saveMetrics = TRUE), caret::nearZeroVar(x, saveMetrics = TRUE)
    )
    expect_identical(smelt::nzv(x, 2, 30), caret::nearZeroVar(x, 2, 30))
  }
  expect_identical(smelt::nearZeroVar(odd, names = TRUE), caret::nearZeroVar(odd, names = TRUE))
})

test_that("nearZeroVar judges each column on its own values", {
  x <- data.frame(x = 1e9 + 1:8 / 10, f = gl(2, 4), s = c(NA, rep("a", 7)), day = Sys.Date())
  expect_identical(smelt::nearZeroVar(x), 3:4)
  expect_identical(smelt::nearZeroVar(cbind(u = 1:8, k = 1), foreach = TRUE), 2L)
})

test_that("findCorrelation matches caret, in order, on real and random matrices", {
  needs("caret")
  withr::local_seed(1)
  random <- lapply(rep(c(2, 3, 5, 12, 40), 8), function(p) {
    x <- matrix(rnorm(60), 30) %*% matrix(rnorm(2 * p), 2) + rnorm(30 * p, sd = 0.5)
    cor(if (p %% 2 == 0) x else cbind(x, x[, 1:2]))
  })
  credit <- data_from("caret", "GermanCredit")[-10]
  real <- list(
    cor(mtcars), cor(data_from("mlbench", "Sonar")[-61]), cor(credit[-smelt::nzv(credit)])
  )
  for (x in c(real, random)) {
    for (exact in c(TRUE, FALSE)) {
      cutoff <- runif(1, 0.3, 0.9)
      expect_equal(
        smelt::findCorrelation(x, cutoff, exact = exact),
        caret::findCorrelation(x, cutoff, exact = exact)
      )
    }
  }
  expect_identical(
    smelt::findCorrelation(cor(mtcars), 0.7, names = TRUE),
    caret::findCorrelation(cor(mtcars), 0.7, names = TRUE)
  )
})

test_that("findCorrelation keeps caret's surprising choices", {
  x <- matrix(0.1, 5, 5)
  x[3:5, 3:5] <- 0.85
  x[2, 3:5] <- x[3:5, 2] <- 0.2
  x[1, 2] <- x[2, 1] <- 0.95
  diag(x) <- 1
  expect_identical(smelt::findCorrelation(x), 1L)
  x <- matrix(c(1, .7, .8, .7, .7, 1, .2, .2, .8, .2, 1, .9, .7, .2, .9, 1), 4)
  expect_identical(smelt::findCorrelation(x, 0.75), c(1L, 3L))
  x <- matrix(c(1, .8, .7, .6, .8, 1, .8, .5, .7, .8, 1, .5, .6, .5, .5, 1), 4)
  expect_setequal(smelt::findCorrelation(x, 0.75, exact = FALSE), 1:2)
  expect_identical(smelt::findCorrelation(x, 0.75), 2L)
  expect_identical(smelt::findCorrelation(diag(3)), integer())
  expect_output(smelt::findCorrelation(x, 0.75, verbose = TRUE), "Flagging column 2")
})

test_that("findCorrelation names what is wrong with its matrix", {
  expect_smelt_error(smelt::findCorrelation(mtcars), "square")
  x <- cor(mtcars)
  x["mpg", "hp"] <- 0
  expect_smelt_error(smelt::findCorrelation(x), "symmetric")
  x["mpg", "hp"] <- NA
  expect_smelt_error(smelt::findCorrelation(x, exact = FALSE), "hp")
})

test_that("findLinearCombos matches caret on tall, wide and indicator data", {
  needs("caret")
  withr::local_seed(1)
  random <- lapply(1:60, function(trial) {
    rows <- sample(c(4, 7, 30, 5000), 1)
    base <- matrix(rnorm(rows * 6), rows)
    x <- cbind(base, base %*% matrix(sample(c(0, 0, 0, 1, -2), 24, replace = TRUE), 6))
    x[, sample(10)]
  })
  for (x in c(random, list(data_from("caret", "GermanCredit")[-10], mtcars))) {
    expect_identical(smelt::findLinearCombos(x), caret::findLinearCombos(x))
  }
})

test_that("findLinearCombos is right at any scale, and takes a tolerance", {
  combos <- function(...) smelt::findLinearCombos(cbind(...))$linearCombos
  expect_identical(combos(tiny$a * 1e8, tiny$b, tiny$a + tiny$b), list(c(3L, 1L, 2L)))
  expect_identical(combos(tiny$a * 1e300, tiny$b * 1e-300, tiny$a + tiny$b), list(c(3L, 1L, 2L)))
  expect_identical(combos(numeric(3), numeric(3)), list(1L, 2L))

  rounded <- cbind(tiny$a, tiny$b, tiny$c, round(tiny$a / 3 + tiny$b / 7, 4))
  expect_null(smelt::findLinearCombos(rounded)$remove)
  expect_identical(smelt::findLinearCombos(rounded, tol = 1e-4)$linearCombos, list(c(4L, 1L, 2L)))
  expect_null(smelt::findLinearCombos(cbind(1, 1e9 + tiny$a), tol = 1e-12)$remove)
  expect_smelt_error(smelt::findLinearCombos(tiny_incomplete), "Column a")
  expect_smelt_error(smelt::findLinearCombos(iris), "Species")
})

test_that("checkConditionalX matches caret", {
  needs("caret")
  for (y in list(factor(mtcars$cyl), factor(mtcars$gear), gl(2, 16))) {
    expect_identical(smelt::checkConditionalX(mtcars, y), caret::checkConditionalX(mtcars, y))
  }
  expect_smelt_error(smelt::checkConditionalX(mtcars, gl(2, 2)), "32 rows")
})
