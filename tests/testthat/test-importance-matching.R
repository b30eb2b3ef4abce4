test_that("a key is the least-squares fit of a feature on the one that predicts it", {
  withr::local_seed(1)
  shop <- factor(sample(c(letters[1:5], NA), 2500, TRUE))
  effect <- rnorm(6)[addNA(shop)]
  data <- data.frame(shop, flag = factor(effect + rnorm(2500) > 0), noise = 1e9 + rnorm(2500))
  weights <- runif(2500)
  keys <- smelt:::matching_keys(data, list("flag", "noise"), names(data), list(weights = weights))
  fit <- fitted(lm(as.integer(flag) ~ addNA(shop), data, weights = weights))
  expect_equal(abs(cor(c(keys[[1]]), fit)), 1)
  expect_length(unique(c(keys[[1]])), 6)
  expect_null(keys[[2]])
})

test_that("the covariances of a curve's terms are those of the rows, and of the groups' means", {
  withr::local_seed(2)
  x <- replace(round(rexp(2500), 1), 1:40, NA)
  weights <- proportions(runif(2500))
  groups <- sample(rep(1:500, 5))
  ranks <- (rank(x, na.last = "keep") - 0.5) / sum(!is.na(x))
  terms <- cbind(pmax(outer(ranks, 0:2 / 3, "-"), 0), is.na(x))
  terms[is.na(terms)] <- 0
  found <- smelt:::run_core(
    smelt:::rust_curve_covariances, list(smelt:::curved_column(x, 3)), weights, groups, task = ""
  )
  totals <- c(rowsum(weights, groups))
  means <- rowsum(weights * terms, groups) / totals
  expect_equal(found$all[-4, -4], cov.wt(terms, weights, method = "ML")$cov)
  expect_equal(found$between[-4, -4], unname(cov.wt(means, totals, method = "ML")$cov))
})

test_that("cells hold every row once, part no ties, and keep subjects that have weight", {
  withr::local_seed(3)
  keys <- list(cbind(round(rnorm(900), 1)), cbind(rnorm(900, sd = 1e-6), runif(900)))
  roles <- list(groups = rep(1:300, 3), weights = rep(c(1, 1, 0), 300))
  found <- smelt:::matched_cells(keys, roles)
  for (key in 1:2) {
    cells <- found[[key]]
    expect_identical(sort(unlist(cells)), 1:900)
    expect_gt(length(cells), 30)
    subjects <- lapply(cells, function(rows) unique(roles$groups[rows[roles$weights[rows] > 0]]))
    expect_gte(min(lengths(subjects)), 3)
    ends <- vapply(cells, function(rows) range(keys[[key]][rows, key]), c(0, 0))
    expect_true(all(ends[1, -1] > ends[2, -length(cells)]))
  }
})
