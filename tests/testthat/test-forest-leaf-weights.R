# The core's weighted quantiles and concordance, against their definitions.

quantile_case <- function(nodesize) {
  withr::with_seed(1, {
    x <- data.frame(a = runif(400), b = sample(1:3, 400, TRUE))
    y <- x$a + rnorm(400)
    forest <- smelt::randomForest(x, y, ntree = 8, nodesize = nodesize)
    weights <- replace(runif(400, 0.5, 5), 1:40, 0)
  })
  leaves <- unname(attr(predict(forest, x, nodes = TRUE), "nodes"))
  storage.mode(leaves) <- "integer"
  training <- list(leaves = leaves, responses = y, in_bag_only = NULL, slope = 1, weights = weights)
  list(x = x, forest = forest, training = training)
}

# Meinshausen's weights of the training rows, for one of them as a new row or without itself.
neighbour_weights <- function(training, row, without = integer()) {
  weights <- replace(training$weights, without, 0)
  shared <- (training$leaves == rep(training$leaves[row, ], each = length(weights))) * weights
  shared <- shared[, colSums(shared) > 0, drop = FALSE]
  drop(shared %*% (1 / colSums(shared))) / ncol(shared)
}

weighted_quantiles <- function(values, weights, levels) {
  running <- cumsum(weights[order(values)])
  sort(values)[vapply(levels, function(level) which(running >= level)[1], 0L)]
}

for (nodesize in c(10, 250)) {
  test_that(paste("weights weigh the responses within leaves of nodesize", nodesize), {
    case <- quantile_case(nodesize)
    training <- case$training
    y <- training$responses
    rows <- 41:70
    levels <- c(0.1013, 0.5017, 0.9011)
    expected <- function(is_left_out) {
      c(vapply(rows, function(row) {
        weighted_quantiles(y, neighbour_weights(training, row, row[is_left_out]), levels)
      }, levels))
    }
    pass <- new_rows(case$forest, case$x[rows, ])$pass
    expect_equal(call_core(rust_quantiles, pass, training, t(levels), NULL), expected(FALSE))
    own <- list(
      trees = list(), frame = NULL, leaves = training$leaves, rows = rows,
      out_of_bag = rep(as.raw(255), 50 * 8)
    )
    expect_equal(call_core(rust_quantiles, own, training, t(levels), NULL), expected(TRUE))

    # The same row twice has two truths. The first tied row takes the golden section of its levels.
    truth <- y[c(41, 41, 42)] + c(0, 1e-9, NA)
    pass <- new_rows(case$forest, case$x[c(41, 41, 42), ])$pass
    weights <- neighbour_weights(training, 41)
    expect_equal(
      call_core(rust_quantiles, pass, c(training, list(truth = truth)), NULL, NULL),
      c(sum(weights[y < y[41]]) + weights[41] * c((sqrt(5) - 1) / 2, 1), NA)
    )
  })
}

test_that("rows of a tiny weight set neither quantiles nor their ends", {
  case <- quantile_case(60)
  pass <- new_rows(case$forest, case$x[1:20, ])$pass
  with_weight <- function(weight) {
    training <- case$training
    training$responses[1:40] <- 10
    training$weights[1:40] <- weight
    call_core(rust_quantiles, pass, training, t(c(0.5, 0.99, 1)), NULL)
  }
  expect_equal(with_weight(1e-6), with_weight(0))
  expect_identical(max(with_weight(1)), 10)
})

test_that("a row with an unseen value has a level, which is the inverse of its quantile", {
  case <- quantile_case(30)
  expect_warning(pass <- new_rows(case$forest, data.frame(a = NA_real_, b = 1:3))$pass)
  truth <- call_core(rust_quantiles, pass, case$training, t(0.7), NULL)
  levels <- call_core(rust_quantiles, pass, c(case$training, list(truth = truth)), NULL, NULL)
  expect_equal(levels, rep(0.7, 3), tolerance = 0.02)
})

test_that("weighted concordance is the survival package's", {
  skip_if_not_installed("survival")
  withr::local_seed(1)
  risk <- round(rnorm(200), 1)
  y <- survival::Surv(ceiling(10 * rexp(200, exp(risk))), runif(200) < 0.7)
  weights <- rexp(200)
  oracle <- survival::concordance(y ~ risk, weights = weights, reverse = TRUE)$concordance
  for (scale in c(1e-200, 1, 1e200)) {
    expect_equal(call_core(rust_concordance, survival_targets(y), risk, weights * scale), oracle)
  }
})
