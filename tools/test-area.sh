#!/usr/bin/env bash
# Runs the R tests whose file names match a pattern, such as "forest" or "select|screen". Only
# what has changed is compiled again.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
R CMD INSTALL --no-docs --no-byte-compile -l "$library" .
R_LIBS=$library:$R_LIBS NOT_CRAN=true Rscript -e '
  testthat::test_dir("tests/testthat", commandArgs(TRUE), package = "smelt", load_package = "installed")
' "${1:?Give a pattern.}"
