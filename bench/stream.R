# Time, passes and peak memory of jobs on a Dataset, at several sizes. It needs Linux.
#
# Usage: Rscript bench/stream.R [GIGABYTES]...   (by default 0.5 and 5)

arguments <- commandArgs(trailingOnly = TRUE)
options(smelt.threads = 2)
everything <- c("nzv", "YeoJohnson", "medianImpute", "pca")

# Each has a format, and a function of the Dataset and a small sample like it.
stream_jobs <- list(
  center_scale = list("parquet", function(data, sample) smelt::preProcess(data)),
  nzv_yj_median_pca = list("parquet", function(data, sample) smelt::preProcess(data, everything)),
  screen_features = list("parquet", function(data, sample) smelt::screen_features(data)),
  predict_steps = list("parquet", function(data, sample) {
    predict(smelt::preProcess(sample, everything[1:3]), data, path = tempfile())
  }),
  center_scale_csv = list("csv", function(data, sample) smelt::preProcess(data))
)

# 50 skewed columns, of which 10 have missing values.
some_rows <- function(rows) {
  shared <- runif(rows)
  columns <- lapply(1:50, function(column) {
    values <- exp(runif(rows) * 2 + shared * column / 25)
    if (column <= 10) replace(values, sample.int(rows, rows / 50), NA) else values
  })
  as.data.frame(columns, col.names = paste0("x", 1:50))
}

# Parquet comes as files of 100 MB, and CSV as a single file.
write_input <- function(folder, format, gigabytes) {
  dir.create(folder)
  size <- function() sum(file.size(list.files(folder, full.names = TRUE))) / 1e9
  if (format == "csv") {
    sink <- arrow::FileOutputStream$create(file.path(folder, "all.csv"))
    on.exit(sink$close())
  }
  while (size() < gigabytes) {
    if (format == "csv") {
      arrow::write_csv_arrow(some_rows(1e5), sink, include_header = size() == 0)
    } else {
      arrow::write_parquet(some_rows(2.5e5), tempfile("part", folder), use_dictionary = FALSE)
    }
  }
}

measure <- function(name, folder) {
  data <- arrow::open_dataset(folder, format = stream_jobs[[name]][[1]])
  passes <- 0
  seconds <- system.time(withCallingHandlers(
    stream_jobs[[name]][[2]](data, some_rows(1e4)),
    smelt_scan = function(condition) passes <<- passes + 1
  ))[["elapsed"]]
  peak <- gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))
  cat(sprintf("%7d %8.1f %8.0f\n", max(passes, 1), seconds, as.numeric(peak) / 1024))
}

set.seed(1)
if (identical(arguments[1], "--measure")) {
  measure(arguments[2], arguments[3])
  quit()
}
cat(sprintf("%-18s %5s %7s %8s %8s\n", "job", "GB", "passes", "seconds", "peak MB"))
for (gigabytes in if (length(arguments) > 0) as.numeric(arguments) else c(0.5, 5)) {
  for (format in c("parquet", "csv")) {
    folder <- tempfile()
    write_input(folder, format, gigabytes)
    for (name in names(Filter(function(job) job[[1]] == format, stream_jobs))) {
      cat(sprintf("%-18s %5.1f ", name, gigabytes))
      command <- c("bench/stream.R", "--measure", name, folder)
      stopifnot(system2(file.path(R.home("bin"), "Rscript"), command) == 0)
    }
    unlink(folder, recursive = TRUE)
  }
}
