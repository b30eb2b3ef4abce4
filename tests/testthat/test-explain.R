# Shapley values by enumeration, where a feature that is left out is averaged over both children.
# With `pairs`, the interactions of the first feature with the others.
enumerated_shap <- function(forest, x, row, leaf_value = identity, pairs = FALSE) {
  expected <- function(tree, counts, known, node = 1) {
    column <- tree[node, "split var"]
    if (column == 0) {
      return(leaf_value(tree[node, "prediction"]))
    }
    is_left <- x[[column]] <= tree[node, "split point"]
    left <- expected(tree, counts * is_left, known, tree[node, "left daughter"])
    right <- expected(tree, counts * !is_left, known, tree[node, "right daughter"])
    share <- if (known[column]) is_left[row] else sum(counts * is_left) / sum(counts)
    share * left + (1 - share) * right
  }
  sets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), ncol(x))))
  worth <- rowMeans(vapply(seq_len(forest$ntree), function(k) {
    apply(sets, 1, expected, tree = smelt::getTree(forest, k), counts = forest$inbag[, k])
  }, numeric(nrow(sets))))
  if (pairs) {
    worth <- (worth[sets[, 1]] - worth[!sets[, 1]]) / 2
    sets <- sets[sets[, 1], -1]
  }
  vapply(seq_len(ncol(sets)), function(column) {
    without <- !sets[, column]
    weights <- 1 / (ncol(sets) * choose(ncol(sets) - 1, rowSums(sets[without, ])))
    sum(weights * (worth[!without] - worth[without]))
  }, 1)
}

untidy <- transform(airquality, Month = factor(Month), Day = factor(Day))

test_that("SHAP values equal the enumeration of all subsets", {
  x <- mtcars[c("wt", "hp", "cyl", "qsec")]
  forest <- seeded_forest(x, mtcars$mpg, ntree = 4, nodesize = 2, keep.inbag = TRUE)
  shap <- smelt::shap_values(forest, x, interactions = TRUE)
  for (row in c(1, 15, 20)) {
    expect_close(shap$values[row, ], enumerated_shap(forest, x, row), 1e-8)
    expect_close(shap$interactions[row, 1, -1], enumerated_shap(forest, x, row, pairs = TRUE), 1e-8)
  }
  expect_close(apply(shap$interactions, 1:2, sum), shap$values, 1e-8)
  expect_close(shap$interactions, aperm(shap$interactions, c(1, 3, 2)), 1e-8)
})

test_that("the SHAP values of each class equal the enumeration of all subsets", {
  x <- mtcars[c("wt", "hp", "qsec", "disp")]
  forest <- seeded_forest(x, factor(mtcars$carb), ntree = 3, keep.inbag = TRUE)
  shap <- smelt::shap_values(forest, x, interactions = TRUE)
  for (class in seq_along(forest$classes)) {
    theirs <- function(...) enumerated_shap(forest, x, 7, function(leaf) leaf == class, ...)
    expect_close(shap$values[7, , class], theirs(), 1e-8)
    expect_close(shap$interactions[7, 1, -1, class], theirs(pairs = TRUE), 1e-8)
  }
})

test_that("a row's SHAP values are the same alone and among many", {
  forest <- seeded_forest(Month ~ ., untidy, ntree = 20)
  new <- transform(untidy[rep(1:153, 2), ], Wind = replace(Wind, 2, NA))
  explain <- function(rows) suppressWarnings(smelt::shap_values(forest, new[rows, ], TRUE))
  all <- explain(1:306)
  for (rows in list(2, 5:12, 290:306)) {
    some <- explain(rows)
    expect_identical(some$values, all$values[rows, , , drop = FALSE])
    expect_identical(some$interactions, all$interactions[rows, , , , drop = FALSE])
    expect_identical(some$baseline, all$baseline)
  }
})

