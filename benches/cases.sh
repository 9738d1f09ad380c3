# shellcheck shell=bash
# The cases: what is raced against what.

readonly FAR=', 20 ms away'

# first_build RACE ARTIFACT
first_build() {
    need_bundle "$2" 1.0.0
    race "$1" "floor empty floor_build $2 1.0.0" "crane empty crane_build $2 1.0.0" \
        "buildah empty buildah_build $2 1.0.0" "Architect empty architect_build $2 1.0.0"
}

# first_build_cases ARTIFACT SIZE
first_build_cases() {
    local name="First build, $2"
    first_build "$name" "$1"
    faster "$name" crane
    faster "$name" buildah
    within "$name" floor
    memory "$name"

    distance far
    first_build "$name$FAR" "$1"
    faster "$name$FAR" crane
    faster "$name$FAR" buildah
    within "$name$FAR" floor
}

case_medium() {
    first_build_cases medium '60 MB'
    chart 'First build, 60 MB' seconds Architect crane buildah
    distance near
    already_built
    restore_state built-by-architect
    quietly crane validate --remote "$REGISTRY/shop/medium:1.0.0"
    row 'The medium image' '' 'crane validate' valid
}

case_large() {
    first_build_cases large '314 MB'
}

case_unread() {
    local name='First build, 60 MB, base seen for the first time'
    local contenders=('crane unread crane_build medium 1.0.0' 'Architect unread architect_build medium 1.0.0')
    need_bundle medium 1.0.0
    race "$name" "${contenders[@]}"
    faster "$name" crane
    memory "$name"

    distance far
    race "$name$FAR" "${contenders[@]}"
    faster "$name$FAR" crane
}

# Saves two states of the registry, in which Architect or crane has built medium 1.0.0.
already_built() {
    local builder
    need_bundle medium 1.0.0
    for builder in architect crane; do
        if [[ ! -d $WORK/states/built-by-$builder ]]; then
            measure Preparation "$builder" empty "${builder}_build" medium 1.0.0
            save_state "built-by-$builder"
        fi
    done
}

# race_near_and_far RACE CONTENDER...: against crane. The distance is far afterwards.
race_near_and_far() {
    race "$@"
    faster "$1" crane

    distance far
    race "$1$FAR" "${@:2}"
    faster "$1$FAR" crane
}

case_jar() {
    local name='New application jar' uploaded
    local contenders=('crane built-by-crane crane_build medium 1.0.1'
        'Architect built-by-architect architect_build medium 1.0.1')
    need_bundle medium 1.0.1
    already_built
    race_near_and_far "$name" "${contenders[@]}"
    chart "$name" seconds Architect crane
    uploaded=$(highest "$name$FAR" uploaded)
    row "$name: uploaded" "$(megabytes "$uploaded")"
}

case_library() {
    local name='One library upgraded' uploaded size
    need_bundle medium 1.1.0
    already_built
    distance far
    measure "$name" Architect built-by-architect architect_build medium 1.1.0
    uploaded=$(highest "$name" uploaded)
    size=$(stat -c %s "$CACHE/maven/$(bundle_path medium 1.1.0)")
    row "$name: uploaded" "$(megabytes "$uploaded")" "bundle $(megabytes "$size")" \
        "$(calculate "100 * $uploaded / $size" %.0f)%"
}

case_boot() {
    local name='First build, Spring Boot jar' changed='Spring Boot, one class changed' uploaded
    local contenders=('crane empty crane_build boot 1.0.0' 'Architect empty architect_build boot 1.0.0')
    need_bundle boot 1.0.0
    need_bundle boot 1.0.1
    race_near_and_far "$name" "${contenders[@]}"
    measure Preparation architect empty architect_build boot 1.0.0
    measure "$changed" Architect - architect_build boot 1.0.1
    uploaded=$(highest "$changed" uploaded)
    row "$changed: uploaded" "$(megabytes "$uploaded")" \
        "jar $(megabytes "$(stat -c %s "$CACHE/maven/$(bundle_path boot 1.0.1)")")"
}

new_base() {
    race "$1" "crane built-by-crane crane_rebase $REGISTRY/shop/medium:1.0.0" \
        'Architect built-by-architect architect_build medium 1.0.0 1.0.1'
}

