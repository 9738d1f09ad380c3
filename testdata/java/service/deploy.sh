#!/bin/sh
# Builds the sample service into a Delivery Bundle, and puts that in a Maven repository on disk
# as no.example:orders. Its libraries are the system's.
# Usage: deploy.sh REPOSITORY [VERSION]
set -eu

repository=${1:?usage: deploy.sh REPOSITORY [VERSION]} version=${2:-1.2.3}
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

bundle=$work/bundle/orders-$version
mkdir -p "$bundle/lib" "$work/classes"
cp -R "$here/metadata" "$bundle"
for library in slf4j-api logback-core logback-classic; do
    cp "/usr/share/java/$library.jar" "$bundle/lib"
done
javac --release 8 -Xlint:-options -cp "$bundle/lib/*" -d "$work/classes" "$here"/src/no/example/orders/*.java
jar cfM "$bundle/lib/orders-$version.jar" -C "$work/classes" .

zip=$repository/no/example/orders/$version/orders-$version-Leveransepakke.zip
mkdir -p "$(dirname "$zip")"
jar cfM "$zip" -C "$work/bundle" .
for algorithm in md5 sha1 sha256; do
    "${algorithm}sum" <"$zip" | cut -d' ' -f1 >"$zip.$algorithm"
done
