# shellcheck shell=bash
# Times contenders in turn, and keeps every sample in samples.tsv as: race, contender, measure, value.

readonly SAMPLES=$OUT/samples.tsv

# race NAME CONTENDER...: a contender is "LABEL STATE COMMAND...", where STATE is the registry's state
# at its start, or - to leave that alone. Rounds are interleaved, so that a slow minute hits all alike.
# A contender that has used up its seconds sits out the remaining rounds.
race() {
    local name=$1 round contender words
    shift
    for ((round = 1; round <= ROUNDS; round++)); do
        for contender; do
            read -ra words <<<"$contender"
            if samples "$name" "${words[0]}" seconds |
                awk -v most="$SECONDS_EACH" '{ sum += $1 } END { exit sum >= most }'; then
                measure "$name" "${words[@]}"
            fi
        done
    done
}

# measure RACE LABEL STATE COMMAND...
measure() {
    local name=$1 label=$2 state=$3 start seconds cpu
    shift 3
    if [[ $state != - ]]; then restore_state "$state"; fi
    rm -f "$WORK/peak"
    : >"$WORK/traffic.log"
    mkdir "$WORK/scratch"
    cd "$WORK/scratch" || exit
    start=$EPOCHREALTIME TIMEFORMAT='%U + %S'
    { time quietly "$@" 2>&3; } 3>&2 2>"$WORK/cpu"
    seconds=$(calculate "$EPOCHREALTIME - $start") cpu=$(calculate "$(<"$WORK/cpu")")
    cd "$WORK" || exit
    rm -rf scratch
    say "$name, $label: $seconds s"
    {
        printf '%s\t%s\n' seconds "$seconds" uploaded "$(bytes_uploaded)" downloaded "$(bundle_bytes_downloaded)"
        printf '%s\t%s\n' cpu "$cpu" requests "$(grep -c ' /v2/' traffic.log)"
        if [[ -f peak ]]; then printf 'peak\t%s\n' $(($(<peak) * 1024)); fi
    } | sed "s/^/$name\t$label\t/" >>"$SAMPLES"
}

# samples RACE LABEL MEASURE, in rising order.
samples() {
    awk -F'\t' -v race="$1" -v label="$2" -v measure="$3" \
        '$1 == race && $2 == label && $3 == measure { print $4 }' "$SAMPLES" | sort -n
}

# median RACE LABEL [MEASURE]
median() {
    samples "$1" "$2" "${3:-seconds}" |
        awk '{ value[NR] = $1 } END { printf "%.3f\n", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# highest RACE MEASURE: Architect's worst round.
highest() {
    samples "$1" Architect "$2" | tail -n 1
}

# calculate EXPRESSION [FORMAT]
calculate() {
    awk "BEGIN { printf \"${2:-%.3f}\n\", ($1) }"
}

# quietly COMMAND...: shows the command's output only if it fails, and then ends the benchmark.
quietly() {
    local status
    set +e
    (
        set -e
        "$@"
    ) >"$WORK/output.log" 2>&1
    status=$?
    set -e
    ((status == 0)) || die "$* failed: $(cat "$WORK/output.log")"
}
