# Weights and groups, for every method of the registry.

subject <- rep(1:30, each = 6)

subject_noise <- function(count) {
  as.data.frame(matrix(rnorm(30 * count), 30)[subject, ])
}

# A method sees the features in a form that it fits, and a target that rises with `signal`.
select_with <- function(method, x, signal, ..., is_class = TRUE) {
  selector <- selector_table[[method]]
  y <- if (identical(selector$outcomes, "survival")) {
    survival::Surv(exp(-signal), rep(1, length(signal)))
  } else if (is_class || !"numeric" %in% selector$outcomes) {
    factor(signal > 0)
  } else {
    signal
  }
  x[] <- lapply(x, switch(method,
    chisq = function(x) factor(x > 0),
    chisq_counts = function(x) x + 10,
    identity
  ))
  quick <- list(ntree = 60, max_runs = 15, rounds = 30)
  quick <- quick[names(quick) %in% names(selector$options)]
  withr::with_seed(1, do.call(smelt::select_features, c(list(x, y, method, ...), quick)))
}

test_that("every method passes over noise between subjects, and finds both kinds of effect", {
  needs("survival")
  withr::local_seed(1)
  x <- subject_noise(12)
  level <- rep(c(-1, 1), 15)[subject] * runif(30, 0.5, 1.5)[subject]
  between <- transform(x, V1 = level + V1 / 3)
  within <- transform(x, V1 = rnorm(180))
  varying <- 2 * within$V1 + level + rnorm(180, sd = 0.5)
  expect_gt(length(select_with("mutual_info", x, level, groups = 1:180)$selected), 6)
  for (method in names(selector_table)) {
    kept <- function(x, signal) select_with(method, x, signal, groups = subject)$selected
    expect_lte(length(kept(x, level)), 1, label = method)
    for (found in list(kept(between, level), kept(within, varying))) {
      expect_identical(found[1], "V1", info = method)
      expect_lte(length(found), 3, label = method)
    }
  }
})

test_that("every method follows the rows that have the weight", {
  needs("survival")
  withr::local_seed(1)
  x <- as.data.frame(matrix(rnorm(300 * 5), 300))
  is_heavy <- seq_len(300) <= 120
  signal <- ifelse(is_heavy, x$V1, x$V2) + rnorm(300, sd = 0.4)
  for (method in names(selector_table)) {
    weighted <- function(light) select_with(method, x, signal, weights = ifelse(is_heavy, 3, light))
    removed <- select_with(method, x[is_heavy, ], signal[is_heavy])$features
    expect_identical(weighted(0)$features, removed, info = method)
    expect_identical(weighted(1e-6)$features, removed, info = method)
    expect_identical(weighted(0.02)$selected, "V1", info = method)
  }
})

test_that("weights that undo an undersampling give the population's scores", {
  withr::local_seed(1)
  x <- as.data.frame(matrix(rnorm(6000 * 2), 6000))
  is_common <- seq_len(6000) > 1200
  y <- factor(ifelse(is_common, x$V1, x$V2) + rnorm(6000, sd = 0.5) > 0)
  rows <- seq_len(2400)
  for (method in c("pearson", "fisher", "auc", "rfsc", "info_gain", "mutual_info")) {
    population <- smelt::score_features(x, y, method)$score
    sample <- smelt::score_features(x[rows, ], y[rows], method, weights = 1 + 3 * is_common[rows])
    expect_lt(max(abs(sample$score - population)), population[1] / 6, label = method)
  }
})

test_that("weighted statistics are those of repeated rows, for the effective number of them", {
  needs("survival")
  weights <- rep(1:4, 8)
  cars <- transform(mtcars, cyl = factor(cyl), gear = factor(gear))
  all <- cars[rep(1:32, weights), ]
  rows <- sum(weights)^2 / sum(weights^2)
  score <- function(x, y, method) smelt::score_features(x, y, method, weights = weights)$score
  expect_close(score(cars$hp, cars$mpg, "pearson"), abs(cor(all$hp, all$mpg)))
  expect_close(score(cars$hp, cars$mpg, "spearman"), abs(cor(all$hp, all$mpg, method = "spearman")))
  share <- summary(lm(hp ~ cyl, cars, weights = weights))$r.squared
  expect_close(score(cars$hp, cars$cyl, "anova"), share / (1 - share) * (rows - 3) / 2)
  expect_close(score(cars$cyl, cars$hp, "fisher"), share / (1 - share))
  ranks <- kruskal.test(all$hp, all$cyl)$statistic
  expect_close(score(cars$hp, cars$cyl, "kruskal"), ranks / 79 * (rows - 1))
  table <- suppressWarnings(chisq.test(all$gear, all$cyl))$statistic
  expect_close(score(cars$gear, cars$cyl, "chisq"), table / 80 * rows)
  cox <- survival::coxph(survival::Surv(mpg, am) ~ gear, all, ties = "breslow", iter.max = 0)$score
  expect_close(score(cars$gear, survival::Surv(cars$mpg, cars$am), "cox"), cox / 80 * rows, 1e-8)
})

