all_searches <- c(
  "mrmr", "jmi", "fisher_subset", "rfe", "boruta", "lasso", "lasso_shared", "boosting"
)

selected_by <- function(...) {
  withr::with_seed(1, smelt::select_features(...)$selected)
}

test_that("each rule keeps what it says, best first", {
  scores <- smelt::score_features(mtcars[-7], mtcars$qsec)
  scores <- scores[order(scores$rank), ]
  keeps <- function(...) selected_by(qsec ~ ., mtcars, ...)
  expect_identical(keeps(), scores$feature[scores$p_adjusted < 0.05])
  expect_identical(keeps(k = 3), scores$feature[1:3])
  expect_identical(keeps(k = 99), scores$feature)
  expect_identical(keeps(fraction = 0.7), scores$feature[1:7])
  expect_identical(keeps(threshold = 0.5), scores$feature[scores$score > 0.5])
  expect_identical(keeps(p_adjusted = 0.02), scores$feature[scores$p_adjusted < 0.02])
  expect_identical(keeps(k = 8, p_value = 1e-4), scores$feature[scores$p_value < 1e-4])
  expect_identical(keeps(threshold = 2), character())
})

test_that("a constant or empty column is never selected and changes nothing", {
  x <- cbind(constant = 1, empty = NA, mtcars[c("wt", "hp", "qsec")], level = "a")
  for (method in c("auto", "info_gain", "mutual_info", "forest_gini", all_searches)) {
    expect_identical(
      selected_by(x, mtcars$mpg, method, k = 6), selected_by(x[3:5], mtcars$mpg, method, k = 6),
      info = method
    )
    expect_identical(selected_by(x[1:2], mtcars$mpg, method), character(), info = method)
  }
})

test_that("every search takes factors, text and missing values, and keeps them whole", {
  withr::local_seed(1)
  x <- data.frame(
    noise = rnorm(150), `a {b}` = sample(letters[1:4], 150, TRUE), `%s` = rnorm(150),
    junk = gl(3, 1, 150),
    check.names = FALSE
  )
  y <- 2 * (x[[2]] %in% c("a", "d")) + x[[3]] + rnorm(150, sd = 0.2)
  x[cbind(1:12, 1:4)] <- NA
  for (target in list(y, y > 1, cut(y, quantile(y, 0:3 / 3), include.lowest = TRUE))) {
    for (method in all_searches) {
      expect_setequal(selected_by(x, target, method, k = 2), c("a {b}", "%s"))
    }
  }
})

test_that("results are the same on any number of threads", {
  x <- withr::with_seed(1, matrix(rnorm(3000 * 60), 3000))
  y <- cut(x[, 1] + x[, 2] + x[, 3], 3)
  run <- function(threads) {
    withr::local_options(smelt.threads = threads)
    withr::local_seed(1)
    list(
      smelt::screen_features(x, max_correlation = 0.04), smelt::score_features(x, y, "mutual_info"),
      smelt::select_features(x, y, "boosting", rounds = 3),
      smelt::select_features(x, x[, 1] + sin(1:3000), "lasso")
    )
  }
  expect_identical(run(1), run(3))
})

test_that("predict() subsets by name, in the container that it is given", {
  needs("tibble", "data.table")
  selection <- smelt::select_features(mpg ~ ., mtcars, k = 2)
  selection <- unserialize(serialize(selection, NULL))
  expected <- mtcars[c("wt", "cyl")]
  expect_identical(predict(selection, rev(mtcars)), expected)
  expect_identical(predict(selection, expected[1, ]), expected[1, ])
  expect_identical(predict(selection, as.matrix(mtcars)), as.matrix(expected))
  expect_identical(predict(selection, tibble::as_tibble(mtcars)), tibble::as_tibble(expected))
  expect_equal(
    predict(selection, data.table::as.data.table(mtcars)), data.table::as.data.table(expected)
  )
  expect_smelt_error(predict(selection, mtcars[1:3]), "wt", "data")

  bare <- unname(as.matrix(mtcars[-1]))
  by_position <- smelt::select_features(bare, replace(mtcars$mpg, 1, NA), k = 2)
  expect_identical(predict(by_position, bare), bare[, c(5, 1)])
  computed <- smelt::select_features(mpg ~ log(wt) + qsec, mtcars, k = 1)
  expect_identical(predict(computed, mtcars)[["log(wt)"]], log(mtcars$wt))
})

test_that("print() tells what was kept, and why the rest was not", {
  selection <- smelt::select_features(cbind(iris[1:4], one = 1), iris$Species, "anova", k = 2)
  expect_identical(capture.output(print(selection)), c(
    "Selection by anova kept 2 of 5 features",
    "  Kept: Petal.Length, Petal.Width",
    "  Dropped (not among the best 2): Sepal.Length, Sepal.Width",
    "  Dropped (constant): one"
  ))
})

test_that("settings that do not apply are errors", {
  select <- function(...) smelt::select_features(mpg ~ ., mtcars, ...)
  expect_smelt_error(select("lasso", lamda = 1), "lambda", "argument")
  expect_smelt_error(select("pearson", lambda = 1), "lambda", "argument")
  expect_smelt_error(select("mic", p_value = 0.1), "test", "argument")
  expect_smelt_error(select("jmi", threshold = 0.1), "threshold", "argument")
  expect_smelt_error(select(k = 1:2), "folds", "argument")
  expect_smelt_error(select(k = 1.5), "k", "argument")
  expect_smelt_error(select("rfe", model = "logistic"), "numeric", "argument")
  expect_smelt_error(select(folds = 33), "folds", "argument")
})
