#!/bin/sh
# Builds Architect for the other systems, and runs tests/it/ports: the Arm binary under qemu, the Windows one under Wine.
# The macOS binaries are only linked. PROFILE names Cargo's profile for all four, and is release unless set.
#
# Usage: scripts/test-ports.sh [PART OF A TEST'S NAME]
set -eu
cd "$(dirname "$0")/.."

build() {
    scripts/install-target.sh --run "$1" >&2 && scripts/build-target.sh "$1"
}

ARCHITECT_ARM=$(build aarch64-unknown-linux-gnu)
ARCHITECT_WINDOWS=$(build x86_64-pc-windows-gnu)
ARCHITECT_MAC_ARM=$(build aarch64-apple-darwin)
ARCHITECT_MAC_INTEL=$(build x86_64-apple-darwin)
WINEPREFIX=$(mktemp -d)
export ARCHITECT_ARM ARCHITECT_WINDOWS ARCHITECT_MAC_ARM ARCHITECT_MAC_INTEL WINEPREFIX

# Each prefix has a server of its own, so this ends nobody else's programs.
trap 'wineserver --kill || true; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
trap 'exit 1' HUP INT TERM
wineserver --persistent
WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' wineboot --init

system=$WINEPREFIX/drive_c/windows/system32
x86_64-w64-mingw32-gcc -o "$system/hold.exe" testdata/windows/hold.c
[ -e "$system/bcryptprimitives.dll" ] ||
    x86_64-w64-mingw32-gcc -shared -o "$system/bcryptprimitives.dll" testdata/windows/random.c

cargo test --locked --test it -- --ignored "${1:-ports::}"
