test_that("the steps equal the functions that they call", {
  needs("recipes")
  train <- cbind(airquality[1:100, ], constant = 1)
  new <- cbind(airquality[101:153, ], constant = 1)
  prepared <- recipes::recipe(Temp ~ ., train) |>
    smelt::step_smelt_screen(recipes::all_predictors()) |>
    smelt::step_smelt_preprocess(
      recipes::all_predictors(), method = c("knnImpute", "pca"), num_comp = 3
    ) |>
    smelt::step_smelt_select(recipes::all_predictors(), num_terms = 1) |>
    recipes::prep()
  steps <- smelt::preProcess(train[c(1:3, 5:6)], c("knnImpute", "pca"), pcaComp = 3)
  selection <- smelt::select_features(predict(steps, train[c(1:3, 5:6)]), train$Temp, k = 1)
  expected <- predict(steps, new)[c("Temp", selection$selected)]
  expect_equal(as.data.frame(recipes::bake(prepared, new)), expected, ignore_attr = TRUE)
  expect_identical(recipes::tidy(prepared, 1)$kept, c(rep(TRUE, 5), FALSE))
  expect_identical(recipes::tidy(prepared, 3)$score, selection$features$score)
  expect_match(capture_messages(print(prepared)), "Selection by smelt", all = FALSE)
})

test_that("a step may be untrained, or choose no column", {
  needs("recipes")
  steps <- smelt::step_smelt_preprocess(recipes::recipe(mpg ~ ., mtcars), recipes::all_nominal())
  expect_match(recipes::tidy(steps, 1)$terms, "all_nominal")
  expect_equal(recipes::bake(recipes::prep(steps), mtcars)$wt, mtcars$wt)
  expect_identical(nrow(recipes::tidy(recipes::prep(steps), 1)), 0L)
})

test_that("the engine gives the forest's own predictions", {
  needs("parsnip")
  model <- function(mode) parsnip::rand_forest(mode, "smelt", 2, 30, 4)
  forest <- seeded_forest(
    Species ~ ., iris,
    mtry = 2, ntree = 30, nodesize = 4, nodesize_counts = "draws"
  )
  fit <- withr::with_seed(1, parsnip::fit(model("classification"), Species ~ ., iris))
  expect_identical(predict(fit, iris)$.pred_class, unname(predict(forest, iris)))
  expect_close(predict(fit, iris[1, ], type = "prob"), predict(forest, iris[1, ], "prob"))

  forest <- seeded_forest(Temp ~ ., airquality, mtry = 2, ntree = 30, nodesize = 4, weights = Month)
  fit <- withr::with_seed(1, parsnip::fit_xy(
    model("regression"), airquality[-4], airquality$Temp,
    case_weights = parsnip::importance_weights(airquality$Month)
  ))
  expect_close(predict(fit, airquality), predict(forest, airquality))
})

test_that("steps and engine tune together in a workflow", {
  needs("recipes", "parsnip", "workflows", "tune", "rsample", "dials")
  withr::local_seed(1)
  steps <- recipes::recipe(Species ~ ., iris) |>
    smelt::step_smelt_preprocess(
      recipes::all_predictors(), method = "pca", num_comp = tune::tune()
    ) |>
    smelt::step_smelt_select(recipes::all_predictors(), method = "anova", num_terms = tune::tune())
  model <- parsnip::rand_forest("classification", "smelt", trees = 20, min_n = tune::tune())
  flow <- workflows::workflow(steps, model)
  tuned <- tune::tune_grid(flow, rsample::vfold_cv(iris, 3), grid = 3)
  metrics <- tune::collect_metrics(tuned)
  expect_true(all(c("num_comp", "num_terms", "min_n") %in% names(metrics)))
  expect_identical(unique(metrics$n), 3L)
  expect_gt(min(metrics$mean[metrics$.metric == "accuracy"]), 0.8)
  final <- parsnip::fit(
    tune::finalize_workflow(flow, tune::select_best(tuned, metric = "accuracy")), iris
  )
  expect_gt(mean(predict(final, iris)$.pred_class == iris$Species), 0.85)
})

