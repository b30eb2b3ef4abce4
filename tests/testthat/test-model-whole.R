# A pipeline is a whole model, and no argument passes in silence.

staged <- function(formula, data, ..., seed = 1) {
  withr::with_seed(seed, smelt::fit_pipeline(formula, data, ..., ntree = 60))
}

test_that("every method of a forest is one of a pipeline, and the same function", {
  registered <- getNamespaceInfo("smelt", "S3methods")
  of <- function(class) unique(unlist(registered[registered[, 2] == class, 1]))
  # randomForest's own generics come here only for a forest, and format 1 had no pipelines.
  generics <- setdiff(of("smelt_forest"), c("margin", "outlier", "upgrade_format_1"))
  expect_setequal(of("smelt_pipeline"), generics)
  for (generic in setdiff(generics, c("print", "grow", "prediction_parts", "upgrade_format_2"))) {
    methods <- mget(paste0(generic, c(".smelt_forest", ".smelt_pipeline")), asNamespace("smelt"))
    expect_equal(body(methods[[1]]), body(methods[[2]]), label = generic)
  }
})

test_that("a pipeline without stages or calibration equals its forest", {
  needs("generics", "survival", "caret", "butcher")
  withr::local_pdf(NULL)
  calls <- alist(
    predict(model), predict(model, x), reported(model)[c("metrics", "features")],
    generics::tidy(model), generics::glance(model), generics::augment(model, x),
    generics::augment(model), plot(model), caret::varImp(model), caret::predictors(model),
    smelt::importance(model), smelt::varImpPlot(model), smelt::getTree(model),
    smelt::varUsed(model),
    smelt::treesize(model), smelt::shap_values(model, x), smelt::feature_importance(model, x[-1, ]),
    smelt::partial_dependence(model, x, "a"), smelt::partialPlot(model, x, "a"),
    predict(smelt::grow(model, 5), x), predict(smelt::combine(model, model)),
    predict(butcher::butcher(model), x), predict(stats::update(model, ntree = 3), x)
  )
  for (kind in names(rule_responses)) {
    table <- withr::with_seed(1, rule_table(list(kind = kind)))
    x <- table$x
    y <- table$y
    models <- withr::with_seed(1, list(smelt::randomForest(x, y, ntree = 30)))
    models[[2]] <- withr::with_seed(1, smelt::fit_pipeline(x, y, ntree = 30, calibrate = FALSE))
    for (call in calls) {
      results <- lapply(models, function(model) withr::with_seed(2, eval(call)))
      expect_identical(results[[2]], results[[1]], label = paste(kind, deparse1(call)))
    }
  }
})

test_that("after selection, everything comes from the folds, and holds on new rows", {
  needs("ggplot2", "butcher", "survival")
  withr::local_seed(1)
  withr::local_pdf(NULL)
  simulate <- function(rows) {
    x <- data.frame(matrix(rnorm(rows * 300), rows), id = sample(letters, rows, TRUE))
    cbind(x, y = x$X1 + rnorm(rows))
  }
  train <- simulate(200)
  new <- simulate(2000)
  pipeline <- staged(
    y ~ ., train, preProcess = "targetEncode", select = list(k = 25), keep_quantiles = TRUE
  )
  coverage <- function(ends, y) mean(y >= ends[, 1] & y <= ends[, 2])
  intervals <- predict(pipeline, new, "interval", level = 0.8)
  expect_close(coverage(intervals[-1], new$y), 0.8, 0.07)
  expect_close(
    coverage(predict(pipeline, new, "quantile", quantiles = c(0.1, 0.9)), new$y), 0.8, 0.07
  )
  expect_close(
    coverage(predict(pipeline, type = "quantile", quantiles = c(0.1, 0.9)), train$y), 0.8, 0.02
  )
  expect_close(sqrt(mean(residuals(pipeline)^2)), pipeline$performance$mean[1])
  expect_identical(predict(butcher::butcher(pipeline), new, "interval", level = 0.8), intervals)
  expect_identical(reported(pipeline)$features$feature[1], "X1")
  expect_identical(dim(plot(pipeline)), c(60L, 1L))

  found <- smelt::feature_importance(pipeline, train[200:2, ], repeats = 1)
  expect_identical(found$feature[found$p_adjusted < 0.05], "X1")
  expect_smelt_error(smelt::feature_importance(pipeline, train[1:20, ]), "training rows", "data")
  expect_identical(
    attr(smelt::feature_importance(pipeline, rbind(new, train[1:9, ])), "rows"), "on new rows"
  )

  unjudged <- staged(y ~ ., train, select = list(k = 2), folds = FALSE)
  expect_smelt_error(predict(unjudged, new, "interval"), "folds", "object")
  expect_smelt_error(ggplot2::autoplot(unjudged), "folds", "object")
  expect_smelt_error(
    staged(y ~ ., train, select = "auto", folds = FALSE, corr.bias = TRUE), "folds"
  )
  expect_smelt_error(smelt::grow(pipeline, 5), "update", "object")

  lung <- survival::veteran
  survivor <- staged(survival::Surv(time, status) ~ ., lung, preProcess = "targetEncode")
  forest <- seeded_forest(survival::Surv(time, status) ~ ., lung, ntree = 60)
  expect_close(reported(survivor)$metrics, summary(forest)$metrics, 0.04)
  curves <- lapply(list(survivor, forest), predict, type = "survival", times = c(0, 50, 200))
  expect_close(colMeans(curves[[1]]), colMeans(curves[[2]]), 0.04)
  expect_gt(cor(predict(survivor, type = "time"), predict(forest, type = "time"), "complete"), 0.7)
  expect_identical(nrow(plot(survivor)), 4L)
})

