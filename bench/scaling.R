# Times smelt alone on more and more threads, and checks that the answers stay identical.
#
# Usage: Rscript bench/scaling.R [JOB]...

for (file in c("workloads.R", "shapes.R", "jobs.R")) {
  source(file.path("bench", file))
}

wanted <- commandArgs(trailingOnly = TRUE)
if (length(wanted) == 0) {
  wanted <- setdiff(job_groups$main, c("predict_row", "train_script"))
}
counts <- 2^(0:floor(log2(smelt:::rust_cores())))

measure <- function(tool, input, threads) {
  options(smelt.threads = threads)
  seconds <- numeric()
  while (length(seconds) < 7 && sum(seconds) < 1.5) {
    result <- NULL
    gc()
    set.seed(1)
    started <- Sys.time()
    result <- tool$run(input)
    seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
  }
  list(seconds = stats::median(seconds), answer = rlang::hash(tool$answer(result)))
}

show <- function(name, cells, last) {
  cat(sprintf("%-20s", name), sprintf("%8s", cells), sprintf("%9s\n", last))
}

show("seconds on threads", counts, "speed-up")
for (name in wanted) {
  tool <- jobs[[name]]$tools$smelt
  options(smelt.threads = NULL)
  input <- tool$setup(c(workloads, shapes)[[jobs[[name]]$input]]())
  found <- lapply(counts, measure, tool = tool, input = input)
  stopifnot(length(unique(lapply(found, `[[`, "answer"))) == 1)
  seconds <- vapply(found, `[[`, 1, "seconds")
  show(name, signif(seconds, 3), round(seconds[1] / seconds[length(seconds)], 1))
}
