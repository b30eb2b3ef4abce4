test_that("trees that are cut short predict as those of a larger node size do", {
  withr::local_seed(1)
  # With one column, a seed gives the same splits at every size.
  x <- data.frame(a = runif(300))
  y <- x$a + rnorm(300)
  for (case in list(list(y = y), list(y = cut(y, 3), classwt = c(5, 1, 2)))) {
    arguments <- function(size) c(list(x, ntree = 30, nodesize_counts = "draws"), case, size)
    job <- do.call(forest_job, arguments(c(nodesize = 2)))
    sizes <- c(2, 7, 40, 1000)
    halves <- withr::with_seed(1, cut_totals(job, sizes))
    for (place in seq_along(sizes)) {
      forest <- do.call(seeded_forest, arguments(c(nodesize = sizes[place])))
      sums <- halves[[1]]$sums[[place]] + halves[[2]]$sums[[place]]
      expect_close(
        sums / (halves[[1]]$times + halves[[2]]$times), forest[["votes"]] %||% forest$predicted
      )
    }
  }
})

test_that("a trial's value is about the out-of-bag loss of its forest", {
  withr::local_seed(1)
  x <- as.data.frame(matrix(runif(4000), ncol = 4))
  y <- factor(runif(1000) < x$V1)
  trials <- smelt::tune_forest(x, y, mtry = 2, sampsize = 1000, ntree = 1500)$tuning
  losses <- vapply(trials$nodesize, function(size) {
    forest <- smelt::randomForest(x, y, mtry = 2, nodesize = size, ntree = 1500)
    mean((forest$votes[, 2] - (y == "TRUE"))^2)
  }, 1)
  expect_gt(diff(range(losses)), 0.006)
  expect_close(trials$value, losses, 0.003)
})

test_that("a prepared job is tuned as tune_forest() tunes it", {
  job <- withr::with_seed(1, tune_job(forest_job(mpg ~ ., mtcars, ntree = 50)))
  forest <- withr::with_seed(1, smelt::tune_forest(mpg ~ ., mtcars, ntree = 50))
  expect_identical(job$tuning, forest$tuning)
  expect_identical(job$settings$nodesize, forest$tuning$nodesize[forest$tuning$chosen])
})

test_that("the trials of a few trees see a share of the rows, each with its own roles", {
  withr::local_seed(1)
  rows <- 30000
  id <- rep(seq_len(rows / 3), 3)
  x <- data.frame(row = seq_len(rows), shop = factor(sample(letters, rows, TRUE)))
  y <- factor(id %% 3 == 0)
  weights <- runif(rows / 3, 1, 2)[id] * (id %% 7 > 0)
  job <- forest_job(
    x, y, ntree = 10, groups = id, weights = weights, sampsize = c(5000, 2800), replace = FALSE
  )
  thinned <- trial_job(job)
  kept <- thinned$training$frame$data[[1]]
  expect_lt(length(kept), rows / 3)
  expect_identical(thinned$training$y, job$training$y[kept])
  expect_identical(thinned$training$roles$weights, job$training$roles$weights[kept])
  expect_true(all(table(id[kept]) == 3))
  sampling <- thinned$sampling
  expect_identical(sampling$weights[sampling$unit], thinned$training$roles$weights)
  expect_identical(sampling$stratum[sampling$unit], as.integer(y[kept]))
  expect_close(sampling$sizes / job$sampling$sizes, length(kept) / sum(weights > 0) * c(1, 1), 0.01)
  expect_identical(tune_job(job)$training, job$training)
})

test_that("the trials see every row of a forest of many trees, or with a rare class", {
  withr::local_seed(1)
  x <- data.frame(a = runif(20000))
  seen <- function(y, ...) trial_job(forest_job(x, factor(y), ...))$training$frame$rows
  expect_equal(seen(x$a > 0.5, ntree = 10), 5000)
  expect_equal(seen(x$a > 0.5, ntree = 40), 20000)
  expect_equal(seen(x$a > 0.99, ntree = 10), 20000)
})

test_that("trials on a share of the rows find what the whole table needs", {
  withr::local_seed(1)
  x <- matrix(runif(8000 * 16), ncol = 16)
  chosen <- function(y) subset(smelt::tune_forest(x, y, ntree = 6)$tuning, chosen)
  expect_equal(chosen(factor(x[, 1] > x[, 2]))$mtry, 16)
  noisy <- chosen(factor(runif(8000) < x[, 1]))
  expect_identical(c(noisy$nodesize, noisy$sampsize), c(25, 2400))
})
