cars <- as.data.frame(lapply(mtcars[c("cyl", "gear", "vs", "carb")], factor))
weather <- airquality[c("Ozone", "Solar.R", "Wind", "Temp")]
month <- factor(airquality$Month)

test_that("correlations match cor.test()", {
  for (method in c("pearson", "spearman")) {
    test <- function(x, y) stats::cor.test(x, y, method = method, exact = FALSE)
    expect_like_test(weather[-1], weather$Ozone, method, test, function(r) abs(r$estimate))
    expect_like_test(mtcars[-9], mtcars$am, method, test, function(r) abs(r$estimate))
  }
})

test_that("the automatic correlation follows Mardia's tests", {
  needs("psych")
  is_normal <- function(x, y) {
    tests <- psych::mardia(cbind(x, y), plot = FALSE)
    min(tests$p.skew, tests$p.kurt) >= 0.05
  }
  x <- withr::with_seed(1, as.data.frame(matrix(rt(40 * 200, df = 6), 40)))
  y <- withr::with_seed(2, rnorm(40) + x[[1]])
  chosen <- ifelse(vapply(x, is_normal, TRUE, y), "pearson", "spearman")
  expect_setequal(chosen, c("pearson", "spearman"))
  expect_identical(scores_of(x, y, "correlation", field = "note"), chosen)
  expect_close(
    scores_of(x, y, "correlation"), Map(function(x, m) abs(cor(x, y, method = m)), x, chosen)
  )
})

test_that("anova and fisher match oneway.test(), in either direction", {
  test <- function(x, y) stats::oneway.test(x ~ y, var.equal = TRUE)
  expect_like_test(weather, month, "anova", test)
  expect_like_test(cars[1:3], mtcars$mpg, "anova", function(x, y) test(y, x))
  expect_like_test(weather, month, "fisher", test, function(result) {
    result$statistic * result$parameter[1] / result$parameter[2]
  })
})

test_that("rank tests match kruskal.test() and wilcox.test()", {
  expect_like_test(weather, month, "kruskal", stats::kruskal.test)
  expect_like_test(cars, mtcars$mpg, "kruskal", function(x, y) stats::kruskal.test(y, x))
  approximate <- function(x, y) stats::wilcox.test(x ~ y, exact = FALSE, correct = FALSE)
  z <- function(result) -qnorm(result$p.value / 2)
  expect_like_test(mtcars[-9], mtcars$am, "wilcoxon", approximate, z)
  exact <- function(x, y) stats::wilcox.test(x ~ y, exact = TRUE)
  for (sizes in list(c(1, 3), c(6, 6), c(20, 10), c(3, 14), c(11, 11))) {
    y <- rep(1:2, sizes)
    x <- synth[seq_along(y), 1:6] + y / 4
    is_exact <- min(sizes) <= 10 && abs(diff(sizes)) <= 10
    expect_like_test(x, y, "wilcoxon", if (is_exact) exact else approximate, NULL)
  }
})

test_that("auc is the share of pairs in order, averaged over pairs of classes", {
  area <- function(a, b) 0.5 + abs(mean(sign(outer(a, b, "-")))) / 2
  by_pairs <- function(x) mean(combn(split(x, iris$Species), 2, function(g) area(g[[1]], g[[2]])))
  expect_close(scores_of(iris[1:4], iris$Species, "auc"), lapply(iris[1:4], by_pairs))
})

