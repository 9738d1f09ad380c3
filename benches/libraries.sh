# shellcheck shell=bash
# An audit of many images against many advisories, and an upgrade beside a plain rebase.

# need_advisories COUNT: a zip shaped like OSV's. One in a thousand is about a library of the medium bundle.
need_advisories() {
    if [[ -f $CACHE/advisories-$1.zip ]]; then return; fi
    say "making $1 advisories"
    python3 - "$1" "$CACHE/advisories.part" <<'PYTHON'
import json, sys, zipfile
with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as packed:
    for n in range(int(sys.argv[1])):
        name = "org.apache.commons:commons-text" if n % 1000 == 0 else f"org.example.g{n % 997}:library-{n}"
        affected = {
            "package": {"ecosystem": "Maven", "name": name},
            "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.99"}]}],
            "versions": [f"1.{minor}.0" for minor in range(40)],
        }
        packed.writestr(f"GHSA-{n}.json", json.dumps({
            "id": f"GHSA-0000-0000-{n}", "modified": "2026-01-01T00:00:00Z", "aliases": [f"CVE-2026-{n}"],
            "summary": f"Fault {n}", "details": f"What fault {n} does. " * 60, "affected": [affected],
            "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
        }))
PYTHON
    mv "$CACHE/advisories.part" "$CACHE/advisories-$1.zip"
}

# medium_fleet DIRECTORY COUNT: with no SBOM, so that the layers are read. Each image has an application jar of its own.
medium_fleet() {
    local stage=$WORK/stage number
    need_pyspark
    distance near
    stage_java medium 1.0.0 "$stage"
    for number in $(seq "$2"); do
        echo "$number" >"$WORK/number"
        zip -qj "$stage/lib/medium-1.0.0.jar" "$WORK/number"
        quietly architect build -f "$stage" --app-name medium --app-version 1.0.0 --from "$REGISTRY/aurora/wingnut:1.0.0" \
            -o "$REGISTRY/$1/app-$number"
    done
    rm -r "$stage"
}

# audit_all DIRECTORY ADVISORIES
audit_all() {
    architect audit --quiet "$REGISTRY/$1/*" --advisories "$CACHE/advisories-$2.zip" | grep "^$(($2 / 1000)) vulnerabilities"
}

# The most times that one blob of over 100 kB was downloaded.
most_reads() {
    awk '$1 == "GET" && $2 ~ /blobs/ && $4 > 100000 { sub(/.*\//, "", $2); if (++reads[$2] > most) most = reads[$2] }
        END { print most }' "$WORK/traffic.log"
}

case_audit() {
    local name="Audit of 1,000 images against 250,000 advisories$FAR" number other
    need_advisories 250000
    need_advisories 25000
    restore_state empty
    medium_fleet few 100
    for number in $(seq 10); do
        mkdir -p "$STORAGE/repositories/many"
        cp -a "$STORAGE/repositories/few" "$STORAGE/repositories/many/part-$number"
    done
    distance far
    race "$name" "images - audit_all few 250000" "advisories - audit_all many 25000" "Architect - audit_all many 250000"
    measure "$name" Architect - audit_all many 250000
    for other in images advisories; do
        row "$name" "$(timing "$name" Architect)" "a tenth of the $other: $(timing "$name" "$other")" \
            "$(calculate "$(median "$name" Architect) / $(median "$name" "$other")" %.2f)× the time"
    done
    memory "$name"
    row "$name: most reads of one layer" "$(most_reads)"
    restore_state empty
}

# patch_all [FLAG...]
patch_all() {
    rebase_all fleet "$FLEET" --jobs "$JOBS" --from "$REGISTRY/aurora/wingnut:1.0.1" --only-base wingnut "$@"
}

case_upgrade() {
    local name="$FLEET images upgraded, $JOBS at once$FAR" newer=$WORK/commons-text-1.99.jar
    local pom=META-INF/maven/org.apache.commons/commons-text/pom.properties
    restore_state empty
    medium_fleet fleet "$FLEET"
    save_state distinct-fleet
    cp "$JARS"/commons-text-*.jar "$newer"
    (cd "$WORK" && unzip -q "$newer" "$pom" && sed -i 's/^version=.*/version=1.99/' "$pom" && zip -q "$newer" "$pom")
    distance far
    race "$name" "rebase distinct-fleet patch_all" "Architect distinct-fleet patch_all --upgrade $newer"
    within "$name" rebase
    memory "$name"
}
