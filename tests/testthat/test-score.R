for_classes <- c(
  "pearson", "spearman", "correlation", "anova", "fisher", "auc", "chisq_counts", "wilcoxon",
  "kruskal", "srcf", "relative_entropy", "rfsc", "info_gain", "gain_ratio", "mdl", "mutual_info",
  "mic"
)

test_that("the result has a row for each method and feature", {
  scores <- smelt::score_features(mixed, mixed_target, c("auto", "info_gain"))
  expect_named(
    scores, c("feature", "method", "score", "excess", "p_value", "p_adjusted", "n", "rank", "note")
  )
  expect_identical(scores$method, c("anova", "chisq", "anova", rep("info_gain", 3)))
  expect_equal(scores$p_adjusted, c(p.adjust(scores$p_value[1:3], "BH"), NA, NA, NA))
  expect_identical(scores$rank, c(1L, 3L, 2L, 1L, 3L, 2L))
  expect_identical(
    smelt::score_features(mixed, mixed_numbers)$method, c("pearson", "anova", "pearson")
  )
})

test_that("a score depends on no other column, and stays with its name", {
  methods <- c("auto", "mutual_info")
  forward <- smelt::score_features(mixed, mixed_numbers, methods)
  backward <- smelt::score_features(mixed[3:1], mixed_numbers, methods)
  expect_identical(forward$score, backward$score[c(3:1, 6:4)])
  expect_identical(scores_of(mixed["s"], mixed_numbers, "auto")[[1]], forward$score[1])
})

test_that("each column is scored on its own complete rows", {
  incomplete <- transform(mixed, s = replace(s, 2, NA))
  for (method in c("auto", "srcf", "mutual_info")) {
    scores <- smelt::score_features(incomplete, mixed_target, method)
    expect_identical(scores$n, c(11L, 12L, 12L))
    expect_equal(scores$score[1], scores_of(mixed[-2, ], mixed_target[-2], method)[[1]])
    expect_identical(scores$score[-1], unname(scores_of(mixed, mixed_target, method)[-1]))
  }
  data <- cbind(mixed, y = replace(mixed_target, 5, NA))
  expect_identical(
    smelt::score_features(y ~ ., data), smelt::score_features(mixed[-5, ], mixed_target[-5])
  )
})

test_that("storage never changes a score", {
  needs("tibble", "data.table", "Matrix")
  x <- mtcars[c("cyl", "hp", "vs")]
  forms <- list(
    as.matrix(x), tibble::as_tibble(x), data.table::as.data.table(x),
    Matrix::Matrix(as.matrix(x), sparse = TRUE),
    transform(x, cyl = as.integer(cyl), hp = .Date(hp), vs = vs == 1)
  )
  expected <- smelt::score_features(x, mtcars$am, for_classes)
  for (form in forms) {
    expect_equal(smelt::score_features(form, mtcars$am, for_classes), expected)
  }
  for (y in list(mtcars$am == 1, factor(mtcars$am), as.character(mtcars$am))) {
    expect_equal(smelt::score_features(x, y, for_classes), expected)
  }
  levels <- data.frame(
    a = factor(mtcars$carb), b = factor(mtcars$carb, 8:1), c = paste(mtcars$carb)
  )
  for (method in c("anova", "auc", "rfsc", "mdl", "mutual_info", "mic")) {
    scores <- scores_of(levels, mtcars$qsec, method)
    expect_close(scores, rep(scores[1], 3), info = method)
  }
})

test_that("scale and offset never change a score", {
  x <- data.frame(
    a = mtcars$hp, b = mtcars$hp * 1e300, c = mtcars$hp * 1e-300, d = mtcars$hp + 1e15
  )
  for (method in setdiff(for_classes, c("chisq_counts", "mutual_info"))) {
    scores <- scores_of(x, mtcars$am, method)
    expect_close(scores, rep(scores[1], 4), info = method)
  }
})

test_that("degenerate columns have no rank and spoil nothing", {
  x <- cbind(mtcars[c("wt", "hp")], constant = 1, empty = NA, level = 2)
  for (method in c(for_classes, "forest_gini")) {
    scores <- withr::with_seed(1, smelt::score_features(x, mtcars$am, method))
    expect_identical(scores$note[3:5], c("constant", "all missing", "constant"))
    expect_identical(scores$rank[3:5], rep(NA_integer_, 3))
    expect_equal(
      scores[1:2, ], withr::with_seed(1, smelt::score_features(x[1:2], mtcars$am, method))
    )
  }
  infinite <- replace(mtcars$wt, 1, Inf)
  scores <- smelt::score_features(infinite, mtcars$am, c("anova", "kruskal"))
  expect_identical(is.na(scores$score), c(TRUE, FALSE))
  expect_identical(scores$note[1], "infinite values")
})

test_that("p-values too small to print still rank", {
  y <- sin(1:3000)
  x <- data.frame(weaker = y + cos(1:3000) / 10, stronger = y + cos(1:3000) / 20)
  scores <- smelt::score_features(x, y)
  expect_identical(list(scores$p_value, scores$rank), list(c(0, 0), 2:1))
})

test_that("a method that does not fit says so, and names those that do", {
  expect_smelt_warning(scores <- scores_of(mixed, mixed_numbers, "pearson"), "g.*anova")
  expect_identical(is.na(scores), c(s = FALSE, g = TRUE, z = FALSE))
  expect_smelt_error(scores_of(iris[1:4], iris$Species, "wilcoxon"), "3 classes.*kruskal", "data")
  expect_smelt_error(scores_of(mtcars[3:4], mtcars$mpg, "chisq"), "disp.*pearson", "data")
})

test_that("a function of the user's scores complete rows", {
  x <- airquality[1:2]
  ours <- smelt::score_features(x, airquality$Temp, list(test = stats::cor.test, "pearson"))
  expect_identical(ours$method, rep(c("test", "pearson"), each = 2))
  expect_equal(ours$p_value[1:2], ours$p_value[3:4])
  expect_close(scores_of(x, airquality$Temp, function(x, y) length(y)), c(116, 146))
  expect_smelt_error(scores_of(x, airquality$Temp, function(x, y) x), "Ozone", "argument")
})

test_that("bad input is a classed error", {
  expect_smelt_error(scores_of(mixed, rep(1, 12), "auto"), "two different", "data")
  expect_smelt_error(scores_of(mixed, rep(NA, 12), "auto"), "missing", "data")
  expect_smelt_error(scores_of(mixed, 1:3, "auto"), "12 rows", "argument")
  expect_smelt_error(scores_of(mixed, mixed_target, "lasso"), "method", "argument")
  expect_smelt_error(smelt::score_features(mixed), "y", "argument")
  expect_smelt_error(scores_of(seq_len(2e5), seq_len(2e5), "mic"), "100,000", "size")
})
