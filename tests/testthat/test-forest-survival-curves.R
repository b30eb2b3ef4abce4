censored_times <- function(time, end) survival::Surv(pmin(time, end), time <= end)

observed_curve <- function(y, times, weights = NULL) {
  summary(survival::survfit(y ~ 1, weights = weights), times, extend = TRUE)$surv
}

mean_curve <- function(forest, times, ...) {
  colMeans(predict(forest, type = "survival", times = times, ...))
}

test_that("a row's curve is survfit()'s of the training rows, by their shares of its leaves", {
  needs("survival")
  withr::local_seed(1)
  x <- data.frame(a = rnorm(300), b = rnorm(300))
  time <- rexp(300, exp(x$a))
  end <- rexp(300, 0.5)
  gap <- function(y) {
    forest <- seeded_forest(x, y, ntree = 30, keep.inbag = TRUE)
    leaves <- attr(predict(forest, x, nodes = TRUE), "nodes")
    max(vapply(1:10, function(row) {
      counts <- forest$inbag * (leaves == rep(leaves[row, ], each = 300))
      theirs <- observed_curve(y, forest$event_times, rowMeans(prop.table(counts, 2)))
      max(abs(predict(forest, x[row, ], "survival") - theirs))
    }, 1))
  }
  expect_lt(gap(censored_times(time, Inf)), 1e-12)
  expect_lt(gap(censored_times(ceiling(4 * time), pmin(floor(4 * end), 16))), 1e-12)
  expect_lt(gap(censored_times(time, end)), 0.01)
})

test_that("mean curves are true into the tail, and half of the events precede the median", {
  needs("survival")
  withr::local_seed(1)
  draw <- function() data.frame(a = rnorm(3000), b = rnorm(3000))
  x <- draw()
  new <- draw()
  times <- c(0.2, 1, 3, 8)
  for (end in list(Inf, rexp(3000, 0.2))) {
    forest <- seeded_forest(x, censored_times(rexp(3000, exp(x$a)), end), ntree = 40)
    truth <- colMeans(exp(-outer(exp(new$a), times)))
    expect_lt(max(abs(mean_curve(forest, times, newdata = new) - truth)), 0.02)
    expect_lt(predict(forest, data.frame(a = 2, b = 0), "survival", times = 50), 0.005)
    before <- stats::pexp(predict(forest, new, "time"), exp(new$a))
    expect_lt(abs(mean(before, na.rm = TRUE) - 0.5), 0.03)
  }
})

test_that("tied times give the true curve and median", {
  needs("survival")
  withr::local_seed(1)
  x <- data.frame(a = rnorm(3000), b = rnorm(3000))
  y <- censored_times(stats::rgeom(3000, 0.6) + 1, sample(6, 3000, TRUE))
  forest <- seeded_forest(x, y, ntree = 60)
  expect_lt(max(abs(mean_curve(forest, 0:4) - 0.4^(0:4))), 0.02)
  expect_equal(stats::median(predict(forest, type = "time")), 1)
})

test_that("mean curves follow Kaplan-Meier's on real rows, with weights and in folds", {
  needs("survival")
  follows <- function(model, y, times) {
    expect_lt(max(abs(mean_curve(model, times) - observed_curve(y, times))), 0.02)
  }
  data <- survival::veteran
  y <- survival::Surv(data$time, data$status)
  follows(seeded_forest(data[-(3:4)], y, ntree = 100), y, c(30, 100, 400))
  withr::local_seed(1)
  pipeline <- smelt::fit_pipeline(data[-(3:4)], y, preProcess = "targetEncode", ntree = 50)
  follows(pipeline, y, c(0, 30, 100, 400))

  data <- survival::mgus2
  x <- data[c("age", "sex", "hgb", "creat", "mspike")]
  y <- survival::Surv(data$futime, data$death)
  times <- c(12, 120, 266)
  follows(seeded_forest(x, y, ntree = 60), y, times)
  weights <- 1 + 2 * data$death
  forest <- seeded_forest(x, y, ntree = 60, weights = weights)
  found <- apply(predict(forest, x, "survival", times = times), 2, stats::weighted.mean, weights)
  expect_lt(max(abs(found - observed_curve(y, times, weights))), 0.02)
})

test_that("forests of different event times pool their rows, and keep each leaf's hazard", {
  needs("survival")
  withr::local_seed(1)
  y <- censored_times(rexp(600), rexp(600, 0.5))
  halves <- list(1:300, 301:600)
  stumps <- lapply(halves, function(rows) {
    x <- data.frame(a = rows)
    seeded_forest(x, y[rows], ntree = 1, replace = FALSE, sampsize = 300, minbucket = 300)
  })
  both <- suppressMessages(do.call(smelt::combine, stumps))
  row <- data.frame(a = 1)
  times <- both$event_times
  expect_lt(max(abs(predict(both, row, "survival") - observed_curve(y, times))), 0.015)
  risks <- vapply(halves, function(rows) {
    sum(summary(survival::survfit(y[rows] ~ 1), times, extend = TRUE)$cumhaz)
  }, 1)
  expect_close(predict(both, row, predict.all = TRUE)$individual, risks, 1e-8)
})

test_that("a forest of format 2 keeps its risks and gets curves, with or without its rows", {
  needs("survival")
  saved <- readRDS(testthat::test_path("fixtures", "saved-2.rds"))$survival
  forest <- saved$object
  is_in_bag <- matrix(rawToBits(forest$smelt$out_of_bag) == 0, ncol = forest$ntree)
  is_censored <- forest$y[, "status"] == 0
  bare <- forest
  bare["y"] <- list(NULL)
  for (k in seq_len(forest$ntree)) {
    tree <- tree_table(forest, k)
    rows <- which(is_in_bag[seq_along(is_censored), k] & is_censored)
    is_leaf <- is.na(tree$left)
    has_censored <- vapply(tree$leaf_censored, sum, 1) > 1e-12
    expect_identical(which(has_censored), sort(unique(forest$smelt$leaves[rows, k])))
    # Each leaf's shares give back the risk that was stored for it.
    for (tree in list(tree, tree_table(bare, k))) {
      risks <- Map(function(events, censored, times) {
        hazards <- events / rev(cumsum(rev(events + censored)))
        sum(hazards * colSums(outer(forest$event_times, times, `>=`)))
      }, tree$leaf_vector[is_leaf], tree$leaf_censored[is_leaf], tree$leaf_times[is_leaf])
      expect_close(unlist(risks), tree$prediction[is_leaf])
    }
  }
  expect_identical(predict(bare, saved$newdata), predict(forest, saved$newdata))
  expect_identical(
    predict(smelt::combine(forest), saved$newdata, "survival"),
    predict(forest, saved$newdata, "survival")
  )
})
