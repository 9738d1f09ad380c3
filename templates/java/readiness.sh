#!/bin/sh
# Passes when the application answers READINESS_CHECK_URL or, without one, accepts connections.

# shellcheck source=templates/wrapper/probe.sh
. /u01/architect/probe.sh

__path=${READINESS_CHECK_URL-}
if [ -z "$__path" ]; then
    use_port HTTP_PORT "${HTTP_PORT:-8080}"
    check_connection
    exit
fi

case ${READINESS_ON_MANAGEMENT_PORT:-true} in
    [Tt][Rr][Uu][Ee]) use_port MANAGEMENT_HTTP_PORT "${MANAGEMENT_HTTP_PORT:-8081}" ;;
    [Ff][Aa][Ll][Ss][Ee]) use_port HTTP_PORT "${HTTP_PORT:-8080}" ;;
    *) die "READINESS_ON_MANAGEMENT_PORT must be true or false" ;;
esac
case $__path in *[[:space:][:cntrl:]]* | http://* | https://*)
    die "READINESS_CHECK_URL must be a path with no spaces, such as /health" ;;
esac
check_http "/${__path#/}"
