test_that("every split gains as much as a brute-force search finds", {
  withr::local_seed(1)
  impurity <- function(y) {
    if (is.factor(y)) length(y) - sum(table(y)^2) / length(y) else sum((y - mean(y))^2)
  }
  least_impurity <- function(x, y) {
    cuts <- head(sort(unique(x)), -1)
    min(vapply(cuts, function(cut) impurity(y[x <= cut]) + impurity(y[x > cut]), 1), Inf)
  }
  x <- data.frame(smooth = rnorm(400), tied = rpois(400, 2), skewed = rlnorm(400, 0, 3))
  signal <- x$smooth + rnorm(400)
  for (y in list(signal, cut(signal, 2), cut(signal, 4))) {
    forest <- smelt::randomForest(x, y, ntree = 1, mtry = 3, maxnodes = 12, keep.inbag = TRUE)
    tree <- smelt::getTree(forest)
    members <- list(rep(1:400, forest$inbag))
    decreases <- numeric(3)
    for (node in which(tree[, "status"] != -1)) {
      rows <- members[[node]]
      column <- tree[node, "split var"]
      sides <- split(rows, x[rows, column] > tree[node, "split point"])
      members[tree[node, 1:2]] <- sides
      chosen <- impurity(y[sides[[1]]]) + impurity(y[sides[[2]]])
      expect_close(chosen, min(vapply(x[rows, ], least_impurity, 1, y = y[rows])))
      expect_close(
        tree[node, "split point"], (max(x[sides[[1]], column]) + min(x[sides[[2]], column])) / 2
      )
      decreases[column] <- decreases[column] + impurity(y[rows]) - chosen
    }
    expect_close(forest$importance, decreases)
  }
})

test_that("error, importance and tree size agree with randomForest over several seeds", {
  needs("randomForest")
  boston <- data_from("mlbench", "BostonHousing")
  boston$rad <- factor(boston$rad)
  cases <- list(list(medv ~ ., boston), list(Type ~ ., data_from("mlbench", "Glass")))
  for (case in cases) {
    averages <- function(grow) {
      forests <- lapply(1:4, function(seed) {
        withr::with_seed(seed, grow(case[[1]], case[[2]], ntree = 200, importance = TRUE))
      })
      average <- function(part) Reduce(`+`, lapply(forests, part)) / 4
      list(
        error = average(function(forest) c(forest$mse, forest$err.rate)[200]),
        importance = average(function(forest) forest$importance),
        sd = average(function(forest) forest$importanceSD),
        size = average(function(forest) mean(forest$forest$ndbigtree))
      )
    }
    ours <- averages(smelt::randomForest)
    theirs <- averages(randomForest::randomForest)
    expect_equal(ours$error, theirs$error, tolerance = 0.08)
    expect_equal(ours$size, theirs$size, tolerance = 0.02)
    expect_equal(ours$sd, theirs$sd, tolerance = 0.1)
    for (measure in colnames(theirs$importance)) {
      expect_equal(ours$importance[, measure], theirs$importance[, measure], tolerance = 0.15)
    }
  }
})

test_that("fields have randomForest's names and shapes", {
  needs("randomForest")
  shape <- function(x) {
    if (is.list(x)) {
      lapply(x, shape)
    } else {
      list(dim(x) %||% length(x), dimnames(x), names(x), oldClass(x))
    }
  }
  held <- c(1:3, 31, 51, 150)
  for (column in c(1, 5)) {
    arguments <- list(
      iris[-held, -column], iris[-held, column], iris[held, -column], iris[held, column],
      ntree = 20, localImp = TRUE, proximity = TRUE, keep.inbag = TRUE
    )
    ours <- do.call(smelt::randomForest, arguments)
    theirs <- do.call(randomForest::randomForest, arguments)
    expect_identical(head(names(ours), length(theirs)), names(theirs))
    expect_identical(shape(ours[names(theirs)[-1]]), shape(theirs[-1]))
    numbers_hidden <- function(forest) {
      lines <- capture.output(print(forest))
      gsub("[ 0-9.-]+", " ", lines[seq(grep("Type of", lines), length(lines))])
    }
    expect_identical(numbers_hidden(ours), numbers_hidden(theirs))
  }
})

