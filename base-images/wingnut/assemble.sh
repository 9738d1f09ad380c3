#!/bin/sh
# Assembles a Wingnut base from this machine's JDK and BusyBox, as tag 1 of an OCI layout.
# Usage: assemble.sh LAYOUT [VERSION]. MORE_MODULES may name further Java modules, with commas between them.
set -eu

# shellcheck source=base-images/rootfs.sh
. "$(dirname "$0")/../rootfs.sh"

layout=${1:?usage: assemble.sh LAYOUT [VERSION]} version=${2:-1.0.0}
require jlink
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
start_rootfs "$root"

# What a service needs, with agents, the debugger, and the HTTP server that Jolokia runs on.
modules=java.base,java.instrument,java.logging,java.management,java.naming,java.sql,java.xml
modules=$modules,jdk.crypto.ec,jdk.httpserver,jdk.jdwp.agent,jdk.management,jdk.unsupported
jlink --add-modules "$modules${MORE_MODULES:+,$MORE_MODULES}" --no-header-files --no-man-pages --output "$root/opt/java"
# Without the default class-data archive, which jlink leaves out, every start is slower.
"$root/opt/java/bin/java" -Xshare:dump -XX:-UsePerfData >/dev/null
copy_libraries "$root" "$root/opt/java/bin/java" "$root"/opt/java/lib/*.so "$root"/opt/java/lib/server/*.so
# Native code that was built for an older glibc asks for these by name.
libc=$(ldd "$root/opt/java/bin/java" | sed -n 's|.* => \(.*\)/libc\.so.*|\1|p')
for library in libdl.so.2 libpthread.so.0 librt.so.1; do copy_file "$root" "$libc/$library"; done
major=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$root/opt/java/release")

write_layout "$root" "$layout" 1 PATH=/opt/java/bin:/usr/bin:/bin LANG=C.UTF-8 \
    "BASE_IMAGE_VERSION=$version" JAVA_HOME=/opt/java "JAVA_VERSION_MAJOR=$major"
