# The jobs. Each has an `input`, a `target` ratio to its first peer, and `tools`:
# smelt first, then its peers. A tool has an untimed `setup`, a timed `run`, and an
# `answer` that `agree` compares with smelt's. A string names a tool in peers.py.

threads <- as.integer(Sys.getenv("SMELT_BENCH_THREADS", "2"))

tool <- function(package, run, answer = identity, setup = identity) {
  list(package = package, setup = setup, run = run, answer = answer)
}

job <- function(input, target, agree, ..., in_python = character()) {
  list(input = input, target = target, agree = agree, tools = c(list(...), as.list(in_python)))
}

within_tolerance <- function(tolerance) {
  function(ours, theirs) isTRUE(all.equal(ours, theirs, tolerance, check.attributes = FALSE))
}

# Forests are random, so their error only has to be no worse than a peer's.
no_worse <- function(ours, theirs) {
  ours <= 1.1 * theirs + 0.01
}

python <- function(name, intel = FALSE) {
  c(sklearn = name, if (intel) c(oneDAL = paste0("intel_", name)))
}

# Preprocessing ----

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

# Forests ----

final_error <- function(forest) {
  if (forest$type == "regression") {
    1 - forest$rsq[forest$ntree]
  } else {
    forest$err.rate[[forest$ntree, 1]]
  }
}

grow_with <- list(
  smelt = function(data, trees = 100, ...) smelt::randomForest(data$x, data$y, ntree = trees, ...),
  ranger = function(data, trees = 100, ...) {
    width <- ncol(data$x)
    ranger::ranger(
      x = data$x, y = data$y, num.trees = trees, num.threads = threads, verbose = FALSE,
      mtry = floor(if (is.factor(data$y)) sqrt(width) else width / 3),
      respect.unordered.factors = "order", ...
    )
  },
  randomForest = function(data, trees = 100) {
    randomForest::randomForest(data$x, data$y, ntree = trees)
  }
)

ranger_error <- function(forest) {
  if (forest$treetype == "Regression") 1 - forest$r.squared else forest$prediction.error
}

# oneDAL's forests take neither factors nor missing values, and randomForest is
# left out where it refuses the data or would take many minutes.
training <- function(input, target = NA, trees = 100, original = FALSE, intel = TRUE,
                     sklearn = TRUE) {
  in_python <- if (sklearn) python(paste0("forest:", trees), intel)
  if (intel) {
    in_python[["oneDAL, binned"]] <- paste0("intel_binned_forest:", trees)
  }
  tools <- list(
    smelt = tool("smelt", function(data) grow_with$smelt(data, trees), final_error),
    ranger = tool("ranger", function(data) grow_with$ranger(data, trees), ranger_error),
    randomForest = if (original) {
      tool("randomForest", function(data) grow_with$randomForest(data, trees), final_error)
    }
  )
  do.call(job, c(list(input, target, no_worse, in_python = in_python), Filter(length, tools)))
}

predicting <- function(input, target, rows, in_python) {
  with_package <- function(package, run) {
    setup <- function(data) {
      list(forest = grow_with[[package]](data), x = data$x[rows, ], y = data$y[rows])
    }
    tool(package, setup = setup, function(fit) list(run(fit), fit$y), function(result) {
      mean(result[[1]] != result[[2]])
    })
  }
  job(
    input, target, no_worse,
    smelt = with_package("smelt", function(fit) stats::predict(fit$forest, fit$x)),
    ranger = with_package("ranger", function(fit) {
      stats::predict(fit$forest, fit$x, num.threads = threads, verbose = FALSE)$predictions
    }),
    in_python = python(in_python, intel = TRUE)
  )
}

# The "peer" is smelt itself without importance, so 0.87 means 15% more time.
permuting <- function(input) {
  job(
    input, 0.87, identical,
    smelt = tool("smelt", function(data) grow_with$smelt(data, importance = TRUE), final_error),
    `fit alone` = tool("smelt", grow_with$smelt, final_error)
  )
}

forest_jobs <- list(
  forest_class = training("forest_class", 20),
  forest_reg = training("forest_reg", 16),
  forest_wide = training("forest_wide", 5, original = TRUE),
  forest_letters = training("forest_letters", 5, original = TRUE),
  predict_batch = predicting("forest_class", 20, TRUE, "predict_all"),
  predict_row = predicting("forest_class", 100, 1, "predict_one"),
  importance_class = permuting("forest_class"),
  importance_reg = permuting("forest_reg")
)

# Other shapes, and small data, where smelt only has to lead ----

one_row <- function(package) {
  setup <- function(x) list(getExportedValue(package, "preProcess")(x, "pca"), x[1, ])
  tool(package, function(fit) stats::predict(fit[[1]], fit[[2]]), component_sizes, setup)
}

shape_jobs <- list(
  many_levels = training("many_levels", intel = FALSE, sklearn = FALSE),
  heavy_ties = training("heavy_ties"),
  zero_one = training("zero_one"),
  sorted = training("sorted"),
  gappy = training("gappy", intel = FALSE),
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

jobs <- c(preprocessing_jobs, forest_jobs, shape_jobs)

job_groups <- list(
  main = c(names(preprocessing_jobs), names(forest_jobs)), shapes = names(shape_jobs),
  all = names(jobs)
)
