#!/bin/sh
# Fuzzes the named targets, or all, for FUZZ_SECONDS (600) each. A finding lands in fuzz/artifacts; make it a test.
set -eu
cd "$(dirname "$0")/.."
if ! command -v cargo-fuzz >/dev/null; then
    echo "Installing cargo-fuzz" >&2
    cargo install cargo-fuzz
fi
[ -d fuzz/corpus ] || fuzz/seed.sh fuzz/corpus
# The fuzzer gets the same versions of the dependencies as the product.
cp Cargo.lock fuzz/
# shellcheck disable=SC2046 # Target names hold no spaces.
[ $# -gt 0 ] || set -- $(cargo fuzz list)
for target; do
    # The project has no unsafe code, so it needs no sanitizer, and with that no nightly compiler.
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="${FUZZ_SECONDS:-600}" -max_len=16384 -timeout=30 -print_final_stats=1
done
