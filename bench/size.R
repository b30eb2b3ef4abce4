# The size of a whole forest on each real table, and the time to save it, beside ranger's.
#
# Usage: Rscript bench/size.R [TABLE]... [--trees=100]
# `object.size()` counts a shared vector at each use, and lobstr counts it once.

for (file in c("options.R", "real-tables.R")) {
  source(file.path("bench", file))
}
trees <- as.integer(option("trees", 100))
threads <- as.integer(Sys.getenv("SMELT_BENCH_THREADS", "2"))

grow <- list(
  smelt = function(data) smelt::randomForest(data$x, data$y, ntree = trees, num.threads = threads),
  ranger = function(data) {
    mtry <- floor(if (is.factor(data$y)) sqrt(ncol(data$x)) else ncol(data$x) / 3)
    ranger::ranger(
      x = data$x, y = data$y, num.trees = trees, mtry = mtry, num.threads = threads, verbose = FALSE
    )
  }
)

# object.size() comes last, as it writes out the row names that R has deferred.
measure <- function(forest) {
  file <- tempfile()
  on.exit(unlink(file))
  seconds <- sum(system.time(saveRDS(forest, file))[c("user.self", "sys.self")])
  shared <- if (requireNamespace("lobstr", quietly = TRUE)) lobstr::obj_size(forest) else NA
  bytes <- c(lobstr = shared, object.size = utils::object.size(forest), file = file.size(file))
  c(bytes / 1e6, seconds = seconds)
}

show <- function(table, tool, figures) {
  cat(sprintf("%-10s %-7s", table, tool), sprintf("%12s", figures), "\n")
}

show("table", "", c("lobstr MB", "object.size", "file MB", "saving s"))
shares <- vapply(if (length(wanted) > 0) wanted else names(real_tables), function(name) {
  data <- real_tables[[name]]()
  set.seed(1)
  found <- lapply(grow, function(grow) measure(suppressWarnings(grow(data))))
  found$share <- found$smelt / found$ranger
  for (tool in names(found)) show(name, tool, signif(found[[tool]], 3))
  found$share
}, numeric(4))
show("geomean", "share", signif(exp(rowMeans(log(shares))), 3))
show("target", "share", rep(0.5, 4))
