formula_users <- list(
  smelt::randomForest, smelt::dummyVars, smelt::score_features, smelt::select_features,
  smelt::screen_features, smelt::variance_inflation, smelt::rfImpute
)

test_that("a removed variable must exist", {
  d <- cbind(mtcars, id = 1:32)
  for (use in formula_users) {
    expect_smelt_error(use(mpg ~ . - ID, d), "ID", "data")
    expect_smelt_error(use(mpg ~ (. - time) + wt:hp, d), "time", "data")
  }
})

test_that("sums and differences keep the variables that terms() keeps", {
  formulas <- c(
    mpg ~ . - wt, mpg ~ wt - wt + hp + wt, mpg ~ (wt + hp) - (hp - qsec), mpg ~ log(wt) + . - cyl,
    mpg ~ . + log(wt) - log(wt), mpg ~ . - (wt + qsec) + qsec
  )
  for (formula in formulas) {
    expected <- attr(stats::terms(formula, data = mtcars), "term.labels")
    expect_setequal(rownames(seeded_forest(formula, mtcars, ntree = 1)$importance), expected)
  }
})

test_that("a term gives a row the same value in any batch, or is refused", {
  d <- transform(mtcars, g = c("u", "v", "w")[cyl / 2 - 1], m = replace(wt, 2:3, NA))
  terms <- c(
    ~ as.numeric(scale(wt)), ~ base::scale(wt), ~ I(wt - mean(wt)), ~ I(wt > median(wt)),
    ~ pmin(wt, quantile(wt, 0.9)), ~ as.integer(factor(g)), ~ poly(wt, 2), ~ I(scale(wt)^2),
    ~ ifelse(is.na(m), mean(m, na.rm = TRUE), m), ~ cut(wt, quantile(wt), include.lowest = TRUE)
  )
  for (term in terms) {
    fit <- smelt::dummyVars(term, d)
    whole <- predict(fit, d)
    expect_equal(predict(fit, d[c(16, 2), ]), whole[c(16, 2), , drop = FALSE], info = format(term))
  }
  expect_equal(c(encoded(~ I(wt - mean(wt)), d)), d$wt - mean(d$wt))
  for (term in c(mpg ~ rank(wt), mpg ~ cumsum(wt), mpg ~ cut(wt, 3), mpg ~ ave(wt, g))) {
    expect_smelt_error(smelt::randomForest(term, d), "other rows", "argument")
  }
})

test_that("formula(), update() and predictors() are as for randomForest's forests", {
  needs("randomForest", "caret")
  ours <- smelt::randomForest(mpg ~ ., mtcars, ntree = 50)
  theirs <- randomForest::randomForest(mpg ~ ., mtcars, ntree = 50)
  expect_identical(deparse(stats::formula(ours)), deparse(stats::formula(theirs)))
  expect_setequal(caret::predictors(ours), caret::predictors(theirs))
  fewer <- stats::update(ours, . ~ . - wt, ntree = 3)
  expect_identical(rownames(fewer$importance), setdiff(names(mtcars), c("mpg", "wt")))
  expect_identical(fewer$ntree, 3)

  wide <- as.data.frame(matrix(stats::runif(2e5), 10))
  forest <- smelt::randomForest(V1 ~ ., wide, ntree = 1)
  expect_identical(nrow(stats::update(forest, . ~ . - V7)$importance), 19998L)
})

test_that("subset takes the indices that model.frame() takes", {
  for (rows in list(rownames(mtcars)[9:30], c(TRUE, FALSE), -(1:3), c(1:20, 1))) {
    expected <- do.call(stats::model.frame, list(mpg ~ ., mtcars, subset = rows))$mpg
    expect_equal(unname(seeded_forest(mpg ~ ., mtcars, subset = rows, ntree = 1)$y), expected)
  }
  expect_smelt_error(smelt::randomForest(mpg ~ ., mtcars, subset = "Lada"), "subset")
})

test_that("the data may come before the formula, and a term may name its table", {
  expected <- seeded_forest(Species ~ ., iris, ntree = 3)$votes
  expect_identical(seeded_forest(iris, formula = Species ~ ., ntree = 3)$votes, expected)
  expect_identical(seeded_forest(data = iris, Species ~ ., ntree = 3)$votes, expected)
  named <- seeded_forest(mtcars$mpg ~ mtcars$wt, ntree = 3)
  plain <- seeded_forest(mpg ~ wt, mtcars, ntree = 3)
  expect_identical(predict(named, mtcars[32:1, ]), predict(plain, mtcars[32:1, ]))
})

