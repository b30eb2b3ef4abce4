# Where a textbook p-value fails, a test has the permutation p-value of its own statistic.

shuffled_p <- function(x, y, statistic, count = 2000) {
  observed <- statistic(x, y)
  mean(replicate(count, statistic(sample(x), y)) >= observed * (1 - 1e-9))
}

between_squares <- function(x, y) {
  sum(rowsum(x - mean(x), y)^2 / tabulate(y))
}

test_that("anova on Glass has the p-value of F", {
  needs("mlbench")
  glass <- local(get(utils::data("Glass", package = "mlbench", envir = environment())))
  found <- smelt::score_features(glass["RI"], glass$Type, "anova")
  expect_close(found$score, stats::oneway.test(RI ~ Type, glass, var.equal = TRUE)$statistic)
  expect_lt(abs(found$p_value - 0.16), 0.02)
})

test_that("each test agrees with shuffles of its statistic, where the textbook does not", {
  needs("survival")
  withr::local_seed(1)
  rows <- seq_len(120)
  classes <- factor(rep(1:3, c(3, 17, 100)))
  skewed <- replace(rlnorm(120), 1, 60)
  sparse <- replace(numeric(120), c(1, 4, 50, 60), 4:1)
  table_statistic <- function(x, y) {
    expected <- outer(tabulate(x), tabulate(y)) / 120
    sum((tabulate(as.integer(x) + 4L * (as.integer(y) - 1L), 12) - expected)^2 / expected)
  }
  times <- survival::Surv(rows, rows %% 4 == 1)
  log_rank <- function(x, y) {
    terms <- if (is.factor(x)) 1 * outer(as.integer(x), 2:3, "==") else cbind(x)
    survival::coxph.fit(
      terms, y, NULL, NULL, NULL, survival::coxph.control(iter.max = 0), NULL, "breslow", NULL,
      resid = FALSE
    )$score
  }
  cases <- list(
    pearson = list(skewed, replace(rlnorm(120), 1, 30), function(x, y) abs(cor(x, y))),
    spearman = list(rank(sparse), rank(c(3, 1, 2, rep(0, 117))), function(x, y) abs(cor(x, y))),
    anova = list(skewed, classes, between_squares),
    fisher = list(skewed, classes, between_squares),
    chisq_counts = list(round(skewed), classes, between_squares),
    kruskal = list(rank(sparse), classes, between_squares),
    srcf = list(rank(sparse), classes, between_squares),
    wilcoxon = list(rank(sparse), factor(rows > 3), between_squares),
    chisq = list(factor(c(1, rep(2:4, length.out = 119))), classes, table_statistic),
    cox = list(skewed, times, log_rank),
    cox = list(factor(c(1, rep(2:3, c(2, 117))[order(sin(1:119))])), times, log_rank)
  )
  for (index in seq_along(cases)) {
    case <- cases[[index]]
    method <- names(cases)[index]
    found <- smelt::score_features(case[[1]], case[[2]], method)
    expect_match(found$note, "by permutation", info = method)
    expected <- do.call(shuffled_p, case)
    error <- 4 * sqrt(expected / 2000) + expected / 5
    expect_lt(abs(found$p_value - expected), error, label = method)
  }
})

test_that("two values against two have the exact p-value of the statistic", {
  x <- rep(c(1, 0, 1, 0), c(2, 3, 8, 487))
  y <- rep(c(TRUE, FALSE), c(5, 495))
  found <- smelt::score_features(x, y, c("chisq", "pearson", "anova", "kruskal"))
  expect_close(found$score[1], suppressWarnings(stats::chisq.test(x, y, correct = FALSE))$statistic)
  expect_close(found$p_value, rep(stats::phyper(1, 10, 490, 5, lower.tail = FALSE), 4))
})

