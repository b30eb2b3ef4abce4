encoding_rows <- function(rows = 600) {
  withr::with_seed(1, {
    x <- data.frame(g = sample(c(paste0("l", 1:40), NA), rows, TRUE), u = rnorm(rows))
    list(x = x, y = 1e6 + rnorm(41)[match(x$g, unique(x$g))] + rnorm(rows))
  })
}

# The definition, by the analysis of variance.
shrunken <- function(g, y, at, k = NULL) {
  g <- addNA(factor(g))
  n <- c(table(g))
  squares <- stats::anova(stats::lm(y ~ g))$`Mean Sq`
  size <- (sum(n) - sum(n^2) / sum(n)) / (length(n) - 1)
  k <- k %||% (squares[2] / ((squares[1] - squares[2]) / size))
  values <- unname((n * tapply(y, g, mean) + k * mean(y)) / (n + k))[match(at, levels(g))]
  replace(values, is.na(values), mean(y))
}

test_that("a level gets its shrunken mean, and a new level the overall mean", {
  d <- encoding_rows()
  new <- data.frame(g = c("l7", "unseen", NA, "l2"), u = 0)
  for (k in list(NULL, 0, 25)) {
    fit <- smelt::preProcess(d$x, "targetEncode", outcome = d$y, smoothing = k)
    expect_close(predict(fit, new)$g - 1e6, shrunken(d$x$g, d$y - 1e6, new$g, k), 1e-8)
  }
  expect_named(predict(fit, new), c("g", "u"))
  classes <- cut(d$y, 3, c("low", "mid", "high"))
  found <- predict(smelt::preProcess(d$x, "targetEncode", outcome = classes, smoothing = 5), new)
  expect_named(found, c("u", "g.low", "g.mid", "g.high"))
  expect_close(found$g.mid, shrunken(d$x$g, as.double(classes == "mid"), new$g, 5))
})

test_that("the training table is encoded without its own outcomes", {
  d <- encoding_rows()
  encode <- function(y) {
    withr::with_seed(1, smelt::fit_transform(d$x, "targetEncode", outcome = y, smoothing = 3))
  }
  learned <- encode(d$y)
  expect_identical(predict(learned$fit, d$x[2:1])$g, learned$data$g)
  # Only the rows that share the first row's fold are blind to its outcome.
  fold <- abs(encode(replace(d$y, 1, 0))$data$g - learned$data$g) < 1e-6
  expect_identical(c(fold[1], abs(sum(fold) - 120) < 30), c(TRUE, TRUE))
  expected <- shrunken(d$x$g[!fold], d$y[!fold] - 1e6, d$x$g[fold], 3)
  expect_close(learned$data$g[fold] - 1e6, expected, 1e-8)

  noise <- withr::with_seed(2, rnorm(600))
  expect_lt(cor(encode(noise)$data$g, noise), 0.1)
  expect_lt(cor(predict(encode(noise)$fit, d$x[-1, ])$g, noise[-1]), 0.1)
})

test_that("rows that can't be told apart are refused where their own outcomes would matter", {
  x <- withr::with_seed(1, data.frame(g = paste0("l", sample(300, 1000, TRUE)), y = rnorm(1000)))
  expect_smelt_error(smelt::preProcess(x, "targetEncode", outcome = "y"), "fit_transform", "data")
  withr::local_seed(1)
  learned <- smelt::fit_transform(x, "targetEncode", outcome = "y", smoothing = 1)
  expect_lt(cor(learned$data$g, x$y), 0.1)
  expect_close(predict(learned$fit, x)$g, shrunken(x$g, x$y, x$g, 1))
  fit <- smelt::preProcess(iris[5], "targetEncode", outcome = iris$Petal.Width)
  expect_length(unique(predict(fit, iris)$Species), 3)
})

test_that("rows that differ from training only in a date are new", {
  d <- data.frame(shop = rep(letters, 10), on = as.Date("2020-01-01") + 1:260)
  fit <- smelt::preProcess(d, "targetEncode", outcome = sin(1:260) + 1:26)
  expect_length(unique(predict(fit, transform(d, on = on + 365))$shop), 26)
})

