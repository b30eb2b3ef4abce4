standardized <- function(x) {
  scale(as.matrix(x)) * sqrt(nrow(x) / (nrow(x) - 1))
}

greedy <- function(names, count, criterion) {
  chosen <- numeric()
  while (length(chosen) < count) {
    values <- vapply(setdiff(names, names(chosen)), criterion, 1, names(chosen))
    chosen <- c(chosen, values[which.max(values)])
  }
  chosen
}

# The criterion at each step of a given order.
along <- function(names, criterion) {
  vapply(stats::setNames(seq_along(names), names), function(step) {
    criterion(names[step], names[seq_len(step - 1)])
  }, 1)
}

# Newer versions want the tolerances elsewhere, and older ones only here.
by_glmnet <- function(...) {
  suppressWarnings(glmnet::glmnet(...))
}

picks <- function(selection) {
  stats::setNames(selection$features$score, selection$features$feature)[selection$selected]
}

test_that("mrmr and jmi match a greedy search on infotheo's information", {
  needs("infotheo")
  votes <- data_from("mlbench", "Soybean")
  x <- as.data.frame(lapply(votes[2:16], addNA))
  information <- function(a, b) infotheo::mutinformation(a, b)
  criteria <- list(
    mrmr = function(name, chosen) {
      information(x[name], votes$Class) - sum(
        vapply(x[chosen], information, 1, x[name])
      ) / max(length(chosen), 1)
    },
    jmi = function(name, chosen) {
      partners <- if (length(chosen) > 0) chosen else name
      sum(vapply(partners, function(other) information(x[c(name, other)], votes$Class), 1))
    }
  )
  for (method in names(criteria)) {
    ours <- smelt::select_features(votes[2:16], votes$Class, method, k = 5)
    expect_equal(picks(ours), along(ours$selected, criteria[[method]]), tolerance = 1e-10)
    expect_equal(picks(ours)[1:2], greedy(names(x), 2, criteria[[method]]), tolerance = 1e-10)
  }
})

test_that("the best k are the first chosen, though later scores are higher", {
  x <- data.frame(a = gl(2, 4), b = gl(2, 2, 8), c = gl(2, 1, 8))
  y <- factor(c(3, 1, 2, 2, 2, 2, 1, 1))
  all <- picks(smelt::select_features(x, y, "jmi", k = 3))
  expect_close(all, c(0.108, 0.801, 0.562), 1e-3)
  expect_identical(smelt::select_features(x, y, "jmi", k = 1)$selected, names(all)[1])
})

test_that("fisher_subset maximises Pillai's trace, or R squared", {
  x <- transform(mtcars[c("mpg", "wt", "hp", "qsec", "drat")], gear = factor(mtcars$gear))
  y <- factor(mtcars$cyl)
  terms <- function(names) stats::model.matrix(~., x[names])[, -1, drop = FALSE]
  pillai <- function(name, chosen) {
    values <- terms(c(chosen, name))
    if (ncol(values) == 1) summary(lm(values ~ y))$r.squared else summary(
      manova(values ~ y)
    )$stats[1, 2]
  }
  ours <- smelt::select_features(x, y, "fisher_subset", k = 6)
  expect_equal(picks(ours), greedy(names(x), 6, pillai), tolerance = 1e-6)
  explained <- function(name, chosen) summary(lm(mtcars$disp ~ terms(c(chosen, name))))$r.squared
  ours <- smelt::select_features(cbind(x, twin = x$wt), mtcars$disp, "fisher_subset", k = 6)
  expect_equal(picks(ours), along(ours$selected, explained), tolerance = 1e-6)
  ours <- smelt::select_features(x[1:5], mtcars$disp, "fisher_subset", k = 5)
  expect_equal(picks(ours), greedy(names(x)[1:5], 5, explained), tolerance = 1e-6)
})

test_that("elimination ranks as scikit-learn's does", {
  for (case in c(references("rfe_ols_scaled"), references("rfe_logistic_scaled"))) {
    expect_equal(smelt::select_features(case$x, case$y, "rfe")$features$rank, unname(case$values))
  }
})

test_that("logistic coefficients match scikit-learn's and glmnet's, on wide data too", {
  needs("glmnet")
  for (case in references("l2_coef")) {
    task <- smelt:::core_task(smelt:::new_task(case$x, case$y))
    fit <- smelt:::run_core(smelt:::rust_ridge, task, 10 / length(case$y), task = "")
    expect_close(fit$coefficients, case$values, 1e-7)
  }
  x <- withr::with_seed(1, matrix(rnorm(30 * 80), 30))
  y <- gl(3, 10)
  theirs <- by_glmnet(x, y, "multinomial", alpha = 0, lambda = 1 / 30, thresh = 1e-16)
  squares <- rowSums((as.matrix(do.call(cbind, theirs$beta)) * apply(x, 2, sd))^2) * 29 / 30
  expect_close(smelt::select_features(x, y, "rfe", step = 80)$features$score, squares, 1e-6)
})

test_that("elimination keeps a factor whole, by any model", {
  own <- list(
    fit = function(x, y) lm(y ~ ., x), importance = function(fit) drop1(fit)$`Sum of Sq`[-1],
    predict = predict
  )
  lone <- function(x, y) rev(vapply(x, function(x) summary(lm(y ~ x))$r.squared, 1))
  for (model in list("linear", "forest", own, lone)) {
    withr::local_seed(1)
    selection <- smelt::select_features(
      mixed, mixed_numbers, "rfe", k = 1, model = model, folds = 3
    )
    expect_identical(selection$features$feature, names(mixed))
    expect_identical(selection$selected, "s")
  }
})

