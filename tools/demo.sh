#!/usr/bin/env bash
# Installs what is missing, and takes a raw table to a forest.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
install_smelt
Rscript tools/demo.R
