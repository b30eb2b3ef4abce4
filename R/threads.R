# How many threads a job may use.

thread_count <- function() {
  threads <- getOption("smelt.threads")
  if (is.null(threads)) {
    process$cores <- process$cores %||% call_core(rust_cores)
    threads <- process$cores
  } else {
    check_count(threads, max = 1024, arg = "smelt.threads")
  }
  if (Sys.getpid() != process$id) {
    return(1L)
  }
  if (threads > 2 && is_checking()) 2L else threads
}

is_checking <- function() {
  nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
}
