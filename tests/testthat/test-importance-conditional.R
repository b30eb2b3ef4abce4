# The p-value of feature_importance() asks what a feature adds to the others.

near <- function(z) 0.9 * z + sqrt(0.19) * rnorm(length(z))

with_proxy <- function(proxy = near, real = rnorm(500), effect = 2 * real) {
  data.frame(real, proxy = proxy(real), noise = rnorm(length(real)), y = effect + rnorm(real))
}

out_of_bag <- function(data, ...) {
  smelt::feature_importance(smelt::randomForest(y ~ ., data, ntree = 100, ...), data)
}

test_that("a proxy is not significant, and the feature that it stands for is", {
  withr::local_seed(1)
  id <- rep(1:200, each = 3)
  designs <- list(
    bags = function() out_of_bag(with_proxy()),
    classes = function() out_of_bag(transform(with_proxy(), y = factor(y + 2 * real > 0))),
    curved = function() {
      real <- rnorm(500)
      out_of_bag(with_proxy(function(z) near(z^2), real, 2 * real^2))
    },
    seasonal = function() {
      real <- runif(1000, 0, 5)
      season <- sin(2 * pi * real)
      out_of_bag(with_proxy(function(z) season + rnorm(z, 0, 0.5), real, 2 * season))
    },
    factor = function() out_of_bag(with_proxy(function(z) cut(near(z), c(-Inf, -1:1, Inf)))),
    missing = function() out_of_bag(with_proxy(function(z) replace(near(z), 1:50, NA))),
    weights = function() out_of_bag(with_proxy(), weights = c(0, runif(499, 0.3, 1))),
    groups = function() out_of_bag(with_proxy(real = rnorm(200))[id, ], groups = id),
    new = function() {
      smelt::feature_importance(smelt::randomForest(y ~ ., with_proxy(), ntree = 50), with_proxy())
    },
    folds = function() {
      data <- with_proxy()
      model <- smelt::fit_pipeline(y ~ ., data, select = list(k = 2), folds = 3, ntree = 30)
      smelt::feature_importance(model, data)
    }
  )
  for (design in names(designs)) {
    found <- designs[[design]]()
    found <- found[match(c("real", "proxy"), found$feature), ]
    expect_lt(found$p_value[1], 0.01, label = design)
    expect_gt(found$p_value[2], 0.01, label = design)
    expect_gt(found$importance[2] / found$std_error[2], 2.5, label = design)
  }
})

test_that("out of bag, a proxy's p-value holds its level", {
  withr::local_seed(1)
  p_values <- replicate(30, {
    found <- out_of_bag(with_proxy(real = rnorm(200))[-3])
    found$p_value[found$feature == "proxy"]
  })
  expect_lte(mean(p_values < 0.05), 0.1)
})

test_that("copies are significant only together, and print() says so", {
  withr::local_seed(1)
  data <- with_proxy(identity)
  forest <- smelt::randomForest(y ~ ., data, ntree = 100)
  alone <- smelt::feature_importance(forest, data)
  expect_gt(min(alone$p_value[1:2]), 0.01)
  expect_match(paste(utils::capture.output(alone), collapse = " "), "predict .*proxy.*`groups`")
  together <- smelt::feature_importance(forest, data, groups = list(c("real", "proxy")))
  expect_lt(together$p_value[1], 1e-10)
})

test_that("independent features keep the p-value of the plain shuffle", {
  withr::local_seed(1)
  found <- out_of_bag(transform(with_proxy(rnorm), y = y + 2 * proxy))
  expect_close(
    log(found$p_value),
    stats::pt(found$importance / found$std_error, 499, lower.tail = FALSE, log.p = TRUE)
  )
})
