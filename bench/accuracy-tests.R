# The level and the power of the p-values of score_features() and feature_importance().
# Usage: Rscript bench/accuracy-tests.R [columns] [runs]

sizes <- as.integer(commandArgs(TRUE))
columns <- if (length(sizes) > 0) sizes[1] else 10000
runs <- if (length(sizes) > 1) sizes[2] else 100
set.seed(1)

# Each kind of variable rises with a normal `z`, through which two of them can be linked.
kinds <- list(
  skewed = function(z) exp(1.5 * z),
  `mostly zero` = function(z) pmax(z - 1.6, 0),
  counts = function(z) stats::qnbinom(stats::pnorm(z), size = 0.5, mu = 5),
  `20 levels` = function(z) {
    factor(findInterval(stats::pnorm(z), cumsum(prop.table((1:20)^-1.5))))
  },
  `rare class` = function(z) factor(rank(-z) <= 15),
  `4 classes` = function(z) cut(rank(-z), c(0, 5, 25, 100, Inf)),
  `few events` = function(z) survival::Surv(exp(-z), stats::runif(length(z)) < 0.3)
)

named_tests <- list(
  c("pearson", "skewed", "skewed"), c("spearman", "mostly zero", "mostly zero"),
  c("anova", "skewed", "rare class"), c("anova", "skewed", "4 classes"),
  c("anova", "20 levels", "skewed"), c("wilcoxon", "mostly zero", "rare class"),
  c("kruskal", "mostly zero", "4 classes"), c("chisq", "20 levels", "rare class"),
  c("chisq", "20 levels", "4 classes"), c("chisq_counts", "counts", "4 classes"),
  c("cox", "skewed", "few events"), c("auto", "skewed", "rare class"),
  c("auto", "20 levels", "skewed"), c("auto", "skewed", "few events")
)

# The first 20 columns are linked with the target, and the others are noise.
named_test <- function(case, rows = 300, real = 1:20) {
  z <- stats::rnorm(rows)
  x <- lapply(seq_len(columns), function(column) {
    link <- 0.9 * (column %in% real)
    kinds[[case[2]]](link * z + sqrt(1 - link^2) * stats::rnorm(rows))
  })
  x <- list2DF(stats::setNames(x, seq_along(x)))
  time <- system.time(found <- smelt::score_features(x, kinds[[case[3]]](z), case[1]))
  noise <- stats::na.omit(found$p_value[-real])
  data.frame(
    method = case[1], column = case[2], target = case[3], `p<.05` = mean(noise < 0.05),
    `p<.001` = mean(noise < 0.001), false = sum(found$p_adjusted[-real] < 0.05, na.rm = TRUE),
    found = mean(found$p_adjusted[real] < 0.05), cpu = time[["user.self"]], check.names = FALSE
  )
}

cat("Shares of noise below each level; false discoveries and the share of real columns found\n")
print(do.call(rbind, lapply(named_tests, named_test)), digits = 2, row.names = FALSE)

near <- function(z) 0.9 * z + sqrt(0.19) * stats::rnorm(length(z))

proxy_table <- function(proxy = near, real = stats::rnorm(400), effect = real) {
  noise <- matrix(stats::rnorm(2 * length(real)), ncol = 2)
  data.frame(real, proxy = proxy(real), noise, y = effect + stats::rnorm(length(real)))
}

out_of_bag <- function(data, ...) {
  smelt::feature_importance(smelt::randomForest(y ~ ., data, ntree = 200, ...), data)
}

proxies <- list(
  `out of bag` = function() out_of_bag(proxy_table()),
  `new rows` = function() {
    smelt::feature_importance(smelt::randomForest(y ~ ., proxy_table(), ntree = 200), proxy_table())
  },
  folds = function() {
    data <- proxy_table()
    model <- smelt::fit_pipeline(y ~ ., data, select = list(k = 3), folds = 5, ntree = 100)
    smelt::feature_importance(model, data)
  },
  classes = function() out_of_bag(transform(proxy_table(), y = factor(y + real > 0))),
  curved = function() {
    real <- stats::rnorm(400)
    out_of_bag(proxy_table(function(z) 1.4 * near((z^2 - 1) / 1.4), real, real^2))
  },
  factor = function() out_of_bag(proxy_table(function(z) cut(near(z), c(-Inf, -1:1, Inf)))),
  weights = function() out_of_bag(proxy_table(), weights = stats::runif(400, 0.2, 1)),
  groups = function() {
    id <- rep(1:150, each = 4)
    data <- transform(proxy_table(real = stats::rnorm(150))[id, ], y = y + stats::rnorm(600) / 2)
    out_of_bag(data, groups = id)
  }
)

significant <- function(design) {
  rowMeans(replicate(runs, {
    found <- design()
    found$p_value[match(c("proxy", "real"), found$feature)] < 0.05
  }))
}

cat("\nShares of runs with p < 0.05, for a proxy that correlates at 0.9 and for the real feature\n")
shares <- t(vapply(proxies, significant, c(proxy = 0, real = 0)))
print(round(shares, 2))
