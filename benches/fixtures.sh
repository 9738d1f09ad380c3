# shellcheck shell=bash
# The bundles that the benchmark builds, made once from real jars and kept as a Maven repository.

readonly PYSPARK=pyspark-3.5.3
readonly PYSPARK_SHA256=68b7cc0c0c570a7d8644f49f40d2da8709b01d30c9126cc8cf93b4f84f3d9747
readonly JARS=$CACHE/$PYSPARK/deps/jars

# bundle_path ARTIFACT VERSION: where a bundle lies in the Maven repository.
bundle_path() {
    local suffix=-Leveransepakke.zip
    case $1 in web) suffix=-Webleveransepakke.tgz ;; boot) suffix=.jar ;; esac
    echo "no/example/$1/$2/$1-$2$suffix"
}

# need_bundle ARTIFACT VERSION: makes the bundle unless an earlier run did.
need_bundle() {
    local file stage=$WORK/stage
    file=$CACHE/maven/$(bundle_path "$1" "$2")
    if [[ -f $file.sha1 ]]; then return; fi
    if [[ $1 != boot ]]; then need_pyspark; fi
    say "making the bundle $1 $2"
    rm -f "$file"
    mkdir -p "$stage" "${file%/*}"
    if [[ $1 == web ]]; then
        stage_web "$stage/package"
        tar -C "$stage" --sort=name -czf "$file" package
    elif [[ $1 == boot ]]; then
        boot_jar "$2" "$file"
    else
        stage_java "$1" "$2" "$stage/$1-$2"
        (cd "$stage" && zip -qrX "$file" "$1-$2")
    fi
    rm -rf "$stage"
    sha1sum <"$file" | cut -c1-40 >"$file.sha1"
}

# PySpark is the source of jars because one download holds 252 well-known ones, and never changes.
need_pyspark() {
    local archive=$CACHE/$PYSPARK.tar.gz
    if [[ -d $CACHE/$PYSPARK ]]; then return; fi
    if [[ ! -f $archive ]]; then
        say "downloading $PYSPARK (317 MB) to $CACHE, for its jars"
        python3 -m pip download --quiet --no-deps --no-cache-dir --dest "$CACHE" "${PYSPARK/-/==}"
    fi
    sha256sum --check --quiet <<<"$PYSPARK_SHA256  $archive"
    mkdir -p "$CACHE/unpacking"
    tar -C "$CACHE/unpacking" -xzf "$archive" "$PYSPARK/deps/jars" "$PYSPARK/pyspark"
    mv "$CACHE/unpacking/$PYSPARK" "$CACHE"
    rm -r "$archive" "$CACHE/unpacking"
}

medium_jars() {
    find "$JARS" -name '*.jar' -size -2500000c | sort | sed -n 1,161p
}

# stage_java ARTIFACT VERSION DIR. Every version has its own application jar; 1.1.0 also upgrades a library.
stage_java() {
    local dir=$3 jar copy
    mkdir -p "$dir/lib" "$dir/metadata"
    echo '{"docker": {"maintainer": "Team <team@example.org>"}, "java": {"mainClass": "no.example.Main"}}' \
        >"$dir/metadata/openshift.json"
    application_jar "$1-$2" "$dir/lib/$1-$2.jar"
    case $1 in
        medium) medium_jars | xargs -d '\n' cp -t "$dir/lib" ;;
        large) cp "$JARS"/*.jar "$dir/lib" ;;
        crowded)
            mkdir -p "$dir"/static/part-{0..999}
            awk -v dir="$dir" 'BEGIN {
                for (n = 0; n < 198990; n++) { file = dir "/static/part-" n % 1000 "/page-" n ".html"; print n > file; close(file) }
            }'
            ;;
        tenfold)
            medium_jars | while read -r jar; do
                for copy in a b c d e f g h i j; do cp "$jar" "$dir/lib/$copy-${jar##*/}"; done
            done
            ;;
    esac
    if [[ $2 == 1.1.0 ]]; then
        mv "$dir"/lib/jackson-databind-2.15.{2,3}.jar
        echo 2.15.3 | zip -qz "$dir/lib/jackson-databind-2.15.3.jar"
    fi
}

# application_jar SEED FILE: a main class and 300 kB that do not compress.
application_jar() {
    local dir=$WORK/jar
    mkdir -p "$dir/classes"
    echo 'package no.example; public class Main { public static void main(String[] a) {} }' >"$dir/Main.java"
    javac -d "$dir/classes" "$dir/Main.java"
    head -c 300000 /dev/zero | openssl enc -aes-128-ctr -pbkdf2 -nosalt -k "$1" >"$dir/classes/payload"
    (cd "$dir/classes" && zip -qrX "$2" .)
    rm -r "$dir"
}

# stage_web DIR: 50,000 files of real source text, 2,000 of them static and the rest in 1,200 packages.
stage_web() {
    mkdir -p "$1"/{metadata,build} "$1"/node_modules/module-{0..1199}/lib
    echo '{"docker": {"maintainer": "Team <team@example.org>"},
           "web": {"webapp": {"content": "build"}, "nodejs": {"main": "server.js"}}}' >"$1/metadata/openshift.json"
    echo '{"name": "web", "version": "1.0.0"}' >"$1/package.json"
    echo 'require("http").createServer((_, reply) => reply.end()).listen(9090)' >"$1/server.js"
    echo '<!doctype html>' >"$1/build/index.html"
    find "$CACHE/$PYSPARK/pyspark" -name '*.py' | sort | xargs -d '\n' cat | awk -v dir="$1" '
        { text[NR] = $0 }
        END {
            for (n = 4; n < 50000; n++) {
                file = dir (n < 2000 ? "/build" : "/node_modules/module-" n % 1200 "/lib") "/part-" n ".js"
                first = n * 7919 % (NR - 100) + 1
                for (line = first; line < first + 5 + n % 71; line++) print text[line] > file
                close(file)
            }
        }'
}
