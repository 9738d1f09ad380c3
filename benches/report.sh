# shellcheck shell=bash
# Turns samples into the table and the chart.

# row CASE ARCHITECT [PEER RESULT]
row() {
    echo "| $1 | $2 | ${3:-} | ${4:-} |" >>"$WORK/rows.md"
}

# faster RACE PEER
faster() {
    local ours theirs
    ours=$(median "$1" Architect) theirs=$(median "$1" "$2")
    row "$1" "$(timing "$1" Architect)" "$2 $(timing "$1" "$2")" "$(calculate "$theirs / $ours" %.2f)× as fast"
}

# within RACE PEER
within() {
    local ours theirs
    ours=$(median "$1" Architect) theirs=$(median "$1" "$2")
    row "$1" "$(timing "$1" Architect)" "$2 $(timing "$1" "$2")" "$(calculate "$ours / $theirs" %.2f)× the time"
}

# memory RACE
memory() {
    local peak
    peak=$(highest "$1" peak)
    row "$1: peak memory" "$(megabytes "$peak")"
}

timing() {
    echo "$(median "$1" "$2") s ($(samples "$1" "$2" seconds | wc -l))"
}

megabytes() {
    calculate "$1 / 1e6" '%.2f MB'
}

# chart RACE MEASURE LABEL...: puts these medians in the chart.
chart() {
    local name=$1 measure=$2 label
    shift 2
    for label; do printf '%s\t%s\t%s\n' "$name" "$label" "$(median "$name" "$label" "$measure")"; done >>"$WORK/bars.tsv"
}

write_report() {
    {
        echo '| Case | Architect | Compared with | Result |'
        echo '| --- | --- | --- | --- |'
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