test_that("out-of-bag and test results follow from the trees", {
  held <- seq(1, 150, by = 5)
  x <- iris[-held, 1:4]
  y <- iris$Species[-held]
  cutoff <- c(0.21, 0.33, 0.46)
  forest <- seeded_forest(
    x, y, iris[held, 1:4], iris$Species[held],
    ntree = 30, cutoff = cutoff, keep.inbag = TRUE, keep.forest = TRUE, norm.votes = FALSE
  )
  single <- replace(predict(forest, x, predict.all = TRUE)$individual, forest$inbag > 0, NA)
  for (trees in c(3, 30)) {
    votes <- t(apply(single[, 1:trees], 1, function(row) table(factor(row, levels(y)))))
    wrong <- replace(
      max.col(t(t(votes) / cutoff), "first") != as.integer(y), rowSums(votes) == 0, NA
    )
    rates <- c(mean(wrong, na.rm = TRUE), tapply(wrong, y, mean, na.rm = TRUE))
    expect_close(forest$err.rate[trees, ], rates)
  }
  expect_close(forest$votes, votes)
  expect_close(forest$oob.times, rowSums(forest$inbag == 0))
  expect_close(forest$confusion[, 1:3], table(y, forest$predicted))
  expect_identical(forest$test$predicted, predict(forest, iris[held, ]))
  expect_close(forest$test$err.rate[30, 1], mean(forest$test$predicted != iris$Species[held]))

  forest <- seeded_forest(mtcars[-1], mtcars$mpg, ntree = 30, keep.inbag = TRUE)
  single <- replace(predict(forest, mtcars, predict.all = TRUE)$individual, forest$inbag > 0, NA)
  errors <- function(trees) (rowMeans(single[, 1:trees, drop = FALSE], na.rm = TRUE) - mtcars$mpg)^2
  expect_close(forest$mse, vapply(1:30, function(trees) mean(errors(trees), na.rm = TRUE), 1))
  expect_close(forest$rsq, 1 - forest$mse / mean((mtcars$mpg - mean(mtcars$mpg))^2))
  expect_close(forest$predicted, rowMeans(single, na.rm = TRUE))
})

test_that("seeds give independent forests, which no extra result changes", {
  bags <- function(seed) {
    seeded_forest(mpg ~ ., mtcars, ntree = 50, keep.inbag = TRUE, seed = seed)$inbag
  }
  expect_identical(bags(0), bags(0))
  expect_identical(anyDuplicated(t(cbind(bags(1), bags(2)))), 0L)
  plain <- seeded_forest(mpg ~ ., mtcars, ntree = 20)
  rich <- seeded_forest(
    mpg ~ ., mtcars, ntree = 20, localImp = TRUE, debias = TRUE, proximity = TRUE
  )
  expect_identical(rich$forest, plain$forest)
})

test_that("nodesize, minbucket and maxnodes limit the trees", {
  withr::local_seed(1)
  x <- cbind(noise(600), f = gl(12, 50))
  for (y in list(rnorm(600), gl(2, 1, 600), gl(3, 1, 600))) {
    leaf_sizes <- function(...) {
      forest <- smelt::randomForest(x, y, ntree = 5, replace = FALSE, sampsize = 600, ...)
      unlist(apply(attr(predict(forest, x, nodes = TRUE), "nodes"), 2, table))
    }
    expect_gte(min(leaf_sizes(minbucket = 25)), 25)
    expect_lt(min(leaf_sizes(nodesize = 50)), 25)
    expect_length(leaf_sizes(nodesize = 1000), 10)
    expect_length(leaf_sizes(maxnodes = 4), 20)
  }
})

test_that("entropy refuses priors that its rounding would lose", {
  grow <- function(...) smelt::randomForest(Species ~ ., iris, ntree = 50, ...)
  expect_error(
    grow(splitrule = "entropy", classwt = c(1, 1e-18, 1e-18)), "classwt",
    class = "smelt_error_argument"
  )
  forest <- grow(splitrule = "entropy", classwt = c(1, 1e-11, 1e-11))
  expect_lt(mean(predict(forest) != iris$Species), 0.1)
})

