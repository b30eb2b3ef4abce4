# Copied rows flatter no figure, and rows that repeat by chance are left alone.

one_signal <- function(rows) {
  x <- as.data.frame(matrix(rnorm(8 * rows), rows))
  x$y <- x$V1 + rnorm(rows)
  x
}

copies_of <- function(x, y) {
  quietly(smelt::randomForest(x, y, ntree = 1))$smelt$training$roles[["copies"]]
}

test_that("copies flatter neither the error, nor importance, nor intervals", {
  withr::local_seed(1)
  data <- one_signal(400)
  new <- one_signal(3000)
  for (rows in list(c(1:400, 1:200), sample(400, replace = TRUE), rep(1:400, 4))) {
    for (select in list(NULL, list(k = 6))) {
      model <- smelt::fit_pipeline(y ~ ., data[rows, ], select = select, ntree = 150)
      ends <- predict(model, new, "interval")
      expect_close(reported(model)$metrics[["rmse"]], sqrt(mean((ends$fit - new$y)^2)), 0.1)
      expect_close(mean(new$y > ends$lower & new$y < ends$upper), 0.9, 0.05)
      found <- smelt::feature_importance(model, data[rows, ])
      expect_identical(found$feature[found$p_adjusted < 0.01], "V1")
    }
  }
})

test_that("the out-of-bag error of an oversampled class is that on new rows", {
  needs("caret")
  withr::local_seed(1)
  draw <- function(rows) transform(one_signal(rows), y = factor(y > 1.5))
  data <- draw(600)
  new <- draw(4000)
  sampled <- caret::upSample(data[1:8], data$y, yname = "y")
  for (sampsize in list(NULL, c(100, 100))) {
    forest <- smelt::randomForest(
      y ~ ., sampled, ntree = 100, sampsize = sampsize
    )
    missed <- mean(predict(forest, new)[new$y == "TRUE"] == "FALSE")
    expect_close(forest$confusion["TRUE", "class.error"], missed, 0.12)
  }
})

test_that("copies are found in real tables of rounded numbers", {
  needs("modeldata")
  withr::local_seed(1)
  for (data in list(iris, as.data.frame(modeldata::concrete))) {
    rows <- sample(nrow(data), replace = TRUE)
    copies <- copies_of(data[rows, -ncol(data)], data[rows, ncol(data)])
    expect_gt(sum(duplicated(copies)), 0.9 * sum(duplicated(rows)))
  }
})

test_that("rows that repeat by chance are no copies", {
  withr::local_seed(1)
  titanic <- as.data.frame(Titanic)
  titanic <- titanic[rep(seq_len(32), titanic$Freq), ]
  expect_null(copies_of(titanic[1:3], titanic$Survived))
  flags <- matrix(rbinom(12000, 1, 0.5), 1000)
  expect_null(copies_of(flags, factor(rowSums(flags) > 6)))
  labels <- as.data.frame(replicate(4, sample(letters[1:4], 600, TRUE)))
  expect_null(copies_of(predict(smelt::dummyVars(~., labels), labels), labels$V1 == labels$V2))
  doses <- data.frame(dose = sample(100, 300, TRUE) / 10)
  expect_null(copies_of(doses, log(doses$dose)))
  # Stores have continuous features, and their customers differ.
  stores <- one_signal(200)[sample(200, 600, TRUE), ]
  expect_null(copies_of(stores[1:8], factor(stores$y + rnorm(600) > 0)))
  expect_null(copies_of(stores[1:8], pmax(stores$y + rnorm(600), 0)))
})

test_that("oversampling still finds more of the rare class", {
  needs("caret", "randomForest")
  withr::local_seed(1)
  draw <- function(rows) transform(one_signal(rows), y = factor(y > 1.2))
  data <- draw(600)
  cases <- subset(draw(5000), y == "TRUE")
  sampled <- caret::upSample(data[1:8], data$y, yname = "y")
  recall <- function(grow) mean(predict(grow(y ~ ., sampled, ntree = 200), cases) == "TRUE")
  expect_close(recall(smelt::randomForest), recall(randomForest::randomForest), 0.05)
})

test_that("copies stay together in given folds, under weights and strata, and in rfcv()", {
  withr::local_seed(1)
  data <- transform(one_signal(200), y = gl(2, 100))[sample(rep(1:200, 3)), ]
  auc <- function(fit, ...) reported(fit(y ~ ., data, ntree = 60, ...))$metrics[["auc"]]
  found <- c(
    auc(smelt::fit_pipeline, select = list(k = 5), folds = split(1:600, 1:600 %% 3)),
    auc(smelt::fit_pipeline, select = list(k = 5), weights = runif(600, 1, 2)),
    auc(smelt::randomForest, weights = runif(600, 1, 2)),
    auc(smelt::randomForest, strata = 1:600 %% 2, sampsize = c(200, 200)),
    smelt::select_features(y ~ ., data, k = 5, folds = 3, metric = "auc")$performance$mean,
    smelt::rfcv(data[1:8], data$y, ntree = 30)$error.cv
  )
  expect_close(found, rep(0.5, length(found)), 0.12)
})

test_that("copies and rows of a group support no more levels than they are worth", {
  withr::local_seed(1)
  data <- one_signal(30)[rep(1:30, 10), ]
  forests <- list(
    smelt::randomForest(y ~ ., data, ntree = 100, keep_quantiles = TRUE),
    smelt::randomForest(y ~ ., data, ntree = 100, keep_quantiles = TRUE, groups = rep(1:30, 10))
  )
  for (forest in forests) {
    expect_smelt_error(predict(forest, data, "interval", level = 0.99), "there are 3", "object")
    expect_smelt_error(predict(forest, data, "quantile", quantiles = 0.01), "needs 99", "object")
  }
  unrelated <- smelt::randomForest(y ~ ., one_signal(600), ntree = 50, groups = rep(1:10, 60))
  expect_identical(nrow(predict(unrelated, data, "interval", level = 0.95)), 300L)
})

test_that("an oversampled class is found in a discrete table, and before target encoding", {
  needs("caret")
  withr::local_seed(1)
  y <- factor(rbinom(600, 1, 0.1))
  error <- function(data) smelt::randomForest(y ~ ., data, ntree = 60)$err.rate[[60, 1]]
  grades <- as.data.frame(matrix(sample(5, 3000, TRUE), 600))
  expect_close(error(caret::upSample(grades, y, yname = "y")), 0.5, 0.07)
  mixed <- data.frame(a = rnorm(600), shop = factor(sample(30, 600, TRUE)))
  mixed <- caret::upSample(mixed, y, yname = "y")
  expect_close(error(smelt::fit_transform(mixed, "targetEncode", outcome = "y")$data), 0.5, 0.07)
  # The common class repeats more by chance.
  expect_null(copies_of(grades[1:3], y))
})

test_that("large tables are judged as small ones are", {
  withr::local_seed(1)
  cells <- data.frame(a = sample(100, 30000, TRUE), b = sample(20, 30000, TRUE))
  y <- rnorm(30000)
  twice <- rep(1:30000, 2)
  expect_null(copies_of(cells[twice, ], rnorm(60000)))
  expect_null(copies_of(cells[twice, ], gl(2, 1, 60000)[sample(60000)]))
  expect_gt(mean(duplicated(copies_of(cells[twice, ], y[twice]))), 0.49)
  expect_identical(copies_of(data.frame(y)[twice, , drop = FALSE], gl(2, 1, 60000)), twice)
})
