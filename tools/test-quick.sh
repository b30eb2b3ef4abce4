#!/usr/bin/env bash
# Runs the R tests but for the slowest files, or those whose file names match a pattern, such as
# "forest" or "select|screen". Only what has changed is compiled again.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
R CMD INSTALL --no-docs --no-byte-compile -l "$library" .
R_LIBS=$library:$R_LIBS NOT_CRAN=true Rscript -e '
  pattern <- commandArgs(TRUE)
  slowest <- "^(memory|control|dependencies|source-(spark|types)|odd-.*|rules-pipeline-.*|bridge-(packages|caret))$"
  testthat::test_dir(
    "tests/testthat", c(pattern, slowest)[1], invert = length(pattern) == 0,
    package = "smelt", load_package = "installed"
  )
' "$@"
