# Simulations in which the truth is known.

columns_of <- function(count, draw) {
  stats::setNames(as.data.frame(replicate(count, draw(), simplify = FALSE)), paste0("V", 1:count))
}

normals <- function(rows, count) {
  columns_of(count, function() rnorm(rows))
}

test_that("p-values hold under skew, ties, sparse tables and rare classes", {
  needs("survival")
  withr::local_seed(1)
  draws <- list(
    levels = function() factor(sample(30, 400, TRUE, (1:30)^-1.5)),
    flag = function() rbinom(400, 1, 0.02), skewed = function() rlnorm(400, 0, 1.5),
    mostly_zero = function() rbinom(400, 1, 0.05) * rexp(400)
  )
  targets <- list(
    rare = seq_len(400) <= 8, skewed = draws$skewed(),
    survival = survival::Surv(rexp(400), rbinom(400, 1, 0.2))
  )
  for (draw in names(draws)) {
    x <- columns_of(400, draws[[draw]])
    for (target in names(targets)) {
      p_values <- stats::na.omit(smelt::score_features(x, targets[[target]])$p_value)
      label <- paste(draw, target)
      expect_lt(mean(p_values < 0.05), 0.09, label = label)
      expect_gt(min(p_values), 1e-5, label = label)
    }
  }
  counts <- columns_of(500, function() rnbinom(200, mu = 5, size = 1))
  expect_gt(min(smelt::score_features(counts, gl(2, 100), "chisq_counts")$p_adjusted), 0.05)
})

test_that("noise does not win by having many levels", {
  withr::local_seed(1)
  x <- cbind(normals(300, 3), many = factor(sample(100, 300, TRUE)))
  y <- runif(300) < plogis(1.5 * x$V1)
  for (method in c(
    "auto", "info_gain", "gain_ratio", "mutual_info", "mic", "srcf", "forest_gini", "mrmr", "jmi",
    "fisher_subset", "rfe", "boosting"
  )) {
    expect_identical(smelt::select_features(x, y, method, k = 1)$selected, "V1", info = method)
  }
})

test_that("boosting gives every column a gain beside a factor of many levels", {
  withr::local_seed(1)
  for (run in 1:25) {
    x <- cbind(normals(300, 3), many = factor(sample(30, 300, TRUE)))
    found <- smelt::select_features(x, runif(300) < plogis(1.5 * x$V1), "boosting")
    expect_false(anyNA(found$features$excess))
  }
})

test_that("the defaults keep next to nothing of noise, and a weak feature beside a strong one", {
  withr::local_seed(2)
  x <- normals(400, 30)
  y <- 4 * x$V1 + x$V2 + x$V3 + rnorm(400)
  for (method in c(
    "auto", "mutual_info", "mdl", "forest_gini", "forest_permutation", "mrmr", "jmi",
    "fisher_subset", "rfe", "lasso", "boosting"
  )) {
    expect_lte(length(smelt::select_features(x, rnorm(400), method)$selected), 1, label = method)
    kept <- smelt::select_features(x, y, method)$selected
    needed <- if (method %in% c("mutual_info", "mdl")) "V1" else c("V1", "V2", "V3")
    expect_true(all(needed %in% kept), info = method)
    expect_lte(length(kept), 6, label = method)
  }
})

test_that("elimination is not led astray by collinear noise", {
  withr::local_seed(1)
  x <- transform(normals(200, 2), celsius = rnorm(200, 15, 8))
  x$fahrenheit <- round(32 + 1.8 * x$celsius)
  for (run in 1:5) {
    kept <- smelt::select_features(x, x$V1 + x$V2 + rnorm(200), "rfe", k = 2)$selected
    expect_setequal(kept, c("V1", "V2"))
  }
})

test_that("distances between classes are not fooled by one row, or by a halved copy", {
  withr::local_seed(1)
  y <- seq_len(400) <= 20
  x <- data.frame(single = seq_len(400) == 400, shifted = rnorm(400) + 2 * y)
  expect_identical(smelt::score_features(x, y, "rfsc")$rank, 2:1)
  z <- rnorm(400)
  halves <- data.frame(half = factor(z > 0.5), z)
  expect_identical(smelt::score_features(halves, z + rnorm(400) > 0, "srcf")$rank, 2:1)
})

test_that("being missing counts as a value", {
  withr::local_seed(1)
  y <- gl(2, 100)
  is_known <- function() runif(200) < c(0.1, 0.6)[y]
  x <- cbind(normals(200, 3), tick = ifelse(is_known(), 1, NA))
  for (method in c("auto", "anova", "info_gain", "forest_permutation", "mrmr", "lasso", "boruta")) {
    expect_identical(smelt::select_features(x, y, method, k = 1)$selected, "tick", info = method)
  }
  x$V1[!is_known()] <- NA
  expect_setequal(smelt::select_features(x, y)$selected, c("V1", "tick"))
})

test_that("survival times get Cox's score test, or a forest", {
  needs("survival")
  x <- survival::veteran[c("trt", "celltype", "karno", "age")]
  y <- survival::Surv(survival::veteran$time, survival::veteran$status)
  fits <- lapply(x, function(x) summary(survival::coxph(y ~ x, ties = "breslow"))$sctest)
  found <- smelt::score_features(x, y)
  expect_close(found$score, lapply(fits, `[[`, "test"), 1e-8)
  expect_close(log(found$p_value), log(vapply(fits, `[[`, 1, "pvalue")), 1e-8)
  withr::local_seed(1)
  for (method in c("auto", "forest_permutation", "forest_gini", "rfe", "boruta")) {
    expect_identical(smelt::select_features(x, y, method, k = 1)$selected, "karno", info = method)
  }
  expect_gt(smelt::select_features(x, y, k = 1:2, folds = 3)$performance$mean[2], 0.6)
  expect_smelt_error(smelt::select_features(x, y, "lasso"), "survival", "argument")
  expect_smelt_error(smelt::score_features(x, survival::veteran$time, "cox"), "Surv", "argument")
})
