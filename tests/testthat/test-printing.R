test_that("reports read well", {
  expect_snapshot({
    smelt::score_features(mpg ~ ., transform(mtcars[1:6], cyl = factor(cyl), one = 1))
    smelt::score_features(Species ~ ., iris, c("anova", "info_gain"))
    summary(
      smelt::select_features(mpg ~ ., mtcars, k = 2:3, folds = split(1:32, 1:4), model = "linear")
    )
    summary(
      smelt::screen_features(cbind(mtcars, name = rownames(mtcars), pounds = 1000 * mtcars$wt))
    )
    smelt::preProcess(airquality, c("medianImpute", "BoxCox", "center"))
    summary(seeded_forest(Species ~ ., iris))
    withr::with_seed(1, smelt::feature_importance(seeded_forest(Species ~ ., iris), iris))
  })
})

test_that("errors and warnings name the column and the cause", {
  forest <- seeded_forest(Sepal.Length ~ ., iris, ntree = 20)
  expect_snapshot(error = TRUE, {
    predict(forest, iris[2:4])
    invisible(predict(forest, transform(iris, Species = "rose", Petal.Width = NA)))
    smelt::randomForest(Species ~ . - ID, iris)
    smelt::preProcess(iris, "centre")
    smelt::select_features(Species ~ ., iris, "lasso", lamda = 1)
  })
})

test_that("long names keep a table within 80 columns", {
  x <- stats::setNames(mtcars[2:4], strrep(letters[1:3], 90))
  expect_lte(max(nchar(capture.output(smelt::score_features(x, mtcars$mpg)))), 80)
})
