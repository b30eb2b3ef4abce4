training_table <- function() {
  set.seed(1)
  data.table::data.table(
    y = rexp(40), class = gl(2, 1, 40, c("no", "yes")), a = rexp(40), b = rexp(40),
    count = sample(40), missing = replace(rexp(40), 1:3, NA), group = gl(4, 10),
    text = sample(letters[1:3], 40, TRUE), day = as.Date("2020-01-01") + 1:40
  )
}

# Every way in which data.table changes a table without copying it.
edit_by_reference <- function(table) {
  for (column in names(table)) {
    data.table::set(table, 1:20, column, table[[column]][40:21])
    if (is.factor(table[[column]])) {
      data.table::setattr(table[[column]], "levels", paste0("new", levels(table[[column]])))
    }
    data.table::setattr(table[[column]], "note", "edited")
  }
  data.table::setorderv(table, names(table)[1])
  data.table::setkeyv(table, names(table)[2])
  data.table::setcolorder(table, rev(names(table)))
  data.table::setnames(table, 1, "renamed")
  data.table::set(table, j = "added", value = 1)
  data.table::set(table, j = 2L, value = NULL)
  data.table::setnames(table, toupper(names(table)))
}

# Each takes the whole table, its predictors, and its complete numeric predictors.
fitters <- list(
  preProcess = function(d, x, numbers) smelt::preProcess(d),
  powers = function(d, x, numbers) smelt::preProcess(d, c("BoxCox", "scale", "medianImpute")),
  listed = function(d, x, numbers) smelt::preProcess(numbers, list(center = names(numbers))),
  donors = function(d, x, numbers) smelt::preProcess(numbers, "knnImpute", knn_scale = FALSE),
  bagging = function(d, x, numbers) smelt::preProcess(d, c("bagImpute", "modeImpute", "oneHot")),
  pca = function(d, x, numbers) smelt::preProcess(numbers, c("nzv", "corr", "pca")),
  ica = function(d, x, numbers) smelt::preProcess(numbers, "ica", n.comp = 2),
  lda = function(d, x, numbers) smelt::preProcess(numbers, "lda", outcome = d$class),
  dummyVars = function(d, x, numbers) smelt::dummyVars(y ~ ., d),
  constants = function(d, x, numbers) {
    known <- names(d)
    smelt::dummyVars(~ I(text %in% known), d)
  },
  BoxCoxTrans = function(d, x, numbers) smelt::BoxCoxTrans(d$y),
  expoTrans = function(d, x, numbers) smelt::expoTrans(d$y),
  unchanged = function(d, x, numbers) smelt::expoTrans(d$y, numUnique = 100),
  regression = function(d, x, numbers) {
    smelt::randomForest(x, d$y, x, d$y, ntree = 20, keep.forest = TRUE, keep_quantiles = TRUE)
  },
  classification = function(d, x, numbers) {
    smelt::randomForest(
      x, d$class, x, d$class,
      ntree = 20, strata = d$group, sampsize = rep(5, 4), localImp = TRUE
    )
  },
  formula = function(d, x, numbers) smelt::randomForest(class ~ ., d, ntree = 20),
  unsupervised = function(d, x, numbers) smelt::randomForest(x, ntree = 20),
  tuneRF = function(d, x, numbers) {
    smelt::tuneRF(x, d$y, ntreeTry = 5, trace = FALSE, plot = FALSE, doBest = TRUE, ntree = 5)
  },
  rfcv = function(d, x, numbers) smelt::rfcv(x, d$y, cv.fold = 2, ntree = 5),
  score = function(d, x, numbers) smelt::score_features(x, d$class),
  screen = function(d, x, numbers) smelt::screen_features(x),
  select = function(d, x, numbers) smelt::select_features(y ~ ., d, k = 2),
  validated = function(d, x, numbers) smelt::select_features(numbers, d$class, k = 2, folds = 2),
  inflation = function(d, x, numbers) smelt::variance_inflation(numbers),
  nearZeroVar = function(d, x, numbers) smelt::nearZeroVar(numbers, saveMetrics = TRUE),
  train = function(d, x, numbers) {
    control <- caret::trainControl("none")
    fit <- suppressWarnings(smelt::train(numbers, d$y, "lm", "center", trControl = control))
    fit[c("trainingData", "preProcess")]
  }
)

