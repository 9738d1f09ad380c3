# shellcheck shell=bash
# Turns samples into the table and the chart.

# row CASE ARCHITECT PEER RESULT [TARGET CONDITION]
row() {
    local verdict=
    if [[ -n ${5:-} ]]; then
        if [[ $(calculate "$6" %d) == 1 ]]; then verdict=met; else verdict='**missed**'; fi
    fi
    echo "| $1 | $2 | $3 | $4 | ${5:-} | $verdict |" >>"$WORK/rows.md"
}

# faster RACE PEER [AT_LEAST]
faster() {
    local ours theirs
    ours=$(median "$1" Architect) theirs=$(median "$1" "$2")
    row "$1" "$(timing "$1" Architect)" "$2 $(timing "$1" "$2")" \
        "$(calculate "$theirs / $ours" %.2f)× as fast" "${3:+at least $3×}" "$theirs / $ours >= ${3:-0}"
}

# within RACE PEER [AT_MOST]
within() {
    local ours theirs
    ours=$(median "$1" Architect) theirs=$(median "$1" "$2")
    row "$1" "$(timing "$1" Architect)" "$2 $(timing "$1" "$2")" \
        "$(calculate "$ours / $theirs" %.2f)× the time" "${3:+at most $3×}" "$ours / $theirs <= ${3:-0}"
}

# memory RACE AT_MOST_MB
memory() {
    local peak
    peak=$(highest "$1" peak)
    row "$1: peak memory" "$(megabytes "$peak")" '' '' "at most $2 MB" "$peak <= $2 * 1e6"
}

timing() {
    echo "$(median "$1" "$2") s ($(samples "$1" "$2" seconds | wc -l))"
}

megabytes() {
    calculate "$1 / 1e6" '%.2f MB'
}

# chart RACE LABEL...: puts these medians in the chart.
chart() {
    local name=$1 label
    shift
    for label; do printf '%s\t%s\t%s\n' "$name" "$label" "$(median "$name" "$label")"; done >>"$WORK/bars.tsv"
}

write_report() {
    {
        echo '| Case | Architect | Beside | Result | Target | |'
        echo '| --- | --- | --- | --- | --- | --- |'
        cat "$WORK/rows.md"
        echo
        echo "Times are medians, with the number of runs in brackets. $(nproc) cores of" \
            "$(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo), shared with the servers;" \
            "$("$ARCHITECT" --version), crane $(crane version), buildah $(buildah --version | cut -d' ' -f3)."
    } | tee "$OUT/results.md"
    if [[ -f $WORK/bars.tsv ]]; then
        awk -F'\t' -f "$ROOT/benches/chart.awk" "$WORK/bars.tsv" >"$OUT/chart.svg"
    fi
    say "the results are in $OUT"
}
