# shellcheck shell=sh
# nginx's logs as files, which the platform collects. Each keeps one older part.

__access_log=/u01/logs/nginx.access __error_log=/u01/logs/nginx.log
__largest_log=10485760

# Prints how many bytes are left on stdin. On a file that stays open, it reads only what is new.
# shellcheck disable=SC2016 # The program is for awk.
count_bytes() {
    tool awk '{ bytes += length($0) + 1 } END { printf "%.0f\n", bytes }'
}

# await_full FILE returns when the file is full, and ends the subshell when nginx has gone.
await_full() {
    __size=0
    while [ "$__size" -lt "$__largest_log" ]; do
        kill -0 $$ 2>/dev/null || exit 0
        tool sleep 1
        __new=$(count_bytes)
        __size=$((__size + ${__new:-0}))
    done <"$1"
}

# keep_small FILE PID-FILE runs beside nginx, which takes over the calling script's process.
keep_small() {
    # Until nginx has written that file, USR1 would end it.
    while kill -0 $$ 2>/dev/null && ! [ -s "$2" ]; do tool sleep 1; done
    while kill -0 $$ 2>/dev/null; do
        if await_full "$1"; then
            tool mv -f "$1" "${1%.*}.1.${1##*.}" || true >"$1"
        fi
        # nginx makes the new file, with the owner that its workers need.
        kill -s USR1 $$
        [ -e "$1" ] || tool sleep 1
    done
}

# log_to_files PREFIX adds the files to the configuration in that directory.
log_to_files() {
    if ! { true >>"$__access_log" && true >>"$__error_log"; } 2>/dev/null; then
        say 'warning: cannot write in /u01/logs, so nginx logs to stdout alone; mount a volume there'
        return
    fi
    echo "error_log $__error_log;" >>"$1/main.conf"
    echo "access_log $__access_log;" >>"$1/http.conf"
    for __log in "$__access_log" "$__error_log"; do
        # As an orphan, since nginx reports the end of any child as an alert.
        (keep_small "$__log" "$1/nginx.pid" &)
    done
}
