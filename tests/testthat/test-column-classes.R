# Pairs of a column as users hold it and its plain equivalent.
held_columns <- function() {
  needs("haven", "units", "bit64", "hms", "lubridate", "data.table")
  values <- withr::with_seed(1, sample(60))
  labels <- letters[values %% 3 + 1]
  plain <- as.double(values)
  list(
    spss = list(
      haven::labelled_spss(replace(plain, 1:3, 99), na_values = 99), replace(plain, 1:3, NA)
    ),
    spss_range = list(
      haven::labelled_spss(replace(plain, 1:3, -7), na_range = c(-9, -1)), replace(plain, 1:3, NA)
    ),
    labelled = list(haven::labelled(plain, c(one = 1)), plain),
    units = list(units::set_units(plain, "m"), plain),
    integer64 = list(bit64::as.integer64(values), plain),
    as_is = list(I(plain), plain), one_column = list(matrix(plain), plain),
    series = list(stats::ts(plain), plain),
    date = list(.Date(plain), plain), idate = list(data.table::as.IDate(.Date(plain)), plain),
    time = list(.POSIXct(plain, "UTC"), plain),
    broken_time = list(as.POSIXlt(.POSIXct(plain, "UTC")), plain),
    duration = list(as.difftime(plain, units = "hours"), plain), hms = list(hms::hms(plain), plain),
    period = list(lubridate::minutes(values), 60 * plain),
    na_level = list(addNA(factor(replace(labels, labels == "c", NA))), factor(labels)),
    text = list(I(labels), factor(labels))
  )
}

with_column <- function(column) {
  data <- withr::with_seed(2, data.frame(y = rnorm(60), other = rnorm(60)))
  data$held <- column
  data
}

as_predictor <- list(
  forest = function(d) predict(seeded_forest(y ~ ., d, ntree = 5), d),
  table = function(d) seeded_forest(d[-1], d$y, ntree = 5)$mse,
  scores = function(d) smelt::score_features(y ~ ., d)$score,
  screen = function(d) smelt::screen_features(d)$features$kept,
  lasso = function(d) smelt::select_features(y ~ ., d, "lasso", lambda = 0.01)$features$score,
  inflation = function(d) smelt::variance_inflation(d),
  frequencies = function(d) smelt::nearZeroVar(d, saveMetrics = TRUE),
  indicators = function(d) encoded(y ~ ., d),
  filled = function(d) encoded(y ~ ., smelt::na.roughfix(d))
)

test_that("a predictor of any common class gives the result of its plain equivalent", {
  columns <- held_columns()
  for (name in names(columns)) {
    data <- lapply(columns[[name]], with_column)
    for (use in names(as_predictor)) {
      results <- lapply(data, as_predictor[[use]])
      expect_close(results[[1]], results[[2]], info = paste(name, use))
    }
  }
})

test_that("a response of any common class gives the result of its plain equivalent", {
  columns <- held_columns()
  for (name in names(columns)) {
    results <- lapply(columns[[name]], function(y) {
      d <- with_column(y)
      forest <- seeded_forest(held ~ ., d, ntree = 20, na.action = stats::na.omit)
      list(as.double(unclass(predict(forest, d))), smelt::score_features(d[1:2], y)$score)
    })
    expect_close(results[[1]], results[[2]], info = name)
  }
})

test_that("a column that is not understood is refused by name", {
  needs("survival")
  columns <- list(
    structure(1:60 / 7, class = "packed_bits"), as.list(1:60), complex(60),
    survival::Surv(1:60, rep(0:1, 30), rep(1, 60), type = "interval")
  )
  for (column in lapply(columns, with_column)) {
    for (use in as_predictor[c("forest", "table", "scores", "screen", "indicators")]) {
      expect_smelt_error(use(column), "held", "data")
    }
    expect_smelt_error(smelt::randomForest(held ~ ., column), "held")
    expect_identical(processed(column, "center")$held, column$held)
  }
})

test_that("codes for missing answers are not values", {
  needs("haven")
  d <- data.frame(x = haven::labelled_spss(c(1, 2, 3, 99, 2, 99), na_values = 99))
  expect_equal(smelt::preProcess(d)$mean, c(x = 2))
  expect_equal(smelt::na.roughfix(d)$x, c(1, 2, 3, 2, 2, 2))
  expect_equal(processed(d, "medianImpute")$x, c(1, 2, 3, 2, 2, 2))
  expect_equal(c(encoded(~ log(x), d)), log(c(1, 2, 3, NA, 2, NA)))
})

test_that("new data in other units are converted, or refused", {
  needs("units", "caret")
  d <- data.frame(
    y = 1:40 / 3, length = units::set_units(1:40 * 1000, "m"),
    wait = as.difftime(sqrt(1:40) * 24, units = "hours")
  )
  other <- d
  units(other$length) <- "km"
  units(other$wait) <- "days"
  fits <- list(
    smelt::preProcess(d[1:2]), seeded_forest(y ~ ., d, ntree = 5), smelt::dummyVars(~., d),
    seeded_forest(y ~ log(as.double(wait)), d, ntree = 5),
    smelt::train(y ~ length + wait, d, method = "lm", trControl = caret::trainControl("none"))
  )
  for (fit in fits) {
    expect_close(as.data.frame(predict(fit, other))[1], as.data.frame(predict(fit, d))[1])
  }
  expect_close(predict(fits[[1]], other)$length, predict(fits[[1]], d)$length)
  expect_close(predict(fits[[3]], other), predict(fits[[3]], d))
  other$length <- units::set_units(1:40, "kg")
  expect_smelt_error(predict(fits[[2]], other), "length", "data")
})

test_that("an explicit NA level is a level", {
  d <- data.frame(g = addNA(factor(c("a", "b", NA))))
  expect_equal(unname(encoded(~g, d)), diag(3))
  expect_identical(processed(d, "oneHot")$g.NA, c(0, 0, 1))
  fit <- smelt::preProcess(d, "oneHot")
  expect_identical(smelt::inverse_transform(fit, predict(fit, d)), d)
})

test_that("a blank response is missing, and an identifier is no response", {
  labels <- rep(c("a", "b", ""), 50)
  expect_smelt_error(smelt::randomForest(iris[1:4], labels), "50 missing", "data")
  x <- data.frame(a = 1:3000)
  expect_smelt_error(smelt::randomForest(x, paste0("id", x$a)), "identifier", "size")
  expect_smelt_error(smelt::score_features(x, paste0("id", x$a), "info_gain"), "identifier", "size")
})

test_that("the geometry of an sf table is left out", {
  needs("sf")
  points <- sf::st_as_sf(mtcars, coords = c("wt", "qsec"))
  plain <- sf::st_drop_geometry(points)
  expected <- predict(seeded_forest(mpg ~ ., plain, ntree = 5), plain)
  expect_identical(predict(seeded_forest(mpg ~ ., points, ntree = 5), points), expected)
  expect_identical(predict(seeded_forest(points[-1], points$mpg, ntree = 5), points), expected)
})
