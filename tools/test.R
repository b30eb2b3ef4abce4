# Lints all R code, and tests the installed package.

# The linter looks up what a file uses from its neighbours on the search path.
bench <- c(
  "options", "workloads", "shapes", "jobs", "sweep-tables", "sweep-entries", "sweep-timing"
)
helpers <- c(Sys.glob("tests/testthat/helper-*.R"), paste0("bench/", bench, ".R"))
neighbours <- attach(NULL, name = "neighbours")
invisible(lapply(helpers, sys.source, neighbours))
lints <- lintr::lint_dir()
detach("neighbours")
print(lints)

# All files share one namespace, where a second definition would silently replace the first.
definitions <- unlist(lapply(Sys.glob("R/*.R"), function(file) {
  lapply(Filter(function(code) rlang::is_call(code, "<-"), parse(file)), `[[`, 2)
}))
stopifnot("A name is defined twice in R/." = anyDuplicated(definitions) == 0)

results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  package = "smelt", load_package = "installed", reporter = "summary", stop_on_failure = FALSE
))
skipped <- results$skipped & !nzchar(Sys.getenv("CI"))
failed <- results$failed > 0 | results$error | results$warning > 0 | (results$skipped & !skipped)
cat(sum(!failed & !skipped), "passed,", sum(failed), "failed,", sum(skipped), "skipped\n")
quit(status = any(failed) || length(lints) > 0)