test_that("SHAP values add up to every kind of prediction", {
  needs("survival")
  new <- transform(untidy[1:20, ], Wind = replace(Wind, 2, NA))
  total <- function(forest) {
    shap <- suppressWarnings(smelt::shap_values(forest, new))
    t(t(apply(shap$values, setdiff(seq_along(dim(shap$values)), 2), sum)) + shap$baseline)
  }
  predicted <- function(...) suppressWarnings(predict(..., newdata = new))
  for (forest in list(
    seeded_forest(Temp ~ ., untidy, ntree = 30, corr.bias = TRUE),
    seeded_forest(survival::Surv(Temp, Wind > 8) ~ Ozone + Day + Month, untidy, ntree = 30)
  )) {
    expect_close(total(forest), predicted(forest), 1e-6)
  }
  forest <- seeded_forest(Month ~ ., untidy, ntree = 30, nodesize = 10)
  expect_close(total(forest), unclass(predicted(forest, type = "prob")), 1e-6)
})

test_that("SHAP values add up on trees over 100 deep", {
  x <- as.data.frame(diag(130))
  forest <- suppressWarnings(
    seeded_forest(x, 1:130, ntree = 1, mtry = 130, nodesize = 1, replace = FALSE, sampsize = 130)
  )
  expect_equal(smelt::treesize(forest), 130)
  shap <- smelt::shap_values(forest, x)
  expect_close(rowSums(shap$values) + shap$baseline, predict(forest, x), 1e-7)
})

test_that("partial dependence equals a loop over predict()", {
  new <- list(untidy, transform(untidy, Wind = replace(Wind, 2, NA)))
  for (formula in c(Temp ~ ., cut(Temp, 3) ~ . - Temp)) {
    forest <- seeded_forest(formula, untidy, ntree = 20)
    type <- if (forest$type == "regression") "response" else "prob"
    for (data in new) {
      ours <- function(...) suppressWarnings(smelt::partial_dependence(forest, data, ..., grid = 3))
      at <- function(point) {
        as.matrix(
          unclass(suppressWarnings(predict(forest, replace(data, names(point), point), type)))
        )
      }
      pair <- ours(c("Ozone", "Month"))
      points <- unique(as.data.frame(pair)[1:2])
      means <- lapply(seq_len(nrow(points)), function(row) colMeans(at(points[row, ])))
      expect_close(pair$.pred, do.call(rbind, means), 1e-6)
      curves <- ours("Ozone", individual = TRUE)
      expect_close(
        curves$.pred[curves$Ozone == curves$Ozone[2]], t(at(list(Ozone = curves$Ozone[2]))), 1e-6
      )
    }
  }
})

test_that("importance on new rows is the rise in the metric under a shuffle", {
  train <- iris[c(TRUE, FALSE), ]
  new <- iris[c(FALSE, TRUE), ]
  forest <- seeded_forest(Species ~ ., train, ntree = 50)
  brier <- function(x) sum((predict(forest, x, "prob") - diag(3)[new$Species, ])^2) / 150
  rise <- function(columns) {
    brier(replace(new, columns, new[withr::with_seed(1, sample(75)), columns])) - brier(new)
  }
  petals <- c("Petal.Length", "Petal.Width")
  ours <- withr::with_seed(
    1, smelt::feature_importance(forest, new, groups = list(petals), repeats = 1)
  )
  expect_identical(ours$feature[1], "Petal.Length + Petal.Width")
  expect_close(ours$importance, lapply(strsplit(ours$feature, " + ", fixed = TRUE), rise), 1e-6)
  expect_match(
    smelt::feature_importance(forest, train, groups = 0.9)$feature[1], "Length \\+ Petal"
  )
})

test_that("out-of-bag importance finds the signal of a rare class, with p-values that hold", {
  withr::local_seed(1)
  runs <- replicate(6, {
    x <- as.data.frame(matrix(rnorm(600 * 25), 600))
    forest <- smelt::randomForest(x, factor(runif(600) < plogis(2.5 * x$V1 - 4)), ntree = 150)
    found <- smelt::feature_importance(forest, x)
    found$p_value[match(names(x), found$feature)]
  })
  expect_lt(max(runs[1, ]), 0.01)
  expect_lt(mean(runs[-1, ] < 0.05), 0.08)
})

