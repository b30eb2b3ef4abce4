# Measures one R tool on one job, in a process of its own.
# Usage: Rscript bench/measure.R JOB TOOL INPUT.rds RESULT.rds

arguments <- commandArgs(trailingOnly = TRUE)
source("bench/jobs.R")
options(smelt.threads = threads)
tool <- jobs[[arguments[1]]]$tools[[arguments[2]]]
invisible(suppressMessages(loadNamespace(tool$package)))
set.seed(1)
input <- tool$setup(readRDS(arguments[3]))

megabytes <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

run_once <- function() {
  set.seed(1)
  started <- Sys.time()
  result <- tool$run(input)
  list(seconds = as.numeric(Sys.time() - started, units = "secs"), result = result)
}

invisible(gc())
# Resets the process's peak resident size.
writeLines("5", "/proc/self/clear_refs")
resident <- megabytes("VmRSS")
first <- run_once()
peak <- megabytes("VmHWM") - resident
answer <- tool$answer(first$result)
seconds <- first$seconds
rm(first)

# Short jobs repeat for as long as long ones, or they would see only a moment of the machine.
until <- Sys.time() + 3 - seconds
is_short <- FALSE
while (Sys.time() < until) {
  if (!is_short) gc()
  seconds[length(seconds) + 1] <- run_once()$seconds
  is_short <- is_short || seconds[length(seconds)] < 0.01
}
seconds <- median(seconds) / tool$units(input)
saveRDS(list(seconds = seconds, peak = peak, answer = answer), arguments[4])
