#!/bin/sh
# Passes while the application accepts connections.

# shellcheck source=templates/wrapper/probe.sh
. /u01/architect/probe.sh

use_port HTTP_PORT "${HTTP_PORT:-8080}"
check_connection
