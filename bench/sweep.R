# Times every export and every option beside its peers or its default, and sorts by the gap to the
# target. It needs Linux, and smelt installed. The calls are listed in `sweep-calls-*.R`.
#
# Usage: Rscript bench/sweep.R [small | medium | large]... [OPTION]...
#   --only=PATTERN  only the calls whose names match
#   --top=40        print so many of the comparisons, and of the slowest calls
#   --save=FILE     also write all the results as CSV
#   --check         run each of smelt's calls once, and time nothing
#
# A `gap` over 1 is how many times faster smelt must get. A peer marked ">" was stopped, as it was
# far behind by then: its time and the ratio are lower bounds, and the gap an upper one. ">NA"
# marks one that was stopped while it made the model to predict from.

source("bench/options.R")
threads <- as.integer(Sys.getenv("SMELT_BENCH_THREADS", "2"))
options(smelt.threads = threads, smelt.progress = FALSE, width = 160)
suppressPackageStartupMessages(library(caret))
grDevices::pdf(NULL)
source("bench/sweep-tables.R")
source("bench/sweep-entries.R")
source("bench/sweep-timing.R")
for (file in Sys.glob("bench/sweep-calls-*.R")) {
  source(file)
}
check_coverage(entries)

sizes <- match.arg(if (length(wanted) > 0) wanted else c("small", "medium"), all_sizes, TRUE)
chosen <- entries[grepl(option("only", ""), names(entries))]
is_check <- "--check" %in% arguments

failures <- character()
run_size <- function(size) {
  scope <- new_scopes(function(table) table_variables(table, size), fixtures)
  lapply(Filter(function(entry) size %in% entry$sizes, chosen), function(entry) {
    tryCatch(
      quietly(if (is_check) run_once(entry, scope) else measure_entry(entry, scope, size)),
      error = function(error) {
        failures[[paste0(entry$name, " (", size, ")")]] <<- conditionMessage(error)
        NULL
      }
    )
  })
}
results <- do.call(rbind, unname(do.call(c, lapply(sizes, run_size))))

show <- function(title, rows, columns, most = as.numeric(option("top", 40))) {
  if (nrow(rows) > 0) {
    cat("\n", title, "\n", sep = "")
    cells <- lapply(utils::head(rows[columns], most), function(x) {
      replace(as.character(if (is.double(x)) signif(x, 3) else x), is.na(x), "")
    })
    print(as.data.frame(cells), row.names = FALSE, right = FALSE)
  }
}

report <- function(results) {
  results$ms <- 1000 * results$seconds
  results$its_ms <- paste0(ifelse(results$capped, ">", ""), signif(1000 * results$its_seconds, 3))
  columns <- c("call", "rows", "ms", "beside", "its_ms", "ratio", "target", "gap")
  is_default <- results$beside %in% "default"
  by_peer <- results[!is.na(results$beside) & !is_default, ]
  by_default <- results[is_default, ]
  show("Times faster than the fastest peer", by_peer, columns)
  show("Times the default's cost", by_default, columns)
  alone <- results[is.na(results$beside), ]
  show("The slowest calls without a peer", alone[order(-alone$ms), ], columns[1:3])

  main <- results[!is.na(results$on_r_thread) & !duplicated(results[c("call", "rows")]), ]
  main$on_16_cores <- 1 / (main$on_one_thread + (1 - main$on_one_thread) / 16)
  show(
    "Shares of the main jobs' work, and the speed-up that they leave to 16 cores",
    main[order(-main$rows, -main$on_one_thread), ],
    c(columns[1:3], "on_r_thread", "on_one_thread", "on_16_cores"), Inf
  )

  small <- by_peer$ratio[by_peer$rows <= 1000]
  cat(sprintf(
    "\n%d of %d targets are missed. Peers were stopped in %d comparisons.\n",
    sum(results$gap > 1, na.rm = TRUE), sum(!is.na(results$gap)), sum(by_peer$capped)
  ))
  if (length(small) > 0) {
    cat(sprintf(
      "On up to 1,000 rows, %d calls are %.2f times faster in the geometric mean. Target: 3.\n",
      length(small), exp(mean(log(small)))
    ))
  }
}

if (!is.null(results)) {
  results <- results[order(-results$gap, -results$ratio), ]
  report(results)
  if (nzchar(option("save", ""))) {
    utils::write.csv(results, option("save", ""), row.names = FALSE, na = "")
  }
}
if (length(failures) > 0) {
  cat("\n", paste0(names(failures), ": ", failures, "\n"), sep = "")
  stop(length(failures), " calls failed.", call. = FALSE)
}
