# The core's unbiased importance, against its definition.

with_oob_impurity <- function(x, y, ...) {
  found <- NULL
  grow <- grow_trees
  testthat::local_mocked_bindings(grow_trees = function(frame, response, sampling, settings) {
    settings$oob_impurity <- TRUE
    grown <- grow(frame, response, sampling, settings)
    found <<- grown$importance$oob_impurity
    grown
  })
  forest <- smelt::randomForest(x, y, keep.inbag = TRUE, ...)
  list(forest = forest, importance = found)
}

# `predicted` gives a tree's leaf vectors, as leaves by the columns of `observed`.
defined_importance <- function(forest, x, observed, predicted, weights = rep(1, nrow(x))) {
  weights <- weights / mean(weights[weights > 0])
  importance <- set_names(numeric(ncol(x)), names(x))
  for (k in seq_len(forest$ntree)) {
    tree <- tree_table(forest, k)
    passes <- rows_by_node(tree, x)
    left_out <- passes * weights * (forest$inbag[, k] == 0)
    out <- crossprod(left_out, observed) / pmax(colSums(left_out), 1e-300)
    trust <- pmin(colSums(left_out), 1)
    in_bag <- 0 * out
    in_bag[is.na(tree$left), ] <- predicted(tree[is.na(tree$left), ])
    for (node in rev(which(!is.na(tree$left)))) {
      sides <- c(tree$left[node], tree$right[node])
      in_bag[node, ] <- tree$in_bag[sides] %*% in_bag[sides, , drop = FALSE] / tree$in_bag[node]
      agreement <- sum(diff(in_bag[sides, , drop = FALSE]) * diff(out[sides, , drop = FALSE]))
      decrease <- agreement * prod(trust[sides], tree$in_bag[sides]) / tree$in_bag[node]
      importance[tree$column[node]] <- importance[tree$column[node]] + decrease
    }
  }
  unname(importance) / forest$ntree
}

leaf_vectors <- function(leaves) do.call(rbind, leaves$leaf_vector)

signal_table <- function(rows) {
  x <- data.frame(a = runif(rows), b = runif(rows), id = factor(sample(40, rows, TRUE)))
  list(x = x, signal = x$a + x$b / 2 + rnorm(rows, sd = 0.1))
}

test_that("numbers and classes follow the definition, with and without weights", {
  withr::local_seed(1)
  case <- signal_table(600)
  for (weights in list(rep(1, 600), replace(runif(600), 1:50, 0))) {
    for (classes in c(1, 2, 3, 7)) {
      y <- if (classes == 1) case$signal else cut(rank(case$signal), classes)
      observed <- if (classes == 1) y else diag(classes)[y, ]
      given <- if (any(weights != 1)) weights
      found <- suppressWarnings(
        with_oob_impurity(case$x, y, ntree = 3, nodesize = 3, weights = given),
        classes = "smelt_warning"
      )
      expected <- defined_importance(found$forest, case$x, observed, leaf_vectors, weights)
      expect_equal(found$importance, expected, tolerance = 1e-6)
    }
  }
})

test_that("many classes follow the definition on average", {
  withr::local_seed(1)
  case <- signal_table(300)
  y <- cut(rank(case$signal), 20)
  found <- with_oob_impurity(case$x, y, ntree = 60, nodesize = 20)
  expected <- defined_importance(found$forest, case$x, diag(20)[y, ], leaf_vectors)
  expect_equal(found$importance, expected, tolerance = 0.1)
})

test_that("survival checks the leaves' hazards against martingale residuals", {
  needs("survival")
  withr::local_seed(1)
  case <- signal_table(300)
  y <- survival::Surv(ceiling(20 * rexp(300, exp(2 * case$signal - 2))), runif(300) < 0.7)
  scores <- residuals(survival::coxph(y ~ 1, ties = "breslow"), "martingale")
  found <- with_oob_impurity(case$x, y, ntree = 4)
  hazards <- function(leaves) leaves$prediction / length(found$forest$event_times)
  expect_equal(found$importance, defined_importance(found$forest, case$x, scores, hazards))
})

test_that("in every kind, noise scores about zero and a 0/1 signal ranks first", {
  needs("survival")
  withr::local_seed(1)
  scores <- replicate(12, {
    x <- data.frame(
      bin = rbinom(400, 1, 0.5), noise = runif(400), id = factor(sample(40, 400, TRUE))
    )
    y <- x$bin + rnorm(400)
    outcomes <- list(y, cut(y, 3), cut(rank(y), 10), survival::Surv(exp(y), runif(400) < 0.7))
    twin <- cbind(x, twin = abs(x$bin - (runif(400) < 0.2)))
    cbind(
      vapply(outcomes, function(y) with_oob_impurity(x, y, ntree = 30)$importance, numeric(3)),
      with_oob_impurity(twin, NULL, ntree = 30, proximity = FALSE)$importance[1:3]
    )
  })
  means <- apply(scores, 1:2, mean)
  expect_true(all(means[1, ] > 0))
  expect_lt(max(abs(t(means[2:3, ])) / means[1, ]), 0.3)
})

test_that("out-of-bag results from the shared leaves are those of a pass of their own", {
  withr::local_seed(1)
  case <- signal_table(1500)
  fields <- c("predicted", "votes", "err.rate", "mse", "oob.times")
  for (y in list(case$signal, cut(case$signal, 3), NULL)) {
    for (maxnodes in list(NULL, 20)) {
      fit <- function(grow, threads) {
        withr::with_seed(2, grow(
          case$x, y,
          ntree = 10, maxnodes = maxnodes, proximity = FALSE, num.threads = threads
        ))
      }
      shared <- fit(with_oob_impurity, 2)
      expect_identical(shared$importance, fit(with_oob_impurity, 1)$importance)
      own <- fit(smelt::randomForest, 1)
      expect_identical(unclass(shared$forest)[fields], unclass(own)[fields])
    }
  }
})
