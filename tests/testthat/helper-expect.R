expect_smelt_error <- function(code, pattern, kind = NULL) {
  class <- paste(c("smelt_error", kind), collapse = "_")
  testthat::expect_error(code, pattern, class = class)
}

expect_smelt_warning <- function(code, pattern) {
  testthat::expect_warning(code, pattern, class = "smelt_warning")
}

# expect_equal() averages the differences; this bounds every one.
expect_close <- function(ours, theirs, tolerance = 1e-10, info = NULL) {
  ours <- as.double(unlist(ours, use.names = FALSE))
  theirs <- as.double(unlist(theirs, use.names = FALSE))
  testthat::expect_identical(is.na(ours), is.na(theirs), info = info)
  differing <- which(ours != theirs)
  errors <- abs(ours - theirs)[differing] / pmax(1, abs(theirs[differing]))
  # An infinite value matches only itself.
  error <- max(replace(errors, is.nan(errors), Inf), 0)
  testthat::expect(error <= tolerance, paste("The values differ by", error), info = info)
}

# Flips the principal components of `ours` to point as those of `theirs` do.
align_signs <- function(ours, theirs) {
  for (name in grep("^(PC|LD)[0-9]+$", colnames(ours), value = TRUE)) {
    ours[, name] <- ours[, name] * sign(sum(ours[, name] * theirs[, name], na.rm = TRUE))
  }
  ours
}

expect_like_caret <- function(train, method, ..., new = train, tolerance = 1e-10) {
  needs("caret", "RANN", "e1071")
  info <- paste(c(names(method), unlist(method)), collapse = " ")
  ours <- suppressWarnings(predict(smelt::preProcess(train, method, ...), new))
  theirs <- suppressWarnings(predict(caret::preProcess(train, method, ...), new))
  testthat::expect_identical(dimnames(ours), dimnames(theirs), info = info)
  testthat::expect_identical(class(ours), class(theirs), info = info)
  expect_close(data.matrix(align_signs(ours, theirs)), data.matrix(theirs), tolerance, info)
}

# Runs `lines` in a new R process that sees the same libraries, and returns its output.
in_new_process <- function(lines, timeout = 120) {
  script <- withr::local_tempfile(lines = lines)
  local_child_library()
  rscript <- file.path(R.home("bin"), "Rscript")
  system2(rscript, script, stdout = TRUE, stderr = TRUE, timeout = timeout)
}

# Lets a new R process find this smelt, and keeps R CMD check's start-up file from it.
local_child_library <- function(env = parent.frame()) {
  libraries <- paste(.libPaths(), collapse = .Platform$path.sep)
  withr::local_envvar(R_LIBS = libraries, R_TESTS = "", .local_envir = env)
}
