# shellcheck shell=bash
# Repositories with many releases, each of which is followed by its own tag.

readonly HISTORIES=100

# released RELEASES: leaves shop/history with the releases from 1.0.0 on, ten to a minor version, all on the base tag 1.
released() {
    local stage=$WORK/stage number version
    distance far
    restore_state empty
    quietly crane tag "127.0.0.1:$NEAR_REGISTRY/aurora/wingnut:1.0.0" 1
    stage_java small 1.0.0 "$stage"
    for ((number = 0; number < $1; number++)); do
        version=1.$((number / 10)).$((number % 10))
        echo "$version" >"$WORK/version"
        zip -qj "$stage/lib/small-1.0.0.jar" "$WORK/version"
        quietly architect build -f "$stage" --app-name small --app-version "$version" --builder-version 1 \
            --from "$REGISTRY/aurora/wingnut:1" -o "$REGISTRY/shop/history"
    done
    rm -r "$stage"
}

# crane_night: asks each release for its base, and counts those that are on the base tag's digest.
crane_night() {
    crane_each | grep -E ':[0-9]+\.[0-9]+\.[0-9]+$' | xargs -n 1 -P "$JOBS" crane config |
        grep -o "$(crane digest "$REGISTRY/aurora/wingnut:1")" | wc -l
}

# crane_each: the full name of every tag of the fleet.
crane_each() {
    crane catalog "$REGISTRY" | sed -n "s,^fleet/,$REGISTRY/&,p" | xargs -n 1 -P "$JOBS" crane ls --full-ref
}

# crane_history: rebases each release, and then moves the floating tags of the ten releases 1.0.0 to 1.0.9.
crane_history() (
    local base=$REGISTRY/aurora/wingnut
    export base
    # shellcheck disable=SC2016  # expanded by the inner shell
    crane_each | grep -E ':[0-9]+\.[0-9]+\.[0-9]+$' | xargs -n 1 -P "$JOBS" bash -ec '
        crane rebase "$1" --old_base "$base:1.0.0" --new_base "$base:1.0.1" -t "$1-b1-wingnut-1.0.1"
        for tag in "${1##*:}" $([[ $1 != *:1.0.9 ]] || echo 1.0 1 latest); do crane tag "$1-b1-wingnut-1.0.1" "$tag"; done' bash
)

# architect_night COUNT
architect_night() {
    architect rebase --quiet "$REGISTRY/fleet/*" | tail -n 1 | grep "^0 rebased, $1 current"
}

# costs RACE COUNT UNIT: what Architect needs beside time.
costs() {
    row "$1: requests for each $3" "$(calculate "$(median "$1" Architect requests) / $2" %.2f)"
    memory "$1"
}

# beside_crane RACE
beside_crane() {
    faster "$1" crane
    row "$1: the client's CPU time" "$(median "$1" Architect cpu) s" "crane $(median "$1" crane cpu) s"
}

case_history() {
    local releases images tags night patch
    for releases in 10 100; do
        images=$((HISTORIES * releases))
        night="No base has moved, $HISTORIES repositories of $releases releases$FAR"
        patch="Rebase of $HISTORIES repositories of $releases releases$FAR"
        released "$releases"
        tags=$((HISTORIES * $(crane ls "$REGISTRY/shop/history" | wc -l)))
        copies shop/history fleet "$HISTORIES"
        if ((releases == 10)); then
            race "$night" "crane - crane_night" "Architect - architect_night $images"
            beside_crane "$night"
        else
            measure "$night" Architect - architect_night "$images"
            row "$night" "$(timing "$night" Architect)"
        fi
        costs "$night" "$tags" tag

        quietly crane tag "127.0.0.1:$NEAR_REGISTRY/aurora/wingnut:1.0.1" 1
        if ((releases == 10)); then
            save_state history
            race "$patch" "crane history crane_history" "Architect history rebase_all fleet $images"
            beside_crane "$patch"
        else
            measure "$patch" Architect - rebase_all fleet "$images"
            row "$patch" "$(timing "$patch" Architect)"
        fi
        costs "$patch" "$images" image
    done
    restore_state empty
}

# stored REPOSITORY_PATH TEXT: puts a blob into the registry's storage, links it there, and prints its digest.
stored() {
    local hex
    read -r hex _ < <(printf %s "$2" | sha256sum)
    mkdir -p "$STORAGE/blobs/sha256/${hex:0:2}/$hex" "$1/sha256/$hex"
    printf %s "$2" >"$STORAGE/blobs/sha256/${hex:0:2}/$hex/data"
    printf %s "sha256:$hex" | tee "$1/sha256/$hex/link"
}

# long_history: leaves shop/long with 2,500 releases. To build so many would take long, so each is a copy of the first with
# another version of the same length.
long_history() {
    local repository=$STORAGE/repositories/shop/long first=1.10.10 config manifest old version digest tag
    quietly crane tag "$REGISTRY/aurora/wingnut:1.0.0" 1
    quietly architect build --file "$CACHE/maven/$(bundle_path small 1.0.0)" --app-version $first --builder-version 1 \
        --extra-tags patch --from "$REGISTRY/aurora/wingnut:1" --output "$REGISTRY/shop/long"
    config=$(crane config "$REGISTRY/shop/long:$first") manifest=$(crane manifest "$REGISTRY/shop/long:$first")
    old=$(jq -r .config.digest <<<"$manifest")
    for version in 1.{10..59}.{10..59}; do
        digest=$(stored "$repository/_layers" "${config//$first/$version}")
        digest=$(stored "$repository/_manifests/revisions" "${manifest/$old/$digest}")
        for tag in "$version" "$version-b1-wingnut-1.0.0"; do
            mkdir -p "$repository/_manifests/tags/$tag/current"
            printf %s "$digest" >"$repository/_manifests/tags/$tag/current/link"
        done
    done
}

all_current() {
    architect status "$REGISTRY/shop/long:*" | grep '^2500 current'
}

case_long() {
    local name="\`status\` of one repository with 5,000 tags$FAR"
    need_bundle small 1.0.0
    distance far
    restore_state empty
    long_history
    measure "$name" Architect - all_current
    row "$name" "$(timing "$name" Architect)"
    costs "$name" 5000 tag
    restore_state empty
}
