# A five-fold pipeline with tuning, beside the same analysis in tidymodels with ranger. Each tunes
# within each of five folds, tunes again on all 20,000 rows, and predicts 20,000 further rows.
#
# Usage: Rscript bench/pipeline-tuning.R [diamonds | flights]... [--trees=500] [--tools=smelt]

source("bench/options.R")
source("bench/real-tables.R")
threads <- 2
options(smelt.threads = threads)
trees <- as.integer(option("trees", 500))
rows <- 20000

tables <- list(
  diamonds = function() logged(real_tables$diamonds()),
  flights = function() {
    task <- real_tables$flights()
    list(x = task$x[names(task$x) != "tailnum"], y = factor(task$y > 15, labels = c("no", "late")))
  }
)

# Each tool gives the loss that its folds `report`, and its `predicted` numbers or probabilities of
# the first class for `new` rows. The loss is the RMSE or the Brier score.
with_smelt <- function(train, new) {
  pipeline <- smelt::fit_pipeline(outcome ~ ., train, tune = TRUE, folds = 5, ntree = trees)
  predicted <- predict(pipeline, new, if (is.factor(train$outcome)) "prob" else "response")
  list(report = pipeline$performance$mean[1], predicted = as.matrix(predicted)[, 1])
}

# Nine settings are fewer than tune_grid()'s default of ten, and than smelt may try. They are judged
# on one validation set, which costs a fifth as much as five inner folds.
with_tidymodels <- function(train, new) {
  is_class <- is.factor(train$outcome)
  model <- parsnip::rand_forest(
    if (is_class) "classification" else "regression",
    mtry = tune::tune(), min_n = tune::tune(), trees = !!trees
  )
  model <- parsnip::set_engine(model, "ranger", num.threads = !!threads)
  workflow <- workflows::workflow(outcome ~ ., model)
  metric <- if (is_class) {
    yardstick::metric_set(yardstick::brier_class)
  } else {
    yardstick::metric_set(yardstick::rmse)
  }
  grid <- expand.grid(
    mtry = unique(round(sqrt(ncol(train) - 1) * c(0.5, 1, 2))),
    min_n = if (is_class) c(2, 10, 40) else c(2, 5, 20)
  )
  tuned_predictions <- function(train, new) {
    inner <- rsample::mc_cv(train, prop = 0.8, times = 1)
    trials <- tune::tune_grid(workflow, inner, grid = grid, metrics = metric)
    best <- tune::select_best(trials, metric = tune::collect_metrics(trials)$.metric[1])
    fit <- parsnip::fit(tune::finalize_workflow(workflow, best), train)
    predict(fit, new, type = if (is_class) "prob" else "numeric")[[1]]
  }
  losses <- vapply(rsample::vfold_cv(train, 5)$splits, function(split) {
    test <- rsample::assessment(split)
    loss(test$outcome, tuned_predictions(rsample::analysis(split), test))
  }, 1)
  list(report = mean(losses), predicted = tuned_predictions(train, new))
}

loss <- function(y, predicted) {
  if (is.factor(y)) mean((predicted - (y == levels(y)[1]))^2) else sqrt(mean((predicted - y)^2))
}

tools <- list(smelt = with_smelt, tidymodels = with_tidymodels)
tools <- tools[option("tools", names(tools))]
for (package in c("smelt", "tune", "ranger")) suppressMessages(loadNamespace(package))

for (name in if (length(wanted) > 0) wanted else names(tables)) {
  task <- tables[[name]]()
  set.seed(1)
  data <- cbind(task$x, outcome = task$y)[sample(length(task$y), 2 * rows), ]
  train <- data[seq_len(rows), ]
  new <- data[-seq_len(rows), ]
  results <- do.call(rbind, lapply(names(tools), function(tool) {
    set.seed(1)
    time <- system.time(found <- tools[[tool]](train, new))
    data.frame(
      table = name, trees, tool, seconds = time[["elapsed"]],
      cpu_seconds = time[["user.self"]] + time[["sys.self"]], reported_loss = found$report,
      new_rows_loss = loss(new$outcome, found$predicted)
    )
  }))
  print(cbind(results, ratio = results$seconds / results$seconds[1]), digits = 4, row.names = FALSE)
}
