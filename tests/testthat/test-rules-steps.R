# Each rule is stated once, and runs on every method of `method_table` that does not except it.

# Every kind of column, of which some are incomplete, and each filter has one to remove.
step_rows <- function(rows = 120, seed = 1) {
  withr::with_seed(seed, {
    y <- factor(sample(c("no", "yes"), rows, TRUE))
    holed <- function(x) replace(x, sample(rows, rows %/% 12), NA)
    a <- rgamma(rows, 3) + (y == "yes")
    x <- data.frame(
      a, twin = a + runif(rows) / 5, b = holed(rlnorm(rows, 0, 0.5)), c = rexp(rows) + a / 3,
      count = rpois(rows, 6) + 1L, flat = 2, flag = holed(runif(rows) < 0.7),
      label = holed(sample(letters[1:5], rows, TRUE, c(9, 5, 3, 2, 1))),
      level = factor(sample(c("u", "v", "w"), rows, TRUE)),
      on = as.Date("2020-01-01") + sample(900, rows, TRUE),
      at = .POSIXct(1.6e9 + 60 * sample(1e5, rows), "UTC"),
      wait = as.difftime(runif(rows), units = "hours")
    )
    list(x = x, y = y)
  })
}

learn_step <- function(x, method, ..., learn = smelt::fit_transform) {
  withr::with_seed(1, without_warnings(learn(x, method, ..., func = sqrt, ntree = 8, n.comp = 2)))
}

applied <- function(fit, rows) {
  without_warnings(predict(fit, rows))
}

for_each_step <- function(rule, description, check) {
  for (method in names(method_table)) {
    if (!rule %in% names(method_table[[method]]$exceptions)) {
      testthat::test_that(paste0(method, ": ", description), check(method))
    }
  }
}

for_each_step("row_independence", "a row's result depends on that row alone", function(method) {
  d <- step_rows()
  fit <- validate_preprocess(learn_step(d$x, method, outcome = d$y)$fit)
  mixed <- rbind(d$x[1:20, ], step_rows(20, 2)$x)
  whole <- applied(fit, mixed)
  for (rows in list(40:1, 3, 25, c(1, 1, 30))) {
    expect_equal(applied(fit, mixed[rows, ]), whole[rows, ])
  }
  for (name in fit$schema$names) {
    mixed[21, name] <- NA
    expected <- applied(fit, mixed)[21, ]
    found <- applied(fit, replace(mixed[21, ], name, NA))
    changed <- names(found)[!is.na(found)]
    expect_equal(found[changed], expected[changed], label = paste("a bare NA for", name))
    expect_identical(c(is.na(found)), c(is.na(expected)))
    mixed[21, name] <- mixed[22, name]
  }
})

for_each_step("row_recognition", "training rows are known in any order or copy", function(method) {
  d <- step_rows()
  learned <- learn_step(d$x, method, outcome = d$y)
  fit <- learn_step(d$x, method, outcome = d$y, learn = smelt::preProcess)
  rows <- c(120:30, 30)
  expect_equal(applied(fit, d$x[rows, rev(names(d$x))])[names(learned$data)], learned$data[rows, ])
  file <- withr::local_tempfile()
  utils::write.csv(d$x[rows, ], file, row.names = FALSE)
  copy <- transform(utils::read.csv(file), wait = as.difftime(wait, units = "hours"))
  numbers <- names(Filter(is.numeric, learned$data))
  expect_close(applied(fit, copy)[numbers], learned$data[rows, numbers], 1e-8)
})

for_each_step("outcome", "the outcome is never an input, and never changed", function(method) {
  d <- step_rows()
  for (y in list(d$y, if (!has_trait(method, "supervised")) replace(d$x$a^2, 1:2, NA))) {
    if (is.null(y)) next
    expected <- cbind(learn_step(d$x, method, outcome = y)$data, y = y)
    for (outcome in list("y", y)) {
      learned <- learn_step(cbind(d$x, y = y), method, outcome = outcome)
      expect_identical(learned$data[names(expected)], expected)
      expect_false("y" %in% learned$fit$schema$names)
      listed <- stats::setNames(list("y"), method)
      expect_smelt_error(learn_step(cbind(d$x, y = y), listed, outcome = outcome), "outcome")
    }
  }
})

