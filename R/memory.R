# Running out of memory. Every entry point runs under with_memory_errors(): see `zzz.R`.

# The frames that hold the memory are left before the error is raised, as R may crash if it calls
# further functions without any room.
with_memory_errors <- function(code) {
  until_memory_runs_out(return(code))
  stop_memory()
}

# Forcing `leave` returns from here. That costs a call far less than tryCatch() would.
until_memory_runs_out <- function(code, leave = return()) {
  withCallingHandlers(code, error = function(error) if (is_memory_error(error)) leave)
}

# R's own failures to allocate have no class, and nor have those of Arrow or Matrix.
is_memory_error <- function(error) {
  rust_release_reserve()
  if (inherits(error, "smelt_error")) {
    return(inherits(error, "smelt_error_memory"))
  }
  templates <- c(allocation_failures, gettext(allocation_failures, domain = "R"))
  says <- function(template) {
    words <- strsplit(template, "%", fixed = TRUE, useBytes = TRUE)[[1]][1]
    nzchar(words) && grepl(words, error[["message"]][1], fixed = TRUE, useBytes = TRUE)
  }
  is.character(error[["message"]]) && any(vapply(templates, says, NA))
}

allocation_failures <- c(
  "cannot allocate vector of size %0.1f %s", "cannot allocate vector of size %0.1f Gb",
  "cannot allocate memory block of size %0.1f %s", "cannot allocate buffer",
  "vector memory exhausted (limit reached?)", "memory exhausted (limit reached?)",
  "vector memory limit of %0.1f %s reached, see mem.maxVSize()",
  "cons memory exhausted (limit reached?)", "memory exhausted", "could not allocate memory",
  "could not re-allocate memory", "Failed to allocate", "Failed to realloc", "Out of memory",
  "out of memory", "std::bad_alloc", "Cannot allocate memory"
)

# Plain text, since formatting a message would need memory too.
stop_memory <- function() {
  stop(errorCondition(
    paste(
      "There is not enough memory for this job.",
      "Free some memory, or use fewer rows, columns, trees or threads.",
      sep = "\n"
    ),
    class = c("smelt_error_memory", "smelt_error_size", "smelt_error")
  ))
}

# Runs `code`, and passes any error of it to `reword`, unless memory has run out.
rewording_errors <- function(code, reword) {
  withCallingHandlers(code, error = function(error) if (!is_memory_error(error)) reword(error))
}
