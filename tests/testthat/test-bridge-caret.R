pima <- function() {
  data <- data_from("MASS", "Pima.tr2")[61:300, ]
  cbind(data[c("npreg", "glu", "bp", "bmi", "ped", "age")], diabetes = data$type)
}

control <- function(...) {
  caret::trainControl("cv", 3, savePredictions = "all", ...)
}

# Runs `call` under the same seed with caret's train() and with smelt's.
both_trains <- function(call, env = parent.frame()) {
  needs("caret", "RANN", "e1071")
  call <- substitute(call)
  lapply(c(theirs = "caret", ours = "smelt"), function(package) {
    call[[1]] <- call("::", as.name(package), quote(train))
    withr::with_seed(1, suppressPackageStartupMessages(eval(call, env)))
  })
}

expect_same_training <- function(fits, newdata, ...) {
  testthat::expect_identical(class(fits$ours), class(fits$theirs))
  testthat::expect_s3_class(fits$ours$preProcess, "smelt_preprocess")
  for (field in c("method", "results", "bestTune", "pred", "resample")) {
    testthat::expect_equal(fits$ours[field], fits$theirs[field], tolerance = 1e-7)
  }
  # knn breaks tied votes at random.
  predictions <- lapply(fits, function(fit) withr::with_seed(1, predict(fit, newdata, ...)))
  testthat::expect_equal(predictions$ours, predictions$theirs, tolerance = 1e-7)
}

test_that("train() equals caret's for glm and glmnet, by formula and by x and y", {
  needs("glmnet")
  data <- pima()
  steps <- c("center", "scale", "knnImpute")
  for (model in c("glm", "glmnet")) {
    by_formula <- both_trains(train(
      diabetes ~ ., data,
      method = model, preProc = steps, na.action = na.pass, weights = age, subset = npreg < 12,
      trControl = control(classProbs = TRUE, preProcOptions = list(k = 3))
    ))
    expect_same_training(by_formula, data, type = "prob", na.action = na.pass)
    fits <- both_trains(train(data[1:6], data$diabetes, model, steps, trControl = control()))
    expect_same_training(fits, data[1:6])
    expect_equal(caret::varImp(fits$ours)$importance, caret::varImp(fits$theirs)$importance)
    expect_identical(caret::predictors(fits$ours), caret::predictors(fits$theirs))
    expect_identical(predict(fits$ours, rev(data)), predict(fits$ours, data[1:6]))
  }
})

test_that("train() equals caret's for knn, rpart and kernlab on three classes", {
  needs("rpart", "kernlab")
  x <- iris[1:4] + withr::with_seed(1, rnorm(600, sd = 0.01))
  steps <- list(knn = c("BoxCox", "pca"), rpart = "spatialSign", svmRadial = "range")
  for (model in names(steps)) {
    fits <- both_trains(train(x, iris$Species, model, steps[[model]], trControl = control()))
    expect_same_training(fits, x)
  }
})

test_that("sampling comes before or after preprocessing, as asked", {
  data <- na.omit(pima())
  for (first in c(TRUE, FALSE)) {
    sampling <- list(name = "odd", first = first, func = function(x, y) {
      list(x = x[c(TRUE, FALSE), ], y = y[c(TRUE, FALSE)])
    })
    fits <- both_trains(
      train(diabetes ~ ., data, "knn", "scale", trControl = control(sampling = sampling))
    )
    expect_same_training(fits, data)
  }
})

test_that("the result prints, plots, updates, compares and reloads as usual", {
  fits <- both_trains(train(mpg ~ ., mtcars, "knn", c("center", "scale"), trControl = control()))
  expect_identical(capture.output(fits$ours), capture.output(fits$theirs))
  expect_s3_class(plot(fits$ours), "trellis")
  compared <- caret::resamples(fits)$values
  expect_equal(compared$`ours~RMSE`, compared$`theirs~RMSE`)
  expect_equal(predict(fits$ours), predict(fits$theirs))
  # caret warns about the empty "ignore" entry of its own objects too.
  updated <- suppressWarnings(lapply(fits, update, list(k = 2)))
  expect_equal(predict(updated$ours), predict(updated$theirs))
  file <- withr::local_tempfile()
  saveRDS(fits$ours, file)
  output <- in_new_process(c(
    paste0("fit <- readRDS(", deparse(file), ")"), "cat(caret::predict.train(fit, mtcars[1, ]))"
  ))
  expect_equal(as.numeric(utils::tail(output, 1)), predict(fits$ours, mtcars[1, ]))
})

