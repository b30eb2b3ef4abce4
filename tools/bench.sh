#!/usr/bin/env bash
# Installs smelt and its peers, and passes its arguments to bench/run.R.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
if [ "$setup" = conda ]; then
  conda_install bench/environment.yml
fi
python3 -m venv "$cache/python"
"$cache/python/bin/pip" install -q -r bench/requirements.txt
install_smelt
SMELT_BENCH_PYTHON=$cache/python/bin/python Rscript bench/run.R "$@"