for_each_step("groups", "a row is not fitted to the outcomes of its group", function(method) {
  d <- step_rows()
  x <- cbind(d$x, id = rep(1:30, 4))
  learn <- function(y) learn_step(x, method, outcome = y, groups = "id", smoothing = 1)
  learned <- learn(d$y)
  expect_identical(learned$data$id, x$id)
  expect_false("id" %in% learned$fit$schema$names)
  expect_equal(applied(learned$fit, x[120:2, ]), learned$data[120:2, ])
  # Only a step that treats its training rows apart divides them at all.
  if (!identical(without_warnings(transform_batch(learned$fit, x)), learned$data)) {
    own <- x$id == 7
    flipped <- replace(d$y, own, rev(levels(d$y))[d$y[own]])
    expect_equal(learn(flipped)$data[own, ], learned$data[own, ])
  }
})

for_each_step("weights", "a row without weight is removed", function(method) {
  d <- step_rows()
  wild <- step_rows(60, 2)
  wild$x[1:6] <- wild$x[1:6] * seq(10, 20, length.out = 60)
  wild$x$label <- "wild"
  expected <- learn_step(d$x, method, outcome = d$y)$data
  for (tiny in c(0, 1e-7)) {
    x <- cbind(rbind(wild$x, d$x), w = rep(c(tiny, 3), c(60, 120)))
    found <- learn_step(x, method, outcome = c(wild$y, d$y), weights = "w")$data
    expect_identical(found$w, x$w)
    expect_equal(found[-(1:60), names(found) != "w"], expected, ignore_attr = "row.names")
  }
})

for_each_step("weights", "weights that undo a thinning undo its effect", function(method) {
  d <- step_rows(900)
  # The rows that were thinned differ from the others in every way.
  is_thinned <- 1:900 > 750
  x <- within(d$x, {
    b[is_thinned] <- 4 * b[is_thinned]
    c[is_thinned] <- 6 * a[is_thinned] + c[is_thinned]
    label[is_thinned & !is.na(label)] <- "e"
    level[is_thinned & d$y == "yes"] <- "w"
  })
  weights <- ifelse(is_thinned, 9, 1)
  population <- rep(1:900, weights)
  new <- step_rows(300, 2)$x
  new[1:100, ] <- NA
  result <- function(rows, ...) {
    fit <- learn_step(x[rows, ], method, outcome = d$y[rows], smoothing = 0, ...)$fit
    data.matrix(applied(fit, new))
  }
  expected <- result(population)
  # In their own units, the seconds of a time would outweigh every other column.
  units <- pmax(apply(expected, 2, stats::sd, na.rm = TRUE), 1, na.rm = TRUE)
  error <- function(found) {
    if (!identical(dim(found), dim(expected))) {
      return(Inf)
    }
    sum(t(abs(found - expected)) / units, na.rm = TRUE)
  }
  expect_lte(error(result(1:900, weights = weights)), error(result(1:900)) * 0.8 + 1e-8)
})

test_that("weighted means and deviations are exact, after powers and on sparse columns too", {
  needs("Matrix")
  weights <- mtcars$wt
  x <- as.matrix(mtcars[c("hp", "vs")])
  for (given in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    fit <- smelt::preProcess(given, c("nzv", "YeoJohnson", "center", "scale"), weights = weights)
    expected <- stats::cov.wt(as.matrix(predict(fit, given)), weights)
    expect_close(c(expected$center, diag(expected$cov)), c(0, 0, 1, 1))
  }
})

test_that("a method can't state what nothing reads", {
  expect_error(new_method(decribe = identity), "decribe")
  expect_error(new_method(exceptions = c(weight = "A reason.")), "weight")
})

test_that("a fit whose steps disagree with their columns is refused", {
  fit <- smelt::preProcess(mtcars)
  fit$steps$scale$values <- 1
  expect_smelt_error(validate_preprocess(fit), "damaged")
})
