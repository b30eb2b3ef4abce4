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
