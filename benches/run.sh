#!/usr/bin/env bash
# Races Architect against crane, buildah and a floor, on one registry and one Maven repository.
#
#   benches/run.sh [CASE...]     medium large unread jar library boot base trips fleet jobs tenfold entries tags web start
#                                cds scale history long audit upgrade jib; default: all
#
#   ARCHITECT      the binary (target/release/architect)
#   ROUNDS         runs of each contender (5)
#   SECONDS_EACH   a contender that has run this long in a race gets no further round (8)
#   FLEET          images to rebase (200)
#   SCALE          repositories of the largest fleet (10000)
#   JOBS           images that each contender rebases at once (the default of architect rebase)
#
# The table, the chart and every sample go to target/bench/.
set -euo pipefail
export LC_ALL=C

say() {
    echo "bench: $*" >&2
}

die() {
    say "$@"
    exit 1
}

ROOT=$(cd "$(dirname "$0")/.." && pwd)
TOOLS=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}
CACHE=$TOOLS/bench
OUT=$ROOT/target/bench
PATH=$TOOLS/bin:$PATH:/usr/sbin
ARCHITECT=$(realpath -m "${ARCHITECT:-$ROOT/target/release/architect}")
export ARCHITECT
: "${ROUNDS:=5}" "${SECONDS_EACH:=8}" "${FLEET:=200}" "${SCALE:=10000}"

cases=(medium large unread jar library boot base trips fleet jobs tenfold entries tags web start cds scale history long audit upgrade jib)
for name; do
    [[ " ${cases[*]} " == *" $name "* ]] || die "there is no case '$name'; choose among: ${cases[*]}"
done
if (($#)); then cases=("$@"); fi
for program in "$ARCHITECT" /usr/bin/time buildah crane curl docker-registry javac mvn nginx openssl podman skopeo unzip zip; do
    command -v "$program" >/dev/null || die "$program is missing; 'make bench' provides it"
done

: "${JOBS:=$("$ARCHITECT" rebase --help | tr -d '\n' | grep -oP -- '--jobs <.*?\[default:\s+\K[0-9]+')}"
[[ $JOBS =~ ^[1-9][0-9]*$ ]] || die "set JOBS to the number of images to rebase at once"

WORK=$(mktemp -d)
# shellcheck source-path=SCRIPTDIR/..
{
    source "$ROOT/benches/fixtures.sh"
    source "$ROOT/benches/boot.sh"
    source "$ROOT/benches/servers.sh"
    source "$ROOT/benches/contenders.sh"
    source "$ROOT/benches/measure.sh"
    source "$ROOT/benches/report.sh"
    source "$ROOT/benches/cases.sh"
    source "$ROOT/benches/fleets.sh"
    source "$ROOT/benches/history.sh"
    source "$ROOT/benches/libraries.sh"
    source "$ROOT/benches/cds.sh"
    source "$ROOT/benches/jib.sh"
}
trap 'remove_containers; stop_servers; rm -rf "$WORK"' EXIT

rm -rf "$OUT"
mkdir -p "$OUT" "$CACHE/maven"
: >"$SAMPLES"
start_servers
distance near
push_bases
for name in "${cases[@]}"; do
    distance near
    "case_$name"
done
write_report
