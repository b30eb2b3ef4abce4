test_that("combined forests have the out-of-bag results of one large forest", {
  parts <- lapply(1:10, function(seed) {
    seeded_forest(mpg ~ ., mtcars, ntree = 3, keep.inbag = TRUE, proximity = TRUE, seed = seed)
  })
  forest <- do.call(smelt::combine, parts)
  all <- predict(forest, mtcars, predict.all = TRUE, nodes = TRUE)
  is_out <- forest$inbag == 0
  error <- function(trees) {
    mean(
      (rowMeans(replace(all$individual, !is_out, NA)[, 1:trees], na.rm = TRUE) - mtcars$mpg)^2,
      na.rm = TRUE
    )
  }
  expect_close(forest$oob.times, rowSums(is_out))
  expect_close(forest$predicted, rowSums(all$individual * is_out) / rowSums(is_out))
  expect_close(forest$mse[c(2, 6, 30)], c(error(2), error(6), error(30)))
  both <- is_out[1, ] & is_out[2, ]
  expect_close(
    forest$proximity[1, 2], mean(attr(all, "nodes")[1, both] == attr(all, "nodes")[2, both])
  )
})

test_that("importance and its standard error are those of all the trees", {
  singles <- lapply(
    1:12, function(seed) seeded_forest(Species ~ ., iris, ntree = 1, localImp = TRUE, seed = seed)
  )
  forest <- smelt::combine(
    do.call(smelt::combine, singles[1:5]), do.call(smelt::combine, singles[6:12])
  )
  by_tree <- vapply(singles, function(single) c(single$importance), numeric(20))
  expect_close(forest$importance, rowMeans(by_tree))
  expect_close(forest$importanceSD, sqrt((rowMeans(by_tree^2) - rowMeans(by_tree)^2) / 12)[1:16])
  local <- vapply(singles, function(single) c(single$localImportance), numeric(600))
  expect_close(forest$localImportance, rowMeans(local, na.rm = TRUE))
  expect_close(forest$err.rate[12, 1], mean(forest$predicted != iris$Species, na.rm = TRUE))
  expect_output(print(forest), "OOB estimate")
})

test_that("a grown forest carries on its error curves", {
  x <- iris[1:4]
  start <- smelt::randomForest(
    x, iris$Species, x[1:60, ], iris$Species[1:60], ntree = 5, keep.forest = TRUE
  )
  grown <- withr::with_seed(2, smelt::grow(start, 20))
  joined <- smelt::combine(start, withr::with_seed(2, update(start, ntree = 20)))
  expect_identical(grown$forest, joined$forest)
  expect_equal(grown$votes, joined$votes)
  expect_false(anyNA(grown$err.rate) || anyNA(grown$test$err.rate[, 1]))
  expect_equal(grown$err.rate[c(1:5, 25), ], joined$err.rate[c(1:5, 25), ])
  expect_identical(grown$test$predicted, predict(grown, x[1:60, ]))

  regression <- smelt::grow(
    smelt::randomForest(mpg ~ ., mtcars, ntree = 5, keep_quantiles = TRUE), 45
  )
  expect_close(regression$mse[50], mean((regression$predicted - mtcars$mpg)^2))
  expect_false(anyNA(predict(regression, type = "quantile")))
})

test_that("grow() is clear when the data are gone or changed", {
  forest <- (function(cars) smelt::randomForest(mpg ~ ., data = cars, ntree = 5))(mtcars)
  expect_smelt_error(smelt::grow(forest, 5), "call again")
  expect_equal(smelt::grow(forest, 5, data = mtcars)$ntree, 10)
  expect_smelt_error(smelt::grow(forest, 5, data = transform(mtcars, wt = 2 * wt)), "no longer")
})

test_that("forests from different rows align their columns, levels and classes", {
  first <- cbind(grouped, z = 1:60)
  second <- transform(first[60:2, 3:1], g = factor(g, c("c", "b", "a")))
  third <- data.frame(g = rep(c("d", "a"), 9), z = 1:18, y = rep(c(30, 0), 9) + 1:18 / 1e3)
  for (response in list(identity, function(y) factor(round(y)))) {
    parts <- lapply(list(first, second, third), function(x) {
      seeded_forest(x[names(x) != "y"], response(x$y), ntree = 10, mtry = 2, importance = TRUE)
    })
    expect_message(
      forest <- do.call(smelt::combine, parts), "different rows", class = "smelt_message"
    )
    new <- data.frame(g = c("a", "b", "c", "d"), z = 9)
    by_tree <- function(forest) {
      suppressWarnings(predict(forest, new, predict.all = TRUE))$individual
    }
    # A tree that never saw a level has no one leaf for it.
    is_seen <- cbind(matrix(new$g != "d", 4, 20), matrix(new$g %in% c("a", "d"), 4, 10))
    expect_identical(by_tree(forest)[is_seen], do.call(cbind, lapply(parts, by_tree))[is_seen])
    expect_smelt_error(predict(forest), "out-of-bag")
    expect_output(print(forest), "Number of trees: 30")
  }
  expect_smelt_error(smelt::combine(parts[[1]], seeded_forest(Species ~ ., iris)), "same type and")
})
