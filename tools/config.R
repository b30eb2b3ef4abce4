# Writes src/Makevars. The environment chooses the kind of build:
#   DEBUG=true        unoptimised, as pkgload::load_all() asks for
#   CARGO_TARGET_DIR  a build folder that is kept, so that rebuilds are quick

source("tools/msrv.R")

is_debug <- tolower(Sys.getenv("DEBUG")) == "true"
kept_target <- Sys.getenv("CARGO_TARGET_DIR")
is_check <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))

settings <- c(
  TARGET_DIR = if (nzchar(kept_target)) kept_target else "rust/target",
  PROFILE_DIR = if (is_debug) "debug" else "release",
  CARGO_FLAGS = paste(if (!is_debug) "--release", if (is_check) "-j 2", ""),
  LINK_FLAGS = if (is_debug) "" else "-Wl,-S",
  # R CMD check would scan the static library, had it been left behind.
  CLEAN = if (is_debug || nzchar(kept_target)) "@true" else "rm -rf rust/target"
)

makevars <- readLines("src/Makevars.in")
for (name in names(settings)) {
  makevars <- gsub(paste0("@", name, "@"), settings[[name]], makevars, fixed = TRUE)
}
writeLines(makevars, "src/Makevars")
