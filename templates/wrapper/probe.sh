# shellcheck shell=sh
# What probes are made of. Bases differ in their network tools, but each has bash or BusyBox.

# shellcheck source=templates/wrapper/common.sh
. /u01/architect/common.sh

# A probe is no child of the wrapper, and the ports may be set in the mounted configuration.
# A file that has been broken since the start is no reason to fail a running application.
export_records "$(read_configuration 2>/dev/null)"

# use_port NAME VALUE
use_port() {
    case $2 in '' | *[!0-9]* | ??????*) die "$1 must be a port number" ;; esac
    __port=$2
}

has_bash() {
    find_program bash "$__tools"
}

not_ready() {
    say "$*"
    exit 1
}

# in_time TOOL [ARGUMENT...] ends a tool after 10 seconds, with status 124. The tools' own timeouts
# do not cover every wait. This is a process of its own, so it also works when the probe is killed.
in_time() (
    become sleep 10 >/dev/null 2>&1 &
    __timer=$!
    (
        become "$@" &
        __job=$!
        trap 'kill -s KILL "$__job"; wait "$__job"; exit 124' TERM
        wait "$__job"
        __status=$?
        kill -s KILL "$__timer"
        exit "$__status"
    ) &
    __watcher=$!
    if wait "$__timer" 2>/dev/null; then kill "$__watcher"; fi
    wait "$__watcher"
)

# shellcheck disable=SC2016 # bash expands its own arguments.
connect_to() {
    if has_bash; then
        in_time bash -c 'exec 3<>"/dev/tcp/$1/$2"' bash "$1" "$__port"
    else
        # BusyBox has two versions of nc, and only one knows -z.
        in_time nc -z "$1" "$__port" || { [ $? != 124 ] && in_time nc "$1" "$__port" -e /bin/true; }
    fi </dev/null 2>/dev/null
}

# A pod, or the application in it, may have only one of the two loopback addresses.
check_connection() {
    connect_to 127.0.0.1 || connect_to ::1 || not_ready "nothing accepts connections on port $__port"
}

# request ADDRESS HOST PATH prints text that holds the answer's status line.
# shellcheck disable=SC2016 # bash expands its own arguments.
request() {
    if has_bash; then
        in_time bash -c 'exec 3<>"/dev/tcp/$1/$2" &&
            printf "GET %s HTTP/1.1\r\nHost: %s:%s\r\nConnection: close\r\n\r\n" "$4" "$3" "$2" >&3 &&
            read -r line <&3 && printf %s "$line"' bash "$1" "$__port" "$2" "$3" 2>/dev/null
    else
        in_time wget -q -S -Y off -O /dev/null "http://$2:$__port$3" 2>&1
    fi
}

# check_http PATH passes on a status from 200 to 399, as the kubelet's own HTTP probe does.
check_http() {
    __reply=$(request 127.0.0.1 127.0.0.1 "$1")
    case $?:$__reply in
        124:* | *HTTP/1.*) ;;
        *) __reply=$(request ::1 '[::1]' "$1") ;;
    esac
    __reply=${__reply#*HTTP/1.? }
    case $__reply in
        [23][0-9][0-9]*) ;;
        [0-9][0-9][0-9]*) not_ready "port $__port answers ${1%%\?*} with status ${__reply%%[!0-9]*}" ;;
        *) not_ready "no HTTP answer on port $__port" ;;
    esac
}