test_that("entropy is the impurity that it claims to be", {
  forest <- seeded_forest(
    Species ~ ., iris, splitrule = "entropy", replace = FALSE, sampsize = 150, mtry = 4
  )
  expect_close(sum(smelt::importance(forest)[, "MeanDecreaseEntropy"]), 150 * log(3))
})

test_that("class weights are priors, as in randomForest", {
  needs("randomForest")
  x <- iris[c(1:15, 51:150), ]
  gini <- function(grow) {
    sum(withr::with_seed(1, grow(Species ~ ., x, classwt = c(5, 1, 2), ntree = 1000))$importance)
  }
  expect_equal(gini(smelt::randomForest), gini(randomForest::randomForest), tolerance = 0.03)
  named <- c(virginica = 2, setosa = 5, versicolor = 1)
  expect_identical(
    seeded_forest(Species ~ ., x, classwt = named, ntree = 9)$forest,
    seeded_forest(Species ~ ., x, classwt = c(5, 1, 2), ntree = 9)$forest
  )
})

test_that("bias correction keeps the level of the predictions", {
  withr::local_seed(1)
  x <- noise(200)
  y <- 100 + 10 * x$a + rnorm(200)
  forest <- smelt::randomForest(x, y, corr.bias = TRUE)
  expect_close(mean(predict(forest, x)), mean(y), 1e-3)
  expect_close(coef(lm(y ~ forest$predicted)), 0:1, 1e-8)
  expect_close(forest$mse[500], mean((forest$predicted - y)^2))
})

test_that("an unsupervised forest finds randomForest's structure", {
  needs("randomForest")
  ours <- seeded_forest(iris[1:4], ntree = 1000)
  theirs <- withr::with_seed(1, randomForest::randomForest(iris[1:4], ntree = 1000))
  expect_identical(ours$type, "unsupervised")
  expect_gt(cor(c(ours$proximity), c(theirs$proximity)), 0.97)
  expect_equal(ours$importance, theirs$importance, tolerance = 0.05)
  expect_equal(mean(ours$votes[, 1]), mean(theirs$votes[, 1]), tolerance = 0.02)
  expect_smelt_error(predict(ours, iris), "unsupervised")
  expect_identical(
    dim(seeded_forest(~., iris, ntree = 5, localImp = TRUE)$localImportance), c(5L, 150L)
  )
})

test_that("do.trace prints the errors", {
  expect_output(smelt::randomForest(Species ~ ., iris, ntree = 20, do.trace = 10), "OOB.*10.*20")
  expect_output(smelt::randomForest(mpg ~ ., mtcars, ntree = 2, do.trace = TRUE), "MSE")
})

test_that("bad arguments are named", {
  fit <- function(...) smelt::randomForest(Species ~ ., iris, ...)
  for (name in c("ntrees", "num.trees")) {
    expect_smelt_warning(do.call(fit, stats::setNames(list(7), name)), "mean `ntree`")
  }
  expect_smelt_warning(fit(na.rm = TRUE), "na.action")
  expect_smelt_error(predict(fit(), data = iris), "newdata", "argument")
  expect_smelt_error(fit(ntree = 0), "ntree")
  expect_smelt_error(fit(ntree = 1e9), "ntree")
  expect_smelt_error(fit(cutoff = c(0.5, 0.5, 0.5)), "cutoff")
  expect_smelt_error(fit(classwt = c(a = 1, b = 1, c = 1)), "classwt")
  expect_smelt_error(fit(importance = "yes"), "importance")
  expect_smelt_error(fit(do.trace = "yes"), "do.trace")
  expect_smelt_error(fit(keep_quantiles = TRUE), "regression")
  expect_smelt_error(fit(xtest = iris, ytest = iris[[1]]), "ytest")
  expect_smelt_warning(fit(mtry = 9), "mtry")
  expect_smelt_warning(fit(method = "class"), "method")
  expect_smelt_error(smelt::randomForest(iris[1:4], iris$Species[-1]), "150 rows")
  expect_smelt_error(smelt::randomForest(Ozone ~ ., airquality), "Ozone", "data")
  expect_smelt_error(smelt::randomForest(Species ~ ., iris[1:50, ]), "two classes")
  expect_smelt_warning(smelt::randomForest(am ~ ., mtcars), "regression")
})
