# The sweep's calls of preprocessing, filters and selection.

add_fixtures(
  scaling = preProcess(x), components = preProcess(x, "pca"), dummies = dummyVars(~., x),
  correlations = stats::cor(x), numeric_matrix = as.matrix(x),
  sparse = Matrix::Matrix(as.matrix(x), sparse = TRUE), factors = Filter(is.factor, x),
  dataset = arrow::InMemoryDataset$create(x)
)

# Learning and applying a method, with any options.
preprocessing <- function(methods, ..., label = "preProcess") {
  options <- eval(substitute(alist(...)))
  calls <- lapply(methods, function(method) {
    bquote(predict(preProcess(x, .(method), ..(options)), x), splice = TRUE)
  })
  stats::setNames(calls, trimws(paste(label, methods, toString(names(options)))))
}

add_calls(
  "GermanCredit", `preProcess default` = predict(preProcess(x), x),
  peers = "caret", target = 10, sizes = "small"
)
add_calls(
  "numbers", `preProcess default` = predict(preProcess(x), x),
  `preProcess YeoJohnson, pca` = predict(preProcess(x, c("YeoJohnson", "pca")), x),
  peers = "caret", main = TRUE
)
add_calls("mixed", `preProcess default` = predict(preProcess(x), x), peers = "caret")
add_calls("numbers", peers = "caret", calls = c(
  preprocessing(c(
    "zv", "nzv", "corr", "invHyperbolicSine", "BoxCox", "YeoJohnson", "expoTrans", "center",
    "scale", "range", "pca", "spatialSign"
  )),
  preprocessing("conditionalX", outcome = y), preprocessing("ica", n.comp = 2),
  preprocessing("pca", thresh = 0.8), preprocessing("pca", pcaComp = 2),
  preprocessing("BoxCox", fudge = 0, numUnique = 10), preprocessing("corr", cutoff = 0.7),
  preprocessing("nzv", freqCut = 2, uniqueCut = 20), preprocessing("scale", na.remove = FALSE),
  preprocessing("range", rangeBounds = c(-1, 1))
))
add_calls(
  "gaps", calls = preprocessing(c("medianImpute", "knnImpute")), peers = "caret", main = TRUE
)
add_calls("gaps", peers = "caret", calls = c(
  preprocessing("bagImpute"), preprocessing("knnImpute", k = 10, knnSummary = stats::median)
))
add_calls("gaps", calls = c(
  preprocessing("meanImpute"), preprocessing("knnImpute", knn_scale = FALSE),
  preprocessing("forestImpute", outcome = FALSE, ntree = min(trees, 100))
))
add_calls("numbers", calls = c(
  preprocessing(c("quantileNormal", "robustScale", "normalize")),
  preprocessing("binarize", threshold = 3), preprocessing("poly", degree = 2),
  preprocessing("lda", outcome = y), preprocessing("pca", pca_scale = FALSE),
  preprocessing("function", func = sqrt, inverse_func = function(x) x^2)
))
add_calls("mixed", calls = c(
  preprocessing("modeImpute"), preprocessing("oneHot", unseen = "zero"),
  preprocessing("poolRare", rare_share = 0.1),
  preprocessing("targetEncode", outcome = y, smoothing = 5),
  preprocessing("targetEncode", outcome = y, groups = id)
))
add_calls("mixed", calls = preprocessing("targetEncode", outcome = y), main = TRUE)
add_calls("dates", calls = c(
  preprocessing("dateParts"), preprocessing("dateParts", date_parts = "month")
))
for (method in c("scale", "pca", "YeoJohnson", "medianImpute")) {
  add_calls(
    "gaps", calls = preprocessing(method, weights = w), default = preprocessing(method)[[1]]
  )
}

add_calls(
  "numbers", peers = "caret",
  `preProcess alone` = preProcess(x),
  `preProcess by column` = predict(preProcess(x, list(center = first, scale = names(x))), x),
  `preProcess of a matrix` = predict(preProcess(numeric_matrix), numeric_matrix),
  `predict preProcess` = predict(scaling, x),
  `predict preProcess, 20 rows` = predict(scaling, few),
  `predict components` = predict(components, x),
  BoxCoxTrans = predict(BoxCoxTrans(x[[1]]), x[[1]]),
  expoTrans = predict(expoTrans(x[[1]]), x[[1]]),
  spatialSign = spatialSign(x),
  `spatialSign of a matrix` = spatialSign(numeric_matrix),
  nearZeroVar = nearZeroVar(x),
  findCorrelation = findCorrelation(correlations, 0.7),
  `findCorrelation inexact` = findCorrelation(correlations, 0.7, exact = FALSE),
  findLinearCombos = findLinearCombos(numeric_matrix),
  checkConditionalX = checkConditionalX(x, y)
)
add_calls(
  "numbers",
  fit_transform = fit_transform(x), inverse_transform = inverse_transform(scaling, x),
  `preProcess of a sparse matrix` = predict(preProcess(sparse, "scale"), sparse),
  sample_rows = sample_rows(dataset, 100), variance_inflation = variance_inflation(x),
  `variance_inflation formula` = variance_inflation(~., x)
)
for (table in c("numbers", "mixed", "regression")) {
  add_calls(table, dummyVars = predict(dummyVars(~., data), data), peers = "caret")
}
add_calls(
  "mixed", peers = "caret",
  `dummyVars alone` = dummyVars(~., x),
  `predict dummyVars` = predict(dummies, x),
  `dummyVars fullRank` = predict(dummyVars(~., x, fullRank = TRUE), x),
  `dummyVars interactions` = predict(dummyVars(~ .^2, factors[1:2]), x),
  `nearZeroVar saveMetrics` = nearZeroVar(x, saveMetrics = TRUE),
  nzv = nzv(x)
)
add_calls(
  "mixed", `dummyVars sparse` = predict(dummies, x, sparse = TRUE),
  screen_features = screen_features(x, y), `screen_features formula` = screen_features(y ~ ., data),
  `screen_features max_vif` = screen_features(x, max_vif = 5)
)

# Each selector runs on the first of these tables that it takes.
selector_tables <- c(
  chisq = "mixed", auc = "mixed", wilcoxon = "mixed", srcf = "mixed", relative_entropy = "mixed",
  rfsc = "mixed", pearson = "regression", spearman = "regression", correlation = "regression",
  cox = "survival"
)
for (method in names(smelt:::selector_table)) {
  selector <- smelt:::selector_table[[method]]
  table <- if (method %in% names(selector_tables)) selector_tables[[method]] else "numbers"
  options <- alist(ntree = trees, max_runs = 12, rounds = min(trees, 100))
  options <- options[names(options) %in% names(selector$options)]
  calls <- list(
    select_features = bquote(select_features(x, y, .(method), k = 2, ..(options)), splice = TRUE),
    score_features = if (method %in% smelt:::score_names) {
      bquote(score_features(x, y, .(method), ..(options)), splice = TRUE)
    }
  )
  calls <- Filter(length, stats::setNames(calls, paste(names(calls), method)))
  add_calls(table, calls = calls, main = method %in% c("auto", "lasso"))
}
add_calls("mixed", default = quote(select_features(x, y)), calls = variants(
  "select_features", quote(select_features(x, y)),
  weights = c(weights = w), groups = c(groups = id), p_adjusted = c(p_adjusted = 0.1),
  folds = c(k = 2:3, folds = 3, model = "linear")
))
add_calls(
  "regression", `select_features formula` = select_features(y ~ ., data),
  `score_features formula` = score_features(y ~ ., data),
  `score_features function` = score_features(x, y, function(x, y) stats::cor(as.double(x), y))
)
