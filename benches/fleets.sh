# shellcheck shell=bash
# The cases with many repositories. A registry shows a blob only to the repositories that hold it, so each copy of
# an image is as much work as a different image.

# copies REPOSITORY DIRECTORY COUNT
copies() {
    mkdir -p "$STORAGE/repositories/$2"
    seq "$3" | xargs -P 4 -I {} cp -a "$STORAGE/repositories/$1" "$STORAGE/repositories/$2/app-{}"
}

# Leaves one small image, whose base tag has moved since.
small_and_stale() {
    local base=127.0.0.1:$NEAR_REGISTRY/aurora/wingnut
    need_bundle small 1.0.0
    distance far
    restore_state empty
    quietly crane tag "$base:1.0.0" 1
    quietly architect_build small 1.0.0 1
    quietly crane tag "$base:1.0.1" 1
}

case_fleet() {
    local name="$FLEET images rebased, $JOBS at once$FAR" builder n images=
    already_built
    for builder in architect crane; do
        restore_state "built-by-$builder"
        copies shop/medium shop "$FLEET"
        save_state "fleet-by-$builder"
    done
    distance far
    for n in $(seq "$FLEET"); do images+=" $REGISTRY/shop/app-$n:1.0.0"; done
    race "$name" "crane fleet-by-crane crane_fleet $images" "Architect fleet-by-architect architect_rebase $images"
    crane config "$REGISTRY/shop/app-$FLEET:latest" | grep -q BASE_IMAGE_VERSION=1.0.1 || die "the fleet was not rebased"
    faster "$name" crane
    chart "$name" seconds Architect crane
}

# rebase_all DIRECTORY COUNT [FLAG...]
rebase_all() {
    architect rebase --quiet "$REGISTRY/$1/*" "${@:3}" | tail -n 1 | grep "^$2 rebased"
}

case_jobs() {
    local name="$FLEET small images rebased$FAR" count
    small_and_stale
    copies shop/small fleet "$FLEET"
    save_state small-fleet
    for count in $(printf '%s\n' 4 8 16 32 64 "$JOBS" | sort -nu); do
        measure "$name" "$count" small-fleet rebase_all fleet "$FLEET" --jobs "$count"
    done
    for count in 4 8 16 32 64; do
        row "$name, \`--jobs $count\`" "$(timing "$name" "$count"), $(megabytes "$(median "$name" "$count" peak)")" \
            "$JOBS jobs" "$(calculate "$(median "$name" "$count") / $(median "$name" "$JOBS")" %.2f)× the time"
    done
}

case_scale() {
    local count command name fewer=$((SCALE / 10))
    for count in "$fewer" "$SCALE"; do
        small_and_stale
        copies shop/small fleet "$count"
        measure "status" "$count" - architect status "$REGISTRY/fleet/*"
        measure "rebase" "$count" - rebase_all fleet "$count"
    done
    for command in status rebase; do
        name="\`$command\` of $SCALE repositories$FAR"
        row "$name" "$(timing "$command" "$SCALE")" "$fewer: $(timing "$command" "$fewer")" \
            "$(calculate "$(median "$command" "$SCALE") / $(median "$command" "$fewer")" %.2f)× the time"
        row "$name: peak memory" "$(megabytes "$(median "$command" "$SCALE" peak)")" \
            "$fewer: $(megabytes "$(median "$command" "$fewer" peak)")"
    done
    restore_state empty
}