case_base() {
    local name='New base' downloaded
    already_built
    new_base "$name"
    faster "$name" crane

    distance far
    new_base "$name$FAR"
    faster "$name$FAR" crane
    downloaded=$(highest "$name$FAR" downloaded)
    row "$name: bundle bytes downloaded" "$downloaded"
}

case_tenfold() {
    local name='Ten times the medium bundle'
    need_bundle medium 1.0.0
    need_bundle tenfold 1.0.0
    race "$name" 'medium empty architect_build medium 1.0.0' 'Architect empty architect_build tenfold 1.0.0'
    within "$name" medium
    memory "$name"
}

case_entries() {
    local name='Bundle of 200,000 entries'
    need_bundle crowded 1.0.0
    measure "$name" Architect empty architect_build crowded 1.0.0
    memory "$name"
}

# trips TITLE COMMAND...
trips() {
    measure "Requests, $1" Architect - "${@:2}"
    row "Requests, $1" "$(requests_and_chain)"
}

case_trips() {
    need_bundle medium 1.0.0
    need_bundle medium 1.0.1
    restore_state empty
    distance remote
    trips 'first build' architect_build medium 1.0.0
    trips 'new application jar' architect_build medium 1.0.1
    trips 'nothing changed' architect_build medium 1.0.1
    trips rebase architect_rebase "$REGISTRY/shop/medium:1.0.1"
}

# crowd REPOSITORY COUNT: gives the repository's one image that many more tags, of the kinds that pile up.
crowd() {
    local tags=$STORAGE/repositories/$1/_manifests/tags
    seq "$2" | awk '{
        release = "0." int($1 / 100) "." int($1 / 4) % 25
        if ($1 % 4 == 0) print release
        else if ($1 % 4 == 1) print release "-b1.0.0-wingnut-1.0.0"
        else if ($1 % 4 == 2) printf "%07x\n", $1 * 5003
        else printf "%08x-6f1c-4b7e-9a52-%012d\n", $1 * 40009, $1
    }' | sed "s,.*,$tags/&/current," >"$WORK/crowd"
    xargs -d '\n' mkdir -p <"$WORK/crowd"
    awk -v digest="$(<"$tags/latest/current/link")" \
        '{ file = $0 "/link"; printf "%s", digest > file; close(file) }' "$WORK/crowd"
}

# next_release REPOSITORY: restoring so many tags would be slow, so each round builds a higher version.
next_release() {
    architect build --file "$CACHE/maven/$(bundle_path small 1.0.0)" --app-version "1.0.${EPOCHREALTIME/./}" \
        --from "$REGISTRY/aurora/wingnut:1.0.0" --output "$REGISTRY/$1"
}

case_tags() {
    local name='50,000 tags in the repository' count
    need_bundle small 1.0.0
    restore_state empty
    for count in 5000 50000; do
        quietly next_release "shop/tags-$count"
        crowd "shop/tags-$count" "$count"
    done
    race "$name" '5,000-tags - next_release shop/tags-5000' 'Architect - next_release shop/tags-50000'
    within "$name" 5,000-tags
}

case_web() {
    local name='Web bundle of 50,000 files' BASE=wrench
    need_bundle web 1.0.0
    restore_state empty
    quietly "$ROOT/base-images/wrench/assemble.sh" "$WORK/wrench"
    quietly skopeo copy --dest-tls-verify=false "oci:$WORK/wrench:1" "docker://$REGISTRY/aurora/$BASE:1.0.0"
    quietly "$ARCHITECT" check-base "$REGISTRY/aurora/$BASE:1.0.0" --attach
    save_state wrench
    race "$name" 'crane wrench crane_build web 1.0.0' 'Architect wrench architect_build web 1.0.0'
    faster "$name" crane
    memory "$name"
}

case_start() {
    local shell added
    "$ROOT/benches/start.sh" | awk -F' *[|] *' 'NR > 2 { print $2 "\t" $5 }' >"$WORK/start.tsv"
    while IFS=$'\t' read -r shell added; do
        row "Added to a start, under $shell" "$added ms"
    done <"$WORK/start.tsv"
}