test_that("chi-squared tests match chisq.test()", {
  test <- function(x, y) stats::chisq.test(droplevels(factor(x)), y, correct = FALSE)
  spare <- transform(
    cars, cyl = factor(cyl, c(2, 4, 6, 8)), flag = mtcars$wt > 3, id = factor(1:32)
  )
  expect_like_test(spare[1:3], mtcars$am, "chisq", test)
  statistics <- function(x, y, test) suppressWarnings(lapply(x, function(x) test(x, y)$statistic))
  expect_close(scores_of(spare, mtcars$am, "chisq"), statistics(spare, mtcars$am, test))
  many <- factor(mtcars$hp)
  expect_close(scores_of(cars[4], many, "chisq"), statistics(cars[4], many, test))
  of_totals <- function(x, y) {
    stats::chisq.test(tapply(x, y, sum, na.rm = TRUE), p = prop.table(table(y[!is.na(x)])))
  }
  expect_close(scores_of(weather, month, "chisq_counts"), statistics(weather, month, of_totals))
  expect_like_test(iris[1:2], iris$Species, "chisq_counts", of_totals)
  expect_identical(
    scores_of(-weather[3], month, "chisq_counts", field = "note")[[1]], "negative values"
  )
})

test_that("scores match scikit-learn, SciPy and minepy", {
  same <- list(
    chi2_counts = "chisq_counts", f_classif = "anova", kruskal_h = "kruskal", mic = "mic",
    mutual_info_classif = "mutual_info", mutual_info_regression = "mutual_info"
  )
  for (theirs in names(same)) {
    for (case in references(theirs)) {
      y <- if (theirs == "mic") as.numeric(case$y) else case$y
      expect_close(scores_of(case$x, y, same[[theirs]]), case$values, info = theirs)
    }
  }
  for (theirs in c("chi2_counts", "f_classif")) {
    case <- references(paste0(theirs, "_p"))[[1]]
    expect_close(
      log(scores_of(case$x, case$y, same[[theirs]], field = "p_value")), log(case$values)
    )
  }
})

test_that("distances between classes follow their definitions", {
  two <- droplevels(iris[51:150, ])
  divergence <- function(x) {
    density <- lapply(split(x, two$Species), function(g) \(t) dnorm(t, mean(g), sd(g), log = TRUE))
    term <- function(t) {
      (exp(density[[1]](t)) - exp(density[[2]](t))) * (density[[1]](t) - density[[2]](t))
    }
    stats::integrate(term, -5, 15, rel.tol = 1e-9)$value
  }
  expect_close(
    scores_of(two[1:4], two$Species, "relative_entropy"), lapply(two[1:4], divergence), 1e-6
  )
  expect_close(scores_of(two[1], two$Species, "rfsc"), 0.293771, 1e-6)
  in_pairs <- combn(levels(iris$Species), 2, function(pair) {
    rows <- iris$Species %in% pair
    scores_of(iris[rows, 1:4], iris$Species[rows], "rfsc")
  })
  expect_close(scores_of(iris[1:4], iris$Species, "rfsc"), rowMeans(in_pairs))
  expect_true(is.finite(scores_of(c(1, 1, 1, 2, 3, 4), gl(2, 3), "relative_entropy")))
})

test_that("srcf picks the test that a table calls for", {
  tables <- list(
    chisq = c(20, 10, 8, 22), yates = c(30, 4, 5, 6), `exact fisher` = c(8, 2, 1, 5),
    `exact fisher` = c(0, 300, 2, 40), chisq = c(20, 10, 9, 8, 22, 14)
  )
  for (index in seq_along(tables)) {
    counts <- matrix(tables[[index]], ncol = 2)
    x <- factor(rep(row(counts), counts))
    ours <- smelt::score_features(x, rep(col(counts), counts), "srcf")
    pearson <- suppressWarnings(stats::chisq.test(counts, correct = FALSE))
    theirs <- switch(names(tables)[index],
      yates = suppressWarnings(stats::chisq.test(counts)),
      `exact fisher` = stats::fisher.test(counts),
      pearson
    )
    expect_identical(ours$note, names(tables)[index])
    expect_close(log(ours$p_value), log(theirs$p.value))
    expect_close(ours$score, sqrt(pearson$statistic / sum(counts)))
  }
})

