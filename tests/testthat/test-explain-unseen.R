# Explanations of rows with values that training never saw, against predict() on edited rows.

unseen_case <- function(is_class) {
  withr::local_seed(1)
  make <- function(rows) {
    data.frame(
      u = runif(rows), v = runif(rows), w = replace(runif(rows), 1:5, NA),
      few = factor(sample(letters[1:4], rows, TRUE)), many = factor(sample(40, rows, TRUE))
    )
  }
  outcome <- function(x) {
    y <- x$u + x$v * as.integer(x$few) + as.integer(x$many) %% 2 + rnorm(nrow(x), sd = 0.2)
    if (is_class) cut(y, c(-Inf, 1.5, 2.5, Inf)) else y
  }
  x <- make(400)
  forest <- smelt::randomForest(x, outcome(x), ntree = 8)
  new <- make(90)
  y <- outcome(new)
  new$u[c(2, 30:70)] <- NA
  new$v[c(2, 9)] <- NA
  levels(new$few) <- c(levels(new$few), "z")
  new$few[c(9, 11)] <- "z"
  list(forest = forest, new = new, y = y, type = if (is_class) "prob" else "response")
}

scores_of <- function(case, rows) {
  unname(as.matrix(unclass(suppressWarnings(predict(case$forest, rows, type = case$type)))))
}

test_that("a row with unseen values gets the same result alone as among many", {
  for (case in lapply(c(FALSE, TRUE), unseen_case)) {
    rows <- c(1, 2, 9, 40)
    alone <- lapply(rows, function(row) scores_of(case, case$new[row, ]))
    expect_identical(do.call(rbind, alone), scores_of(case, case$new)[rows, , drop = FALSE])
  }
})

test_that("partial dependence averages over unseen values as predict() does", {
  grid <- list(v = c(0.1, 0.5, 0.9), few = c("a", "z"))
  for (case in lapply(c(FALSE, TRUE), unseen_case)) {
    for (features in list("v", "few", c("v", "few"))) {
      points <- expand.grid(grid[features], stringsAsFactors = FALSE)
      expected <- vapply(seq_len(nrow(points)), function(point) {
        scores_of(case, replace(case$new, features, points[point, ]))
      }, scores_of(case, case$new))
      found <- function(individual) {
        suppressWarnings(
          smelt::partial_dependence(case$forest, case$new, features, grid[features], individual)
        )$.pred
      }
      expect_equal(found(TRUE), c(aperm(expected)))
      expect_equal(found(FALSE), c(t(colMeans(expected))))
    }
  }
})

test_that("shuffling rows with unseen values changes what predict() gives", {
  for (case in lapply(c(FALSE, TRUE), unseen_case)) {
    forest <- open_model(case$forest)
    pass <- quiet_rows(forest, case$new)$pass
    kind <- forest_kind(forest)
    donors <- withr::with_seed(2, sample(nrow(case$new)))
    sets <- list(1, c(2, 4), 5)
    totals <- kind$aggregate(pass, forest$smelt$outcome)
    totals_of <- shuffled_totals(forest, pass, totals, sets, donors)
    for (set in seq_along(sets)) {
      shuffled <- case$new
      shuffled[sets[[set]]] <- case$new[donors, sets[[set]]]
      found <- unname(as.matrix(kind$scores(totals_of(set), forest)))
      expect_equal(found, scores_of(case, shuffled))
    }
  }
})