test_that("encodings take weights exactly, and survival times", {
  needs("survival")
  d <- encoding_rows()
  g <- as.character(addNA(factor(d$x$g)))
  new <- data.frame(g = c("l7", "l2"))
  weights <- withr::with_seed(1, runif(600, 0.1, 1))
  encode <- function(y, ...) {
    predict(smelt::preProcess(d$x, "targetEncode", outcome = y, ...), new)$g
  }
  by_level <- function(y, w) vapply(new$g, function(l) weighted.mean(y[g %in% l], w[g %in% l]), 1)
  expect_close(encode(d$y, weights = weights, smoothing = 0), by_level(d$y, weights), 1e-13)
  times <- survival::Surv(d$y - 999990, d$x$u > -1)
  scores <- residuals(survival::coxph(times ~ 1, ties = "breslow", weights = weights))
  expect_close(encode(times, weights = weights, smoothing = 0), by_level(scores, weights))
})

test_that("listed numbers are encoded as labels, and what can't be done is named", {
  d <- data.frame(zip = rep(99990L + 1:20, 10), u = sin(1:200))
  encode <- function(x) {
    fit <- smelt::preProcess(x, list(targetEncode = "zip"), outcome = d$zip %% 3 + d$u)
    x[, "u"] <- 0
    as.data.frame(predict(fit, rbind(x, c(5, 0))))$zip
  }
  expected <- encode(transform(d, zip = as.character(zip)))
  expect_equal(encode(d), expected)
  expect_equal(encode(as.matrix(d)), expected)
  refuse <- function(method) {
    expect_smelt_error(smelt::preProcess(d, method, outcome = 1:200), "zip")
  }
  refuse(list(oneHot = "zip"))
  refuse(list(dateParts = "zip", center = "u"))
  refuse(c("dateParts", "center"))
  refuse(list(targetEncode = "zip", scale = "zip"))
})

test_that("rare and new levels are pooled as recipes pools them", {
  needs("recipes")
  x <- withr::with_seed(1, data.frame(g = factor(sample(c(letters, NA), 300, TRUE, 1 / 1:27))))
  for (least in c(0.05, 12)) {
    theirs <- recipes::prep(recipes::step_other(recipes::recipe(~g, x), "g", threshold = least))
    expect_identical(
      processed(x, "poolRare", rare_share = least)$g, recipes::bake(theirs, x)$g
    )
  }
  fit <- smelt::preProcess(x, c("poolRare", "oneHot"))
  expect_identical(predict(fit, data.frame(g = "new"))$g.other, 1)
})

test_that("date parts equal recipes', in the time zone of training", {
  needs("recipes", "lubridate")
  seconds <- withr::with_seed(1, c(round(runif(300, 1e6, 3e9)), 1710054000 + -1:1, NA))
  x <- data.frame(at = .POSIXct(seconds, "America/New_York"), on = .Date(seconds %/% 86400))
  parts <- c(
    year = "year", quarter = "quarter", month = "month", week = "week", day = "mday",
    yearday = "doy", weekday = "dow", hour = "hour", minute = "minute", second = "second"
  )
  theirs <- recipes::recipe(~., x) |>
    recipes::step_date("at", "on", features = unname(parts[1:7]), label = FALSE) |>
    recipes::step_time("at") |>
    recipes::prep() |>
    recipes::bake(x)
  fit <- smelt::preProcess(x, "dateParts", date_parts = names(parts))
  attr(x$at, "tzone") <- "Asia/Tokyo"
  ours <- predict(fit, x)
  expect_close(ours, theirs[c(paste0("at_", parts), paste0("on_", parts[1:7]))])
  expect_equal(predict(fit, x[302, ]), ours[302, ])
  expect_close(lapply(smelt::inverse_transform(fit, ours), as.double), lapply(x, as.double))
})

test_that("robust scaling uses the median and the interquartile range", {
  robust <- function(x) (x - median(x, na.rm = TRUE)) / IQR(x, na.rm = TRUE)
  fit <- smelt::preProcess(airquality, "robustScale")
  expect_close(predict(fit, airquality), lapply(airquality, robust))
  expect_close(smelt::inverse_transform(fit, predict(fit, airquality)), airquality)
  expect_close(processed(airquality, c("robustScale", "center", "scale")), scale(airquality))
  expect_close(processed(data.frame(a = c(2, 2, 2, 2, 9)), "robustScale"), c(0, 0, 0, 0, 7))
})

