# Probabilities hold, by simulation and on held-out rows.

rare_cases <- function(rows) {
  x <- as.data.frame(matrix(rnorm(4 * rows), rows))
  x$y <- factor(runif(rows) < stats::plogis(1.3 * x$V1 - 2.4), labels = c("no", "yes"))
  x
}

log_loss <- function(y, shares) {
  -mean(log(pmax(unclass(shares)[cbind(seq_along(y), as.integer(y))], 1e-15)))
}

test_that("a pipeline's probabilities are as good as ranger's and the base rate", {
  needs("ranger", "modeldata")
  withr::local_seed(1)
  noise <- transform(rare_cases(1200), y = sample(y))
  two <- stats::setNames(as.data.frame(modeldata::two_class_dat), c("a", "b", "y"))
  for (data in list(noise, two, rare_cases(1200))) {
    is_new <- seq_len(nrow(data)) %% 2 == 0
    train <- data[!is_new, ]
    peer <- ranger::ranger(y ~ ., train, probability = TRUE, num.trees = 200, num.threads = 1)
    rates <- matrix(proportions(table(train$y)), sum(is_new), 2, byrow = TRUE)
    losses <- vapply(
      list(
        predict(smelt::fit_pipeline(y ~ ., train, ntree = 200), data[is_new, ], "prob"), rates,
        predict(peer, data[is_new, ], num.threads = 1)$predictions
      ),
      log_loss, 1,
      y = data$y[is_new]
    )
    expect_lt(losses[1], min(losses[-1]) + 0.01)
  }
})

test_that("that default changes no decision, even under a balanced sample", {
  withr::local_seed(1)
  train <- rare_cases(1500)
  new <- rare_cases(3000)
  sizes <- rep(min(table(train$y)), 2)
  for (replace in c(TRUE, FALSE)) {
    fit <- function(with, ...) {
      withr::with_seed(2, with(y ~ ., train, sampsize = sizes, replace = replace, ntree = 80, ...))
    }
    forest <- fit(smelt::randomForest)
    pipeline <- fit(smelt::fit_pipeline)
    for (type in c("response", "vote")) {
      expect_identical(predict(pipeline, new, type), predict(forest, new, type))
    }
    expect_gt(mean(predict(pipeline, new)[new$y == "yes"] == "yes"), 0.5)
    for (model in list(pipeline, fit(smelt::fit_pipeline, calibrate = TRUE))) {
      expect_close(mean(predict(model, new, "prob")[, "yes"]), mean(train$y == "yes"), 0.015)
      expect_close(reported(model)$metrics[["accuracy"]], mean(fitted(model) == train$y))
    }
    raw <- fit(smelt::fit_pipeline, calibrate = FALSE)
    expect_identical(predict(raw, new, "prob"), predict(forest, new, "prob"))
  }
  expect_smelt_error(fit(smelt::randomForest, calibrate = TRUE), "yes.* out of bag", "argument")
  expect_true(all(is.na(summary(forest)$metrics)))
  expect_identical(summary(forest)$features$feature[1], "V1")
})

test_that("a calibrated forest's own error is that of chance on noise", {
  withr::local_seed(1)
  errors <- replicate(120, {
    x <- matrix(rnorm(160), 40)
    forest <- smelt::randomForest(x, factor(rbinom(40, 1, 0.5)), ntree = 30, calibrate = TRUE)
    forest$err.rate[30, 1]
  })
  expect_close(mean(errors), 0.5, 0.03)
})

test_that("SHAP values and dependence are those of the calibrated probabilities", {
  withr::local_seed(1)
  for (rows in list(51:150, 1:150)) {
    data <- droplevels(iris[rows, ])
    for (fit in list(
      smelt::fit_pipeline, function(...) smelt::randomForest(..., calibrate = TRUE)
    )) {
      model <- fit(Species ~ ., data, ntree = 30)
      expected <- predict(model, data, "prob")
      shap <- expect_silent(smelt::shap_values(model, data, interactions = TRUE))
      expect_close(t(t(apply(shap$values, c(1, 3), sum)) + shap$baseline), expected)
      expect_close(apply(shap$interactions, c(1, 2, 4), sum), shap$values)
      expect_close(apply(shap$values, 1:2, sum), numeric(4 * nrow(data)))
      found <- smelt::partial_dependence(model, data, "Petal.Width", list(Petal.Width = 1.6))
      expect_close(
        found$.pred, colMeans(predict(model, transform(data, Petal.Width = 1.6), "prob"))
      )
    }
  }
})

