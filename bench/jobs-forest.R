# Growing forests, and predicting from them.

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

forest_jobs <- list(
  forest_class = training("forest_class", 20),
  forest_reg = training("forest_reg", 16),
  forest_wide = training("forest_wide", 5, original = TRUE),
  forest_letters = training("forest_letters", 5, original = TRUE),
  predict_batch = predicting("forest_class", 20, TRUE, "predict_all"),
  predict_row = predicting("forest_class", 100, 1, "predict_one")
)

# The same script, with caret's train() and with smelt's.
script <- function(package) {
  tool(package, answer = function(fit) 1 - max(fit$results$Accuracy), function(data) {
    getExportedValue(package, "train")(
      data$x, data$y,
      method = "rf", preProcess = c("YeoJohnson", "knnImpute", "pca"),
      trControl = caret::trainControl("cv", 10)
    )
  }, setup = function(data) {
    # Both would load caret first.
    suppressPackageStartupMessages(library(caret))
    data
  })
}

forest_jobs$train_script <- job(
  "script", 15, no_worse,
  smelt = script("smelt"), caret = script("caret")
)
