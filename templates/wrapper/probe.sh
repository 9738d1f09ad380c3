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

# shellcheck disable=SC2016 # bash expands its own arguments.
check_connection() {
    if has_bash; then
        tool bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$1"' bash "$__port"
    else
        # BusyBox has two versions of nc, and only one knows -z.
        tool nc -z -w 10 127.0.0.1 "$__port" || tool nc -w 10 127.0.0.1 "$__port" -e /bin/true
    fi </dev/null 2>/dev/null || not_ready "nothing accepts connections on port $__port"
}

# check_http PATH passes on a status from 200 to 399, as the kubelet's own HTTP probe does.
# shellcheck disable=SC2016 # bash expands its own arguments.
check_http() {
    if has_bash; then
        __reply=$(tool bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$1" &&
            printf "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nConnection: close\r\n\r\n" "$2" "$1" >&3 &&
            read -r -t 10 line <&3 && printf %s "$line"' bash "$__port" "$1" 2>/dev/null)
    else
        __reply=$(tool wget -q -S -Y off -O /dev/null "http://127.0.0.1:$__port$1" 2>&1)
    fi
    __reply=${__reply#*HTTP/1.? }
    case $__reply in
        [23][0-9][0-9]*) ;;
        [0-9][0-9][0-9]*) not_ready "port $__port answers ${1%%\?*} with status ${__reply%%[!0-9]*}" ;;
        *) not_ready "no HTTP answer on port $__port" ;;
    esac
}
