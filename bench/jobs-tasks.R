# Survival forests, tuning, explanations, and the encoders of mixed tables.

survival_input <- function(scale = 1, steps = NULL) {
  set.seed(1)
  x <- as.data.frame(matrix(stats::rnorm(2e5 * scale), ncol = 20))
  event <- stats::rexp(nrow(x), exp(x$V1 + x$V2 * x$V3 / 2))
  time <- pmin(event, stats::rexp(nrow(x), 0.3))
  recorded <- if (is.null(steps)) time else ceiling(steps * rank(time) / nrow(x))
  list(x = x, y = survival::Surv(recorded, time == event))
}

task_inputs <- list(
  # Without ties, ranger takes over ten minutes.
  survival = function(scale = 1) survival_input(scale, steps = 400),
  untied = survival_input,
  flchain = function() {
    rows <- stats::na.omit(survival::flchain[names(survival::flchain) != "chapter"])
    x <- as.data.frame(data.matrix(rows[setdiff(names(rows), c("futime", "death"))]))
    list(x = x, y = survival::Surv(rows$futime, rows$death))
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

# Whoever has made such a response has loaded its package, which takes longer than the job.
with_survival <- function(data) {
  loadNamespace("survival")
  data
}

survival_job <- function(input, target, trees, ...) {
  job(
    input, target, function(ours, theirs) ours <= theirs,
    smelt = tool("smelt", answer = survival_size, setup = with_survival, function(data) {
      smelt::randomForest(data$x, data$y, ntree = trees)
    }),
    ...,
    grf = tool("grf", answer = survival_size, setup = with_survival, function(data) {
      getExportedValue("grf", "survival_forest")(
        data$x, data$y[, 1], data$y[, 2],
        num.trees = trees, mtry = ceiling(sqrt(ncol(data$x))), honesty = FALSE,
        sample.fraction = 0.632, num.threads = threads, compute.oob.predictions = FALSE,
        fast.logrank = TRUE
      )
    })
  )
}

survival_jobs <- list(
  survival = survival_job(
    "survival", c(100, 3), 20,
    ranger = tool("ranger", answer = survival_size, function(data) {
      ranger::ranger(
        x = data$x, y = data$y, num.trees = 20, min.node.size = 15, num.threads = threads,
        verbose = FALSE
      )
    })
  ),
  survival_untied = survival_job("untied", 3, 100),
  survival_flchain = survival_job("flchain", 3, 100)
)

# Tuning, with the forest that it then grows, may take three times as long as the default forest.
tuning_job <- function(input) {
  timed <- function(grow) tool("smelt", function(data) grow(data$x, data$y), is.null)
  job(
    input, 0.33, function(ours, theirs) NA,
    smelt = timed(function(...) smelt::tune_forest(...)),
    `one fit` = timed(function(...) smelt::randomForest(...))
  )
}

tuning_jobs <- list(tune_classes = tuning_job("credit"), tune_numbers = tuning_job("concrete"))

with_forest <- function(data) {
  c(data, list(forest = smelt::randomForest(data$x, data$y, ntree = 20)))
}

# Each tool explains a forest of its own, so the time is for a million leaves and rows, on one
# thread.
shap_job <- function(input, targets = c(50, 12)) {
  job(
    input, targets, NULL,
    smelt = tool(
      "smelt", function(fit) smelt::shap_values(fit$forest, fit$x[1:1000, ]),
      setup = function(data) {
        options(smelt.threads = 1)
        with_forest(data)
      },
      units = function(fit) sum(smelt::treesize(fit$forest)) * 1000 / 1e6
    ),
    in_python = c(shap = "shap:20", XGBoost = "xgboost:20")[seq_along(targets)]
  )
}

explanation_jobs <- list(
  shap = shap_job("explained"),
  shap_ames = shap_job("ames"),
  shap_classes = shap_job("satellite", 50),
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

task_jobs <- c(survival_jobs, tuning_jobs, explanation_jobs, encoder_jobs)