test_that("calibration after selection does not trust noise", {
  withr::local_seed(1)
  noise <- function(rows) data.frame(y = gl(2, rows / 2), matrix(rnorm(rows * 1000), rows))
  pipeline <- staged(y ~ ., noise(80), select = list(k = 20), calibrate = TRUE)
  expect_close(predict(pipeline, noise(300), "prob")[, 1], rep(0.5, 300), 0.35)
})

test_that("other packages take a pipeline as they take a forest", {
  needs("DALEX", "terra", "ggplot2")
  classifier <- staged(
    Species ~ ., droplevels(iris[51:150, ]), preProcess = "scale", select = "auto"
  )
  explainer <- DALEX::explain(classifier, iris[51:150, 1:4], rep(0:1, each = 50), verbose = FALSE)
  expect_identical(explainer$model_info$type, "classification")
  expect_close(explainer$y_hat, predict(classifier, iris[51:150, ], "prob")[, 2])
  roc <- ggplot2::autoplot(classifier, type = "roc")
  expect_identical(
    levels(roc$data$class), sprintf("virginica (AUC %.3f)", classifier$performance$mean[3])
  )

  pipeline <- staged(Temp ~ Ozone + Wind, airquality, preProcess = "medianImpute")
  cells <- data.frame(Ozone = c(10, NA, NA, 90), Wind = c(5, 12, NA, NA))
  raster <- terra::rast(
    nrows = 2, ncols = 2, nlyrs = 2, names = names(cells), vals = as.matrix(cells)
  )
  found <- terra::values(suppressWarnings(terra::predict(raster, pipeline)))
  expect_identical(which(is.na(found)), 3L)
  expect_close(found, predict(pipeline, cells))
})

test_that("stages do not trip over each other", {
  withr::local_seed(1)
  data <- data.frame(
    row = 1:300, at = as.POSIXct("2024-01-01", "UTC") + 3600 * 1:300, z = runif(300)
  )
  data$shop <- c("once", sample(letters[1:3], 299, TRUE))
  data$y <- sin(2 * pi * (data$row %% 24) / 24) + rnorm(300, sd = 0.2)
  dated <- staged(y ~ ., data, TRUE, c("dateParts", "oneHot"), folds = 3, mtry = 5)
  expect_gt(reported(dated)$metrics[["r_squared"]], 0.7)
  expect_identical(reported(dated)$features$feature[1], "at")
  expect_s3_class(
    staged(y ~ ., cbind(data, k = 1), TRUE, list(scale = c("k", "z"))), "smelt_pipeline"
  )

  chosen <- staged(
    mpg ~ . + log(hp), mtcars, preProcess = "center", select = function(x, y) "wt",
    monotone = c(qsec = 1)
  )
  expect_identical(predict(chosen, mtcars["wt"]), predict(chosen, mtcars))
  expect_smelt_error(staged(mpg ~ ., mtcars, monotone = c(weight = 1)), "weight", "data")

  x <- unname(as.matrix(mtcars[-1]))
  unnamed <- staged(x, mtcars$mpg, preProcess = "scale", select = list(k = 2))
  named <- staged(mtcars[-1], mtcars$mpg, preProcess = "scale", select = list(k = 2))
  expect_close(predict(unnamed, x), predict(named, mtcars))
})