test_that("srcf tests numbers and ordered levels by rank", {
  expect_like_test(weather, month, "srcf", stats::kruskal.test, NULL)
  expect_equal(scores_of(weather, month, "srcf"), scores_of(weather, month, "rfsc"))
  differing <- function(x) {
    tests <- stats::pairwise.wilcox.test(x, month, "holm", exact = FALSE, correct = FALSE)
    sum(tests$p.value < 0.05, na.rm = TRUE)
  }
  expect_close(scores_of(weather, month, "srcf", strength = "pairs"), lapply(weather, differing))
  expect_equal(
    smelt::score_features(mtcars[-9], mtcars$am, "srcf", strength = "relative_entropy")[c(3, 5)],
    cbind(
      smelt::score_features(mtcars[-9], mtcars$am, "relative_entropy")[3],
      smelt::score_features(mtcars[-9], mtcars$am, "wilcoxon")[5]
    ),
    ignore_attr = TRUE
  )
  ranked <- as.data.frame(lapply(cars, as.ordered))
  expect_like_test(
    ranked, mtcars$am, "srcf", \(x, y) kruskal.test(as.integer(x), y), \(r) r$statistic / 31
  )
  scores <- smelt::score_features(mtcars[-9], mtcars$am, "srcf")
  expect_identical(order(scores$rank), order(scores$p_value >= 0.05, -scores$score))
})

test_that("information gain matches infotheo, on Fayyad and Irani's published cuts", {
  needs("infotheo")
  cuts <- list(c(5.55, 6.15), c(2.95, 3.35), c(2.45, 4.75), c(0.8, 1.75))
  binned <- Map(findInterval, iris[1:4], cuts)
  information <- function(x, y) lapply(x, infotheo::mutinformation, y)
  expect_close(scores_of(iris[1:4], iris$Species, "info_gain"), information(binned, iris$Species))
  for (method in c("info_gain", "mutual_info")) {
    expect_close(scores_of(cars, mtcars$am, method), information(cars, factor(mtcars$am)))
  }
  expect_close(
    scores_of(iris[1:4], iris$Species, "gain_ratio"),
    c(0.4196464, 0.2472972, 0.8584937, 0.8713692), 1e-7
  )
  expect_identical(scores_of(synth["x4"], synth$cls, "gain_ratio"), c(x4 = 0))
  expect_close(scores_of(1:60, (1:60)^2, "info_gain"), log(5))
})

test_that("mdl matches CORElearn 1.57.3.1", {
  expect_close(
    scores_of(iris[1:4], iris$Species, "mdl"), c(
      0.56767803, 0.31850169, 1.21566183, 1.23669395
    ), 1e-8
  )
  expect_close(
    scores_of(cars, mtcars$am, "mdl"), c(0.12253294, 0.44311313, -0.02073640, -0.00790548), 1e-8
  )
})

test_that("mutual information survives ties, and approaches the true value", {
  withr::local_seed(1)
  x <- rnorm(5000)
  y <- 0.8 * x + 0.6 * rnorm(5000)
  scores <- scores_of(
    data.frame(x, rounded = round(x, 1), noise = rpois(5000, 1)), y, "mutual_info"
  )
  expect_close(scores, c(-log(0.6), -log(0.6), 0), 0.04)
})

test_that("forest scores are the forest's importance", {
  forest <- seeded_forest(iris[1:4], iris$Species, ntree = 50, importance = TRUE)
  ours <- function(...) withr::with_seed(1, scores_of(iris[1:4], iris$Species, ..., ntree = 50))
  expect_close(ours("forest_gini"), smelt::importance(forest, 2))
  permuted <- withr::with_seed(1, {
    grown <- smelt::randomForest(iris[1:4], iris$Species, ntree = 50)
    smelt::feature_importance(grown, iris, metric = "log_loss", repeats = 1)
  })
  expect_close(
    ours("forest_permutation", metric = "log_loss")[permuted$feature], permuted$importance
  )
})
