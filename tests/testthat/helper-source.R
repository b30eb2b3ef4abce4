# Parts of a table: one is empty, `incomplete` is all missing in another, and "z" is only in the
# last.
awkward_parts <- function(rows = 300) {
  whole <- withr::with_seed(1, data.frame(
    skewed = rgamma(rows, 2), signed = rexp(rows) - rexp(rows)^1.5, incomplete = rlnorm(
      rows, 1, 0.8
    ),
    count = rpois(rows, 3), constant = 2.5, rare = as.double(seq_len(rows) %% 97 == 0),
    label = sample(c("b", "a", "NA", NA), rows, TRUE), flag = sample(c(TRUE, FALSE, NA), rows, TRUE)
  ))
  whole$`twin of 1.0 {x}` <- whole$skewed + whole$signed / 50
  part <- rep(c(1, 3, 4, 5), c(1, rows / 3 - 1, rows / 3, rows / 3))
  whole$incomplete[part == 3] <- NA
  whole$label[rows - 0:1] <- "z"
  unname(split(whole, factor(part, 1:5)))
}

joined <- function(parts) {
  `rownames<-`(do.call(rbind, parts), NULL)
}

local_parquet <- function(parts, env = parent.frame()) {
  needs("arrow")
  folder <- withr::local_tempdir(.local_envir = env)
  for (index in seq_along(parts)) {
    arrow::write_parquet(parts[[index]], file.path(folder, sprintf("%03d.parquet", index)))
  }
  folder
}

# Changes one of the package's own sizes, so that small data reach the code for large data.
local_setting <- function(name, value, env = parent.frame()) {
  old <- utils::getFromNamespace(name, "smelt")
  set <- function(value) {
    namespace <- asNamespace("smelt")
    rlang::env_binding_unlock(namespace, name)
    assign(name, value, namespace)
    rlang::env_binding_lock(namespace, name)
  }
  set(value)
  withr::defer(set(old), env)
}

local_dataset <- function(parts, env = parent.frame()) {
  folder <- local_parquet(parts, env)
  # So that each file is a batch of its own, or several.
  local_setting("batch_rows", function(width) 1, env)
  arrow::open_dataset(folder)
}

read_back <- function(dataset) {
  as.data.frame(as.data.frame(arrow::Scanner$create(dataset, use_threads = FALSE)$ToTable()))
}

count_passes <- function(code) {
  passes <- 0
  withCallingHandlers(code, smelt_scan = function(condition) passes <<- passes + 1)
  passes
}

expect_same_fit <- function(source, whole, method, ..., passes = NULL) {
  info <- paste(c(names(method), unlist(method)), collapse = " ")
  fit <- function(x) suppressWarnings(smelt::preProcess(x, method, ...))
  made <- count_passes(streamed <- fit(source))
  testthat::expect_equal(streamed, fit(whole), tolerance = 1e-8, info = info)
  testthat::expect_identical(made, c(passes, made)[1], info = info)
  invisible(streamed)
}