test_that("beyond the shuffles, p-values keep falling and stay above the exact ones", {
  x <- rep(c(2, 1, 0), c(10, 10, 380))
  counts <- expand.grid(twos = 0:10, ones = 0:10)
  chances <- with(counts, {
    stats::dhyper(twos, 10, 390, 20) * stats::dhyper(ones, 10, 380, 20 - twos)
  })
  found <- vapply(4:10, function(hits) {
    y <- seq_along(x) %in% c(seq_len(hits), 400 - seq_len(20 - hits))
    exact <- sum(chances[2 * counts$twos + counts$ones >= 2 * hits])
    log(c(smelt::score_features(x, y, "anova")$p_value, exact))
  }, numeric(2))
  expect_true(all(diff(found[1, ]) < 0))
  expect_gt(min(found[1, ] - found[2, ]), -log(2))
  expect_gt(min(found[1, ] / found[2, ]), 0.75)
})

test_that("named tests hold their level on a wide skewed table, and find a strong effect", {
  withr::local_seed(1)
  y <- factor(rep(1:3, c(8, 42, 150)))
  x <- as.data.frame(matrix(rlnorm(200 * 2000, 0, 1.5) * rbinom(200 * 2000, 1, 0.3), 200))
  x$V1 <- rlnorm(200) + 8 * (y == 2)
  for (method in c("anova", "kruskal", "chisq_counts", "auto")) {
    found <- smelt::score_features(x, y, method)
    expect_identical(found$rank[1], 1L, info = method)
    expect_lt(found$p_value[1], 1e-10, label = method)
    expect_lt(mean(found$p_value[-1] < 0.05), 0.07, label = method)
    expect_gt(min(found$p_value[-1]), 1e-5, label = method)
  }
})

test_that("permutation p-values depend on neither the seed nor the order of the rows", {
  x <- withr::with_seed(1, as.data.frame(matrix(rlnorm(100 * 20, 0, 2), 100)))
  y <- factor(rep(1:3, c(3, 7, 90)))
  found <- withr::with_seed(1, smelt::score_features(x, y, "anova"))
  expect_contains(found$note, "p-value by permutation")
  reversed <- withr::with_seed(2, smelt::score_features(x[100:1, ], rev(y), "anova"))
  expect_close(reversed$p_value, found$p_value)
})

test_that("under auto, the score and the p-value are those of the method that is named", {
  needs("survival")
  withr::local_seed(1)
  x <- data.frame(
    normal = rnorm(200), skewed = rlnorm(200, 0, 2), flag = rbinom(200, 1, 0.03),
    levels = factor(sample(12, 200, TRUE, (1:12)^-2))
  )
  times <- survival::Surv(rexp(200), rbinom(200, 1, 0.3))
  residuals <- unname(stats::residuals(survival::coxph(times ~ 1, ties = "breslow")))
  for (y in list(rlnorm(200, 0, 2), factor(rep(1:3, c(4, 16, 180))), times)) {
    found <- smelt::score_features(x, y)
    expect_gt(length(unique(found$method)), 2)
    for (column in seq_along(x)) {
      is_residual <- found$note[column] %in% "against martingale residuals"
      named <- smelt::score_features(
        x[column], if (is_residual) round(residuals, 12) else y, found$method[column]
      )
      expect_close(c(found$score[column], found$p_value[column]), c(named$score, named$p_value))
    }
  }
})

test_that("auto ranks a strong factor first, although a level and a class are rare", {
  withr::local_seed(1)
  y <- factor(c(1, 1, rep(2:3, 299)))
  levels <- factor(c("rare", ifelse(runif(599) < c(0.5, 0.1, 0.9)[y[-1]], "a", "b")))
  found <- smelt::score_features(data.frame(weak = rnorm(600) + 0.8 * (y == 2), levels), y)
  expect_identical(found$rank, 2:1)
  expect_identical(found$method[2], "g_test")
  fit <- stats::loglin(table(levels, y), list(1, 2), print = FALSE)
  expect_close(found$score[2], fit$lrt)
  expect_close(
    log(found$p_value[2]), stats::pchisq(fit$lrt / 1.5, 4, lower.tail = FALSE, log.p = TRUE)
  )
})

