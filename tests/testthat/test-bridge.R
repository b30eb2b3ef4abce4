test_that("randomForest predicts what smelt does from a converted forest", {
  needs("randomForest")
  withr::local_seed(1)
  x <- transform(
    data_from("mlbench", "BostonHousing"),
    rad = factor(rad, sample(unique(rad))), town = factor(sample(53, 506, TRUE)),
    age = cut(age, 4, ordered_result = TRUE), cheap = medv < 15
  )
  held <- seq(1, 506, by = 3)
  for (formula in list(nox ~ ., chas ~ . + log(dis), rad ~ .)) {
    is_numeric <- is.numeric(x[[formula[[2]]]])
    forest <- smelt::randomForest(
      formula, x[-held, ], ntree = 15, mtry = 15, corr.bias = is_numeric
    )
    converted <- smelt::as_randomForest(forest)
    expect_s3_class(converted, "randomForest")
    type <- if (forest$type == "regression") "response" else "prob"
    expect_equal(predict(converted, x[held, ], type), predict(forest, x[held, ], type))
    expect_equal(
      attr(predict(converted, x[held, ], nodes = TRUE), "nodes"),
      attr(predict(forest, x[held, ], nodes = TRUE), "nodes")
    )
    expect_output(print(converted), "Number of trees: 15")
  }
  stumps <- smelt::randomForest(x[1:3], x$medv, ntree = 3, maxnodes = 1)
  expect_equal(predict(smelt::as_randomForest(stumps), x), predict(stumps, x))
})

test_that("what randomForest's format can't hold is refused", {
  convert <- function(...) smelt::as_randomForest(seeded_forest(..., ntree = 3))
  expect_smelt_error(convert(Temp ~ ., airquality), "missing", "object")
  expect_smelt_error(convert(data.frame(wide = gl(54, 2)), 1:108), "wide")
  expect_smelt_warning(convert(Species ~ ., iris, minbucket = 20), "class shares")
  expect_smelt_error(convert(mpg ~ poly(wt, 2), mtcars), "poly")
})

test_that("smelt works with caret and randomForest attached before or after it", {
  needs("caret", "randomForest", "ggplot2")
  checks <- c(
    "sizes <- iris[1:4]; kind <- iris$Species; pdf(NULL)",
    "for (fit in list(smelt::preProcess(sizes), caret::preProcess(sizes), preProcess(sizes))) {",
    "  stopifnot(abs(colMeans(predict(fit, sizes))) < 1e-12)",
    "}",
    "forests <- list(smelt::randomForest(sizes, kind), randomForest::randomForest(sizes, kind))",
    "for (forest in forests) {",
    "  stopifnot(predict(forest, sizes) == kind, nrow(importance(forest)) == 4)",
    "  stopifnot(length(margin(forest)) == 150, grow(forest, 1)$ntree == 501)",
    "  stopifnot(length(partialPlot(forest, sizes, Petal.Width)$y) == 22)",
    "}",
    "own <- randomForest(Species ~ ., iris, proximity = TRUE)",
    "stopifnot(ncol(getTree(own, k = 2)) == 6, combine(own, own)$ntree == 1000)",
    "stopifnot(nrow(varImpPlot(own)) == 4, length(outlier(own)) == 150)",
    "stopifnot(length(smelt::treesize(randomForest::randomForest(sizes, kind))) == 500)",
    "stopifnot(identical(smelt::margin(1, 2, unit = 'cm'), ggplot2::margin(1, 2, unit = 'cm')))",
    "stopifnot(identical(smelt::margin(b = 2), ggplot2::margin(b = 2)))",
    "cat('done')"
  )
  for (order in list(c("smelt", "caret", "randomForest"), c("randomForest", "caret", "smelt"))) {
    attaching <- sprintf("suppressMessages(library(%s))", order)
    expect_identical(in_new_process(c(attaching, checks)), "done")
  }
})
