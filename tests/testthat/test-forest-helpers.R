local_plots <- function(env = parent.frame()) {
  withr::local_pdf(NULL, .local_envir = env)
}

test_that("getTree() gives node means, leaves and randomForest's layout", {
  forest <- seeded_forest(mpg ~ ., mtcars, ntree = 2, keep.inbag = TRUE)
  tree <- smelt::getTree(forest, 2)
  expect_close(tree[1, "prediction"], weighted.mean(mtcars$mpg, forest$inbag[, 2]))
  splits <- tree[, "status"] == -3
  expect_close(tree[splits, "left daughter"], 2 * seq_len(sum(splits)))
  all <- predict(forest, mtcars, predict.all = TRUE, nodes = TRUE)
  expect_close(tree[attr(all, "nodes")[, 2], "prediction"], all$individual[, 2])
  expect_smelt_error(smelt::getTree(forest, 3), "k")
})

test_that("getTree() lists what a bit mask can't hold", {
  x <- data.frame(g = gl(60, 10))
  x$g[1:5] <- NA
  tree <- smelt::getTree(seeded_forest(x, factor(x$g %in% c(7, 60, NA)), ntree = 1))
  expect_identical(tree[[1, "split point"]], NA_real_)
  is_left <- c("7", "60", "8") %in% attr(tree, "left_levels")[[1]]
  expect_identical(is_left, attr(tree, "missing_left")[1] == c(TRUE, TRUE, FALSE))
})

test_that("helpers give what randomForest's give on the converted forest", {
  needs("randomForest", "tibble")
  local_plots()
  x <- transform(iris, g = factor(rep(c("z", "y", "x"), 50), c("x", "z", "y")))
  for (formula in list(Species ~ ., Sepal.Length ~ .)) {
    forest <- seeded_forest(formula, x, ntree = 25, mtry = 5, importance = TRUE, proximity = TRUE)
    converted <- smelt::as_randomForest(forest)
    expect_same <- function(name, ...) {
      theirs <- getExportedValue("randomForest", name)(converted, ...)
      expect_equal(getExportedValue("smelt", name)(forest, ...), theirs, info = name)
    }
    expect_same("getTree", 3)
    expect_same("getTree", 3, labelVar = TRUE)
    expect_same("treesize")
    expect_same("treesize", terminal = FALSE)
    expect_same("varUsed")
    expect_same("varUsed", by.tree = TRUE)
    expect_same("varUsed", count = FALSE)
    expect_same("varImpPlot")
    expect_same("MDSplot", x$Species)
    expect_close(plot(forest), plot(converted))
    expect_equal(
      smelt::partialPlot(forest, tibble::as_tibble(x), Petal.Width),
      randomForest::partialPlot(converted, x, Petal.Width)
    )
    expect_equal(
      smelt::partialPlot(forest, x, "g", "virginica", w = 1:150),
      randomForest::partialPlot(converted, x, "g", "virginica", w = 1:150)
    )
  }
})

test_that("margins match randomForest's", {
  needs("randomForest")
  local_plots()
  forest <- seeded_forest(Species ~ ., iris, mtry = 4)
  margins <- smelt::margin(forest)
  expect_equal(unclass(margins), unclass(randomForest::margin(smelt::as_randomForest(forest))))
  expect_identical(plot(margins, main = "Margins"), margins)
  expect_smelt_error(smelt::margin(seeded_forest(mpg ~ ., mtcars)), "classification")
})

test_that("na.roughfix() matches randomForest's, and takes more types", {
  needs("randomForest")
  x <- cbind(airquality, f = factor(c("u", "v", "v", NA)[1:153 %% 4 + 1]))
  for (form in list(x, as.matrix(airquality), x$Ozone)) {
    expect_equal(smelt::na.roughfix(form), randomForest::na.roughfix(form))
  }
  typed <- data.frame(s = c("a", NA, "a"), day = as.Date("2020-01-01") + c(0, NA, 2))
  expect_equal(smelt::na.roughfix(typed), data.frame(s = "a", day = as.Date("2020-01-01") + 0:2))
})

test_that("rfImpute() imputes as well as randomForest's", {
  needs("randomForest")
  withr::local_seed(1)
  truth <- transform(iris, wide = factor(Petal.Width > 1))
  incomplete <- truth
  incomplete[-5] <- lapply(truth[-5], function(x) replace(x, sample(150, 15), NA))
  expect_output(ours <- smelt::rfImpute(Species ~ ., incomplete), "OOB")
  capture.output(theirs <- randomForest::rfImpute(Species ~ ., incomplete))
  expect_identical(lapply(ours, class), lapply(theirs, class))
  error <- function(x) mean((data.matrix(x[names(truth)]) - data.matrix(truth))^2)
  expect_lt(error(ours), 1.15 * error(theirs))
  expect_false(
    anyNA(smelt::rfImpute(incomplete[-5], incomplete$Species, proximity_top = 20, do.trace = FALSE))
  )
})

test_that("tuneRF() walks toward a better mtry, silently if asked", {
  withr::local_seed(1)
  local_plots()
  x <- as.data.frame(matrix(runif(4800), 300))
  expect_silent(trials <- smelt::tuneRF(x, 2 * x$V1, mtryStart = 2, trace = FALSE))
  expect_equal(unname(trials[, "mtry"]), c(1, 2, 4, 8, 16))
  expect_false(is.unsorted(-trials[, "OOBError"]))
  expect_output(best <- smelt::tuneRF(x, 2 * x$V1, doBest = TRUE, plot = FALSE), "OOB error")
  expect_equal(c(best$mtry, best$ntree), c(16, 500))
})

test_that("rfcv() ranks inside each fold", {
  needs("randomForest")
  withr::local_seed(1)
  x <- as.data.frame(matrix(runif(2000), 100))
  for (options in list(list(), list(step = 0.7), list(scale = "linear", step = -6))) {
    arguments <- c(list(x, 2 * x$V9, ntree = 5), options)
    expect_equal(
      do.call(smelt::rfcv, arguments)$n.var, do.call(randomForest::rfcv, arguments)$n.var
    )
  }
  expect_lt(smelt::rfcv(x, factor(x$V9 > 0.5), ntree = 50, recursive = TRUE)$error.cv[["1"]], 0.06)
  pure_noise <- as.data.frame(matrix(runif(60000), 200))
  expect_gt(min(smelt::rfcv(pure_noise, gl(2, 100), ntree = 50)$error.cv), 0.38)
})