test_that("tidy() lays out each kind of fitted object", {
  needs("generics")
  forest <- seeded_forest(Species ~ ., iris, ntree = 20, importance = TRUE, debias = TRUE)
  table <- generics::tidy(forest)
  expect_named(table, c("term", "importance", "impurity", "permutation", "std_error", "debiased"))
  expect_close(table$permutation / table$std_error, smelt::importance(forest, 1))
  expect_named(
    generics::tidy(seeded_forest(mpg ~ ., mtcars, ntree = 5)),
    c("term", "importance", "impurity", "debiased")
  )
  expect_identical(generics::tidy(smelt::preProcess(iris))$term, names(iris))
  expect_identical(generics::tidy(smelt::dummyVars(~., iris))$level, levels(iris$Species))
  for (fit in list(smelt::BoxCoxTrans(mtcars$hp), smelt::expoTrans(mtcars$wt))) {
    expect_identical(generics::tidy(fit)$estimate, fit$lambda)
  }
})

test_that("a missing framework is named", {
  expect_smelt_error(smelt:::check_package("absent", "A step"), "needs the absent package")
})

test_that("steps tidy beside others, and follow recipes in their arguments", {
  needs("recipes", "hardhat")
  prepared <- function(data, ...) {
    recipe <- recipes::step_zv(recipes::recipe(mpg ~ ., data), recipes::all_predictors())
    recipes::prep(smelt::step_smelt_preprocess(recipe, recipes::all_predictors(), ...))
  }
  width <- function(...) ncol(recipes::bake(prepared(mtcars, ...), NULL))
  expect_identical(recipes::tidy(prepared(mtcars))$type, c("zv", "smelt_preprocess"))
  expect_lt(width(method = "corr", threshold = 0.6), width(method = "corr", threshold = 0.95))
  expect_identical(width(method = "pca", num_comp = 0), ncol(mtcars))

  counted <- data.frame(mtcars[1:2], n = hardhat::frequency_weights(mtcars$carb))
  expect_equal(
    prepared(counted)$steps[[2]]$result$mean, c(cyl = stats::weighted.mean(mtcars$cyl, mtcars$carb))
  )
  counted$n <- hardhat::importance_weights(mtcars$wt)
  expect_equal(
    prepared(counted)$steps[[2]]$result$mean, c(cyl = stats::weighted.mean(mtcars$cyl, mtcars$wt))
  )
})

test_that("a recipe cross-fits its training rows, and no others", {
  needs("recipes")
  withr::local_seed(1)
  d <- data.frame(g = factor(sample(100, 400, TRUE)), price = runif(400), y = rnorm(400))
  prepare <- function(formula) {
    recipes::recipe(formula, d) |>
      smelt::step_smelt_preprocess("g", method = "targetEncode", options = list(smoothing = 0)) |>
      recipes::prep()
  }
  for (prepared in list(prepare(y ~ g), prepare(y ~ .))) {
    expect_lt(cor(recipes::bake(prepared, NULL)$g, d$y), 0.15)
    expect_equal(recipes::bake(prepared, transform(d, price = price + 1))$g, ave(d$y, d$g))
    expect_length(prepared$steps[[1]]$pending, 0)
  }
  expect_identical(recipes::bake(prepared, d[400:2, ])$g, recipes::bake(prepared, NULL)$g[400:2])
})

test_that("a selection step follows the case weights", {
  needs("recipes", "hardhat")
  withr::local_seed(1)
  d <- data.frame(a = rnorm(100), b = rnorm(100), n = hardhat::frequency_weights(rep(0:1, 50)))
  d$y <- ifelse(1:100 %% 2 == 0, d$a, 100 * d$b)
  steps <- smelt::step_smelt_select(recipes::recipe(y ~ ., d), "a", "b", num_terms = 1)
  expect_identical(recipes::prep(steps)$steps[[1]]$result$selected, "a")
})
