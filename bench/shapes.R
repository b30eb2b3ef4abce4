# Further inputs, each of a shape that an implementation could be slow on.

labelled <- function(m, y) {
  list(x = as_frame(m), y = y)
}

above_median <- function(score) {
  factor(score > median(score))
}

uniform <- function(n, p) {
  matrix(runif(n * p), ncol = p)
}

normal_numbers <- function(seed, n, p) {
  with_seed(seed, {
    m <- matrix(rnorm(n * p), ncol = p)
    labelled(m, rowSums(m[, 1:10]) + rnorm(n))
  })
}

in_levels <- function(data) {
  data$x[] <- lapply(data$x, function(x) factor(findInterval(x, c(-1, 0, 1))))
  list(x = data$x, y = above_median(data$y))
}

shapes <- list(
  wide_numbers = function(scale = 1) normal_numbers(32, 500 * scale, 20000),
  tall_numbers = function(scale = 1) normal_numbers(33, 1e5 * scale, 50),
  wide_levels = function(scale = 1) in_levels(shapes$wide_numbers(scale)),
  tall_levels = function(scale = 1) in_levels(shapes$tall_numbers(scale)),
  mic_wide = function(scale = 1) normal_numbers(34, 500 * scale, 500),
  mic_tall = function(scale = 1) normal_numbers(35, 5000 * scale, 10),
  script = function(scale = 1) {
    with_seed(36, {
      m <- correlated(3000 * scale, 20)
      labelled(with_missing(exp(m / 5), 0.02), above_median(m[, 1] + m[, 2] + rnorm(nrow(m))))
    })
  },
  many_levels = function(scale = 1) {
    with_seed(21, {
      n <- 5e4 * scale
      codes <- replicate(5, sample.int(500, n, replace = TRUE))
      effects <- rowSums(matrix(rnorm(500)[codes], n))
      m <- uniform(n, 5)
      x <- cbind(as_frame(m), lapply(setNames(as.data.frame(codes), paste0("f", 1:5)), factor))
      list(x = x, y = friedman(m) + 2 * effects)
    })
  },
  heavy_ties = function(scale = 1) {
    with_seed(22, {
      m <- round(uniform(5e4 * scale, 30) * 8) / 8
      labelled(m, above_median(friedman(m)))
    })
  },
  zero_one = function(scale = 1) {
    with_seed(23, {
      m <- (uniform(3e4 * scale, 200) < 0.2) + 0
      labelled(m, above_median(drop(m[, 1:20] %*% rnorm(20)) + rnorm(nrow(m))))
    })
  },
  sorted = function(scale = 1) {
    with_seed(24, {
      n <- 5e4 * scale
      m <- apply(uniform(n, 20) - 0.45, 2, cumsum)
      m[, 1] <- seq_len(n)
      labelled(m, sin(m[, 1] / 500) + rnorm(n, sd = 0.3))
    })
  },
  incomplete = function(scale = 1) {
    with_seed(25, {
      m <- uniform(5e4 * scale, 20)
      labelled(with_missing(m, 0.15), above_median(friedman(m)))
    })
  },
  skewed_response = function(scale = 1) {
    with_seed(26, {
      m <- uniform(5e4 * scale, 20)
      labelled(m, exp(friedman(m) / 3))
    })
  },
  hundred_classes = function(scale = 1) {
    with_seed(27, {
      class <- sample.int(100, 3e4 * scale, replace = TRUE)
      labelled(matrix(rnorm(2000), 100)[class, ] + rnorm(length(class) * 20), factor(class))
    })
  },
  million_rows = function(scale = 1) {
    with_seed(28, {
      m <- uniform(1e6 * scale, 20)
      labelled(m, above_median(friedman(m)))
    })
  },
  wide_latent = function(scale = 1) with_seed(29, as_frame(correlated(500 * scale, 20000))),
  many_holes = function(scale = 1) workloads$holes(10 * scale),
  small = function(scale = 1) with_seed(30, as_frame(correlated(1000 * scale, 50))),
  small_forest = function(scale = 1) {
    with_seed(31, {
      m <- uniform(1000 * scale, 50)
      labelled(m, above_median(friedman(m)))
    })
  },
  iris = function(scale = 1) list(x = datasets::iris[1:4], y = datasets::iris$Species),
  iris_measures = function(scale = 1) datasets::iris[1:4]
)