test_that("explanations say what they lack", {
  forest <- seeded_forest(iris[1:4], iris$Species, ntree = 20)
  expect_smelt_error(smelt::shap_values(forest), "newdata", "argument")
  expect_smelt_error(smelt::feature_importance(forest, iris[1:9, 1:4] / 2), "response", "argument")
  expect_smelt_error(smelt::partial_dependence(forest, iris, "petal"), "petal", "argument")
  withr::local_options(smelt.max_bytes = 1e5)
  expect_smelt_error(smelt::shap_values(forest, iris, interactions = TRUE), "SHAP", "size")
})

test_that("every explanation and report can be drawn", {
  needs("ggplot2")
  withr::local_pdf(NULL)
  forest <- seeded_forest(Month ~ ., untidy, ntree = 30)
  shap <- smelt::shap_values(forest, untidy)
  steps <- ggplot2::layer_data(ggplot2::autoplot(shap, row = 3, class = "5", top = 3), 2)
  expect_close(steps$xend[1], predict(forest, untidy[3, ], "prob")[, "5"], 1e-6)
  dependence <- function(...) smelt::partial_dependence(forest, untidy, ..., grid = 4)
  plots <- list(
    ggplot2::autoplot(shap), ggplot2::autoplot(shap, feature = "Day"),
    ggplot2::autoplot(dependence("Temp", individual = TRUE)), ggplot2::autoplot(dependence("Day")),
    ggplot2::autoplot(dependence(c("Temp", "Day"))), ggplot2::autoplot(
      smelt::feature_importance(forest, untidy)
    ),
    ggplot2::autoplot(forest, type = "roc"), ggplot2::autoplot(forest, type = "calibration"),
    ggplot2::autoplot(withr::with_seed(1, smelt::tune_forest(mpg ~ ., mtcars)), type = "tuning")
  )
  for (plot in plots) {
    expect_silent(print(plot))
  }
})

test_that("a summary does not rank noise first for having many values", {
  withr::local_seed(1)
  data <- data.frame(flag = runif(600) < 0.5, noise = rnorm(600), more = rnorm(600))
  data$y <- 0.7 * data$flag + rnorm(600)
  forest <- smelt::randomForest(y ~ ., data, ntree = 200)
  expect_false(names(which.max(smelt::importance(forest)[, 1])) == "flag")
  state <- .Random.seed
  expect_identical(summary(forest)$features$feature[1], "flag")
  expect_identical(.Random.seed, state)
  expect_output(summary(smelt::fit_pipeline(y ~ ., data, ntree = 200)), "importance\n flag")
})

test_that("SHAP values of a few large trees add up, and are the same on any threads", {
  withr::local_seed(1)
  x <- data.frame(a = runif(12000), b = runif(12000), shop = factor(sample(90, 12000, TRUE)))
  forest <- smelt::randomForest(x, x$a + rnorm(12000), ntree = 5, nodesize = 1)
  on_threads <- function(threads, rows) {
    withr::with_options(list(smelt.threads = threads), smelt::shap_values(forest, x[rows, ]))
  }
  shap <- on_threads(1, 1:3)
  expect_identical(on_threads(2, 1:3), shap)
  expect_identical(on_threads(2, 1:40)$values[1:3, ], shap$values)
  expect_close(rowSums(shap$values) + shap$baseline, predict(forest, x[1:3, ]))
})

test_that("a column named y does not stand in for a formula's response", {
  cars <- cbind(mtcars, y = 0)
  forest <- seeded_forest(mpg ~ wt + hp, cars[1:20, ], ntree = 20)
  expect_identical(smelt::assess(forest, cars[21:32, ])$predictions$.truth, cars$mpg[21:32])
})
