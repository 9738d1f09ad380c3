#!/bin/sh
# Builds the binary for a system, as one file that needs no library but the system's own, and prints its path.
# scripts/install-target.sh installs what this needs. PROFILE names Cargo's profile, and is release unless set.
#
# Usage: scripts/build-target.sh TARGET
set -eu
cd "$(dirname "$0")/.."

tools=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}
target=${1:?Usage: $0 TARGET}
host=$(rustc -vV | sed -n 's/^host: //p')
profile=${PROFILE:-release}
directory=${CARGO_TARGET_DIR:-$PWD/target}/$target

# Only Apple's SDK describes the two frameworks that hold the system's certificates. These stand-ins make the binary
# load them, and leave it to macOS to find each name in them.
describe_frameworks() {
    for name in CoreFoundation Security; do
        mkdir -p "$1/$name.framework"
        cat >"$1/$name.framework/$name.tbd" <<STUB
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /System/Library/Frameworks/$name.framework/Versions/A/$name
...
STUB
    done
}

build=build
case $host/$target in
*-darwin/*-darwin) ;;
*/*-darwin)
    build=zigbuild
    PATH=$tools/zigbuild/bin:$PATH
    if [ -z "${SDKROOT:-}" ]; then
        describe_frameworks "$tools/frameworks"
        set -- -L "framework=$tools/frameworks" -C link-arg=-Wl,-undefined,dynamic_lookup
        CARGO_ENCODED_RUSTFLAGS=$(printf '%s\037%s\037%s\037%s' "$@")
        export CARGO_ENCODED_RUSTFLAGS
    fi
    ;;
*/*-linux-* | */*-msvc)
    # Naming the target keeps this flag away from build scripts and procedural macros.
    export RUSTFLAGS='-C target-feature=+crt-static'
    if [ "$host" != aarch64-unknown-linux-gnu ]; then
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER="${CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER:-aarch64-linux-gnu-gcc}"
    fi
    ;;
esac
cargo "$build" --locked --profile "$profile" --target "$target" >&2

[ "$profile" != dev ] || profile=debug
case $target in
*-windows-*) echo "$directory/$profile/architect.exe" ;;
*) echo "$directory/$profile/architect" ;;
esac