test_that("the lasso matches scikit-learn", {
  lasso <- function(case) {
    smelt::select_features(case$x, case$y, "lasso", lambda = 10 / length(case$y))
  }
  for (case in references("l1_coef")) {
    expect_close(lasso(case)$coefficients, case$values, 1e-7)
  }
  for (case in references("l1_support")) {
    expect_identical(lasso(case)$features$kept, unname(case$values == 1))
  }
})

test_that("the lasso matches glmnet in each family, tall and wide", {
  needs("glmnet")
  withr::local_seed(1)
  for (shape in list(c(300, 12), c(60, 200))) {
    x <- matrix(rnorm(prod(shape)), shape[1]) + rnorm(shape[1])
    signal <- x[, 1] - x[, 2] + x[, 3] / 2 + rnorm(shape[1])
    targets <- list(
      gaussian = 50 + 3 * signal, binomial = factor(signal > 0),
      multinomial = cut(rank(signal), 3, labels = letters[1:3])
    )
    for (family in names(targets)) {
      for (lambda in c(0.1, 0.02)) {
        theirs <- by_glmnet(
          standardized(x), targets[[family]], family,
          lambda = lambda, standardize = FALSE, thresh = 1e-20, maxit = 1e7
        )
        theirs <- as.matrix(do.call(cbind, c(theirs$beta)))
        ours <- smelt::select_features(x, targets[[family]], "lasso", lambda = lambda)
        expect_close(ours$coefficients, theirs, 1e-5, info = family)
        expect_identical(ours$features$kept, unname(rowSums(abs(theirs)) > 1e-5))
      }
    }
  }
})

test_that("the lasso finds its own penalty", {
  withr::local_seed(1)
  x <- matrix(rnorm(200 * 500), 200)
  y <- x[, 1] - x[, 2] + x[, 3] + rnorm(200)
  for (target in list(y, y > 0, y * 1e-12)) {
    selected <- smelt::select_features(x, target, "lasso")$selected
    expect_setequal(selected[1:3], c("V1", "V2", "V3"))
    expect_lt(length(selected), 25)
    expect_length(smelt::select_features(x, target, "lasso", k = 40)$selected, 40)
  }
  expect_lt(length(smelt::select_features(x, rnorm(200), "lasso")$selected), 5)
})

test_that("weight is shared between features with like ridge coefficients", {
  shared <- function(delta) {
    smelt::select_features(synth[1:6], synth$cls, "lasso_shared", lambda = 0.05, delta = delta)
  }
  expect_close(shared(0.5)$coefficients, c(0.546, 0, -0.609, 0, 0.546, 0), 1e-3)
  expect_identical(shared(0.01)$selected, c("x1", "x3"))
})

test_that("boosting's importance matches scikit-learn's", {
  boosted <- function(case) withr::with_seed(1, smelt::select_features(case$x, case$y, "boosting"))
  for (case in references("gbdt_importance")) {
    features <- boosted(case)$features
    expect_close(features$score, case$values, 0.02)
    expect_true(all(features$kept[case$values >= 1 / 6]))
  }
  for (case in references("gbdt_rank")) {
    top <- sort(case$values[case$values <= 3])
    expect_identical(with(boosted(case)$features, feature[order(-score)])[top], names(top))
  }
})

test_that("Boruta confirms every relevant feature, and rejects noise", {
  withr::local_seed(1)
  x <- cbind(iris[1:4], as.data.frame(matrix(rnorm(150 * 8), 150)))
  selection <- smelt::select_features(x, iris$Species, "boruta")
  expect_setequal(selection$selected, names(iris)[1:4])
  expect_gte(sum(selection$features$reason == "rejected"), 7)
  hasty <- smelt::select_features(x, iris$Species, "boruta", max_runs = 2, ntree = 10)
  expect_identical(unique(hasty$features$reason), "tentative")
})

test_that("the lasso reaches its minimum on nearly collinear spectra", {
  needs("modeldata")
  x <- as.matrix(modeldata::meats[1:100])
  y <- modeldata::meats$fat
  lambda <- 1e-4
  beta <- c(smelt::select_features(x, y, "lasso", lambda = lambda)$coefficients)
  z <- standardized(x)
  slopes <- c(crossprod(z, y - mean(y) - z %*% beta)) / length(y)
  expect_gt(sum(beta != 0), 10)
  expect_close(slopes[beta != 0], lambda * sign(beta[beta != 0]), 1e-3)
  expect_lte(max(abs(slopes)), 1.001 * lambda)
})

test_that("on many rows, models of classes match glmnet's on any number of threads", {
  needs("glmnet")
  withr::local_seed(2)
  rows <- 5000
  x <- cbind(matrix(rnorm(rows * 5), rows) + rnorm(rows), rare = seq_len(rows) <= 20)
  signal <- x[, 1] - x[, 2] + 9 * x[, 6] + rnorm(rows)
  targets <- list(binomial = factor(signal > 0), multinomial = cut(signal, c(-Inf, -3, 0, Inf)))
  for (family in names(targets)) {
    for (lambda in c(0.05, 0.001)) {
      theirs <- by_glmnet(
        standardized(x), targets[[family]], family,
        lambda = lambda, standardize = FALSE, thresh = 1e-20, maxit = 1e7
      )
      ours <- lapply(1:2, function(threads) {
        withr::local_options(smelt.threads = threads)
        smelt::select_features(x, targets[[family]], "lasso", lambda = lambda)$coefficients
      })
      expect_close(ours[[1]], as.matrix(do.call(cbind, c(theirs$beta))), 1e-5, info = family)
      expect_identical(ours[[1]], ours[[2]])
    }
  }
})
