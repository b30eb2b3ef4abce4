# Calling the core: seeds, progress and failures.

process <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  # A child that loads smelt only after the fork cannot be told by its process id.
  is_child <- isNamespaceLoaded("parallel") && .Platform$OS.type == "unix" &&
    utils::getFromNamespace("isChild", "parallel")()
  process$id <- if (is_child) -1L else Sys.getpid()
  when_loaded("parsnip", "1.1.0", register_parsnip_engine)
  when_loaded("mlr3", "1.0.0", register_mlr3_learners)
}

# A bridge that can't be built says why, and never keeps either package from loading.
when_loaded <- function(package, least_version, register) {
  attempt <- function(...) {
    failure <- if (package_version(getNamespaceVersion(package)) < least_version) {
      paste("It needs version", least_version, "or later.")
    } else {
      tryCatch(is.null(register()), error = conditionMessage)
    }
    if (is.character(failure)) {
      packageStartupMessage("smelt's forest is not available in ", package, ". ", failure)
    }
  }
  setHook(packageEvent(package, "onLoad"), attempt)
  if (isNamespaceLoaded(package)) {
    attempt()
  }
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

# Calls an entry point of the core that takes a `job` for the threads. `task` labels its progress
# bar and its failures, which may name one of `columns`. If the threads would share out so many
# `rows`, a single one needs neither them nor a bar.
run_core <- function(entry, ..., task, columns = NULL, rows = Inf) {
  if (rows == 1) {
    return(call_core(entry, ..., job = NULL, task = task))
  }
  frame <- environment()
  bar <- NULL
  tick <- function(share) {
    if (shows_progress()) {
      bar <<- bar %||% cli::cli_progress_bar(task, total = 1000, .envir = frame)
      # Reaching the total would close the bar while a later stage still needs it.
      cli::cli_progress_update(set = floor(999 * share), id = bar, .envir = frame)
    }
  }
  job <- list(threads = thread_count(), tick = tick)
  call_core(entry, ..., job = job, task = task, columns = columns)
}

# The one way to call the core. A failure that it returns becomes an error.
call_core <- function(entry, ..., task = NULL, columns = NULL) {
  result <- entry(...)
  if (!is.object(result)) {
    return(result)
  }
  if (inherits(result, "smelt_failure") && result$kind == "memory") {
    # R collects its garbage when it is short of memory itself, but not when the core is.
    gc()
    result <- entry(...)
  }
  if (inherits(result, "smelt_failure")) {
    stop_failure(result, columns, task)
  }
  result
}
