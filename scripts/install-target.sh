#!/bin/sh
# Installs what this machine lacks to build for another system, and says so first.
# With --run, also what runs the result. Where it cannot install them, it names them and fails.
#
# Usage: scripts/install-target.sh [--run] TARGET
set -eu

tools=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}
run=
if [ "${1:-}" = --run ]; then
    run=yes
    shift
fi
target=${1:?Usage: $0 [--run] TARGET}
host=$(rustc -vV | sed -n 's/^host: //p')

# shellcheck source=apt.sh
. "$(dirname "$0")/apt.sh"

cannot() {
    echo "$*" >&2
    exit 1
}

# Installs the packages that follow, unless the program $1 is there.
from_apt() {
    if have "$1"; then return; fi
    shift
    apt_install "$@"
}

# Zig compiles C for macOS and links for it. Both are their makers' own packages.
zigbuild() {
    if [ -x "$tools/zigbuild/bin/cargo-zigbuild" ]; then return; fi
    python3 -c 'import ensurepip' 2>/dev/null || from_apt '' python3-venv
    echo "Installing with pip into $tools: cargo-zigbuild ziglang" >&2
    python3 -m venv "$tools/zigbuild"
    "$tools/zigbuild/bin/pip" install --quiet cargo-zigbuild==0.24.1 ziglang==0.15.2
}

rustc --print target-list | grep -qxF -e "$target" ||
    cannot "Rust has no target $target. docs/reference/systems.md lists those that Architect is built for."
if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    have rustup || cannot "Install Rust's standard library for $target, or rustup, which fetches it."
    echo "Installing with rustup: $target" >&2
    rustup target add "$target"
fi

case $host/$target in
"$target/$target" | *-darwin/*-darwin | *-msvc/*-msvc) ;;
*/*-darwin) zigbuild ;;
*/*-msvc) cannot "$target needs Microsoft's tools. Build it on Windows, or give TARGET=x86_64-pc-windows-gnu." ;;
*/aarch64-unknown-linux-gnu)
    from_apt aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    [ -z "$run" ] || from_apt qemu-aarch64 qemu-user
    ;;
*/x86_64-pc-windows-gnu)
    from_apt x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
    [ -z "$run" ] || from_apt wine wine wine64
    ;;
esac