test_that("a pipeline that has grown is calibrated on all its trees", {
  withr::local_seed(1)
  data <- rare_cases(400)
  grown <- smelt::grow(smelt::fit_pipeline(y ~ ., data, ntree = 10), 90)
  expect_close(grown$smelt$calibration$floor, 0.5 / mean(grown$forest$oob.times))
  expect_close(mean(predict(grown, type = "prob")[, "yes"]), mean(data$y == "yes"), 0.01)
})

test_that("through parsnip and mlr3, a node size is ranger's", {
  needs("parsnip", "mlr3", "ranger", "mlbench")
  withr::local_seed(1)
  data <- as.data.frame(mlbench::mlbench.waveform(600))
  peer <- ranger::ranger(classes ~ ., data, probability = TRUE, num.trees = 100, num.threads = 1)
  leaves <- mean(lengths(peer$forest$split.varIDs) + 1) / 2
  fit <- parsnip::fit(
    parsnip::rand_forest("classification", "smelt", trees = 100), classes ~ ., data
  )
  expect_close(mean(smelt::treesize(fit$fit)), leaves, 0.04)
  learner <- mlr3::lrn("classif.smelt", ntree = 100, predict_type = "prob")
  learner$train(mlr3::as_task_classif(data, target = "classes"))
  expect_close(mean(smelt::treesize(learner$model)), leaves, 0.04)
})

test_that("calibration finds the least penalised loss within its bounds, also without each fold", {
  withr::local_seed(1)
  for (case in 1:12) {
    rows <- sample(c(12, 200, 1100), 1)
    classes <- sample(2:5, 1)
    labels <- sample(classes, rows, TRUE)
    # Votes that mislead put the slopes on their bounds.
    lead <- sample(c(-3, 0, 1, 8), 1)
    odds <- exp(matrix(rnorm(rows * classes), rows) + lead * diag(classes)[labels, ])
    shares <- odds / rowSums(odds)
    # Rows that are alike are pooled.
    shares <- if (case %% 2 == 0) round(3 * shares) / 3 else shares
    weights <- runif(rows)
    folds <- 1 + (seq_len(rows) %% 5 > 0)
    votes <- list(
      shares = shares, classes = classes, labels = labels - 1, floor = 0.01, least_slope = 0.01,
      expected_slope = 1
    )
    found <- matrix(run_core(rust_calibrate, votes, weights, folds, 2, task = ""), ncol = 3)
    for (fit in 1:3) {
      own <- weights * (folds != fit - 1)
      counts <- colSums(own * diag(classes)[labels, ])
      offsets <- log(counts + 0.5) - log(colSums(own * shares) + 0.5)
      loss <- function(at) {
        scores <- at[1] * log(shares + 0.01) + at[2] * shares + rep(at[-(1:2)], each = rows)
        sum(own * (log(rowSums(exp(scores))) - scores[cbind(seq_len(rows), labels)])) +
          sum(c(1, 0.2, rep(1, classes)) * (at - c(1, 0, offsets - mean(offsets)))^2) / 2
      }
      lower <- c(0.01, 0, rep(-Inf, classes))
      best <- stats::optim(c(1, 0, offsets), loss, method = "L-BFGS-B", lower = lower)
      expect_true(all(found[, fit] >= lower))
      expect_lt(loss(found[, fit]), best$value + 1e-4)
    }
  }
})

test_that("calibrated votes follow their formula, each row by its fold's parameters", {
  withr::local_seed(1)
  rows <- 5000
  times <- rpois(rows, 3)
  votes <- prop.table(matrix(rexp(4 * rows), rows), 1) * times
  parameters <- cbind(matrix(runif(6, 0.1, 3), 3), matrix(rnorm(12), 3))
  model <- list(
    parameters = parameters[1, ], by_fold = parameters[-1, ], floor = 0.01,
    is_met = c(TRUE, FALSE, TRUE, TRUE)
  )
  folds <- as.double(sample(2, rows, TRUE))
  own <- parameters[folds + 1, ]
  shares <- votes / pmax(times, 1)
  odds <- (shares + 0.01)^own[, 1] * exp(own[, 2] * shares + own[, -(1:2)])
  odds[, 2] <- 0
  found <- calibrated_votes(list(votes = votes, times = times), model, folds)
  expect_equal(found, odds / rowSums(odds) * times, tolerance = 1e-12)
})
