#!/bin/sh
# Builds sample applications with their frameworks' own Maven plugins, into $ARCHITECT_TOOLS/applications/NAME.
# resolved.txt there lists what Maven has resolved for it. One whose sources are unchanged is not built again.
#
# Usage: build.sh GROUP    (test for those that `make test` runs, corpus for all)
set -eu

here=$(cd "$(dirname "$0")" && pwd)
tools=${ARCHITECT_TOOLS:-$HOME/.cache/architect-tools}

# One a line: the smallest group that has it, its name, its project, Spring Boot's version, and Maven's options.
samples() {
    cat <<SAMPLES
test   boot-3-devtools  boot       3.5.16 -Pdevtools
test   boot-log4j       boot-log4j 2.5.6
corpus boot-log4j-war   boot-log4j 2.6.1  -Dpackaging=war
corpus quarkus          quarkus    -
corpus boot-3           boot       3.5.16
corpus boot-3-war       boot       3.5.16 -Dpackaging=war
corpus boot-3-no-server boot       3.5.16 -Dpackaging=war -Pno-server
corpus boot-4           boot       4.2.0
corpus boot-4-war       boot       4.2.0  -Dpackaging=war
corpus boot-4-devtools  boot       4.2.0  -Pdevtools
corpus published        published  -
corpus micronaut        micronaut  -
corpus helidon          helidon    -      -Dmaven.compiler.fork -Dmaven.compiler.executable=$tools/jdk-21/bin/javac
corpus dropwizard       dropwizard -
corpus hadoop           hadoop     -
SAMPLES
}

group=${1:?usage: build.sh GROUP}
samples | while read -r smallest name project boot options; do
    [ "$group" = corpus ] || [ "$group" = "$smallest" ] || continue
    place=$tools/applications/$name
    sources=$(cd "$here" && find build.sh Facts.java "$project" -type f -exec sha256sum {} + | sort | sha256sum)
    sources="$sources $boot $options"
    [ "$(cat "$place/sources" 2>/dev/null)" != "$sources" ] || continue

    echo "Building with Maven into $place" >&2
    rm -rf "$place"
    mkdir -p "$place/src/main/java/no/example/shop"
    cp -R "$here/$project/." "$place"
    cp "$here/Facts.java" "$place/src/main/java/no/example/shop"
    # Maven takes no property for a parent's version.
    sed "s/BOOT_VERSION/$boot/" "$here/$project/pom.xml" >"$place/pom.xml"
    # shellcheck disable=SC2086 # a list of words
    MAVEN_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' \
        mvn --batch-mode --quiet --file "$place" -Dmaven.test.skip -Dquarkus.analytics.disabled $options package \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:list -DincludeScope=runtime -DoutputFile=resolved.txt </dev/null
    echo "$sources" >"$place/sources"
done
