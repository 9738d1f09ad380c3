#!/bin/sh
# Fetches the crates of each release in testdata/releases.txt that the tests have not built yet.
# The tests build those releases offline, and an old lock file names crates that today's does not.
set -eu
cd "$(dirname "$0")/.."

tools=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}
host=$(rustc -vV | sed -n 's/^host: //p')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

while read -r version commit; do
    case $version in '' | '#'*) continue ;; esac
    [ ! -e "$tools/releases/$commit" ] || continue
    if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
        echo "The tests build release $version from commit $commit, which is not here." >&2
        echo "Work in a full clone; in a shallow one, run: git fetch --unshallow" >&2
        exit 1
    fi
    echo "Fetching the crates of release $version" >&2
    mkdir "$work/$commit"
    git archive "$commit" | tar -x -C "$work/$commit"
    cargo fetch --quiet --locked --target "$host" --manifest-path "$work/$commit/Cargo.toml" </dev/null
done <testdata/releases.txt
