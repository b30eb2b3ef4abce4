# Preprocessing and the column filters.

first_rows <- function(result) {
  as.vector(as.matrix(utils::head(result, 1000)))
}

# Components are unique only up to sign and order.
component_sizes <- function(result) {
  sort(colMeans(abs(as.matrix(result))))
}

# Unlike the scale of a power transformation, this does not depend on its form.
column_skewness <- function(result) {
  colMeans(scale(as.matrix(result))^3)
}

by_recipe <- function(add_steps, answer) {
  tool("recipes", answer = answer, function(x) {
    recipes::bake(recipes::prep(add_steps(recipes::recipe(x))), new_data = NULL)
  })
}

preprocessing <- function(input, target, method, ..., options = list(), answer = first_rows,
                          agree = within_tolerance(1e-8)) {
  with_package <- function(package) {
    tool(package, answer = answer, function(x) {
      learn <- function(...) getExportedValue(package, "preProcess")(x, method, ...)
      stats::predict(do.call(learn, options), x)
    })
  }
  job(input, target, agree, smelt = with_package("smelt"), caret = with_package("caret"), ...)
}

filtering <- function(input, target, name, ..., setup = identity) {
  with_package <- function(package) {
    tool(package, function(x) getExportedValue(package, name)(x, ...), setup = setup)
  }
  job(input, target, identical, smelt = with_package("smelt"), caret = with_package("caret"))
}

everything <- function() recipes::all_numeric()

standardizing <- function(input, target, ...) {
  preprocessing(input, target, c("center", "scale"), ...)
}

principal_components <- function(input, target, ...) {
  preprocessing(
    input, target, "pca", ...,
    options = list(pcaComp = 20), answer = component_sizes, agree = within_tolerance(1e-3)
  )
}

# Imputed values differ between methods of finding neighbours or growing trees.
spread_of <- function(result) {
  colMeans(abs(scale(as.matrix(result))))
}

preprocessing_jobs <- list(
  center_scale = standardizing(
    "tall", 100,
    collapse = tool("collapse", function(x) collapse::fscale(x), first_rows),
    recipes = by_recipe(function(r) recipes::step_normalize(r, everything()), first_rows),
    `one copy` = tool("base", function(x) lapply(x, `+`, 0), function(result) NULL),
    in_python = python("standardize")
  ),
  medianImpute = preprocessing(
    "tall_missing", 12, "medianImpute",
    collapse = tool("collapse", answer = first_rows, function(x) {
      collapse::fmedian(x, TRA = "replace_na", nthreads = threads)
    }),
    recipes = by_recipe(function(r) recipes::step_impute_median(r, everything()), first_rows),
    in_python = python("impute_median")
  ),
  BoxCox = preprocessing(
    "skewed", 100, "BoxCox",
    recipes = by_recipe(function(r) recipes::step_BoxCox(r, everything()), function(result) NULL),
    in_python = python("box_cox")
  ),
  YeoJohnson = preprocessing(
    "skewed", 20, "YeoJohnson",
    answer = column_skewness, agree = function(ours, theirs) max(abs(ours - theirs)) < 0.005,
    recipes = by_recipe(function(r) recipes::step_YeoJohnson(r, everything()), column_skewness),
    in_python = python("yeo_johnson")
  ),
  pca = principal_components(
    "latent", 60,
    recipes = by_recipe(answer = component_sizes, function(r) {
      recipes::step_pca(recipes::step_normalize(r, everything()), everything(), num_comp = 20)
    }),
    in_python = python("pca", intel = TRUE)
  ),
  ica = preprocessing(
    "mixed_sources", 10, "ica",
    options = list(n.comp = 10), answer = component_sizes, agree = within_tolerance(1e-3),
    in_python = python("ica")
  ),
  knnImpute = preprocessing("holes", 200, "knnImpute", in_python = python("impute_knn")),
  bagImpute = preprocessing(
    "holes", 20, "bagImpute",
    answer = spread_of, agree = within_tolerance(0.002)
  ),
  nearZeroVar = filtering("counts", 25, "nearZeroVar", saveMetrics = TRUE),
  findCorrelation = filtering("collinear", 150, "findCorrelation", exact = TRUE, setup = cor),
  findLinearCombos = filtering("dependent", 6, "findLinearCombos")
)
