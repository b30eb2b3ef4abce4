# Each method finds what its own question asks for.

noise_table <- function(rows, count) {
  as.data.frame(matrix(rnorm(rows * count), rows))
}

expect_keeps <- function(x, y, methods, true, others = 1, ...) {
  for (method in methods) {
    features <- smelt::select_features(x, y, method, ...)$features
    testthat::expect_true(all(features$kept[true]), info = method)
    testthat::expect_lte(sum(features$kept[-true]), others, label = method)
    testthat::expect_setequal(features$rank[features$kept], seq_len(sum(features$kept)))
  }
}

test_that("a partial test is the t test of lm(), or more cautious", {
  withr::local_seed(1)
  x <- as.data.frame(matrix(runif(2000 * 30), 2000) + runif(2000))
  y <- x$V1 + rowSums(x[3:10]) / 12 + runif(2000)
  task <- smelt:::with_responses(smelt:::new_task(x, y))
  ours <- smelt:::partial_log_p(task, 3:30, 1:2, "straight")
  theirs <- vapply(x[3:30], function(z) coef(summary(lm(y ~ z + x$V1 + x$V2)))["z", 4], 1)
  expect_equal(ours, unname(log(theirs)), tolerance = 0.05)
  expect_true(all(ours > log(theirs) - 0.01))
})

test_that("the test of a curve is that of a polynomial, and of a factor that of its levels", {
  withr::local_seed(1)
  x <- data.frame(matrix(runif(1003 * 20), 1003), level = gl(4, 1, 1003))
  y <- (x$X1 - 0.5)^2 + rnorm(1003, sd = 0.6)
  task <- smelt:::with_responses(smelt:::new_task(x, y))
  ours <- smelt:::partial_tests(task, task$frame, integer(), "curved")
  theirs <- vapply(x, function(z) anova(lm(y ~ if (is.factor(z)) z else poly(z, 4)))[1, 5], 1)
  ours <- c(ours[1:20, "curved"], ours[[21, "straight"]])
  expect_equal(ours, log(unname(theirs)), tolerance = 0.1)
})

test_that("a multivariate method finds two columns that work only as a difference", {
  withr::local_seed(1)
  x <- noise_table(300, 20)
  x$V2 <- x$V1 + 0.045 * x$V2
  y <- x$V1 - x$V2 + rnorm(300, sd = 0.02)
  methods <- c("lasso", "lasso_shared", "rfe", "fisher_subset", "jmi")
  expect_keeps(x, y, methods, 1:2)
  expect_keeps(x, y > 0, methods, 1:2)
  expect_keeps(x, y, methods, 1:2, groups = rep(1:50, 6), weights = runif(300))
  expect_keeps(x, y, c("lasso", "rfe"), 1:2, k = 2)
})

test_that("a method that can see an interaction finds one", {
  withr::local_seed(1)
  x <- noise_table(300, 8)
  y <- xor(x$V1 > 0, x$V2 > 0)
  expect_keeps(x, y, c("jmi", "boosting", "forest_permutation"), 1:2)
  expect_keeps(as.data.frame(lapply(x, function(x) factor(x > 0))), y, "jmi", 1:2)
  expect_keeps(x, y, "rfe", 1:2, model = "forest")
})

test_that("a method against redundancy drops copies and proxies", {
  withr::local_seed(1)
  methods <- c("mrmr", "jmi", "fisher_subset", "rfe", "lasso")
  x <- transform(noise_table(400, 8), V3 = V1, V4 = 32 - 1.8 * V1)
  y <- 3 * x$V1 + x$V2 + rnorm(400)
  expect_keeps(x, y, methods, 1:2, others = 0)
  expect_keeps(x, y, c("jmi", "rfe"), 1:2, others = 0, k = 2)
  expect_keeps(x, y, "auto", 1:4)
  x <- noise_table(500, 30)
  x[] <- Reduce(function(last, new) 0.8 * last + 0.6 * new, x, accumulate = TRUE)
  y <- x$V5 + x$V15 + x$V25 + rnorm(500)
  expect_keeps(x, y, methods, c(5, 15, 25))
  expect_keeps(x, y > 0, methods, c(5, 15, 25))
})

test_that("the default finds curves, and weak links beside a strong one, for any target", {
  needs("survival")
  withr::local_seed(1)
  x <- noise_table(600, 30)
  signals <- list(x$V1^2 + 1.5 * cos(2 * x$V2) + x$V3, 5 * x$V1 + 0.6 * rowSums(x[2:5]))
  for (case in 1:2) {
    true <- seq_len(c(3, 5)[case])
    y <- signals[[case]] + rnorm(600, sd = 0.5)
    times <- survival::Surv(exp(-y), runif(600) < 0.8)
    for (target in list(y, y > median(y), cut(rank(y), 3), times)) {
      expect_keeps(x, target, "auto", true, others = 2)
    }
    expect_keeps(x, y, "auto", true, k = length(true))
    expect_keeps(x, y, "auto", true, others = 2, groups = rep(1:60, 10), weights = runif(600))
  }
})

