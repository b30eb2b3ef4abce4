rare_rows <- function() {
  needs("caret", "e1071")
  y <- factor(rep(c("rare", "common"), c(20, 180)), c("rare", "common"))
  x <- withr::with_seed(1, data.frame(a = rnorm(200, 2 * (y == "rare")), b = rnorm(200)))
  list(x = x, y = y)
}

train_forest <- function(train, d, control, ...) {
  withr::with_seed(1, train(
    d$x, d$y, smelt::caret_forest(), ...,
    ntree = 20, tuneGrid = data.frame(mtry = 1), trControl = control
  ))
}

test_that("strata follow their rows into every kind of resample", {
  d <- rare_rows()
  for (method in c("boot", "cv", "LGOCV")) {
    control <- caret::trainControl(method, 3)
    expected <- train_forest(smelt::train, d, control, sampsize = c(10, 10))$results
    for (train in c(smelt::train, caret::train)) {
      fit <- train_forest(train, d, control, strata = d$y, sampsize = c(10, 10))
      expect_identical(fit$results, expected, info = method)
    }
  }
  control <- caret::rfeControl(smelt::rfe_functions(), method = "boot", number = 2)
  eliminate <- function(...) {
    withr::with_seed(1, caret::rfe(d$x, d$y, 1, rfeControl = control, sampsize = c(9, 9), ...))
  }
  expect_identical(eliminate(strata = d$y)$results, eliminate()$results)
})

test_that("weights and strata follow their rows through sampling", {
  d <- rare_rows()
  control <- caret::trainControl("cv", 3, sampling = "down")
  weights <- as.double(d$x$b > -0.5)
  fit <- train_forest(
    smelt::train, d, control,
    weights = weights, strata = d$y, sampsize = c(0, 5), keep.inbag = TRUE
  )
  drawn <- rowSums(fit$finalModel$inbag) > 0
  expect_identical(as.character(unique(fit$finalModel$y[drawn])), "common")
  expect_length(drawn, 40)
  control <- caret::trainControl("none", sampling = "down")
  expect_smelt_error(train_forest(caret::train, d, control, weights = weights), "smelt's")
})

test_that("out-of-bag resampling refuses steps that saw the outcome", {
  needs("caret")
  oob <- caret::trainControl("oob")
  selecting <- smelt::caret_model("rf", select = "anova")
  expect_smelt_error(smelt::train(iris[1:4], iris$Species, selecting, trControl = oob), "select")
  expect_smelt_error(smelt::train(iris[1:4], iris$Species, "rf", "lda", trControl = oob), "lda")
  expect_error(caret::train(iris[1:4], iris$Species, selecting, trControl = oob), "too good")
})

test_that("out-of-bag R squared has caret's definition", {
  needs("caret")
  fit <- smelt::train(
    mpg ~ ., mtcars, "rf",
    trControl = caret::trainControl("oob"), tuneGrid = data.frame(mtry = 3), ntree = 100
  )
  expected <- caret::getModelInfo("rf", FALSE)$rf$oob(fit$finalModel)
  expect_equal(smelt::caret_forest()$oob(fit$finalModel), expected)
})

test_that("a wrapped model names its steps, and predicts through them", {
  needs("caret")
  none <- caret::trainControl("none")
  model <- smelt::caret_model("lm", "YeoJohnson")
  expect_output(print(smelt::train(mpg ~ ., mtcars, model, trControl = none)), "Yeo-Johnson")
  expect_output(print(caret::train(mpg ~ ., mtcars, model, trControl = none)), "YeoJohnson")
  fit <- smelt::train(iris[-1], iris[[1]], "rf", "oneHot", trControl = none, ntree = 5)
  expect_length(predict(fit, iris[1:3, ]), 3)
})

test_that("groups reach the selection before any model, and may name a column", {
  needs("caret", "recipes")
  withr::local_seed(1)
  id <- rep(1:60, each = 10)
  x <- data.frame(matrix(rnorm(900), 60)[id, ], v = rnorm(600))
  y <- rnorm(60)[id] + 0.5 * x$v + rnorm(600, sd = 0.2)
  selected <- function(model, x, grid, ...) {
    control <- caret::trainControl("cv", index = caret::groupKFold(id, 2))
    model <- smelt::caret_model(model, select = "auto")
    fit <- smelt::train(x, y, model, trControl = control, tuneGrid = grid, ...)
    attr(fit$finalModel, "smelt")$selection$selected
  }
  expect_identical(selected("knn", x, data.frame(k = 5), groups = id), "v")
  expect_identical(
    selected("rf", cbind(x, id), data.frame(mtry = 1), groups = "id", ntree = 5), "v"
  )
  recipe <- recipes::update_role(recipes::recipe(y ~ ., cbind(x, id, y)), id, new_role = "id")
  steps <- smelt::step_smelt_select(
    recipe, recipes::all_predictors(), options = list(groups = "id")
  )
  expect_named(recipes::bake(recipes::prep(steps), NULL), c("v", "id", "y"))
})
