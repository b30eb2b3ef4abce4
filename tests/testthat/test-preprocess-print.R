test_that("printing matches caret", {
  needs("caret", "e1071", "fastICA")
  printed <- function(fit) setdiff(capture.output(print(fit)), "")
  x <- cbind(tiny, f = gl(2, 4), k = 1)
  cases <- list(
    list(x, c("zv", "BoxCox", "YeoJohnson", "pca", "knnImpute", "spatialSign")),
    list(tiny, c("range", "medianImpute", "ica"), n.comp = 2),
    list(tiny, c("expoTrans", "pca"), pcaComp = 2),
    list(as.data.frame(matrix(1:120 %% 17 + 1:120, 10)), "BoxCox")
  )
  for (case in cases) {
    expect_identical(
      printed(do.call(smelt::preProcess, case)), printed(do.call(caret::preProcess, case))
    )
  }
})

test_that("printing reports both row counts, skipped columns and wildcards", {
  expect_output(smelt::preProcess(tiny_incomplete, verbose = TRUE), "8 samples \\(7 complete\\)")
  expect_output(print(smelt::preProcess(cbind(tiny, z = 0:1), "YeoJohnson")), "too few.*: z")
  wildcard <- smelt::preProcess(tiny, list(pca = names(tiny), spatialSign = "_PC_"))
  expect_output(print(wildcard), "spatial sign transformation \\(3\\)")
  expect_output(print(smelt::preProcess(mtcars, "pca", pcaComp = "kaiser")), "2 components by the")
})

test_that("the summary says what became of every column", {
  x <- cbind(tiny[1], z = c(0, 2, 4, 6), k = 1, f = gl(2, 4), day = Sys.Date())
  expected <- data.frame(
    column = c("a", "z", "k", "f", "day"),
    status = c("transformed", "transformed", "removed", "replaced", "untouched"),
    steps = c("BoxCox(-0.1), center(1.887)", "center(3)", "", "oneHot(2 levels)", ""),
    note = c("", "BoxCox: values that are not positive", "zv: zero variance", "", "ignored")
  )
  expect_identical(summary(smelt::preProcess(x, c("zv", "BoxCox", "center", "oneHot"))), expected)
})