test_that("the default's figures say why a feature is kept", {
  withr::local_seed(1)
  x <- noise_table(400, 10)
  y <- 20 * x$V1 + x$V2 + x$V3^2 + rnorm(400)
  features <- smelt::select_features(x, y)$features
  expect_identical(features$link[1:3], c("alone", "beside others", "curved"))
  expect_identical(features$kept, features$p_adjusted < 0.05)
  limited <- smelt::select_features(x, y, p_value = 0.01)$features
  expect_identical(limited$p_value, smelt::score_features(x, y)$p_value)
})

test_that("the lasso and boosting find the features of a log-normal target", {
  withr::local_seed(1)
  x <- noise_table(500, 30)
  y <- exp(2 * (0.5 * rowSums(x[1:3]) + rnorm(500)))
  expect_keeps(x, y, c("lasso", "boosting"), 1:3)
  expect_keeps(exp(1.5 * x), y, c("lasso", "boosting"), 1:3)
  expect_true(smelt::select_features(x, y, "lasso")$normal_scores)
  expect_false(smelt::select_features(x, y, "lasso", lambda = 1)$normal_scores)
})

test_that("the further tests keep next to nothing of awkward noise", {
  withr::local_seed(1)
  subject <- rep(1:30, each = 5)
  cases <- list(
    function() list(exp(1.5 * noise_table(150, 10)), rlnorm(150, 0, 1.5)),
    function() list(noise_table(150, 10) > 1.8, seq_len(150) <= 6),
    function() list(noise_table(30, 10)[subject, ], rnorm(30)[subject], groups = subject),
    function() list(noise_table(150, 10), rnorm(150), weights = rlnorm(150))
  )
  for (case in cases) {
    select <- function() do.call(smelt::select_features, c(case(), method = "jmi"))
    kept <- replicate(40, length(select()$selected))
    expect_lte(sum(kept > 0), 5)
  }
})

test_that("a long table is searched for differences on some of its rows", {
  withr::local_seed(1)
  x <- transform(noise_table(12000, 4), V2 = V1 + V2 / 1000)
  expect_keeps(x, 1000 * (x$V1 - x$V2) + rnorm(12000), c("jmi", "fisher_subset"), 1:2)
})

test_that("a link that turns many times is found", {
  withr::local_seed(1)
  methods <- c("auto", "mrmr", "jmi")
  x <- noise_table(1000, 6)
  y <- sin(5 * x$V1) + 0.3 * x$V2 + rnorm(1000, sd = 0.3)
  expect_keeps(x, y, methods, 1:2)
  expect_keeps(x, y > 0, methods, 1:2)
  expect_keeps(x, y, methods, 1:2, groups = rep(1:100, 10), weights = runif(1000))
  x$V1 <- as.Date("2010-01-01") + sample(3650, 1000)
  expect_keeps(x, sin(2 * pi * as.numeric(x$V1) / 365) + rnorm(1000), methods, 1)
})

test_that("bins make no discovery of the groups' own slopes", {
  withr::local_seed(1)
  subject <- rep(1:30, each = 20)
  binned <- replicate(100, {
    x <- data.frame(time = rnorm(600))
    y <- rnorm(30)[subject] * x$time + rnorm(600, sd = 0.2)
    task <- smelt:::with_responses(smelt:::new_task(x, y, list(groups = subject)))
    smelt:::partial_tests(task, task$frame, integer(), "curved")[, "binned"]
  })
  expect_lte(sum(binned < log(0.05)), 9)
})

test_that("a recoding is not kept beside its original", {
  withr::local_seed(3)
  x <- transform(noise_table(500, 10), copy = V1, bin = cut(V1, 5))
  y <- 10 * x$V1 + 0.5 * x$V2 + 0.5 * x$V3^2 + rnorm(500)
  expect_keeps(x, exp(y / 4), c("mrmr", "jmi"), 1:3, others = 0)
  methods <- c("mrmr", "jmi", "fisher_subset", "lasso", "rfe")
  x <- noise_table(500, 2)
  for (proxy in list(exp(x$V1), cut(x$V1, 5), exp(x$V1) + rnorm(500, sd = 0.1))) {
    x$proxy <- proxy
    for (y in list(x$V1 > 0.5, 3 * x$V1 + rlogis(500) > 0)) {
      expect_keeps(x, y, methods, 1, others = 0)
    }
  }
})

test_that("a difference is found where values are missing", {
  withr::local_seed(2)
  methods <- c("jmi", "lasso", "rfe", "fisher_subset")
  x <- transform(noise_table(500, 6), V1 = 100 + 20 * V1, V2 = 100 + 20 * V1 + V2)
  y <- x$V2 - x$V1 + rnorm(500, sd = 0.3)
  x$V2[1:100] <- NA
  expect_keeps(x, y, methods, 1:2)
  x[] <- lapply(x, function(x) replace(x, sample(500, 50), NA))
  expect_keeps(x, y > 0, methods, 1:2)
  expect_keeps(x, x$V3 + rnorm(500), methods, 3, others = 0)
})

test_that("the bins of the marginal test are cut at the quintiles, and keep gaps", {
  withr::local_seed(1)
  x <- cbind(rnorm(53), rpois(53, 1), c(NA, Inf, -Inf, rexp(50)), c(1, 2, rep(NA, 51)), NA)
  expected <- apply(x, 2, function(x) {
    breaks <- quantile(x, (1:4) / 5, type = 1, na.rm = TRUE)
    as.integer(rowSums(outer(x, breaks, ">")))
  })
  expect_identical(binned_frame(matrix_frame(x))$data, expected)
})
