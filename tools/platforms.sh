#!/usr/bin/env bash
# Checks other platforms from Debian on x86-64. It runs the core's tests on ARM under emulation,
# builds the whole library for Windows, and builds the Rust code for macOS on ARM.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
debian_install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-mingw-w64-x86-64
[ -d "$cache/cross" ] || "$conda" create -qy -p "$cache/cross" -c conda-forge \
  rust{,-src,-std-aarch64-unknown-linux-gnu,-std-aarch64-apple-darwin}=1.94.0

export R_HOME=$(R RHOME) RUSTC=$cache/cross/bin/rustc CARGO_TARGET_DIR=$cache/target-cross
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 RUSTFLAGS="-D warnings"
cargo() { "$cache/cross/bin/cargo" "$1" --manifest-path src/rust/Cargo.toml --locked "${@:2}"; }

echo "== Linux on ARM"
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
  cargo test -q --target aarch64-unknown-linux-gnu -p smelt-core --lib

# Linking would need Apple's SDK.
echo "== macOS on ARM"
cargo build -q --target aarch64-apple-darwin

# conda-forge has no standard library for this target, so it is built from its source.
echo "== Windows"
RUSTC_BOOTSTRAP=1 RUSTFLAGS= cargo build -q --target x86_64-pc-windows-gnu -Z build-std
# Linux's R stands in for R.dll: its exported names, and its headers without their configuration.
imports=$CARGO_TARGET_DIR/R.def
(echo EXPORTS; nm -D --defined-only "$R_HOME/lib/libR.so" | awk '{print "\"" $3 "\""}') >"$imports"
x86_64-w64-mingw32-dlltool -D R.dll -d "$imports" -l "$imports.a"
x86_64-w64-mingw32-gcc -shared -Wall -Werror -o "$CARGO_TARGET_DIR/smelt.dll" \
  -I "$R_HOME/include" -DR_RCONFIG_H -DSIZEOF_SIZE_T=8 src/*.c src/smelt-win.def \
  "$CARGO_TARGET_DIR/x86_64-pc-windows-gnu/debug/libsmelt.a" \
  $(grep -oE -- '-lws2_32[^"]*' tools/config.R) "$imports.a"
echo "Every platform passed."
