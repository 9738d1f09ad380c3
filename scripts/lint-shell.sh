#!/bin/sh
# Runs shellcheck on every shell script, found by its name or its first line, since those in templates/ have no suffix.
set -eu
cd "$(dirname "$0")/.."

find . \( -name .git -o -name target -o -name dist -o -name node_modules -o -name corpus \) -prune -o -type f \
    -exec awk 'FNR == 1 { if (FILENAME ~ /\.sh$/ || /^#!.*[\/ ](ba|da)?sh( |$)/ || /^# shellcheck shell=/) print FILENAME; nextfile }' {} + |
    sort | tr '\n' '\0' | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR
