# The share of time that permutation importance adds to a fit. Fits with and without it take turns,
# so that both meet the same state of the machine.
#
# Usage: Rscript bench/importance.R

for (file in c("workloads.R", "shapes.R", "jobs.R")) {
  source(file.path("bench", file))
}
options(smelt.threads = threads)

added_share <- function(make) {
  data <- make()
  seconds <- function(importance) {
    started <- Sys.time()
    grow_with$smelt(data, importance = importance)
    as.numeric(Sys.time() - started, units = "secs")
  }
  pairs <- min(max(ceiling(2 / seconds(FALSE)), 3), 15)
  stats::median(replicate(pairs, seconds(TRUE) / seconds(FALSE))) - 1
}

inputs <- c(real_tables, workloads[c("forest_class", "forest_reg")], task_inputs["survival"])
print(round(vapply(inputs, added_share, 1), 2))
