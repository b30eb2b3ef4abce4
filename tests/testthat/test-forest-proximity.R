shared_leaves <- function(leaves, counted = TRUE) {
  leaves[!counted] <- NA
  pair <- function(a, b) mean(leaves[a, ] == leaves[b, ], na.rm = TRUE)
  shares <- outer(seq_len(nrow(leaves)), seq_len(nrow(leaves)), Vectorize(pair))
  `diag<-`(replace(shares, is.na(shares), 0), 1)
}

test_that("proximity is the share of trees in which two rows share a leaf", {
  grow <- function(...) seeded_forest(mpg ~ ., mtcars[1:25, ], ntree = 70, proximity = TRUE, ...)
  forest <- grow(keep.inbag = TRUE)
  leaves <- attr(predict(forest, mtcars, nodes = TRUE), "nodes")
  all_trees <- shared_leaves(leaves)
  expect_close(forest$proximity, shared_leaves(leaves[1:25, ], forest$inbag == 0))
  expect_close(grow(oob.prox = FALSE)$proximity, all_trees[1:25, 1:25])
  expect_close(grow(xtest = mtcars[26:32, ])$test$proximity, all_trees[26:32, c(26:32, 1:25)])
  expect_close(predict(forest, mtcars, proximity = TRUE)$proximity, all_trees)
  expect_identical(dim(predict(forest, mtcars[1:2, ] * NA, proximity = TRUE)$proximity), c(2L, 2L))
})

test_that("a sparse proximity holds each row's greatest values", {
  needs("Matrix")
  dense <- seeded_forest(Species ~ ., iris, ntree = 50, proximity = TRUE)$proximity
  forest <- seeded_forest(Species ~ ., iris, ntree = 50, proximity_top = 6)
  expect_s4_class(forest$proximity, "dgCMatrix")
  expected <- as.matrix(forest$proximity)
  greatest <- function(x) apply(x, 1, function(row) sort(row, decreasing = TRUE)[1:7])
  expect_close(greatest(expected), greatest(dense))
  expect_close(expected[expected > 0], dense[expected > 0])
  expect_true(all(rowSums(expected > 0) <= 7 & diag(expected) == 1))
  expect_close(smelt::outlier(forest), smelt::outlier(expected, iris$Species))
  expect_identical(dim(smelt::classCenter(iris[1:4], iris$Species, forest$proximity)), 3:4)
})

test_that("a dense proximity that can't fit is refused before any tree is grown", {
  withr::local_seed(1)
  x <- noise(1e5)
  state <- .Random.seed
  expect_smelt_error(smelt::randomForest(x, 2 * x$a, proximity = TRUE), "proximity_top", "size")
  expect_identical(.Random.seed, state)
})

test_that("outliers and prototypes match randomForest's", {
  needs("randomForest")
  forest <- seeded_forest(Species ~ ., iris, mtry = 4, proximity = TRUE)
  expect_equal(smelt::outlier(forest), randomForest::outlier(smelt::as_randomForest(forest)))
  expect_equal(smelt::outlier(forest$proximity), randomForest::outlier(forest$proximity))
  untied <- exp(-as.matrix(dist(iris[1:4] + withr::with_seed(1, runif(600, 0, 0.01)))))
  ours <- smelt::classCenter(iris[1:4], iris$Species, untied, 20)
  # randomForest picks at random among equally central rows.
  theirs <- withr::with_seed(1, replicate(200, {
    rowSums(randomForest::classCenter(iris[1:4], iris$Species, untied, 20) != ours)
  }))
  expect_equal(unname(apply(theirs, 1, min)), c(0, 0, 0))
  mixed <- smelt::classCenter(iris, iris$Species, untied)
  expect_identical(mixed$Species, factor(levels(iris$Species)))
})

test_that("the nearest rows are the first in order, with ties and missing values", {
  withr::local_seed(1)
  proximity <- matrix(sample(c(-2:6 / 6, -0, Inf, NA), 900, TRUE), 30)
  for (count in c(1, 12, 30)) {
    expected <- apply(proximity, 1, function(values) order(-values)[seq_len(count)])
    expect_identical(nearest_rows(proximity, count)$neighbour, c(expected))
  }
})
