# shellcheck shell=bash
# The ways to get from a bundle in the Maven repository to an image with five tags.
# Each runs in an empty directory, with nothing cached.

# What Architect and crane build on, unless a case says otherwise.
BASE=wingnut

# GNU time notes the peak memory.
architect() {
    /usr/bin/time --format %M --output "$WORK/peak" "$ARCHITECT" "$@"
}

# architect_build ARTIFACT VERSION [BASE_VERSION]
architect_build() {
    local gav=no.example:$1:$2
    if [[ $1 == boot ]]; then gav+=:jar; fi
    architect build --gav "$gav" --maven-repo "$MAVEN" \
        --from "$REGISTRY/aurora/$BASE:${3:-1.0.0}" --output "$REGISTRY/shop/$1"
}

# architect_rebase IMAGE...
architect_rebase() {
    architect rebase --jobs "$JOBS" --from "$REGISTRY/aurora/wingnut:1.0.1" "$@"
}

# crane_build ARTIFACT VERSION: one reproducible layer of dependencies, and one of the rest.
crane_build() {
    local image=$REGISTRY/shop/$1:$2-b1-wingnut-1.0.0
    local pack=(tar --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner --transform 's,^,u01/application/,')
    unpack "$1" "$2"
    "${pack[@]}" -C dependencies -cf dependencies.tar .
    "${pack[@]}" -C application -cf application.tar .
    crane append --base "$REGISTRY/aurora/$BASE:1.0.0" -f dependencies.tar -f application.tar -t "$image"
    crane_tags "$image" "$2"
}

# crane_rebase IMAGE:VERSION...
crane_rebase() {
    local base=$REGISTRY/aurora/wingnut image
    for image; do
        crane rebase "$image" --old_base "$base:1.0.0" --new_base "$base:1.0.1" -t "$image-b1-wingnut-1.0.1"
        crane_tags "$image-b1-wingnut-1.0.1" "${image##*:}"
    done
}

# crane_fleet IMAGE:VERSION...: as many at once as Architect.
crane_fleet() (
    export REGISTRY
    export -f crane_rebase crane_tags
    printf '%s\n' "$@" | xargs -n 1 -P "$JOBS" bash -ec 'crane_rebase "$@"' bash
)

# buildah_build ARTIFACT VERSION
buildah_build() {
    local image=$REGISTRY/shop/$1:$2-b1-wingnut-1.0.0
    local buildah=(buildah --root "$PWD/root" --runroot "$PWD/run" --storage-driver vfs)
    mkdir context
    (cd context && unpack "$1" "$2" && rm bundle)
    printf '%s\n' "FROM $REGISTRY/aurora/wingnut:1.0.0" 'COPY dependencies /u01/application' \
        'COPY application /u01/application' >context/Containerfile
    "${buildah[@]}" bud --isolation chroot --tls-verify=false -t "$image" context
    "${buildah[@]}" push --tls-verify=false "$image"
    crane_tags "$image" "$2"
}

# floor_build ARTIFACT VERSION: the least that any builder does. It makes no image.
floor_build() {
    local digest session
    download "$1" "$2"
    digest=$(openssl sha256 -r bundle | cut -c1-64)
    session=$(curl -fsS -X POST -w '%header{location}' "http://$REGISTRY/v2/shop/$1/blobs/uploads/")
    curl -fsS -H Expect: -T bundle "$session&digest=sha256:$digest"
}

# OpenSSL hashes with the processor's instructions, which sha1sum often does not.
download() {
    local url
    url=$MAVEN/$(bundle_path "$1" "$2")
    curl -fsS -o bundle "$url" -o bundle.sha1 "$url.sha1"
    [[ $(openssl sha1 -r bundle | cut -c1-40) == "$(<bundle.sha1)" ]]
}

# unpack ARTIFACT VERSION: leaves the directories `dependencies` and `application`.
unpack() {
    download "$1" "$2"
    mkdir dependencies
    if [[ $1 == web ]]; then
        tar -xzf bundle
        mv package application
        mv application/node_modules dependencies
    elif [[ $1 == boot ]]; then
        unzip -q bundle -d application
        mkdir dependencies/BOOT-INF
        mv application/BOOT-INF/lib dependencies/BOOT-INF
    else
        unzip -q bundle
        mv "$1-$2" application
        mv application/lib dependencies
        mkdir application/lib
        mv "dependencies/lib/$1-$2.jar" application/lib
    fi
}

# crane_tags IMAGE VERSION
crane_tags() {
    local tag
    for tag in "$2" "${2%.*}" "${2%%.*}" latest; do crane tag "$1" "$tag"; done
}
