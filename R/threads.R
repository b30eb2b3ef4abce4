# How many threads a job may use.

thread_count <- function() {
  threads <- getOption("smelt.threads")
  if (is.null(threads)) {
    process$cores <- process$cores %||% call_core(rust_cores)
    threads <- min(process$cores, worker_limit())
  } else {
    check_count(threads, max = 1024, arg = "smelt.threads")
  }
  if (Sys.getpid() != process$id) {
    return(1L)
  }
  if (threads > 2 && is_checking()) 2L else threads
}

# The least of the limits that were set for this process. A cluster's worker without one takes a
# single thread, as the other workers need the other cores.
worker_limit <- function() {
  limits <- c(getOption("mc.cores"), Sys.getenv(c("OMP_THREAD_LIMIT", "MC_CORES")))
  limits <- strtoi(limits, 10)
  if (!all(is.na(limits))) {
    return(max(min(limits, na.rm = TRUE), 1L))
  }
  if (is_worker()) 1L else Inf
}

is_worker <- function() {
  process$is_worker <- process$is_worker %||% any(matches("workRSOCK|mirai::daemon", commandArgs()))
  # A daemon can also be started from a script, at any time.
  can_tell <- isNamespaceLoaded("mirai") && env_has(ns_env("mirai"), "on_daemon")
  process$is_worker || (can_tell && mirai::on_daemon())
}

is_checking <- function() {
  nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
}

# Sets the number of threads, if one is given, until the caller returns.
local_threads <- function(num.threads, frame = parent.frame()) {
  if (!is.null(num.threads)) {
    local_options(smelt.threads = check_count(num.threads, max = 1024), .frame = frame)
  }
}
