# The sweep's tables, at about 150, 3,000 and 100,000 rows. Each gives list(x, y).

source("bench/real-tables.R")

all_sizes <- c("small", "medium", "large")
not_large <- c("small", "medium")
size_rows <- c(small = 150, medium = 3000, large = 1e5)

# Fewer trees on more rows keep the sweep short.
size_trees <- c(small = 500, medium = 50, large = 6)

sampled <- function(table, size) {
  set.seed(1)
  rows <- sample(nrow(table), min(size_rows[[size]], nrow(table)))
  `rownames<-`(table[rows, ], NULL)
}

flight_numbers <- c(
  "month", "day", "sched_dep_time", "sched_arr_time", "air_time", "distance", "hour", "minute"
)

flights <- function(columns, size = "large", complete = stats::na.omit) {
  sampled(complete(read_table("flights", "nycflights13")[columns]), size)
}

with_gaps <- function(table, target) {
  list(x = Filter(is.numeric, table[names(table) != target]), y = table[[target]])
}

# Times are cut into at most 100 periods, as ranger's cost grows with their number.
as_survival <- function(x, time, status) {
  list(x = x, y = survival::Surv(ceiling(100 * rank(time) / length(time)), status))
}

sweep_tables <- list(
  # Numbers, none negative, and three or more classes.
  numbers = function(size) {
    switch(size,
      small = as_task(datasets::iris, "Species"),
      medium = as_task(sampled(read_table("Satellite", "mlbench")[c(1:16, 37)], size), "classes"),
      large = as_task(flights(c(flight_numbers[1:6], "origin")), "origin")
    )
  },
  # Numbers and factors, and two classes.
  mixed = function(size) {
    if (size != "large") {
      credit <- stats::na.omit(read_table("credit_data", "modeldata"))
      return(as_task(sampled(credit, size), "Status"))
    }
    table <- flights(c(flight_numbers[1:6], "carrier", "origin", "arr_delay"))
    as_task(cbind(table, late = table$arr_delay > 0), "late", "arr_delay")
  },
  regression = function(size) {
    switch(size,
      small = as_task(sampled(read_table("concrete", "modeldata"), size), "compressive_strength"),
      medium = logged(as_task(read_table("ames", "modeldata"), "Sale_Price")),
      large = as_task(flights(c(flight_numbers, "carrier", "origin", "arr_delay")), "arr_delay")
    )
  },
  # Numbers with missing values, and a complete response.
  gaps = function(size) {
    switch(size,
      small = with_gaps(datasets::airquality, "Temp"),
      medium = with_gaps(sampled(read_table("credit_data", "modeldata"), size), "Status"),
      large = with_gaps(flights(c(flight_numbers, "dep_delay"), complete = identity), "hour")
    )
  },
  survival = function(size) {
    if (size == "small") {
      veteran <- survival::veteran
      return(as_survival(veteran[-(3:4)], veteran$time, veteran$status))
    }
    if (size == "medium") {
      rotterdam <- survival::rotterdam
      return(as_survival(rotterdam[2:11], rotterdam$dtime, rotterdam$death))
    }
    table <- flights(c(flight_numbers[1:6], "arr_delay"))
    as_survival(table[1:6], pmin(table$arr_delay, 30), table$arr_delay < 30)
  },
  dates = function(size) {
    table <- flights(c("time_hour", "dest", "distance", "arr_delay"), size)
    list(x = table[1:3], y = table$arr_delay)
  },
  # Tables that a target names. They have one size.
  GermanCredit = function(size) as_task(read_table("GermanCredit", "caret"), "Class"),
  concrete = function(size) real_tables$concrete(),
  homes = function(size) real_tables$homes()
)

# What a call can name, beside its package's functions and the fixtures.
table_variables <- function(table, size) {
  task <- sweep_tables[[table]](size)
  rows <- nrow(task$x)
  data <- cbind(task$x, y = task$y)
  set.seed(2)
  list(
    x = task$x, y = task$y, data = data, some = data[1:120, ], trees = size_trees[[size]],
    w = stats::runif(rows, 0.5, 2), id = sample(rows %/% 5, rows, TRUE),
    few = task$x[1:20, ], first = names(Filter(is.numeric, task$x))[1]
  )
}
