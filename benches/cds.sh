# shellcheck shell=bash
# Times a container from its start to its first HTTP answer, with --cds and under `java -jar` on the same base.

readonly CGROUP=architect-bench-cds-$$

in_podman() {
    podman --root "$WORK/podman/root" --runroot "$WORK/podman/run" --tmpdir "$WORK/podman/tmp" --events-backend none \
        --cgroup-manager cgroupfs --runtime runc "$@"
}

remove_containers() {
    if [[ ! -d $WORK/podman ]]; then return 0; fi
    in_podman rm --all --force --time 0 >/dev/null || true
    umount "$WORK/podman/root/overlay" 2>/dev/null || true
    find /sys/fs/cgroup -depth -type d -path "*/$CGROUP*" -delete || true
}

# push_java MAJOR: Wingnut with a whole JDK, which has the usual archive of its own classes.
push_java() {
    local java
    java=$(realpath "$TOOLS/jdk-$1/bin/java")
    tar -C "${java%/bin/java}" -chf "$WORK/java.tar" --transform 's,^,opt/jdk/,' --exclude '*.zip' bin/java conf lib release
    quietly crane mutate "$REGISTRY/aurora/wingnut:1.0.0" --append "$WORK/java.tar" --env JAVA_HOME=/opt/jdk \
        --env PATH=/opt/jdk/bin:/usr/bin:/bin --tag "$REGISTRY/aurora/java-$1:1.0.0"
}

# first_answer PORT PATH: curl would take the processor from the JVM, so it runs only once the port is open.
first_answer() {
    local deadline=$((SECONDS + 120))
    in_podman start timed
    until answers "$1" && curl -fsS "http://127.0.0.1:$1$2"; do
        ((SECONDS < deadline)) || { in_podman logs timed && return 1; }
        sleep 0.02
    done
}

create_timed() {
    quietly in_podman create --name timed --tls-verify=false --cgroups no-conmon --cgroup-parent "$CGROUP" --network host \
        --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 --user 1000650000:0 --read-only --memory 1g \
        --log-driver k8s-file "$@"
    quietly in_podman init timed
}

# time_refresh RACE LABEL IMAGE: Spring ends once it has made its beans.
time_refresh() {
    create_timed --env JAVA_TOOL_OPTIONS=-Dspring.context.exit=onRefresh "$3"
    measure "$1" "$2" - in_podman start --attach timed
    quietly in_podman rm timed
}

# time_start RACE LABEL IMAGE PATH ARGUMENT...: the last argument gets the port.
time_start() {
    local name=$1 label=$2 image=$3 path=$4 port java
    shift 4
    port=$(free_port)
    create_timed "$image" "${@:1:$#-1}" "${*: -1}$port"
    measure "$name" "$label" - first_answer "$port" "$path"
    java=$(in_podman top timed hpid comm | awk '$2 == "java" { print $1 }')
    [[ $label == 'java -jar' ]] || grep -q /u01/architect/classes.jsa "/proc/$java/maps" ||
        die "$image started without its archive"
    awk -v start="$name\t$label\t" '/^(VmRSS|RssAnon):/ { printf "%s%s\t%.0f\n", start, $1, $2 * 1024 }' \
        "/proc/$java/status" >>"$SAMPLES"
    quietly in_podman rm --force --time 0 timed
}

# resident RACE LABEL
resident() {
    echo "$(megabytes "$(median "$1" "$2" VmRSS:)") ($(megabytes "$(median "$1" "$2" RssAnon:)") anonymous)"
}

# with_archive JAR IMAGE BASE FLAG...: says what the archive has cost.
with_archive() {
    quietly "$ARCHITECT" build --file "$1" --app-version 1.0.0 --builder-version 1 --output "$2" --from "$3" "${@:4}"
    sed -n 's/.*Made a class-data archive of \(.*\) in \(.*\)/\2, \1, /p' "$WORK/output.log" | tr -d '\n'
    echo "$(megabytes "$(crane manifest "$2:1.0.0" | jq '.layers[-3:] | map(.size) | max')") as a layer"
}

