steps_on <- function(x, y) {
  method <- sample(setdiff(names(method_table), "function"), sample(3, 1))
  steps <- smelt::preProcess(x, method, outcome = y)
  print(steps)
  summary(steps)
  result <- predict(steps, x)
  stopifnot(nrow(result) == nrow(x), nrow(predict(steps, x[0, , drop = FALSE])) == 0)
  smelt::inverse_transform(steps, result)
}

forest_on <- function(x, y) {
  forest <- smelt::randomForest(x, y, ntree = 3, importance = TRUE, proximity = TRUE)
  print(forest)
  stopifnot(length(predict(forest, x)) == nrow(x))
  uses <- list(
    smelt::importance, smelt::getTree, smelt::treesize, smelt::varUsed, smelt::varImpPlot, plot,
    smelt::margin, smelt::outlier, smelt::as_randomForest, function(f) smelt::combine(f, f),
    function(f) smelt::MDSplot(f, y), function(f) smelt::partialPlot(f, x, 1),
    function(f) smelt::classCenter(x, y, f$proximity), function(f) smelt::grow(f, 2)
  )
  use_some(forest, c(uses, model_uses(x, y)))
}

# One refusal does not keep the other uses from being tried.
use_some <- function(model, uses) {
  faults <- unlist(lapply(sample(uses, 6), function(use) misbehaviour(use(model))))
  if (length(faults) > 0) stop(toString(faults))
}

model_uses <- function(x, y) {
  list(
    summary, stats::fitted, stats::residuals, plot, function(f) predict(f, x, "interval"),
    function(f) smelt::shap_values(f, x), function(f) smelt::feature_importance(f, x, y),
    function(f) smelt::partial_dependence(f, x, sample(names(x), 1), grid = 3), smelt::tree_table
  )
}

pipeline_on <- function(x, y) {
  stages <- list(
    screen = runif(1) < 0.3, select = if (runif(1) < 0.4) list(k = 2), folds = 2,
    preProcess = sample(setdiff(names(method_table), "function"), sample(2, 1)),
    preprocess_options = list(ntree = 2)
  )
  pipeline <- do.call(smelt::fit_pipeline, c(list(x, y, ntree = 3), stages, odd_roles(x)))
  stopifnot(length(predict(pipeline, x)) == nrow(x))
  use_some(pipeline, model_uses(x, y))
}

odd_roles <- function(x) {
  list(
    weights = if (runif(1) < 0.3) sample(c(0, 1e-9, 1e-3, 1, 2.5), nrow(x), TRUE),
    groups = if (runif(1) < 0.3) sample(4, nrow(x), TRUE)
  )
}

score_on <- function(x, y) {
  method <- sample(score_names, 1)
  settings <- if ("ntree" %in% names(selector_table[[method]]$options)) list(ntree = 3)
  do.call(smelt::score_features, c(list(x, y, method), settings, odd_roles(x)))
}

select_on <- function(x, y) {
  method <- sample(names(selector_table), 1)
  settings <- if (method == "boruta") list(ntree = 3, max_runs = 3)
  arguments <- c(list(x, y, method, folds = if (runif(1) < 0.2) 2), settings, odd_roles(x))
  selection <- do.call(smelt::select_features, arguments)
  print(selection)
  stopifnot(ncol(predict(selection, x)) == length(selection$selected))
}

first_column <- function(x) if (length(x) > 0) x[[1]]

odd_calls <- list(
  preProcess = steps_on, again = steps_on, randomForest = forest_on, select_features = select_on,
  formula = function(x, y) predict(smelt::randomForest(y ~ ., x, ntree = 2), x),
  unsupervised = function(x, y) print(smelt::randomForest(x, ntree = 2)),
  nearZeroVar = function(x, y) smelt::nearZeroVar(x, saveMetrics = TRUE),
  findCorrelation = function(x, y) smelt::findCorrelation(x),
  findLinearCombos = function(x, y) smelt::findLinearCombos(x),
  checkConditionalX = smelt::checkConditionalX,
  spatialSign = function(x, y) smelt::spatialSign(x),
  dummyVars = function(x, y) predict(smelt::dummyVars(~ .^2, x), x),
  BoxCoxTrans = function(x, y) print(smelt::BoxCoxTrans(first_column(x), na.rm = TRUE)),
  expoTrans = function(x, y) print(smelt::expoTrans(first_column(x))),
  na.roughfix = function(x, y) smelt::na.roughfix(x),
  rfImpute = function(x, y) smelt::rfImpute(x, y, iter = 1, ntree = 3),
  rfcv = function(x, y) smelt::rfcv(x, y, cv.fold = 2, ntree = 2),
  tuneRF = function(x, y) smelt::tuneRF(x, y, ntreeTry = 3),
  screen_features = function(x, y) predict(smelt::screen_features(x, max_vif = 5), x),
  variance_inflation = function(x, y) smelt::variance_inflation(x),
  score_features = score_on, fit_pipeline = pipeline_on,
  tune_forest = function(x, y) smelt::tune_forest(x, y, ntree = 2, mtry = 1, nodesize = 5)
)

test_that("odd frames give a result or a smelt_error, and are left as they were", {
  withr::local_pdf(NULL)
  faults <- lapply(seeds(25), function(seed) {
    withr::local_seed(seed)
    x <- odd_frame()
    y <- odd_target(nrow(x))
    before <- serialize(list(x, y), NULL, version = 2)
    faults <- unlist(lapply(odd_calls, function(call) misbehaviour(call(x, y))))
    stopifnot(identical(serialize(list(x, y), NULL, version = 2), before))
    paste(names(faults), "at seed", seed, ":", faults, recycle0 = TRUE)
  })
  expect_identical(unlist(faults), character())
})

test_that("names and encodings change no number", {
  withr::local_seed(1)
  plain <- data.frame(a = rexp(40), b = rnorm(40), c = sample(c("\u00e9t\u00e9", "x"), 40, TRUE))
  y <- plain$a + (plain$c == "x")
  numbers <- function(x) {
    unname(unlist(list(
      processed(x, c("YeoJohnson", "pca", "oneHot")), predict(seeded_forest(y ~ ., x), x),
      smelt::score_features(x, y)$score, c(encoded(~., x)), smelt::variance_inflation(x)
    )))
  }
  names <- setdiff(odd_names, c("", NA, "y"))
  for (first in seq(1, length(names) - 2, 2)) {
    odd <- stats::setNames(plain, names[first + 0:2])
    odd[[3]][1:20] <- iconv(odd[[3]][1:20], "UTF-8", "latin1")
    expect_identical(numbers(odd), numbers(plain))
  }
})