test_that("train() can be called through dots, and evaluates its data once", {
  needs("caret")
  calls <- 0
  x <- function() {
    calls <<- calls + 1
    mtcars[2:4]
  }
  none <- caret::trainControl("none")
  through <- function(...) smelt::train(..., trControl = none)
  fit <- through(x(), mtcars$mpg, method = "lm", preProcess = "center")
  expect_identical(calls, 1)
  named <- smelt::train(
    form = mpg ~ cyl + disp + hp, data = mtcars, method = "lm", trControl = none
  )
  expect_equal(predict(fit, mtcars), predict(named, mtcars))
  expect_equal(predict(through(mpg ~ cyl + disp + hp, mtcars, "lm", "scale")), predict(named))
})

test_that("rf is smelt's forest, with probabilities, importance, weights and out-of-bag figures", {
  needs("randomForest")
  fits <- both_trains(train(Species ~ ., iris, trControl = caret::trainControl("oob")))
  expect_s3_class(fits$ours$finalModel, "smelt_forest")
  expect_identical(fits$ours$method, "rf")
  expect_equal(fits$ours$results, fits$theirs$results, tolerance = 0.03)
  probabilities <- lapply(fits, predict, iris, type = "prob")
  expect_equal(probabilities$ours, probabilities$theirs, tolerance = 0.05)
  expect_setequal(order(-caret::varImp(fits$ours)$importance$Overall)[1:2], 3:4)
  expect_setequal(caret::predictors(fits$ours), names(iris)[1:4])

  weights <- ifelse(mtcars$mpg > 20, 1, 1e-9)
  fit <- suppressWarnings(smelt::train(
    mtcars[-1], mtcars$mpg,
    weights = weights, ntree = 20, trControl = caret::trainControl("oob")
  ))
  expect_gt(min(predict(fit, mtcars)), 20)
  expect_equal(min(fit$results$RMSE), sqrt(fit$finalModel$mse[20]), tolerance = 0.2)
})

test_that("selection is learned once in each resample, and is honest on noise", {
  needs("caret")
  withr::local_seed(1)
  x <- as.data.frame(matrix(rnorm(100 * 2000), 100))
  sizes <- integer()
  select <- function(x, y) {
    sizes <<- c(sizes, nrow(x))
    smelt::select_features(x, y, k = 20)
  }
  model <- smelt::caret_model("knn", "scale", select)
  grid <- data.frame(k = c(3, 5, 7))
  fit <- caret::train(
    x, gl(2, 50), model, tuneGrid = grid, trControl = caret::trainControl("cv", 5)
  )
  expect_identical(sizes, c(rep(80L, 5), 100L))
  expect_lt(max(fit$results$Accuracy), 0.65)
  expect_length(attr(fit$finalModel, "smelt")$selection$selected, 20)
})

test_that("parallel workers give the same results", {
  needs("caret", "doParallel")
  run <- function() {
    withr::local_seed(1)
    model <- smelt::caret_model("rf", select = list("forest_gini", k = 3, ntree = 5))
    smelt::train(
      Temp ~ ., airquality, model, "bagImpute",
      na.action = na.pass, ntree = 20, trControl = control()
    )
  }
  alone <- run()
  local_child_library()
  cluster <- parallel::makePSOCKcluster(2)
  withr::defer({
    getExportedValue("foreach", "registerDoSEQ")()
    parallel::stopCluster(cluster)
  })
  doParallel::registerDoParallel(cluster)
  expect_identical(run()$results, alone$results)
})

test_that("rfe() and sbf() run on the function sets, and keep factors whole", {
  needs("caret")
  withr::local_seed(1)
  eliminated <- caret::rfe(
    mixed, mixed_numbers,
    sizes = 1:2, rfeControl = caret::rfeControl(smelt::rfe_functions(), method = "cv", number = 3)
  )
  expect_identical(caret::predictors(eliminated)[1], "s")
  expect_setequal(eliminated$variables$var, names(mixed))
  for (multivariate in c(FALSE, TRUE)) {
    control <- caret::sbfControl(
      smelt::sbf_functions(), "cv", number = 3, multivariate = multivariate
    )
    expect_identical(caret::sbf(mixed, mixed_numbers, sbfControl = control)$optVariables, "s")
  }
  control <- caret::sbfControl(
    smelt::sbf_functions("gain_ratio", threshold = 0.5), "cv", number = 3
  )
  filtered <- caret::sbf(iris[1:4], iris$Species, sbfControl = control)
  expect_identical(filtered$optVariables, c("Petal.Length", "Petal.Width"))
  expect_named(predict(filtered, iris[1:2, ]), c("pred", levels(iris$Species)))
})

test_that("training does not put caret in front of smelt", {
  needs("caret")
  output <- in_new_process(c(
    "library(smelt)", "fit <- train(mpg ~ wt, mtcars, 'lm')",
    "cat(class(preProcess(mtcars)), environmentName(environment(train)))"
  ))
  expect_identical(output, "smelt_preprocess smelt")
})
