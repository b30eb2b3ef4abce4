# Saves models of other packages that hold smelt's objects, for the tests of later releases.
# Run it once for each new format version, from the root, with that release installed.

suppressPackageStartupMessages(library(caret))
library(smelt)
set.seed(1)
data <- transform(airquality[seq(1, 153, 3), ], Month = factor(month.abb[Month]))
data$Ozone[is.na(data$Ozone)] <- 30
data$Solar.R <- NULL
control <- trainControl("none", returnData = FALSE)
steps <- recipes::recipe(Temp ~ ., data) |>
  step_smelt_preprocess(recipes::all_numeric_predictors(), method = c("YeoJohnson", "scale")) |>
  step_smelt_select(recipes::all_predictors(), num_terms = 2)

fit <- list(
  forest = train(
    Species ~ ., iris,
    method = "rf", preProcess = "pca", ntree = 3, trControl = control,
    tuneGrid = data.frame(mtry = 1)
  ),
  selected = train(
    Temp ~ ., data,
    method = caret_model("lm", "center", select = list(k = 2)), trControl = control
  ),
  workflow = parsnip::fit(
    workflows::workflow(steps, parsnip::rand_forest("regression", "smelt", trees = 3)), data
  )
)
saved <- Map(fit, list(iris, data, data), f = function(object, newdata) {
  list(object = object, newdata = newdata, expected = predict(object, newdata))
})
file <- sprintf("tests/testthat/fixtures/models-%d.rds", preProcess(mtcars)$format_version)
stopifnot(!file.exists(file))
saveRDS(saved, file, compress = "xz")
