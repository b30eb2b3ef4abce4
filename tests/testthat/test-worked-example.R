test_that("GermanCredit goes from 61 columns to 43, and then to 19 components", {
  credit <- data_from("caret", "GermanCredit")
  amounts <- credit[c("Duration", "Amount", "Age")]
  maxima <- vapply(processed(amounts, c("center", "scale")), max, 1)
  expect_equal(round(maxima, 4), c(Duration = 4.2373, Amount = 5.3681, Age = 3.4683))
  expect_equal(smelt::preProcess(amounts, "BoxCox")$bc$Amount$lambda, -0.1)

  x <- credit[names(credit) != "Class"]
  x <- x[-smelt::nearZeroVar(x)]
  x <- x[-smelt::findCorrelation(cor(x), 0.75)]
  x <- x[-smelt::findLinearCombos(x)$remove]
  expect_identical(dim(x), c(1000L, 43L))

  pca <- smelt::preProcess(x, "pca", pcaComp = "kaiser")
  expect_equal(pca$numComp, 19)
  expect_equal(round(pca$trace[19], 7), 0.7272241)
})

test_that("logistic regression is as accurate on 19 components as on the 43 columns", {
  credit <- data_from("caret", "GermanCredit")
  x <- credit[names(credit) != "Class"]
  x <- x[-smelt::nearZeroVar(x)]
  x <- x[-smelt::findCorrelation(cor(x), 0.75)]
  x <- x[-smelt::findLinearCombos(x)$remove]
  withr::local_seed(1)
  splits <- caret::createDataPartition(credit$Class, 100, p = 0.8)
  accuracy <- function(x) {
    control <- caret::trainControl("LGOCV", index = splits)
    suppressWarnings(smelt::train(x, credit$Class, "glm", trControl = control))$results$Accuracy
  }
  found <- c(accuracy(x), accuracy(processed(x, "pca", pcaComp = "kaiser")))
  expect_close(found, c(0.752, 0.755), tolerance = 0.006)
})
