# Mean out-of-bag error on real data, over 10 seeds, beside randomForest and ranger.
# The error is the misclassified share, or in regression the unexplained share of the variance.
#
# Usage: Rscript bench/accuracy.R

source("bench/jobs.R")

real_data <- function(package, name, response, drop = NULL) {
  data <- stats::na.omit(as.data.frame(get(utils::data(list = name, package = package))))
  list(x = droplevels(data[setdiff(names(data), c(response, drop))]), y = data[[response]])
}

sets <- list(
  Sonar = real_data("mlbench", "Sonar", "Class"),
  Glass = real_data("mlbench", "Glass", "Type"),
  Vehicle = real_data("mlbench", "Vehicle", "Class"),
  Soybean = real_data("mlbench", "Soybean", "Class"),
  credit_data = real_data("modeldata", "credit_data", "Status"),
  Servo = real_data("mlbench", "Servo", "Class"),
  concrete = real_data("modeldata", "concrete", "compressive_strength"),
  Sacramento = real_data("modeldata", "Sacramento", "price", drop = "zip")
)

errors <- list(smelt = final_error, randomForest = final_error, ranger = ranger_error)
rows <- lapply(sets, function(data) {
  data$y <- if (is.factor(data$y)) droplevels(data$y) else as.double(data$y)
  by_seed <- sapply(1:10, function(seed) {
    set.seed(seed)
    vapply(names(errors), function(tool) errors[[tool]](grow_with[[tool]](data, 500)), 1)
  })
  c(rowMeans(by_seed), std_error = stats::sd(by_seed["smelt", ]) / sqrt(10))
})
print(round(do.call(rbind, rows), 4))
