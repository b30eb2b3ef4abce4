# Copied rows are no evidence for a feature, by whichever way it is scored or selected.

# 600 rows that are drawn from 200 of noise. `id` says from which.
resampled_noise <- function(draw = rnorm, y = rnorm(200)) {
  id <- sample(200, 600, replace = TRUE)
  list(x = as.data.frame(matrix(draw(200 * 20), 200))[id, ], y = y[id], id = id)
}

test_that("copies are taken as groups, for every kind of target", {
  needs("survival")
  withr::local_seed(1)
  targets <- list(rnorm(200), gl(2, 100), survival::Surv(rexp(200), rbinom(200, 1, 0.7)))
  for (y in targets) {
    data <- resampled_noise(y = y)
    for (weights in list(NULL, runif(200, 1, 3)[data$id])) {
      scores <- function(...) smelt::score_features(data$x, data$y, weights = weights, ...)
      expect_equal(scores(), scores(groups = data$id))
    }
    expect_lte(length(smelt::select_features(data$x, data$y)$selected), 1)
  }
})

test_that("no method finds features in resampled noise, and each finds a true one", {
  withr::local_seed(2)
  data <- resampled_noise()
  data$y <- data$y + data$x$V1
  for (method in c("auto", "spearman", "mutual_info", "mrmr", "jmi", "lasso", "rfe", "boosting")) {
    expect_identical(smelt::select_features(data$x, data$y, method)$selected, "V1", label = method)
  }
})

test_that("a pipeline, a recipe and caret's filter select as select_features() does", {
  needs("recipes", "caret")
  withr::local_seed(13)
  data <- resampled_noise(function(count) sample(3, count, TRUE), gl(2, 100))
  data$x$V1 <- data$x$V1 + as.integer(data$y)
  table <- cbind(data$x, y = data$y)
  alone <- smelt::select_features(y ~ ., table)
  expect_identical(alone$selected, "V1")
  pipeline <- smelt::fit_pipeline(y ~ ., table, select = "auto", ntree = 5, folds = 2)
  expect_equal(pipeline$selection$features, alone$features)
  step <- smelt::step_smelt_select(recipes::recipe(y ~ ., table), recipes::all_predictors())
  expect_named(recipes::bake(recipes::prep(step), NULL), c("V1", "y"))
  filter <- smelt::sbf_functions(p_value = 0.005)
  singly <- vapply(data$x, filter$score, 1, y = data$y)
  expect_named(which(filter$filter(singly, data$x, data$y)), "V1")
})

test_that("a user's test sees each copied row once, unless it takes groups", {
  withr::local_seed(4)
  data <- resampled_noise()
  once <- !duplicated(data$id)
  expected <- vapply(data$x[once, ], function(x) cor.test(x, data$y[once])$p.value, 1)
  found <- smelt::score_features(data$x, data$y, function(x, y) cor.test(x, y))
  expect_equal(found$p_value, unname(expected))
  counted <- smelt::score_features(data$x, data$y, function(x, y, groups) max(groups))
  expect_equal(unique(counted$score), sum(once))
})

test_that("rows that agree by chance, or that are declared independent, keep the textbook test", {
  withr::local_seed(5)
  x <- as.data.frame(lapply(c(a = 2, b = 3, c = 4, d = 4), \(n) factor(sample(n, 600, TRUE))))
  y <- factor(sample(2, 600, TRUE))
  expected <- vapply(x, function(x) chisq.test(x, y, correct = FALSE)$p.value, 1)
  expect_equal(smelt::score_features(x, y, "chisq")$p_value, unname(expected))
  doses <- data.frame(a = factor(sample(6, 1000, TRUE)), b = factor(sample(6, 1000, TRUE)))
  y <- round(rnorm(1000), 2)
  expected <- vapply(doses, function(x) anova(lm(y ~ x))$`Pr(>F)`[1], 1)
  expect_equal(smelt::score_features(doses, y, "anova")$p_value, unname(expected))
  data <- resampled_noise()
  expected <- vapply(data$x, function(x) cor.test(x, data$y)$p.value, 1)
  found <- smelt::score_features(data$x, data$y, "pearson", groups = 1:600)
  expect_equal(found$p_value, unname(expected))
})

test_that("copies among new rows add no evidence of importance", {
  withr::local_seed(6)
  training <- resampled_noise()
  forest <- seeded_forest(unique(training$x), training$y[!duplicated(training$id)], ntree = 30)
  new <- resampled_noise()
  importance <- function(...) {
    withr::with_seed(1, smelt::feature_importance(forest, new$x, new$y, ...))
  }
  expect_equal(importance(), importance(subjects = new$id))
  expect_true(all(importance()$std_error > importance(subjects = 1:600)$std_error))
})
