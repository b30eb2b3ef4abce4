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
