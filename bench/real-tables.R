# Real tables, and small simulations of many-level factors. Each entry returns list(x, y).
read_table <- function(name, package) {
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  as.data.frame(found[[name]])
}

# Complete rows and factors only, so that every peer accepts the table.
as_task <- function(table, target, drop = NULL) {
  table <- stats::na.omit(table[setdiff(names(table), drop)])
  table[] <- lapply(table, function(v) if (is.character(v) || is.logical(v)) factor(v) else v)
  table <- droplevels(table)
  list(x = table[setdiff(names(table), target)], y = table[[target]])
}

logged <- function(task) list(x = task$x, y = log(task$y))

real_tables <- list(
  dna = function() as_task(read_table("DNA", "mlbench"), "Class"),
  satellite = function() as_task(read_table("Satellite", "mlbench"), "classes"),
  letters = function() as_task(read_table("LetterRecognition", "mlbench"), "lettr"),
  ames = function() logged(as_task(read_table("ames", "modeldata"), "Sale_Price")),
  credit = function() as_task(read_table("credit_data", "modeldata"), "Status"),
  lending = function() as_task(read_table("lending_club", "modeldata"), "Class"),
  churn = function() as_task(read_table("mlc_churn", "modeldata"), "churn"),
  hpc = function() as_task(read_table("hpc_data", "modeldata"), "class"),
  concrete = function() as_task(read_table("concrete", "modeldata"), "compressive_strength"),
  homes = function() logged(as_task(read_table("Sacramento", "modeldata"), "price")),
  ratings = function() {
    ratings <- read_table("InstEval", "lme4")
    ratings$y <- as.numeric(ratings$y)
    set.seed(2)
    as_task(ratings[sample(nrow(ratings), 20000), ], "y")
  },
  diamonds = function() as_task(read_table("diamonds", "ggplot2"), "price"),
  flights = function() {
    columns <- c(
      "arr_delay", "month", "day", "sched_dep_time", "sched_arr_time", "carrier", "tailnum",
      "origin", "dest", "distance"
    )
    flights <- stats::na.omit(read_table("flights", "nycflights13")[columns])
    set.seed(1)
    as_task(flights[sample(nrow(flights), 60000), ], "arr_delay")
  }
)

factor_tables <- list(
  # Two factors that carry no information, beside real predictors.
  noise = function() {
    concrete <- read_table("concrete", "modeldata")
    set.seed(1)
    concrete$batch <- factor(sample(400, nrow(concrete), TRUE))
    concrete$site <- factor(sample(50, nrow(concrete), TRUE))
    as_task(concrete, "compressive_strength")
  },
  # Five factors of 500 levels, two of which shift the response.
  main_effects = function(n = 20000) {
    set.seed(3)
    factors <- replicate(5, factor(sample(500, n, TRUE)), simplify = FALSE)
    x <- data.frame(factors, runif(n), runif(n))
    names(x) <- c(paste0("f", 1:5), "u", "v")
    list(x = x, y = rnorm(500)[x$f1] + rnorm(500)[x$f2] / 2 + 3 * x$u + rnorm(n, sd = 0.5))
  },
  # A factor of 80 levels that sets a slope, and has no effect on average.
  interaction = function(n = 10000) {
    set.seed(4)
    f <- factor(sample(80, n, TRUE))
    x <- data.frame(f, u = runif(n, -1, 1), v = runif(n), w = runif(n))
    list(x = x, y = 2 * rnorm(80)[x$f] * x$u + x$v + rnorm(n, sd = 0.5))
  },
  flights = real_tables$flights,
  churn = real_tables$churn,
  ames = real_tables$ames
)