test_that("ordered quantiles follow their definition, and stay finite", {
  scores <- function(x) qnorm((rank(x, "keep") - 0.5) / sum(!is.na(x)))
  fit <- smelt::preProcess(airquality, "quantileNormal")
  expect_close(predict(fit, airquality), lapply(airquality, scores))
  new <- transform(airquality[1:5, ], Wind = c(-1e300, 0, 9.45, 50, Inf))
  found <- predict(fit, new)$Wind
  expect_true(all(is.finite(found)) && !is.unsorted(found, strictly = TRUE))
  expect_equal(found[3], approx(airquality$Wind, scores(airquality$Wind), 9.45, ties = mean)$y)
  expect_close(smelt::inverse_transform(fit, predict(fit, new[2:4, ])), new[2:4, ])
  expect_close(
    processed(airquality, c("quantileNormal", "center", "scale")), scale(sapply(airquality, scores))
  )
  long <- withr::with_seed(1, data.frame(a = c(rlnorm(2e5), rep(1, 1e4))))
  expect_close(processed(long, "quantileNormal"), scores(long$a), 1e-3)
})

test_that("the encoders learn and predict the same from Arrow", {
  d <- encoding_rows(300)
  whole <- cbind(d$x, y = d$y, on = as.Date("2020-01-01") + 1:300)
  dataset <- local_dataset(split(whole, rep(1:3, each = 100)))
  method <- c("robustScale", "modeImpute", "poolRare", "targetEncode", "dateParts")
  learn <- function(x, ...) {
    withr::local_seed(1)
    with_spare_options(smelt::fit_transform(x, method, outcome = "y", rare_share = 0.02, ...))
  }
  expected <- learn(whole)
  streamed <- learn(dataset, path = withr::local_tempfile())
  expect_equal(read_back(streamed$data), expected$data)
  later <- local_dataset(list(whole[300:201, ], whole[5:1, ]))
  again <- predict(streamed$fit, later, path = withr::local_tempfile())
  expect_equal(read_back(again), expected$data[c(300:201, 5:1), ], ignore_attr = "row.names")
  expect_smelt_error(learn(dataset, weights = "u"), "weights")
  expect_smelt_error(learn(dataset, groups = "u"), "groups")

  codes <- data.frame(zip = rep(1:30, 10), y = d$y)
  method <- list(targetEncode = "zip")
  dataset <- local_dataset(split(codes, rep(1:3, each = 100)))
  streamed <- learn(dataset, path = withr::local_tempfile())
  expect_equal(read_back(streamed$data), learn(codes)$data)
})

test_that("levels that are all equally rare are all pooled", {
  ids <- data.frame(id = paste0("id", rep(1:50, 4)))
  expect_identical(levels(smelt::fit_transform(ids, "poolRare")$data$id), "other")
})

test_that("target encoding knows rows whose codes a reader changed, and refuses to guess", {
  withr::local_seed(1)
  data <- data.frame(
    id = sample(sprintf("L%03d", 1:150), 600, TRUE), zip = sample(c("01234", "20001"), 600, TRUE),
    x = rnorm(600), y = rnorm(600)
  )
  learned <- smelt::fit_transform(data, list(targetEncode = "id"), outcome = "y", smoothing = 2)
  expect_identical(predict(learned$fit, through_csv(data))$id, learned$data$id)
  expect_smelt_error(predict(learned$fit, data[c("id", "zip")]), "training rows", "data")
  expect_length(unique(predict(learned$fit, data.frame(id = rep("L001", 300)))$id), 1)
  expect_smelt_warning(smelt::preProcess(data["x"], "center", smoothing = 2), "smoothing")
})

test_that("a long table's keys are the same from factors, from text and from any of its parts", {
  withr::local_seed(1)
  x <- data.frame(matrix(runif(9000 * 20), 9000))
  x$label <- factor(sample(c(letters, NA), 9000, TRUE))
  keys <- function(x) {
    table <- as_table(x)
    predictor_keys(table, new_schema(table), seq_along(x))
  }
  all <- keys(x)
  expect_identical(keys(transform(x, label = as.character(label))), all)
  expect_identical(keys(x[9000:4000, ]), all[9000:4000])
  plain <- transform(x, label = hashed_labels(label))
  expect_identical(row_keys(as_frame(as_table(plain)), names(plain)), all)
})
