# Tables that are long enough for the threads to share each column.

tall_table <- function(rows = 40001) {
  withr::with_seed(1, data.frame(
    a = rnorm(rows), b = sample(50L, rows, TRUE), c = replace(runif(rows), sample(rows, 60), NA),
    shop = factor(sample(letters, rows, TRUE))
  ))
}

test_that("the threads change no bit of a fit or of its result", {
  x <- tall_table()
  for (method in list(c("center", "scale"), "medianImpute", "knnImpute", "targetEncode")) {
    results <- lapply(c(1, 2), function(threads) {
      withr::local_options(smelt.threads = threads)
      withr::with_seed(1, smelt::fit_transform(x, method, outcome = x$a + x$b))
    })
    expect_identical(results[[1]], results[[2]])
  }
})

test_that("every block of rows reaches the statistics and the result", {
  x <- tall_table()
  scaled <- predict(smelt::preProcess(x), x)
  expect_equal(c(as.matrix(scaled[1:3])), c(scale(x[1:3])))
  y <- x$a + x$b
  fit <- smelt::preProcess(x, "targetEncode", outcome = y, smoothing = 0)
  new <- transform(x[1:26, ], a = 100, shop = factor(letters))
  expect_equal(predict(fit, new)$shop, as.vector(tapply(y, x$shop, mean)))
})

test_that("a gap in the last row is filled, and complete columns keep their type", {
  x <- tall_table()[1:2]
  x$a[nrow(x)] <- NA
  filled <- predict(smelt::preProcess(x, "medianImpute"), x)
  expect_identical(filled$a[nrow(x)], median(x$a, na.rm = TRUE))
  expect_identical(filled$b, x$b)
})

test_that("the complete rows lend, and the nearest of them", {
  x <- tall_table()[1:3]
  fit <- smelt::preProcess(x, "knnImpute", k = 1)
  expect_identical(attr(fit$data, "row.names"), which(!is.na(x$c)))
  scaled <- scale(x)
  donors <- scaled[!is.na(x$c), ]
  gaps <- which(is.na(x$c))
  nearest <- vapply(gaps, function(row) {
    which.min((donors[, 1] - scaled[row, 1])^2 + (donors[, 2] - scaled[row, 2])^2)
  }, 1L)
  expect_equal(predict(fit, x)$c[gaps], unname(donors[nearest, 3]))
})

test_that("keys are matched as match() does", {
  withr::local_seed(1)
  for (rows in c(0, 1, 7, 60000)) {
    for (unit in c(1, 2^36 + 1)) {
      training <- unit * sample(rows + 1, rows, TRUE)
      expect_identical(smelt:::first_equal(training), match(training, training))
      for (count in c(0, 3, 20000)) {
        keys <- unit * sample(2 * rows + 2, count, TRUE)
        expect_identical(smelt:::match_keys(keys, training), match(keys, training))
      }
    }
  }
})
