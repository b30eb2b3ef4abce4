mixed_table <- function() {
  withr::with_seed(1, {
    x <- data.frame(
      number = runif(300), few = factor(sample(letters[1:4], 300, TRUE), letters[5:1]),
      many = paste("shop", sample(70, 300, TRUE)), flag = runif(300) < 0.5,
      grade = ordered(sample(5, 300, TRUE), 5:1), day = as.Date("2020-01-01") + sample(300)
    )
    signal <- x$number + (x$few == "b") + x$flag + as.integer(x$grade) / 3 + rnorm(300, sd = 0.3)
    for (column in c("number", "few", "many", "grade")) {
      x[[column]][sample(300, 30)] <- NA
    }
    list(x = x, signal = signal)
  })
}

# The mean over the trees of what `read` gives for each row's leaf, a row of the tree's table.
mean_from_tables <- function(forest, x, read) {
  by_tree <- lapply(seq_len(forest$ntree), function(k) {
    tree <- tree_table(forest, k)
    leaves <- max.col(rows_by_node(tree, x), "last")
    do.call(rbind, lapply(leaves, function(leaf) read(lapply(tree, `[[`, leaf))))
  })
  Reduce(`+`, by_tree) / forest$ntree
}

test_that("the tables of a regression forest give its predictions and in-bag counts", {
  case <- mixed_table()
  forest <- seeded_forest(case$x, case$signal, ntree = 5)
  for (field in c("prediction", "leaf_vector")) {
    means <- mean_from_tables(forest, case$x, function(leaf) leaf[[field]])
    expect_equal(c(means), unname(predict(forest, case$x)))
  }
  columns <- lapply(1:5, function(k) tree_table(forest, k)$column)
  expect_setequal(unlist(columns), c(names(case$x), NA))

  forest <- seeded_forest(case$x[-3], case$signal, ntree = 3, keep.inbag = TRUE)
  tree <- tree_table(forest, 3)
  expect_equal(tree$in_bag, colSums(rows_by_node(tree, case$x) * forest$inbag[, 3]))
  expect_equal(tree$prediction[1], weighted.mean(case$signal, forest$inbag[, 3]))
  expect_identical(class(tree), "data.frame")
})

test_that("the tables of a classifier give its shares, in the user's order of classes", {
  case <- mixed_table()
  for (breaks in list(c(-9, 1.5, 9), c(-9, -8, 1.2, 1.8, 9))) {
    y <- cut(case$signal, breaks)
    forest <- seeded_forest(case$x, y, ntree = 5, nodesize = 10)
    shares <- mean_from_tables(forest, case$x, function(leaf) leaf$leaf_vector)
    expect_identical(colnames(shares), levels(y))
    expect_equal(c(shares), c(predict(forest, case$x, "prob")))
    leaves <- subset(tree_table(forest), is.na(left))
    chosen <- mapply(`[[`, leaves$leaf_vector, as.character(leaves$prediction))
    expect_equal(chosen, vapply(leaves$leaf_vector, max, 0))
  }
})

test_that("the tables of a survival forest give its curves", {
  needs("survival")
  case <- mixed_table()
  forest <- seeded_forest(case$x, survival::Surv(exp(case$signal), 1:300 %% 3 > 0), ntree = 4)
  times <- forest$event_times
  shares <- function(field) {
    mean_from_tables(forest, case$x[1:20, ], function(leaf) {
      colSums(leaf[[field]] * outer(leaf$leaf_times, c(-Inf, times), `==`))
    })
  }
  events <- shares("leaf_vector")
  leaving <- events + shares("leaf_censored")
  expect_equal(unname(rowSums(leaving)), rep(1, 20))
  at_risk <- t(apply(leaving, 1, function(shares) rev(cumsum(rev(shares)))))
  curves <- t(apply(ifelse(events > 0, 1 - events / at_risk, 1), 1, cumprod))
  expect_equal(c(curves[, -1]), c(predict(forest, case$x[1:20, ], "survival")))
})

test_that("a tree of one leaf has a table, and a tree that is not there has none", {
  forest <- seeded_forest(Species ~ ., iris, ntree = 2, maxnodes = 1)
  expect_identical(tree_table(forest)$in_bag, 150)
  expect_smelt_error(tree_table(forest, 3), "k")
  expect_smelt_error(tree_table(iris), "object")
  expect_smelt_error(tree_table(seeded_forest(Species ~ ., iris, keep.forest = FALSE)), "no trees")
})
