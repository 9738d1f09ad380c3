# shellcheck shell=sh
# Functions that assemble a base image from this machine's own programs, with no daemon and no
# download. They serve the demo and the tests; production bases come from the Containerfiles.

# require PROGRAM...
require() {
    for program; do
        command -v "$program" >/dev/null || {
            echo "$0: $program is not installed" >&2
            exit 1
        }
    done
}

# copy_file ROOT FILE [DESTINATION] copies what FILE resolves to, by default to the same path.
copy_file() {
    mkdir -p "$(dirname "$1${3:-$2}")"
    cp -RL --remove-destination "$2" "$1${3:-$2}"
}

# copy_libraries ROOT FILE... copies the loader and shared libraries that the files need.
copy_libraries() (
    root=$1
    shift
    # ldd fails on a static program, which needs nothing.
    { ldd "$@" 2>/dev/null || true; } | sed -n 's|^\t\(.* => \)\{0,1\}\(/.*\) (0x.*|\2|p' | sort -u |
        while read -r library; do
            case $library in "$root"/*) continue ;; esac
            [ -e "$root$library" ] || copy_file "$root" "$library"
        done
)

# copy_program ROOT FILE [DESTINATION]
copy_program() {
    copy_file "$@"
    copy_libraries "$1" "$2"
}

# start_rootfs ROOT makes the usual directories, with BusyBox for /bin/sh and the tools.
start_rootfs() (
    root=$1
    require busybox ldd
    mkdir -p "$root/usr/bin" "$root/etc" "$root/tmp" "$root/run" "$root/var" "$root/proc" "$root/sys" "$root/dev"
    chmod 1777 "$root/tmp"
    ln -s usr/bin "$root/bin"
    ln -s ../run "$root/var/run"
    copy_program "$root" "$(command -v busybox)" /usr/bin/busybox
    busybox --list | sed '/^busybox$/d; s|^|/usr/bin/|' | while read -r applet; do
        ln -s busybox "$root$applet"
    done
    echo 'root:x:0:0:root:/:/bin/sh' >"$root/etc/passwd"
    echo 'root:x:0:' >"$root/etc/group"
    # Without a UTF-8 locale the JVM garbles non-ASCII variables and file names.
    copy_file "$root" /usr/lib/locale/C.utf8
    [ ! -e /usr/share/zoneinfo/Europe/Oslo ] || copy_file "$root" /usr/share/zoneinfo/Europe/Oslo
)

# Moves a file among a layout's blobs, and prints the digest and size of its descriptor.
store_blob() (
    digest=$(sha256sum <"$2" | cut -d' ' -f1)
    printf '"digest":"sha256:%s","size":%s' "$digest" "$(wc -c <"$2")"
    mv "$2" "$1/blobs/sha256/$digest"
)

# write_layout ROOT LAYOUT TAG [NAME=VALUE...] writes ROOT as the one image of an OCI layout.
write_layout() (
    root=$1 layout=$2 tag=$3
    shift 3
    variables=$(printf '%s\n' "$@" | sed '/^$/d; s/["\\]/\\&/g; s/.*/"&"/' | paste -sd, -)
    case $(uname -m) in x86_64) arch=amd64 ;; aarch64) arch=arm64 ;; *) arch=$(uname -m) ;; esac
    oci=application/vnd.oci.image
    part=$layout/part
    mkdir -p "$layout/blobs/sha256"

    chmod -R a+rX "$root"
    tar --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner -C "$root" -cf "$part" .
    diff_id=$(sha256sum <"$part" | cut -d' ' -f1)
    gzip -1n "$part"
    layer=$(store_blob "$layout" "$part.gz")

    printf '{"architecture":"%s","os":"linux","config":{"Env":[%s]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
        "$arch" "$variables" "$diff_id" >"$part"
    config=$(store_blob "$layout" "$part")
    printf '{"schemaVersion":2,"mediaType":"%s","config":{"mediaType":"%s",%s},"layers":[{"mediaType":"%s",%s}]}' \
        "$oci.manifest.v1+json" "$oci.config.v1+json" "$config" "$oci.layer.v1.tar+gzip" "$layer" >"$part"
    manifest=$(store_blob "$layout" "$part")
    printf '{"schemaVersion":2,"manifests":[{"mediaType":"%s",%s,"annotations":{"org.opencontainers.image.ref.name":"%s"}}]}' \
        "$oci.manifest.v1+json" "$manifest" "$tag" >"$layout/index.json"
    echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"
)
