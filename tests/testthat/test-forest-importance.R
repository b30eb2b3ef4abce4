test_that("importance() reads the forest as randomForest's does", {
  needs("randomForest", "caret")
  for (forest in list(
    seeded_forest(Species ~ ., iris, ntree = 30, importance = TRUE),
    seeded_forest(factor(am) ~ ., mtcars, ntree = 30, importance = TRUE),
    seeded_forest(mpg ~ ., mtcars, ntree = 30, importance = TRUE, nPerm = 3)
  )) {
    converted <- suppressMessages(smelt::as_randomForest(forest))
    for (options in list(list(), list(type = 1), list(type = 2), list(scale = FALSE))) {
      expect_equal(
        do.call(smelt::importance, c(list(forest), options)),
        do.call(randomForest::importance, c(list(converted), options))
      )
    }
    expect_equal(caret::varImp(forest), caret::varImp(converted))
  }
})

test_that("a measure that was not computed is an error", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 5)
  expect_identical(colnames(smelt::importance(forest)), "MeanDecreaseGini")
  expect_smelt_error(smelt::importance(forest, type = 1), "importance = TRUE")
  expect_smelt_error(smelt::importance(forest, type = 1, class = "rose"), "class")
})

test_that("local importance agrees with randomForest's", {
  needs("randomForest")
  for (formula in list(Species ~ ., Sepal.Length ~ .)) {
    ours <- seeded_forest(formula, iris, ntree = 2000, localImp = TRUE)$localImportance
    theirs <- withr::with_seed(
      1, randomForest::randomForest(formula, iris, ntree = 2000, localImp = TRUE)
    )
    expect_gt(cor(c(ours), c(theirs$localImportance)), 0.98)
    expect_equal(rowMeans(ours), rowMeans(theirs$localImportance), tolerance = 0.07)
  }
})

test_that("debiased importance finds the signal that impurity ranks last", {
  withr::local_seed(1)
  scores <- replicate(10, {
    x <- data.frame(
      bin = rbinom(400, 1, 0.5), noise = runif(400), id = factor(sample(40, 400, TRUE))
    )
    forest <- smelt::randomForest(
      x, factor(runif(400) < 0.35 + 0.3 * x$bin), ntree = 100, debias = TRUE
    )
    c(smelt::importance(forest, type = 2), smelt::importance(forest, type = 3))
  })
  means <- rowMeans(scores)
  expect_gt(means[2], means[1])
  expect_gt(means[4], 4)
  expect_lt(max(abs(means[5:6])), 2)
})

test_that("permuting the rows changes no other result", {
  needs("survival")
  air <- transform(stats::na.omit(airquality), Day = factor(Day))[c(1:111, 1:20), ]
  for (formula in c(Ozone ~ ., factor(Month) ~ ., survival::Surv(Temp, Wind > 8) ~ .)) {
    for (weights in list(NULL, rep_len(1:2, 131), rep_len(0:3, 131))) {
      results <- function(importance) {
        forest <- seeded_forest(formula, air, weights = weights, importance = importance)
        list(forest$predicted, smelt::importance(forest, type = 3))
      }
      expect_identical(results(TRUE), results(FALSE))
    }
  }
})
