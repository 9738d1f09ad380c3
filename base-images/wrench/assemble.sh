#!/bin/sh
# Assembles a Wrench base from this machine's nginx, Node and BusyBox, as tag 1 of an OCI layout.
# Usage: assemble.sh LAYOUT [VERSION]
set -eu

# shellcheck source=base-images/rootfs.sh
. "$(dirname "$0")/../rootfs.sh"

layout=${1:?usage: assemble.sh LAYOUT [VERSION]} version=${2:-1.0.0}
PATH=$PATH:/usr/sbin
require nginx node
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
start_rootfs "$root"

copy_program "$root" "$(command -v nginx)" /usr/bin/nginx
copy_file "$root" /etc/nginx/mime.types
# Started as root, nginx looks these up for its workers.
echo 'nobody:x:65534:65534::/:/bin/false' >>"$root/etc/passwd"
echo 'nogroup:x:65534:' >>"$root/etc/group"

node=$(node -p process.execPath)
copy_program "$root" "$node" /usr/bin/node
# Debian's and Ubuntu's Node keep some built-in modules in files, whose paths stand in the library.
for library in $(ldd "$node" | sed -n 's|.* => \(/.*/libnode[^ ]*\) .*|\1|p'); do
    grep -aoE '/usr/share/nodejs/[A-Za-z0-9/._-]+\.js' "$library" | sort -u | while read -r module; do
        [ ! -f "$module" ] || copy_file "$root" "$module"
    done
done

write_layout "$root" "$layout" 1 PATH=/usr/bin:/bin LANG=C.UTF-8 "BASE_IMAGE_VERSION=$version"
