# Tie-free data that need no random numbers, so that other tools can be given the same.
synth <- local({
  i <- 1:200
  m <- 99999989
  u <- function(j) ((((j^3 * 7654321) %% m) * i^3 + 31415927 * j * i) %% m) / m
  d <- data.frame(x1 = u(1), x2 = u(2), x3 = u(3), x4 = u(4))
  d$x5 <- d$x1 + u(5) / 4
  d$x6 <- 100 * u(6)
  d$y <- 2 * d$x1 + 8 * (d$x2 - 0.5) * (d$x2 - 0.5) - d$x3 + u(7) / 2
  d$cls <- as.integer(d$y > 1.4)
  d
})

# What Python tools gave for `method`: for each data set, its `x`, `y` and `values` by feature.
# The file names the tool and its version.
references <- function(method) {
  all <- utils::read.csv(testthat::test_path("fixtures", "reference-values.csv"))
  rows <- all[all$method == method, ]
  stopifnot(nrow(rows) > 0)
  lapply(split(rows, rows$data), function(rows) {
    source <- strsplit(rows$data[1], ":", fixed = TRUE)[[1]]
    data <- list(iris = datasets::iris, mtcars = datasets::mtcars, synth = synth)[[source[1]]]
    outcomes <- c(source[-1], "y", "cls", "Species")
    list(
      x = data[setdiff(names(data), outcomes)], y = if (length(source) > 1) data[[source[2]]],
      values = stats::setNames(rows$value, rows$feature)
    )
  })
}

scores_of <- function(x, y, method, ..., field = "score") {
  scores <- smelt::score_features(x, y, method, ...)
  stats::setNames(scores[[field]], scores$feature)
}

# Compares scores, and p-values on the log scale, with `test` on each column's complete rows.
expect_like_test <- function(x, y, method, test, score = function(result) result$statistic) {
  ours <- smelt::score_features(x, y, method)
  theirs <- lapply(x, function(column) {
    rows <- !is.na(column) & !is.na(y)
    suppressWarnings(test(column[rows], y[rows]))
  })
  if (!is.null(score)) {
    expect_close(ours$score, lapply(theirs, score), info = method)
  }
  expect_close(log(ours$p_value), lapply(theirs, function(result) log(result$p.value)), 1e-9)
}

mixed_target <- factor(rep(c("n", "p"), each = 6))
mixed_numbers <- 1:12 + cos(1:12)
mixed <- data.frame(s = 1:12 + sin(1:12), g = factor(rep(c("u", "v", "w"), 4)), z = cos(5 * 1:12))
