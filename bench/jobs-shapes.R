# Other shapes, and small data, where smelt only has to lead.

one_row <- function(package) {
  setup <- function(x) list(getExportedValue(package, "preProcess")(x, "pca"), x[1, ])
  tool(package, function(fit) stats::predict(fit[[1]], fit[[2]]), component_sizes, setup)
}

# ranger orders the levels once, by the response, which makes its out-of-bag error too good.
untested <- function(job) {
  replace(job, "agree", list(function(ours, theirs) NA))
}

shape_jobs <- list(
  many_levels = untested(training("many_levels", intel = FALSE, sklearn = FALSE)),
  heavy_ties = training("heavy_ties"),
  zero_one = training("zero_one"),
  sorted = training("sorted"),
  incomplete = training("incomplete", intel = FALSE),
  skewed_response = training("skewed_response"),
  hundred_classes = training("hundred_classes"),
  million_rows = training("million_rows", trees = 10),
  pca_wide = principal_components("wide_latent", NA, in_python = python("pca", intel = TRUE)),
  knn_100k = job(
    "many_holes", NA, within_tolerance(0.002),
    smelt = preprocessing("", NA, "knnImpute", answer = spread_of)$tools$smelt,
    in_python = python("impute_knn")
  ),
  iris_forest = training("iris", trees = 500, original = TRUE),
  small_forest = training("small_forest", original = TRUE),
  iris_scale = standardizing("iris_measures", NA),
  small_pca = principal_components("small", NA),
  wide_scale = standardizing(
    "wide_latent", NA,
    collapse = tool("collapse", function(x) collapse::fscale(x), first_rows)
  ),
  pca_row = job(
    "small", NA, within_tolerance(1e-8), smelt = one_row("smelt"), caret = one_row("caret")
  )
)