test_that("no edit by reference changes a fitted object", {
  needs("data.table", "caret")
  for (name in names(fitters)) {
    d <- training_table()
    x <- data.table::as.data.table(as.list(d)[-(1:2)])
    numbers <- data.table::as.data.table(as.list(d)[3:5])
    utils::capture.output(fit <- fitters[[name]](d, x, numbers))
    before <- serialize(fit, NULL, version = 2)
    lapply(list(d, x, numbers), edit_by_reference)
    expect_true(identical(serialize(fit, NULL, version = 2), before), label = name)
  }
})

test_that("settings that are columns of a data.table are copied too", {
  needs("data.table")
  one <- data.table::data.table(ntree = 5, mtry = 2)
  two <- data.table::data.table(cutoff = c(0.3, 0.7))
  d <- training_table()
  fit <- smelt::randomForest(class ~ a + b, d, ntree = one$ntree, cutoff = two$cutoff)
  before <- serialize(fit, NULL, version = 2)
  data.table::set(one, 1L, "ntree", 9)
  data.table::set(two, 1L, "cutoff", 0.1)
  expect_true(identical(serialize(fit, NULL, version = 2), before))
})

test_that("a local function brings only the variables that it uses", {
  fit_inside <- function(unused, ...) {
    large <- result <- c <- runif(1e5)
    shift <- list(by = 2, large = 0)
    halve <- function(x, times) if (times == 0) x else halve(x / 2, times - 1)
    adjust <- function(x) {
      result <- halve(c(x), 2) + shift$by + shift$large
      round(result, ...)
    }
    list(
      smelt::preProcess(mtcars, "function", func = adjust, inverse_func = adjust),
      smelt::preProcess(airquality, "knnImpute", knnSummary = function(x) max(adjust(x))),
      smelt::dummyVars(~ adjust(wt), mtcars),
      smelt::randomForest(mpg ~ adjust(wt), mtcars, ntree = 2),
      smelt::select_features(mpg ~ adjust(wt) + hp, mtcars, k = 2)
    )
  }
  fits <- fit_inside(digits = 1)
  for (fit in fits) {
    expect_lt(length(suppressWarnings(serialize(fit, NULL))), 1e5)
  }
  expected <- round(mtcars$wt / 4 + 2, 1)
  expect_equal(predict(fits[[1]], mtcars)$wt, expected)
  expect_equal(as.vector(predict(fits[[3]], mtcars)), expected)
})

test_that("a function keeps the values that its variables had when it was fitted", {
  scale <- 2
  fit <- smelt::preProcess(mtcars, "function", func = function(x) {
    scale <- scale + 1
    x * scale
  })
  scale <- 100
  expect_equal(predict(fit, mtcars)$wt, 3 * mtcars$wt)
})

test_that("functions from factories, and those that look names up, still work", {
  name <- "offset"
  offset <- 1
  twice <- function(x) 2 * x
  chosen <- "twice"
  functions <- list(
    stats::ecdf(mtcars$wt), stats::approxfun(0:1, 1:2, rule = 2), Vectorize(function(x) max(x, 3)),
    function(x) x + get(name), function(x) x + base::get(name), function(x) do.call(chosen, list(x))
  )
  for (f in functions) {
    fit <- smelt::preProcess(mtcars["wt"], "function", func = f)
    expect_equal(predict(fit, mtcars)$wt, f(mtcars$wt))
  }
})

test_that("a fit does not follow the workspace", {
  output <- in_new_process(c(
    "k <- 2; inner <- function(x) x * k; outer <- function(x) inner(x)",
    "fits <- list(smelt::randomForest(mpg ~ outer(wt), mtcars, ntree = 5),",
    "  smelt::preProcess(mtcars, 'function', func = outer))",
    "before <- lapply(fits, predict, mtcars); k <- 9; rm(inner, outer)",
    "cat(identical(lapply(unserialize(serialize(fits, NULL)), predict, mtcars), before))"
  ))
  expect_identical(output, "TRUE")
})
