odd_values <- list(NA, NA_real_, -1, 0, 0.5, 1e15, Inf, "nonsense", character(), c(2, 3), list(1))

# A valid call for each function, and the arguments that are only passed to graphics.
valid_calls <- function() {
  x <- iris[c(1:8, 51:58), 1:4]
  y <- droplevels(iris$Species[c(1:8, 51:58)])
  forest <- seeded_forest(x, y, ntree = 3, importance = TRUE, proximity = TRUE)
  methods <- c("nzv", "corr", "BoxCox", "knnImpute", "binarize", "poly", "pca")
  list(
    preProcess = list(x = x, method = methods), nearZeroVar = list(x = x),
    findCorrelation = list(x = cor(x)), findLinearCombos = list(x = x),
    checkConditionalX = list(x = x, y = y), spatialSign = list(x = x),
    BoxCoxTrans = list(y = x[[1]]), expoTrans = list(y = x[[1]]),
    dummyVars = list(formula = ~., data = iris),
    inverse_transform = list(object = smelt::preProcess(x), newdata = x),
    predict.smelt_preprocess = list(object = smelt::preProcess(x), newdata = x),
    randomForest.default = list(x = x, y = y, ntree = 2),
    predict.smelt_forest = list(object = forest, newdata = x),
    importance.smelt_forest = list(x = forest), getTree = list(rfobj = forest),
    treesize = list(x = forest), varUsed = list(x = forest), varImpPlot = list(x = forest),
    margin.smelt_forest = list(x = forest), outlier.smelt_forest = list(x = forest),
    MDSplot = list(rf = forest, fac = y), classCenter = list(x = x, label = y, prox = diag(16)),
    partialPlot.smelt_forest = list(x = forest, pred.data = x, x.var = "Petal.Width", n.pt = 3),
    rfImpute.default = list(x = replace(x, cbind(1, 1), NA), y = y, iter = 1, ntree = 2),
    rfcv = list(trainx = x, trainy = y, cv.fold = 2, ntree = 2),
    tuneRF = list(x = x, y = y, ntreeTry = 2), screen_features.default = list(x = x),
    score_features.default = list(x = x, y = y), select_features.default = list(x = x, y = y),
    variance_inflation.default = list(x = x), sample_rows = list(x = x, size = 1),
    fit_pipeline.default = list(x = x, y = y, ntree = 2), tree_table = list(object = forest),
    fit_transform = list(x = x),
    tune_forest = list(x = x, y = y, ntree = 2, mtry = 1, nodesize = 5),
    shap_values = list(object = forest, newdata = x),
    partial_dependence = list(object = forest, data = x, features = "Petal.Width", grid = 3),
    feature_importance = list(object = forest, data = x, repeats = 1)
  )
}

for_graphics <- c("main", "xlab", "ylab", "palette", "pch")

test_that("odd arguments give a result or a smelt_error", {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  calls <- valid_calls()
  faults <- lapply(names(calls), function(name) {
    arguments <- setdiff(names(formals(name)), c("...", for_graphics))
    lapply(arguments, function(argument) {
      lapply(sample(odd_values, min(length(seeds(3)), length(odd_values))), function(value) {
        arguments <- replace(calls[[name]], argument, list(value))
        is_method <- grepl("[.]smelt_", name) && argument == names(formals(name))[1]
        fault <- misbehaviour(do.call(name, arguments), is_edited = is_method)
        paste(name, argument, "=", deparse1(value), ":", fault, recycle0 = TRUE)
      })
    })
  })
  expect_identical(unlist(faults), character())
})
