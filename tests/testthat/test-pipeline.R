credit <- function() data_from("modeldata", "credit_data")[1:900, ]

seeded_pipeline <- function(...) {
  withr::with_seed(1, smelt::fit_pipeline(..., ntree = 50))
}

test_that("a pipeline is its stages, run in turn", {
  data <- cbind(credit(), id = paste0("row", 1:900))
  methods <- c("medianImpute", "modeImpute", "YeoJohnson")
  pipeline <- seeded_pipeline(Status ~ ., data[1:700, ], TRUE, methods, list(k = 5))
  by_hand <- withr::with_seed(1, {
    screened <- smelt::screen_features(data[1:700, -1])
    steps <- smelt::fit_transform(predict(screened, data[1:700, ]), methods)
    selection <- smelt::select_features(steps$data, data$Status[1:700], k = 5)
    forest <- smelt::randomForest(predict(selection, steps$data), data$Status[1:700], ntree = 50)
    predict(forest, predict(steps$fit, predict(screened, data[701:900, ])), "prob")
  })
  saved <- unserialize(serialize(pipeline, NULL))
  expect_identical(predict(saved, rev(data[701:900, ]), type = "vote"), by_hand)
  shares <- predict(saved, data[701:900, ], type = "prob")
  expect_identical(rank(round(shares[, 1], 10)), rank(round(by_hand[, 1], 10)))
  expect_close(predict(saved, data[701, 2:14], type = "prob"), shares[1, ])
  shap <- smelt::shap_values(saved, data[701:900, ])
  expect_close(rowSums(shap$values[, , "bad"]) + shap$baseline[["bad"]], shares[, "bad"], 1e-6)
  expect_setequal(smelt::feature_importance(saved, data[701:900, ])$feature, selection$selected)
  expect_identical(smelt::importance(saved), smelt::importance(forest))
  expect_smelt_error(predict(saved, data[1:3]), "Records", "data")
})

test_that("a pipeline reports no performance that a supervised stage has spoilt", {
  withr::local_seed(1)
  data <- data.frame(y = gl(2, 40), matrix(rnorm(80 * 1000), 80))
  pipeline <- seeded_pipeline(y ~ ., data, select = list(k = 15), folds = 5, metric = "accuracy")
  expect_close(pipeline$performance$mean, 0.5, 0.15)
  expect_null(pipeline$forest$err.rate)
  expect_no_match(capture.output(print(pipeline), print(pipeline$forest)), "OOB|Out of bag")
  expect_output(print(seeded_pipeline(mpg ~ ., mtcars, preProcess = "scale")), "Out of bag")
})

test_that("groups and weights follow their rows into a pipeline's folds", {
  withr::local_seed(1)
  data <- data.frame(subject = 1:40, a = rnorm(40), b = rnorm(40), y = rnorm(40))[rep(1:40, 8), ]
  data$y <- data$y + rnorm(320, sd = 0.01)
  ratio <- function(pipeline) with(pipeline$performance, mean / baseline)[1]
  expect_lt(ratio(seeded_pipeline(y ~ a + b, data, folds = 4, weights = rep(1:2, 160))), 0.5)
  expect_gt(ratio(seeded_pipeline(y ~ a + b, data, folds = 4, groups = subject)), 0.8)
})

test_that("a pipeline encodes by the target, and predicts from Arrow", {
  needs("arrow", "dplyr")
  data <- credit()
  pipeline <- seeded_pipeline(
    Status ~ log(Amount) + Job + Seniority, data[1:700, ], preProcess = "targetEncode"
  )
  new <- data[701:900, -1]
  predicted <- predict(
    pipeline, arrow::arrow_table(new), type = "prob", path = withr::local_tempdir()
  )
  expect_close(dplyr::collect(predicted)$.pred_bad, predict(pipeline, new, type = "prob")[, "bad"])
})

test_that("a pipeline takes survival times", {
  needs("survival")
  pipeline <- seeded_pipeline(
    survival::Surv(time, status) ~ ., survival::veteran,
    preProcess = "scale", select = "auto", folds = 3
  )
  expect_gt(pipeline$performance$mean, 0.62)
  expect_identical(
    dim(predict(pipeline, survival::veteran, type = "survival", times = 1:2)), c(137L, 2L)
  )
})

test_that("folds that stand in for bags do not blame a stage for using the response", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(100), b = rnorm(100), y = factor(rep(c("no", "yes"), c(80, 20))))
  fit <- fit_pipeline(y ~ ., data, sampsize = c(20, 20), replace = FALSE, ntree = 20)
  expect_false(fit$smelt$stages$is_supervised)
  expect_identical(attr(fit$performance, "folds"), 5L)
  expect_false(anyNA(predict(fit)))
  expect_smelt_error(feature_importance(fit, data[c(1:20, 91:100), ]), "hardly ever leave out")
  fit$smelt$held_out <- NULL
  expect_smelt_error(predict(fit), "hardly ever leave out")
})

test_that("a tuned pipeline is judged in folds that have tuned without their test rows", {
  withr::local_seed(1)
  simulate <- function(rows) {
    x <- data.frame(matrix(rnorm(rows * 12), rows))
    cbind(x, y = 2 * sign(x$X1) + rnorm(rows))
  }
  train <- simulate(300)
  new <- simulate(3000)
  tuned <- smelt::fit_pipeline(y ~ ., train, tune = TRUE, ntree = 60, nodesize = 20)
  trials <- tuned$forest$tuning
  expect_identical(trials$mtry[trials$chosen], tuned$forest$mtry)
  expect_identical(unique(trials$nodesize), 20)
  expect_gt(tuned$forest$mtry, 4)
  expect_null(tuned$forest$mse)
  expect_close(tuned$performance$mean[1], sqrt(mean((predict(tuned, new) - new$y)^2)), 0.1)
  expect_close(sqrt(mean(residuals(tuned)^2)), tuned$performance$mean[1])

  by_mae <- smelt::fit_pipeline(y ~ ., train, tune = TRUE, metric = "mae", folds = FALSE, ntree = 9)
  expect_identical(attr(by_mae$forest$tuning, "metric"), "MAE")
  expect_smelt_error(fitted(by_mae), "settings", "object")
})

test_that("the linear rival shows when a forest is worth it", {
  withr::local_seed(1)
  x <- data.frame(a = rnorm(300), b = rnorm(300))
  folds <- split(1:300, 1:3)
  says_so <- function(model) any(grepl("linear model does", capture.output(print(model))))
  y <- x$a - x$b + rnorm(300, sd = 0.3)
  straight <- smelt::fit_pipeline(x, y, folds = folds, ntree = 30)
  errors <- unlist(lapply(folds, function(test) {
    y[test] - predict(stats::lm(y ~ ., cbind(x, y)[-test, ]), x[test, ])
  }))
  expect_close(straight$performance$linear, c(sqrt(mean(errors^2)), mean(abs(errors))), 0.01)
  expect_true(says_so(straight))
  expect_false(says_so(smelt::fit_pipeline(x, x$a * x$b, folds = folds, ntree = 30)))
})