test_that("a constraint that a term or a quantile could undo is refused", {
  for (fit in list(smelt::randomForest, smelt::fit_pipeline)) {
    expect_smelt_error(
      fit(mpg ~ wt + I(wt^2), mtcars, monotone = c(wt = 1)), "I\\(wt\\^2\\)", "argument"
    )
    expect_smelt_error(
      fit(mpg ~ wt, mtcars, monotone = 1, keep_quantiles = TRUE), "Quantiles", "argument"
    )
  }
  withr::local_seed(1)
  forest <- smelt::randomForest(
    noise(300), rnorm(300), ntree = 50, monotone = c(a = 1), corr.bias = TRUE
  )
  ends <- predict(forest, data.frame(a = 0:50 / 50, b = 0.5), "interval")
  expect_gte(min(diff(as.matrix(ends))), -1e-12)
})

test_that("no argument passes in silence", {
  needs("generics", "survival")
  for (model in list(seeded_forest(mpg ~ ., mtcars, ntree = 30), staged(mpg ~ ., mtcars))) {
    for (report in list(summary, generics::glance, stats::fitted, stats::residuals)) {
      expect_smelt_error(report(model, newdata = mtcars), "newdata", "argument")
    }
    expect_smelt_error(generics::augment(model, new_data = mtcars), "newdata", "argument")
    expect_smelt_error(generics::augment(model, mtcars, type = "interval"), "type", "argument")
    expect_smelt_error(predict(model, mtcars, times = 1), "survival", "argument")
    expect_smelt_error(predict(model, mtcars, quantiles = 0.5), "quantile", "argument")
    expect_smelt_error(predict(model, mtcars, level = 0.5), "interval", "argument")
    expect_smelt_warning(predict(model, mtcars, cutoff = c(0.5, 0.5)), "cutoff")
    expect_smelt_error(
      smelt::partial_dependence(model, mtcars, "wt", list(wgt = 1:2)), "wgt", "argument"
    )
  }
  expect_smelt_error(
    smelt::randomForest(mpg ~ ., mtcars, splitrule = "gini"), "splitrule", "argument"
  )
  expect_smelt_warning(smelt::randomForest(mpg ~ ., mtcars, ntree = 2, classwt = 1:2), "classwt")
  expect_smelt_error(staged(mpg ~ ., mtcars, subset = cyl > 4), "subset", "argument")
  expect_smelt_error(staged(mpg ~ ., mtcars, preprocess_options = list(k = 3)), "none", "argument")
  expect_smelt_error(staged(mpg ~ ., mtcars, metric = "mae"), "folds", "argument")
  expect_smelt_error(staged(mpg ~ ., mtcars, weight = mtcars$wt), "weights", "argument")
  expect_smelt_error(staged(mpg ~ ., mtcars, select = list(groups = 1:32)), "groups", "argument")
})

test_that("names mean what positions mean, and a string names a column", {
  same <- function(a, b) {
    expect_identical(predict(withr::with_seed(1, a)), predict(withr::with_seed(1, b)))
  }
  same(
    smelt::tune_forest(data = mtcars, formula = mpg ~ ., ntree = 20),
    smelt::tune_forest(mpg ~ ., mtcars, ntree = 20)
  )
  for (fit in list(smelt::randomForest, smelt::fit_pipeline)) {
    same(
      fit(data = mtcars, formula = mpg ~ ., groups = "carb"), fit(mpg ~ ., mtcars, groups = carb)
    )
    same(
      fit(y = mtcars$mpg, x = mtcars[-1], weights = "wt"),
      fit(mtcars[-1], mtcars$mpg, weights = mtcars$wt)
    )
    expect_smelt_error(fit(mpg ~ ., mtcars, groups = "maker"), "maker", "argument")
  }
})