test_that("weighted linear models are those of repeated rows, and of lm()", {
  weights <- rep(1:3, 50)
  x <- transform(iris[2:4], Sepal.Width = replace(Sepal.Width, 1:9, NA))
  rows <- rep(1:150, weights)
  for (y in list(iris$Sepal.Length, iris$Sepal.Length > 6, iris$Species)) {
    lasso <- function(...) smelt::select_features(..., method = "lasso", lambda = 0.02)$coefficients
    expect_equal(lasso(x, y, weights = weights), lasso(x[rows, ], y[rows]), tolerance = 1e-6)
  }
  folds <- split(1:32, 1:4)
  cars <- transform(mtcars, w = carb)
  predicted <- unsplit(lapply(folds, function(test) {
    predict(lm(mpg ~ wt, cars[-test, ], weights = w), cars[test, ])
  }), rep(1:4, 8))
  ours <- smelt::select_features(mpg ~ wt, cars, folds = folds, model = "linear", weights = w)
  expect_close(ours$performance$mean, sqrt(weighted.mean((predicted - cars$mpg)^2, cars$w)), 1e-7)
})

test_that("a multinomial model without useful features gives the weighted shares of the classes", {
  task <- smelt:::new_task(rep(0:1, 3), gl(3, 2), list(weights = rep(c(1, 2, 5), each = 2)))
  odds <- exp(smelt:::fit_linear(task, 1)$scores[1, ])
  expect_close(odds / sum(odds), c(1, 2, 5) / 8, 1e-5)
})

test_that("p-values hold their level under weights and groups", {
  withr::local_seed(1)
  walk <- function() stats::ave(rnorm(180), subject, FUN = cumsum)
  spread <- rep(c(3, 1), c(30, 150))
  cases <- list(
    list(draw = function() rnorm(30)[subject], groups = subject),
    list(draw = function() factor(sample(3, 30, TRUE))[subject], groups = subject),
    list(draw = function() rbinom(180, 1, 0.05), groups = subject),
    list(draw = walk, groups = subject, weights = rlnorm(180)),
    list(draw = function() rnorm(180) * spread, weights = spread^2),
    list(draw = function() rlnorm(180, 0, 1.5), weights = runif(180))
  )
  for (case in cases) {
    x <- stats::setNames(as.data.frame(replicate(250, case$draw(), simplify = FALSE)), 1:250)
    found <- smelt::score_features(x, case$draw(), weights = case$weights, groups = case$groups)
    expect_lt(mean(found$p_value < 0.05, na.rm = TRUE), 0.09)
    expect_gt(min(found$p_value, na.rm = TRUE), 1e-4)
  }
})

test_that("a role is a vector or the name of a column", {
  cars <- transform(mtcars[c("mpg", "hp", "wt", "carb")], id = rep(1:16, 2))
  for (call in list(smelt::score_features, smelt::select_features)) {
    expected <- call(cars[-1], cars$mpg, weights = cars$carb, groups = cars$id)[1:2]
    same <- function(found) expect_identical(found[1:2], expected)
    same(call(cars[-1], cars$mpg, weights = "carb", groups = "id"))
    same(call(mpg ~ ., cars, weights = carb, groups = "id"))
    expect_smelt_error(call(mpg ~ ., cars, groups = "di"), "column", "argument")
    expect_smelt_error(call(mpg ~ ., cars, groups = rep(1, 32)), "two groups", "argument")
  }
})

test_that("a user's function gets the roles that it has arguments for", {
  weights <- mtcars$carb
  score <- function(fn, ...) smelt::score_features(mtcars["hp"], mtcars$mpg, fn, ...)
  mean_of <- function(x, y, weights) weighted.mean(x, weights)
  expect_close(score(mean_of, weights = weights)$score, weighted.mean(mtcars$hp, weights))
  sampled <- score(function(x, y) mean(x), weights = weights)
  expect_close(sampled$score, weighted.mean(mtcars$hp, weights), 0.02)
  expect_identical(score(function(x, y, groups) max(groups), groups = mtcars$cyl)$score, 3)
  expect_identical(score(stats::cor.test, groups = mtcars$cyl)$p_value, NA_real_)
  seen <- NULL
  rfe <- function(fit) smelt::select_features(mpg ~ hp, mtcars, "rfe", model = fit, weights = carb)
  rfe(function(x, y, weights) (seen <<- weighted.mean(y, weights)))
  expect_close(seen, weighted.mean(mtcars$mpg, weights))
  rfe(function(x, y) (seen <<- mean(y)))
  expect_close(seen, weighted.mean(mtcars$mpg, weights))
})

test_that("a shuffle keeps a group's rows together", {
  withr::local_seed(1)
  groups <- sample(rep(1:10, 1:10))
  donors <- smelt:::shuffled_rows(smelt:::new_task(groups, rnorm(55), list(groups = groups)))
  pairs <- unique(cbind(groups, groups[donors]))
  expect_identical(c(nrow(pairs), anyDuplicated(pairs[, 2])), c(10L, 0L))
  expect_false(all(pairs[, 1] == pairs[, 2]))
})
