# Stops the installation, with advice, unless a recent enough Rust is found.

requirements <- read.dcf("DESCRIPTION", "SystemRequirements")
oldest_rust <- sub(".*rustc >= ([0-9.]+).*", "\\1", requirements)

refuse <- function(problem) {
  stop(
    problem, "\n",
    "smelt needs cargo and rustc ", oldest_rust, " or newer.\n",
    "Install Rust from https://rustup.rs, or run `rustup update stable`.",
    call. = FALSE
  )
}

rustup_bin <- file.path(Sys.getenv("HOME"), ".cargo", "bin")
Sys.setenv(PATH = paste(Sys.getenv("PATH"), rustup_bin, sep = .Platform$path.sep))

for (tool in c("cargo", "rustc")) {
  if (!nzchar(Sys.which(tool))) {
    refuse(paste0("`", tool, "` was not found on the PATH."))
  }
  report <- suppressWarnings(system2(tool, "--version", stdout = TRUE))[1]
  found <- regmatches(report, regexpr("[0-9]+\\.[0-9]+\\.[0-9]+", report))
  if (length(found) == 0) {
    refuse(paste0("`", tool, " --version` did not report a version."))
  }
  if (numeric_version(found) < oldest_rust) {
    refuse(paste0(tool, " ", found, " is too old."))
  }
  message("Using ", report)
}
