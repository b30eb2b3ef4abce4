# How many true and false features each method keeps with its defaults.
# Usage: Rscript bench/selection-accuracy.R [runs] [methods]

noise <- function(rows, columns, draw = stats::rnorm) {
  as.data.frame(matrix(draw(rows * columns), rows))
}

as_classes <- function(link) {
  factor(stats::runif(length(link)) < stats::plogis(link))
}

# A chain in which neighbours correlate at 0.8.
chain <- function(rows, columns) {
  x <- noise(rows, columns)
  x[] <- Reduce(function(last, new) 0.8 * last + 0.6 * new, x, accumulate = TRUE)
  x
}

# Each gives features `x`, a target `y`, and the number of `true` features, which come first.
hard_data <- list(
  "Null" = function() list(x = noise(300, 30), y = as_classes(numeric(300)), true = 0),
  "Mixed" = function() {
    x <- noise(500, 21)
    link <- x$V1 + 1.5 * (x$V2 > 0) + x$V3 - 0.75
    x[seq(2, 21, 3)] <- lapply(x[seq(2, 21, 3)], `>`, 0)
    x[seq(3, 21, 3)] <- lapply(x[seq(3, 21, 3)], cut, c(-Inf, -0.7, 0, 0.7, Inf))
    list(x = x, y = as_classes(link), true = 3)
  },
  "Levels" = function() {
    x <- noise(300, 10)
    x[6:10] <- lapply(6:10, function(column) factor(sample(100, 300, TRUE)))
    list(x = x, y = as_classes(1.2 * x$V1 + x$V2), true = 2)
  },
  "Skew" = function() {
    x <- noise(500, 30)
    y <- exp(1.5 * (0.4 * (x$V1 + x$V2 + x$V3) + 0.7 * stats::rnorm(500)))
    list(x = exp(1.5 * x), y = y, true = 3)
  },
  "Rare" = function() {
    x <- noise(1500, 20)
    list(x = x, y = as_classes(x$V1 + x$V2 + x$V3 - 4.8), true = 3)
  },
  "Correlated" = function() {
    x <- noise(400, 20)
    x[1:3] <- x[1:3] + 1.5 * stats::rnorm(400)
    x[4:20] <- x[4:20] + 1.5 * stats::rnorm(400)
    list(x = x, y = as_classes(0.5 * (x$V1 + x$V2 + x$V3)), true = 3)
  },
  "Wide" = function() {
    x <- noise(100, 1000)
    list(x = x, y = as_classes(3 * (x$V1 + x$V2 + x$V3)), true = 3)
  }
)

hard_links <- list(
  "Difference" = function() {
    x <- noise(300, 20)
    x$V2 <- 0.999 * x$V1 + sqrt(1 - 0.999^2) * x$V2
    list(x = x, y = as_classes(50 * (x$V1 - x$V2)), true = 2)
  },
  "XOR" = function() {
    x <- noise(300, 20)
    list(x = x, y = as_classes(2.5 * sign(x$V1 * x$V2)), true = 2)
  },
  "Copies" = function() {
    x <- noise(300, 10)
    x[2:3] <- x$V1
    list(x = x, y = as_classes(2 * x$V1), true = 1)
  },
  "Proxies" = function() {
    x <- chain(500, 30)
    x <- x[union(c(5, 15, 25), 1:30)]
    list(x = x, y = rowSums(x[1:3]) + stats::rnorm(500), true = 3)
  },
  "Curved" = function() {
    x <- noise(300, 30)
    list(x = x, y = x$V1^2 + cos(2 * x$V2) + x$V3 + stats::rnorm(300, sd = 0.5), true = 3)
  },
  "Weak" = function() {
    x <- noise(300, 30)
    list(x = x, y = 5 * x$V1 + 0.3 * rowSums(x[2:5]) + stats::rnorm(300), true = 5)
  }
)

# No scenario has counts.
methods <- setdiff(smelt:::selectors_for("class"), "chisq_counts")

# The mean numbers of true and of false features, or NA where the method fits no column.
count_kept <- function(scenario, method, runs) {
  rowMeans(vapply(seq_len(runs), function(run) {
    set.seed(run)
    data <- scenario()
    select <- function() suppressWarnings(smelt::select_features(data$x, data$y, method))
    kept <- tryCatch(which(select()$features$kept), smelt_error_data = function(error) NA)
    c(sum(kept <= data$true), sum(kept > data$true))
  }, numeric(2)))
}

arguments <- commandArgs(trailingOnly = TRUE)
runs <- as.integer(c(arguments, 20)[1])
# The slow methods get a share of the runs, except on pure noise.
shares <- c(mic = 0.25, forest_gini = 0.25, forest_permutation = 0.25, boruta = 0.1)
table_row <- function(cells) cat("|", paste(cells, collapse = " | "), "|\n")
for (scenarios in list(hard_data, hard_links)) {
  is_null <- names(scenarios) == "Null"
  table_row(c("Method", names(scenarios)))
  table_row(rep("---", length(scenarios) + 1))
  for (method in if (length(arguments) > 1) arguments[-1] else methods) {
    own_runs <- ceiling(runs * min(shares[method], 1, na.rm = TRUE))
    counts <- mapply(count_kept, scenarios, method, ifelse(is_null, runs, own_runs))
    cells <- ifelse(is.na(counts[1, ]), "-", sprintf("%.1f/%.1f", counts[1, ], counts[2, ]))
    table_row(c(method, ifelse(is_null, sub("^0.0/", "", cells), cells)))
  }
  cat("\n")
}
