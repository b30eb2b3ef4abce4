dated <- function(rows = 120) {
  withr::with_seed(1, {
    table <- data.frame(
      day = as.Date("2023-12-01") + sample(400, rows),
      time = as.POSIXct("2024-01-01", "UTC") + sample(3e7, rows), x = runif(rows)
    )
    table$y <- as.double(table$day) / 100 + as.POSIXlt(table$time)$hour / 10 + rnorm(rows) / 9
    table$day[5] <- table$time[9] <- NA
    table
  })
}

through_csv <- function(table, ...) {
  file <- withr::local_tempfile()
  utils::write.csv(table, file, row.names = FALSE, na = "")
  utils::read.csv(file, ...)
}

test_that("ISO dates as text give the results of dates, in training and as new values", {
  withr::local_timezone("America/New_York")
  clean <- transform(dated(), x = round(x, 6), y = round(y, 6))
  text <- through_csv(clean)
  expect_type(text$time, "character")
  fits <- list(
    function(d) smelt::preProcess(d, "dateParts"),
    function(d) smelt::preProcess(d, c("modeImpute", "dateParts", "oneHot")),
    function(d) smelt::preProcess(d, list(medianImpute = c("day", "time"))),
    function(d) smelt::preProcess(d, "forestImpute", ntree = 5, outcome = "y"),
    function(d) smelt::randomForest(y ~ ., d, ntree = 5),
    function(d) smelt::fit_pipeline(y ~ ., d, TRUE, "dateParts", list(k = 3), ntree = 5)
  )
  for (fit in fits) {
    expected <- withr::with_seed(1, predict(fit(clean), clean))
    for (pair in list(list(text, text), list(clean, text), list(text, clean))) {
      model <- withr::with_seed(1, fit(pair[[1]]))
      expect_close(predict(model, pair[[2]]), expected)
      expect_close(predict(model, pair[[2]][9, ]), take_rows(expected, 9))
    }
  }
  expect_equal(smelt::score_features(y ~ ., text), smelt::score_features(y ~ ., clean))
  expect_identical(smelt::screen_features(text)$selected, names(clean))
  forests <- lapply(list(text, clean), function(d) seeded_forest(y ~ ., d, ntree = 5))
  expect_equal(
    smelt::partial_dependence(forests[[1]], text, "day"),
    smelt::partial_dependence(forests[[2]], clean, "day")
  )
  by_term <- seeded_forest(y ~ months(day) + format(time, "%H"), clean, ntree = 5)
  expect_identical(predict(by_term, text), predict(by_term, clean))
  factors <- through_csv(clean, stringsAsFactors = TRUE)
  expect_identical(processed(factors, "dateParts"), processed(clean, "dateParts"))
})

test_that("a source's text is read as dates too", {
  text <- through_csv(dated())
  dataset <- local_dataset(split(text, rep(1:3, each = 40)))
  for (method in list("dateParts", list(medianImpute = "day"))) {
    fit <- expect_same_fit(dataset, text, method)
    expect_equal(
      read_back(predict(fit, dataset, path = withr::local_tempfile())), predict(fit, text)
    )
  }
  expect_equal(smelt::screen_features(dataset), smelt::screen_features(text))
})

test_that("every form of ISO 8601 is read as R reads it", {
  forms <- c(
    "2024-03-09T07:05:03Z", "2024-03-09 07:05:03+00:00", "2024-03-09T12:35:03+05:30",
    "2024-03-09T02:05:03-0500", "2024-03-09 09:05:03 +02", " 2024-03-09 07:05:03 UTC ",
    "2024-03-09T07:05:03.000z", "2024-03-09 07:05:03"
  )
  column <- list(name = "x", kind = "time", levels = list(name = "UTC", origin = "stated"))
  expect_identical(read_dates(forms, column), rep(as.POSIXct("2024-03-09 07:05:03", "UTC"), 8))
  expect_identical(
    read_dates(c("1969-12-31", "2024-02-29T07:05", "2024-03-09 07:05:03,25", "", NA), column),
    as.POSIXct(
      c("1969-12-31 00:00:00", "2024-02-29 07:05:00", "2024-03-09 07:05:03.25", NA, NA), "UTC"
    )
  )
})

