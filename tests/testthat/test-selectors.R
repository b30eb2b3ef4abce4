test_that("a selector refuses a field that it does not have", {
  fields <- list(outcomes = "class", stop_rule = identity, search = identity)
  define <- function(...) do.call(new_selector, c(fields, list(...)))
  expect_identical(define()$exceptions, character())
  expect_error(define(option = list()), "unknown field")
  expect_error(define(exceptions = c(weight = "A reason.")), "exceptions")
  expect_error(define(score = identity), "score")
})

test_that("a selector takes just the outcomes that it declares", {
  needs("survival")
  withr::local_seed(1)
  x <- data.frame(number = rexp(40), level = gl(2, 20))
  targets <- list(
    numeric = rnorm(40), class = gl(2, 1, 40), survival = survival::Surv(rexp(40), rep(1, 40))
  )
  for (method in names(selector_table)) {
    quick <- if ("ntree" %in% names(selector_table[[method]]$options)) list(ntree = 5)
    runs <- function(y) {
      select <- function(...) suppressWarnings(smelt::select_features(x, y, method, 1, ...))
      tryCatch(is.list(do.call(select, as.list(quick))), smelt_error = function(error) FALSE)
    }
    expect_identical(names(Filter(runs, targets)), selector_table[[method]]$outcomes, info = method)
  }
})

test_that("a setting without an effect is refused", {
  refuses <- function(call, ...) {
    expect_smelt_error(call(mpg ~ ., mtcars, ...), utils::tail(...names(), 1), "argument")
  }
  for (call in list(smelt::score_features, smelt::select_features)) {
    refuses(call, strength = "pairs")
    refuses(call, ntree = 10)
    refuses(call, metric = "mae")
    refuses(call, "mutual_info", adjust = "holm")
  }
  refuses(smelt::score_features, "forest_gini", metric = "mae")
  refuses(smelt::select_features, "forest_gini", k = 2, metric = "mae")
  refuses(smelt::select_features, "rfe", metric = "mae")
  refuses(smelt::select_features, "lasso", model = "forest")
  mixed <- smelt::score_features(mpg ~ ., mtcars, c("pearson", "mdl"), adjust = "holm")
  expect_equal(mixed$p_adjusted[1:10], p.adjust(mixed$p_value[1:10], "holm"))
})

test_that("some rows of the scores are called the best only if they are", {
  scores <- smelt::score_features(Species ~ ., iris)
  expect_output(print(head(scores, 3)), "some of the features.*rank")
  expect_output(print(scores[scores$rank <= 2, ]), "best first")
})

test_that("an edited selection is not reported", {
  selection <- smelt::select_features(mpg ~ ., mtcars, k = 2)
  expect_smelt_error(print(replace(selection, "selected", "hp")), "damaged", "object")
  expect_smelt_error(summary(replace(selection, "features", 1)), "damaged", "object")
})
