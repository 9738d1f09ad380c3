#!/bin/sh
# Copies a Wingnut layout and gives it the tools of a stock Temurin or UBI image: another sh and
# awk, bash, GNU's small programs, and no wget or nc.
# Usage: change-shell.sh WINGNUT LAYOUT SHELL AWK
set -eu

# shellcheck source=base-images/rootfs.sh
. "$(dirname "$0")/../../base-images/rootfs.sh"

require "$3" "$4" bash umoci
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

copy_program "$work/root" "$(command -v "$3")" /usr/bin/sh
copy_program "$work/root" "$(command -v "$4")" /usr/bin/awk
for program in bash env mv sed sleep tr; do
    copy_program "$work/root" "$(command -v "$program")" "/usr/bin/$program"
done
touch "$work/root/usr/bin/.wh.wget" "$work/root/usr/bin/.wh.nc"
chmod -R a+rX "$work/root"
tar --owner=0 --group=0 -C "$work/root" -cf "$work/layer.tar" .

cp -R "$1" "$2"
umoci --log=error raw add-layer --no-history --image "$2:1" "$work/layer.tar"
