#!/usr/bin/env bash
# Builds the source tarball for CRAN, with the Rust crates inside, into the root.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

R CMD build "$root"
tarball=$(echo smelt_*.tar.gz)
tar -xzf "$tarball"
(
  cd smelt/src/rust
  cargo vendor --locked --quiet vendor >/dev/null
  cargo metadata --locked --format-version 1 >"$scratch/crates.json"
  tar -c vendor | xz -9e >vendor.tar.xz
  rm -r vendor
)
Rscript "$root/tools/release-authors.R" crates.json smelt
tar -czf "$tarball" smelt

if [ "$(wc -c <"$tarball")" -ge 10000000 ]; then
  echo "$tarball is over CRAN's limit of 10 MB." >&2
  exit 1
fi
mv "$tarball" "$root"
ls -l "$root/$tarball"