# beside_plain RACE FLAG
beside_plain() {
    row "$1, \`$2\`" "$(timing "$1" "$2")" "java -jar $(timing "$1" 'java -jar')" \
        "$(calculate "$(median "$1" 'java -jar') / $(median "$1" "$2")" %.2f)× as fast"
}

# race_refreshes IMAGE: of the images that race_starts has made.
race_refreshes() {
    local name="Refresh of the context, Spring Boot, Java 25" flag round
    for ((round = 1; round <= 3 * ROUNDS; round++)); do
        time_refresh "$name" 'java -jar' "$1-plain:1"
        for flag in --cds --cds=trained; do time_refresh "$name" "$flag" "$1${flag/=/-}:1.0.0"; done
    done
    for flag in --cds --cds=trained; do beside_plain "$name" "$flag"; done
}

# race_starts TITLE JAVA FLAGS JAR PATH ARGUMENT...: FLAGS are forms of --cds.
race_starts() {
    local name="First answer, $1, Java $2" image=$REGISTRY/shop/${4##*/}-$2 base=$REGISTRY/aurora/java-$2:1.0.0
    local flags=$3 jar=$4 flag round
    shift 4
    tar -C "${jar%/*}" --mode 644 --transform 's,.*,application.jar,' -cf "$WORK/jar.tar" "${jar##*/}"
    quietly crane mutate "$base" --append "$WORK/jar.tar" --entrypoint java,-Xmx768m,-jar,/application.jar \
        --tag "$image-plain:1"
    for flag in $flags; do
        row "$name: the archive of \`$flag\`" "$(with_archive "$jar" "$image${flag/=/-}" "$base" "$flag")"
    done
    # A JVM's start varies more than a build does.
    for ((round = 1; round <= 3 * ROUNDS; round++)); do
        time_start "$name" 'java -jar' "$image-plain:1" "$@"
        for flag in $flags; do time_start "$name" "$flag" "$image${flag/=/-}:1.0.0" "$@"; done
    done
    for flag in $flags; do
        beside_plain "$name" "$flag"
        row "$name, \`$flag\`: resident memory" "$(resident "$name" "$flag")" "java -jar $(resident "$name" 'java -jar')"
    done
}

# boot_with_archive VERSION
boot_with_archive() {
    architect build --cds --file "$CACHE/maven/$(bundle_path boot "$1")" --app-version "$1" \
        --from "$REGISTRY/aurora/java-25:1.0.0" --output "$REGISTRY/shop/boot"
}

case_cds() {
    local boot name="\`--cds\`, one class changed" arguments=(--server.address=127.0.0.1 --server.port=)
    boot=$CACHE/maven/$(bundle_path boot 1.0.0)
    need_bundle boot 1.0.0
    need_bundle boot 1.0.1
    restore_state empty
    push_java 21
    push_java 25
    race_starts 'Spring Boot' 25 '--cds --cds=trained' "$boot" / "${arguments[@]}"
    chart 'First answer, Spring Boot, Java 25' seconds --cds=trained --cds 'java -jar'
    race_refreshes "$REGISTRY/shop/${boot##*/}-25"
    race_starts 'Spring Boot' 21 --cds "$boot" / "${arguments[@]}"
    race_starts WireMock 25 --cds "$TOOLS/wiremock-3.13.2/build/wiremock-standalone-3.13.2.jar" /__admin/health \
        --bind-address=127.0.0.1 --root-dir=/tmp --port=
    remove_containers

    distance far
    measure "$name" first - boot_with_archive 1.0.0
    measure "$name" Architect - boot_with_archive 1.0.1
    within "$name" first
    row "$name: uploaded" "$(megabytes "$(median "$name" Architect uploaded)")" "first $(megabytes "$(median "$name" first uploaded)")"
}
