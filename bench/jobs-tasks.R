# Survival forests, explanations, and the encoders of mixed tables.

task_inputs <- list(
  survival = function(scale = 1) {
    set.seed(1)
    x <- as.data.frame(matrix(stats::rnorm(2e5 * scale), ncol = 20))
    time <- stats::rexp(nrow(x), exp(x$V1 + x$V2 * x$V3 / 2))
    end <- stats::rexp(nrow(x), 0.3)
    # Times are recorded in 400 steps. Without ties, ranger takes over ten minutes.
    step <- ceiling(400 * rank(pmin(time, end)) / nrow(x))
    list(x = x, y = survival::Surv(step, time <= end))
  },
  explained = function(scale = 1) {
    set.seed(1)
    x <- as.data.frame(matrix(stats::runif(2e5 * scale), ncol = 20))
    list(x = x, y = 10 * sin(pi * x$V1 * x$V2) + 10 * x$V3 + 5 * x$V4 + stats::rnorm(nrow(x)))
  },
  million_numbers = function(scale = 1) {
    set.seed(1)
    as.data.frame(matrix(stats::rlnorm(1e7 * scale), ncol = 10))
  },
  million_codes = function(scale = 1) {
    set.seed(1)
    x <- as.data.frame(matrix(sample(1000, 5e6 * scale, TRUE, 1 / 1:1000), ncol = 5))
    list(x = x, y = sin(x$V1) + stats::rnorm(nrow(x)))
  }
)

# The answer is the forest's size, which need be no larger than a peer's.
survival_size <- function(forest) as.numeric(utils::object.size(forest))

survival_job <- job(
  "survival", 100, function(ours, theirs) ours <= theirs,
  smelt = tool("smelt", answer = survival_size, function(data) {
    smelt::randomForest(data$x, data$y, ntree = 20)
  }),
  ranger = tool("ranger", answer = survival_size, function(data) {
    ranger::ranger(
      x = data$x, y = data$y, num.trees = 20, min.node.size = 15, num.threads = threads,
      verbose = FALSE
    )
  }),
  grf = tool("grf", answer = survival_size, function(data) {
    getExportedValue("grf", "survival_forest")(
      data$x, data$y[, 1], data$y[, 2],
      num.trees = 20, mtry = 5, honesty = FALSE, sample.fraction = 0.632, num.threads = threads,
      compute.oob.predictions = FALSE, fast.logrank = TRUE
    )
  })
)

with_forest <- function(data) {
  c(data, list(forest = smelt::randomForest(data$x, data$y, ntree = 20)))
}

explanation_jobs <- list(
  # Each tool explains a forest of its own, so the time is for a million leaves and rows, on one
  # thread.
  shap = job(
    "explained", 40, NULL,
    smelt = tool(
      "smelt", function(fit) smelt::shap_values(fit$forest, fit$x[1:1000, ]),
      setup = function(data) {
        options(smelt.threads = 1)
        with_forest(data)
      },
      units = function(fit) sum(smelt::treesize(fit$forest)) * 1000 / 1e6
    ),
    in_python = c(shap = "shap:20", XGBoost = "xgboost:20")
  ),
  dependence = job(
    "explained", 10, within_tolerance(1e-6),
    smelt = tool("smelt", setup = with_forest, function(fit) {
      smelt::partial_dependence(fit$forest, fit$x, "V1", list(V1 = 1:50 / 51))$.pred
    }),
    `R loop` = tool("smelt", setup = with_forest, function(fit) {
      vapply(1:50 / 51, function(at) mean(stats::predict(fit$forest, replace(fit$x, 1, at))), 1)
    })
  )
)

encoding <- function(input, method, setup = identity, ...) {
  learn <- function(data) {
    if (is.data.frame(data)) {
      smelt::fit_transform(data, method)
    } else {
      smelt::fit_transform(data$x, method, outcome = data$y)
    }
  }
  job(input, 3, function(ours, theirs) NA, smelt = tool("smelt", learn, is.null, setup), ...)
}

as_factors <- function(data) replace(data, "x", list(as.data.frame(lapply(data$x, factor))))
only_factors <- function(data) as_factors(data)$x
as_times <- function(data) data.frame(time = .POSIXct(1e8 * data$V1 %% 10, "America/New_York"))

recipe_peer <- function(add_steps, setup) {
  replace(by_recipe(add_steps, is.null), "setup", list(setup))
}

encoder_jobs <- list(
  target_encode = encoding(
    "million_codes", "targetEncode", as_factors, in_python = python("target_encode")
  ),
  pool_rare = encoding(
    "million_codes", "poolRare", only_factors,
    recipes = recipe_peer(function(x) recipes::step_other(x, recipes::all_nominal()), only_factors)
  ),
  date_parts = encoding(
    "million_numbers", "dateParts", as_times,
    recipes = recipe_peer(function(x) recipes::step_time(recipes::step_date(x, 1), 1), as_times)
  ),
  robust_scale = encoding("million_numbers", "robustScale", in_python = python("robust_scale")),
  quantile_normal = encoding(
    "million_numbers", "quantileNormal", in_python = python("quantile_normal")
  )
)

task_jobs <- c(list(survival = survival_job), explanation_jobs, encoder_jobs)