test_that("a time without a zone means what the other side's clocks show", {
  hour <- function(training, new) {
    predict(smelt::preProcess(data.frame(x = training), "dateParts"), data.frame(x = new))$x_hour
  }
  paris <- as.POSIXct("2024-07-01 10:00", "Europe/Paris")
  expect_identical(
    hour(paris, c("2024-01-05 09:00", "2024-01-05T09:00Z", "2024-10-27 02:30")), c(9, 10, 2)
  )
  expect_identical(hour("2024-01-05 09:00", paris), 10)
  expect_identical(hour("2024-01-05T09:00Z", paris), 8)
  expect_smelt_error(hour(paris, "2024-03-31 02:30"), "x.*skip", "data")
  expect_smelt_error(hour(c("2024-01-05 09:00", "2024-01-05 09:00Z"), paris), "x.*without", "data")
})

test_that("dates in other spellings are refused by name and value", {
  clean <- dated()
  forest <- seeded_forest(y ~ ., clean, ntree = 2)
  spellings <- c(
    "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%Y", "%B %d, %Y", "%d%b%Y",
    "%m/%d/%Y 10:30", "%a, %d %b %Y"
  )
  withr::local_locale(c(LC_TIME = "C"))
  columns <- c(
    lapply(spellings, format, x = clean$day),
    lapply(
      c("2024-02-30", "n/a", "03/04/2024", "2024-03-04 25:00"), replace, x = format(clean$day),
      list = 1
    )
  )
  for (column in columns) {
    odd <- transform(clean, day = column)
    pattern <- paste0("day.*", column[1])
    expect_smelt_error(smelt::preProcess(odd, "dateParts"), pattern, "data")
    expect_smelt_error(smelt::randomForest(y ~ ., odd), pattern, "data")
    expect_smelt_error(predict(forest, odd[1, ]), pattern, "data")
    labelled <- transform(odd, day = factor(day))
    forest_of_labels <- suppressWarnings(seeded_forest(y ~ ., labelled, ntree = 2), "smelt_warning")
    expect_length(forest_of_labels$forest$xlevels$day, nlevels(labelled$day))
  }
  expect_smelt_error(predict(forest, transform(clean, day = "2024-01-01 10:00")), "day", "data")
  expect_smelt_error(
    smelt::preProcess(iris, list(dateParts = "Species")), "Species.*setosa", "data"
  )
  expect_smelt_error(smelt::randomForest(clean[-5, "x"], format(clean$day[-5])), "dates", "data")
})

test_that("labels that only resemble dates, and dates that are asked for as labels, stay labels", {
  labels <- list(
    sprintf("1.%d.12", 1:20), sprintf("2024-%02d", 1:12), c("2024-01-01", "2024-06-01", "control"),
    sprintf("%03d-45-6789", 101:130), c("1/2/2024", "3/4/2024"), month.name
  )
  for (values in labels) {
    x <- data.frame(x = rep_len(values, 60))
    expect_identical(seeded_forest(x, 1:60, ntree = 1)$forest$ncat[["x"]], length(values))
  }
  days <- data.frame(day = c("2024-01-01", "2024-01-02"))
  expect_named(processed(days, "oneHot"), paste0("day.", days$day))
})

test_that("times are restored from their parts, unless clocks repeat or skip them", {
  times <- data.frame(x = as.POSIXct("2024-11-03 00:30", "America/New_York") + 3600 * 0:3)
  fit <- smelt::preProcess(times, "dateParts")
  expect_smelt_warning(found <- smelt::inverse_transform(fit, predict(fit, times)), "2 times of x")
  expect_identical(found$x, replace(times$x, 2:3, NA))
})

test_that("train() with a formula reads dates in text, and a factor of them draws a warning", {
  needs("caret")
  dated <- data.frame(day = as.Date("2020-01-01") + 7 * 1:60, y = sqrt(1:60))
  text <- transform(dated, day = format(day))
  fit <- function(data) smelt::train(y ~ ., data, "lm", trControl = caret::trainControl("none"))
  expected <- predict(stats::lm(y ~ day, dated[1:50, ]), dated[51:60, ])
  expect_equal(predict(fit(text[1:50, ]), text[51:60, ]), expected)
  expect_equal(predict(fit(dated[1:50, ]), text[51:60, ]), expected)
  expect_smelt_error(fit(transform(dated, y = sprintf("$%.2f", y))), "read as text", "data")
  expect_warning(smelt::screen_features(transform(text, day = factor(day))), "factor of dates")
})
