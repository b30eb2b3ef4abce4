design <- data.frame(
  y = 1:12, f = gl(3, 1, 12, c("u", "w", "v")), o = ordered(rep(1:3, each = 4)),
  l = c(TRUE, FALSE), x = c(1:11, 20) / 2
)

test_that("columns and names match caret", {
  needs("caret")
  # caret looks its contrasts up on the search path.
  suppressMessages(withr::local_package("caret"))
  incomplete <- design
  incomplete[cbind(1:4, 2:5)] <- NA
  formulas <- list(
    ~., y ~ ., y ~ f * o, ~ f:l + factor(x > 2) + log(x), ~ o + f - 1, y ~ . - l, y ~ .^2,
    y ~ x + . + f:x, ~ x:f, y ~ . - f + f:o, "~ f + x"
  )
  for (formula in formulas) {
    for (full_rank in c(FALSE, TRUE)) {
      ours <- smelt::dummyVars(formula, design, sep = "_", fullRank = full_rank)
      theirs <- caret::dummyVars(formula, design, sep = "_", fullRank = full_rank)
      expect_equal(predict(ours, incomplete), predict(theirs, incomplete), info = deparse(formula))
    }
  }
  for (options in list(list(levelsOnly = TRUE), list(sep = NULL), list())) {
    ours <- do.call(smelt::dummyVars, c(list(y ~ f + x, design), options))
    theirs <- do.call(caret::dummyVars, c(list(y ~ f + x, design), options))
    expect_equal(predict(ours, design), predict(theirs, design))
    expect_identical(
      capture.output(ours), grep("^<env", capture.output(theirs), value = TRUE, invert = TRUE)
    )
    expect_equal(ours[c("vars", "facVars", "lvls")], theirs[c("vars", "facVars", "lvls")])
  }
})

test_that("text is coded as in training, whatever new data hold", {
  x <- data.frame(s = c("u", "v", "w"), f = factor(c("u", "v", "v")))
  expect_identical(colnames(encoded(~., x, sep = "_")), c("s_u", "s_v", "s_w", "f_u", "f_v"))
  fit <- smelt::dummyVars(y ~ s, x)
  expect_close(predict(fit, data.frame(s = "v")), c(0, 1, 0))
  expect_close(predict(fit, data.frame(s = factor("w"))), c(0, 0, 1))
  expect_close(encoded(~s, data.frame(s = c("u", "u"))), c(1, 1))

  novel <- data.frame(s = c("w", "z"))
  expect_smelt_error(predict(fit, novel), "s.*z", "data")
  expect_close(predict(fit, novel, unseen = "zero")[2, ], c(0, 0, 0))
  expect_close(predict(fit, novel, unseen = "missing"), rbind(c(0, 0, 1), NA))
})

test_that("any names work, and collisions are told apart", {
  x <- setNames(data.frame(gl(2, 1), 3:4, 5:6), c("my f", "my f.1", "a`b"))
  expect_identical(colnames(encoded(~., x)), c("my f.1", "my f.2", "my f.1.1", "a`b"))
  expect_smelt_error(
    smelt::dummyVars(~., data.frame(gl(2, 1), gl(2, 1)), levelsOnly = TRUE), "recur"
  )
  wide <- as.data.frame(matrix(1, 2, 20000))
  expect_identical(dim(encoded(~ . - V7, wide)), c(2L, 19999L))
})

test_that("ordered factors can be one-hot, and learned terms are reused", {
  expect_identical(colnames(encoded(~o, design, ordered = "one_hot")), c("o.1", "o.2", "o.3"))
  fit <- smelt::dummyVars(~ poly(x, 2), design)
  expect_close(predict(fit, design[3, ]), poly(design$x, 2)[3, ])
})

test_that("na.action drops rows, and a sparse result equals the dense one", {
  needs("Matrix")
  incomplete <- design
  incomplete$f[2] <- NA
  fit <- smelt::dummyVars(y ~ f * x + o, incomplete)
  expect_identical(predict(fit, incomplete, na.action = na.omit), predict(fit, incomplete)[-2, ])
  sparse <- predict(fit, incomplete, sparse = TRUE)
  expect_s4_class(sparse, "dgCMatrix")
  expect_identical(as.matrix(sparse), predict(fit, incomplete))

  ids <- data.frame(id = factor(1:50000))
  expect_smelt_error(encoded(~id, ids), "sparse", "size")
  expect_length(encoded(~id, ids, sparse = TRUE)@x, 50000)
})
