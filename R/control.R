# Calling the core: threads, seeds, progress and failures.

process <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  # A child that loads smelt only after the fork cannot be told by its process id.
  is_child <- isNamespaceLoaded("parallel") && .Platform$OS.type == "unix" &&
    utils::getFromNamespace("isChild", "parallel")()
  process$id <- if (is_child) -1L else Sys.getpid()
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_parsnip_engine())
  if (isNamespaceLoaded("parsnip")) {
    register_parsnip_engine()
  }
}

thread_count <- function() {
  threads <- getOption("smelt.threads")
  if (is.null(threads)) {
    process$cores <- process$cores %||% rust_cores()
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

# One draw from R's stream seeds all of a job's own.
draw_seed <- function() {
  sum(floor(stats::runif(2) * 2^26) * c(2^26, 1))
}

# Runs `code`, and then puts R's stream back where it was.
keeping_stream <- function(code) {
  if (is.null(globalenv()$.Random.seed)) {
    stats::runif(1)
  }
  state <- globalenv()$.Random.seed
  on.exit(env_poke(globalenv(), ".Random.seed", state))
  code
}

shows_progress <- function() {
  isTRUE(getOption("smelt.progress", is_interactive()))
}

# A function that adds to a count on show, until the caller returns.
progress_counter <- function(task, frame = parent.frame()) {
  bar <- if (shows_progress()) cli::cli_progress_bar(task, .envir = frame)
  function(count) if (!is.null(bar)) cli::cli_progress_update(count, id = bar, .envir = frame)
}

# Calls an entry point of the core. `task` labels its progress bar and its
# failures, which may name one of `columns`.
run_core <- function(entry, ..., task, columns = NULL) {
  frame <- environment()
  bar <- NULL
  tick <- function(share) {
    if (shows_progress()) {
      bar <<- bar %||% cli::cli_progress_bar(task, total = 1000, .envir = frame)
      # Reaching the total would close the bar while a later stage still needs it.
      cli::cli_progress_update(set = floor(999 * share), id = bar, .envir = frame)
    }
  }
  stop_on_failure(entry(..., job = list(threads = thread_count(), tick = tick)), columns, task)
}

stop_on_failure <- function(result, columns = NULL, task = NULL) {
  if (inherits(result, "smelt_failure")) {
    stop_failure(result, columns, task)
  }
  result
}
