test_that("tied votes break the same way in every call and batch", {
  withr::local_seed(1)
  y <- factor(rep(c("few", "many"), c(90, 110)))
  forest <- smelt::randomForest(noise(200), y, ntree = 2)
  x <- noise(3000)
  state <- .Random.seed
  classes <- predict(forest, x)
  is_tied <- predict(forest, x, type = "prob")[, 1] == 0.5
  expect_gt(sum(is_tied), 500)
  expect_true(all(classes[is_tied] == "many"))
  expect_identical(predict(forest, x[7:1, ]), classes[7:1])
  expect_identical(.Random.seed, state)
})

test_that("types, cutoffs and out-of-bag results are as in randomForest", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 40)
  counts <- predict(forest, iris, type = "vote", norm.votes = FALSE)
  expect_true(all(rowSums(counts) == 40))
  expect_identical(predict(forest, iris, type = "prob", norm.votes = FALSE), counts / 40)
  expect_identical(predict(forest, iris, type = "class"), predict(forest, iris))
  cutoff <- c(0.31, 0.67, 0.02)
  expect_identical(
    as.integer(predict(forest, iris, cutoff = cutoff)), max.col(t(t(counts) / cutoff), "first")
  )
  expect_identical(predict(forest), forest$predicted)
  expect_identical(predict(forest, type = "prob"), forest$votes)

  expect_smelt_error(predict(forest, data = iris), "newdata")
  expect_smelt_error(predict(seeded_forest(mpg ~ ., mtcars), mtcars, type = "prob"), "type")
  expect_smelt_error(
    predict(seeded_forest(mpg ~ ., mtcars, keep.forest = FALSE), mtcars), "keep.forest"
  )
})

test_that("before calibration, quantiles follow Meinshausen's weights", {
  forest <- seeded_forest(mpg ~ ., mtcars, ntree = 30, keep_quantiles = TRUE, keep.inbag = TRUE)
  forest$smelt$adjustment$quantiles <- list(slope = 0, levels = smelt:::new_sample(numeric()))
  forest <- smelt:::add_checksum(forest)
  leaves <- attr(predict(forest, mtcars, nodes = TRUE), "nodes")
  probabilities <- c(0, 0.13, 0.52, 0.87, 1)
  expected <- function(row, trees, others) {
    shared <- t(leaves[others, trees]) == leaves[row, trees]
    weights <- colSums(shared / pmax(rowSums(shared), 1))
    y <- mtcars$mpg[others][weights > 0]
    reached <- cumsum(weights[weights > 0][order(y)]) / sum(weights)
    vapply(probabilities, function(p) sort(y)[which(reached >= p - 1e-12)[1]], 1)
  }
  new <- predict(forest, mtcars, type = "quantile", quantiles = probabilities)
  expect_close(t(new), lapply(1:32, expected, 1:30, 1:32))
  own <- predict(forest, type = "quantile", quantiles = probabilities)
  expect_close(t(own), lapply(1:32, function(row) expected(row, forest$inbag[row, ] == 0, -row)))
  expect_smelt_error(predict(seeded_forest(mpg ~ ., mtcars), mtcars, "quantile"), "keep_quantiles")
})

test_that("quantile intervals cover new responses", {
  withr::local_seed(1)
  x <- noise(4000)
  y <- 5 * x$a + rnorm(4000, sd = 0.2 + x$b)
  forest <- smelt::randomForest(
    x[1:2000, ], y[1:2000], ntree = 100, minbucket = 10, keep_quantiles = TRUE
  )
  bounds <- predict(forest, x[-(1:2000), ], type = "quantile", quantiles = c(0.1, 0.9))
  expect_close(mean(y[-(1:2000)] >= bounds[, 1] & y[-(1:2000)] <= bounds[, 2]), 0.8, 0.04)
})

test_that("an edited cutoff applies to new data, as in randomForest", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 20)
  expected <- predict(forest, iris, cutoff = c(0.3, 0.01, 0.6))
  expect_false(identical(predict(forest, iris), expected))
  forest$forest$cutoff <- c(0.3, 0.01, 0.6)
  expect_identical(predict(forest, iris), expected)
})

test_that("a vote that is cut short has the winner of the full count", {
  withr::local_seed(1)
  x <- noise(3000)
  forest <- smelt::randomForest(x[1:300, ], gl(3, 100), ntree = 120)
  votes <- predict(forest, x, "vote", norm.votes = FALSE)
  for (cutoff in list(rep(1, 3) / 3, c(0.1, 0.3, 0.6))) {
    scores <- votes / rep(cutoff, each = nrow(x))
    winners <- as.integer(predict(forest, x, cutoff = cutoff))
    expect_equal(scores[cbind(seq_along(winners), winners)], unname(apply(scores, 1, max)))
  }
})

test_that("a row alone is predicted as it is in a batch", {
  for (formula in list(Species ~ ., Sepal.Length ~ .)) {
    forest <- seeded_forest(formula, iris, ntree = 30)
    alone <- lapply(seq(1, 150, 7), function(row) predict(forest, iris[row, ]))
    expect_identical(do.call(c, alone), predict(forest, iris)[seq(1, 150, 7)])
  }
})

test_that("out-of-bag predictions take no path", {
  expect_smelt_error(predict(seeded_forest(Species ~ ., iris, ntree = 3), path = "out"), "path")
})

test_that("many rows of factors and missing values reach the leaves that a few do", {
  withr::local_seed(1)
  rows <- 1500
  levels <- function(count) factor(sample(c(seq_len(count), NA), rows, replace = TRUE))
  x <- data.frame(two = gl(2, 1, rows), few = levels(6), some = levels(20), many = levels(90))
  x$whole <- replace(stats::rpois(rows, 9), sample(rows, 99), NA)
  x$real <- stats::rnorm(rows)
  effects <- vapply(x, function(column) sin(as.numeric(column)), numeric(rows))
  y <- rowSums(effects, na.rm = TRUE)
  for (response in list(y, cut(y, 3))) {
    forest <- smelt::randomForest(x, response, ntree = 20)
    leaves <- function(rows) attr(predict(forest, x[rows, ], nodes = TRUE), "nodes")
    in_parts <- lapply(split(seq_len(rows), gl(30, 50)), leaves)
    expect_identical(leaves(seq_len(rows)), do.call(rbind, in_parts))
  }
})

test_that("a factor's labels match in any encoding, and its unused levels are passed over", {
  x <- data.frame(town = factor(rep(c("Z\u00fcrich", "Bern"), 20)))
  forest <- seeded_forest(x, factor(rep(c("east", "west"), 20)), ntree = 5)
  labels <- c("Basel", "Bern", iconv("Z\u00fcrich", "UTF-8", "latin1"))
  new <- data.frame(town = structure(3:2, levels = labels, class = "factor"))
  expect_no_warning(predicted <- predict(forest, new))
  expect_identical(as.character(predicted), c("east", "west"))
  expect_no_warning(predicted <- predict(forest, new[2, , drop = FALSE]))
  expect_identical(as.character(predicted), "west")
})