test_that("a tiny table gives no p-value that its few orders cannot", {
  found <- smelt::score_features(c(1, 3, 4, 9), 1:4, "spearman")
  expect_lt(abs(found$p_value - 2 / 24), 0.015)
  for (rows in c(5, 9, 12, 40)) {
    x <- data.frame(same = 2 * seq_len(rows), swapped = c(2, 1, 3:rows))
    found <- smelt::score_features(x, seq_len(rows), "spearman")
    expect_gte(min(log(found$p_value)), -lfactorial(rows) - 1e-9)
    expect_identical(found$rank, 1:2)
    found <- smelt::score_features(x, seq_len(rows), "spearman", weights = 1 + seq_len(rows) %% 2)
    expect_gte(min(log(found$p_value)), -lfactorial(rows) - 1e-9)
  }
  withr::local_seed(1)
  for (rows in c(6, 8)) {
    x <- as.data.frame(matrix(sample(3, rows * 500, TRUE), rows))
    for (method in c("spearman", "pearson", "correlation", "kruskal", "anova", "auto")) {
      found <- smelt::score_features(x, rep(4:5, rows / 2), method)
      expect_gte(min(found$p_value, na.rm = TRUE), 1 / choose(rows, rows / 2) - 1e-9)
      expect_lt(mean(found$p_value < 0.05, na.rm = TRUE), 0.07, label = method)
    }
  }
})

test_that("cox keeps falling beyond its shuffles, however two values are coded", {
  needs("survival")
  withr::local_seed(1)
  first <- 1:300 <= 10
  x <- data.frame(
    flag = +first, levels = factor(first), three = factor(ifelse(first, 0, 1 + 1:300 %% 2)),
    weak = rnorm(300) + 1:300 / 300
  )
  for (method in c("cox", "auto")) {
    found <- smelt::score_features(x, survival::Surv(1:300, rep(1, 300)), method)
    expect_lt(max(abs(log(found$p_value[1:2]) + lchoose(300, 10))), 1)
    expect_lt(found$p_value[3], 1e-8)
    expect_identical(found$rank[4], 4L)
  }
  exposed <- 1:300 <= 15
  times <- rexp(300)
  found <- vapply(c(2, 8, 20, 50), function(ratio) {
    y <- survival::Surv(times / ratio^exposed, 1:300 %% 5 > 0)
    log(smelt::score_features(data.frame(+exposed, factor(exposed)), y)$p_value)
  }, numeric(2))
  expect_close(found[1, ], found[2, ], 1e-4)
  expect_true(all(diff(found[1, ]) < 0))
  y <- survival::Surv(times / 50^exposed, 1:300 %% 5 > 0)
  expect_close(found[1, 4], log(2) - diff(survival::coxph(y ~ exposed)$loglik), 1e-4)
})

test_that("columns that share their shuffles get the p-values that they would alone", {
  needs("survival")
  withr::local_seed(1)
  for (rows in c(20, 300)) {
    signal <- rnorm(rows)
    x <- as.data.frame(outer(signal, (0:29) / 40) + rnorm(30 * rows))
    flags <- as.data.frame(lapply(x, function(x) rank(x) <= sample(3:4, 1)))
    cases <- list(
      list(x, rank(signal) <= 3, "kruskal"), list(flags, exp(-signal), "pearson"),
      list(flags, survival::Surv(exp(signal), rbinom(rows, 1, 0.8)), "cox")
    )
    # The ranks of many rows need no shuffles.
    for (case in if (rows > 30) cases[-1] else cases) {
      scores <- function(x) smelt::score_features(x, case[[2]], case[[3]], groups = seq_len(rows))
      alone <- vapply(seq_along(x), function(at) scores(case[[1]][at])$p_value, 1)
      together <- scores(case[[1]])
      expect_identical(together$p_value, alone)
      expect_true(any(grepl("permutation", together$note)))
    }
  }
})