test_that("dummyVars() says that a factor's own contrasts are not used", {
  d <- data.frame(g = stats::C(gl(3, 2), sum))
  expect_smelt_warning(smelt::dummyVars(~g, d, fullRank = TRUE), "contrasts")
})

test_that("a copy of the response is left out, unless it is named or alone", {
  used <- function(forest) rownames(forest$importance)
  expect_smelt_warning(forest <- seeded_forest(iris, iris$Species, ntree = 5), "Species")
  expect_identical(used(forest), names(iris)[1:4])
  expect_length(predict(forest, iris[1:4]), 150)
  expect_smelt_warning(forest <- seeded_forest(mtcars[, 6] ~ ., mtcars, ntree = 5), "wt")
  expect_false("wt" %in% used(forest))
  unnamed <- unname(as.matrix(mtcars))
  expect_smelt_warning(forest <- seeded_forest(unnamed, mtcars$wt, ntree = 5), "V6")
  expect_identical(predict(forest, replace(unnamed, cbind(1:32, 6), 0)), predict(forest, unnamed))
  expect_smelt_warning(kept <- smelt::select_features(mtcars, mtcars$wt, k = 1), "wt")
  expect_identical(kept$selected, "disp")
  expect_identical(used(seeded_forest(mtcars[, 6] ~ wt + hp, mtcars, ntree = 5)), c("wt", "hp"))
  expect_identical(used(seeded_forest(mtcars["wt"], mtcars$wt, ntree = 5)), "wt")
})

test_that("a removed term that removes nothing is an error", {
  drop <- c("hp", "cyl")
  refused <- c(
    mpg ~ . - c(hp, cyl), mpg ~ . - log(hp), mpg ~ . - hp:cyl, mpg ~ . - "hp", mpg ~ wt - hp,
    mpg ~ -hp + ., mpg ~ . - (hp + log(cyl)), mpg ~ log(hp) + wt - hp, mpg ~ (wt + hp - cyl)^2,
    mpg ~ wt * hp - wt:cyl, mpg ~ wt + (qsec - hp), mpg ~ . - drop, mpg ~ . - mtcars$hp - 1
  )
  for (formula in refused) {
    expect_smelt_error(smelt::randomForest(formula, mtcars), "removes|lacks")
    expect_smelt_error(smelt::dummyVars(formula, mtcars), "removes|lacks")
  }
  expect_smelt_error(update(seeded_forest(mpg ~ ., mtcars, ntree = 1), . ~ . - hq), "removes `hq`")
  accepted <- c(
    mpg ~ . - hp - hp, mpg ~ . - (hp + cyl) - 1, mpg ~ . - hp * cyl, mpg ~ . - mpg, mpg ~ -1 + .,
    mpg ~ (wt + hp)^2 - hp:wt, mpg ~ wt + I(hp - cyl), mpg ~ . + log(hp) - log(hp)
  )
  for (formula in accepted) {
    expect_identical(
      ncol(encoded(formula, mtcars)), length(labels(stats::terms(formula, data = mtcars)))
    )
  }
})

test_that("arguments may be named after a formula", {
  expect_identical(
    withr::with_seed(1, smelt::select_features(Species ~ ., iris, method = "lasso")),
    withr::with_seed(1, smelt::select_features(Species ~ ., iris, "lasso"))
  )
  expect_identical(
    smelt::score_features(data = iris, method = "kruskal", formula = Species ~ .),
    smelt::score_features(Species ~ ., iris, "kruskal")
  )
})

test_that("a term that fills gaps from other rows is refused, even if training has none", {
  expect_smelt_error(
    smelt::randomForest(mpg ~ smelt::na.roughfix(wt), mtcars), "other rows", "argument"
  )
  forest <- seeded_forest(mpg ~ ifelse(is.na(wt), median(wt), wt), mtcars, ntree = 5)
  expect_close(
    predict(forest, data.frame(wt = c(NA, 1)))[1], predict(forest, data.frame(wt = 3.325))
  )
})
