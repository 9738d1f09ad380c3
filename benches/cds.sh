# shellcheck shell=bash
# Times a container from its start to its first HTTP answer, with --cds and under `java -jar` on the same base.

readonly CGROUP=architect-bench-cds-$$

in_podman() {
    podman --root "$WORK/podman/root" --runroot "$WORK/podman/run" --tmpdir "$WORK/podman/tmp" --events-backend none \
        --cgroup-manager cgroupfs --runtime runc "$@"
}

remove_containers() {
    if [[ ! -d $WORK/podman ]]; then return; fi
    in_podman rm --all --force --time 0 >/dev/null || true
    umount "$WORK/podman/root/overlay" 2>/dev/null || true
    find /sys/fs/cgroup -depth -type d -path "*/$CGROUP*" -delete || true
}

# push_java_21 VERSION [,MODULE]: a further module makes it another JVM, as a patch of Java would.
push_java_21() {
    local modules=java.desktop,java.net.http,java.scripting,java.security.jgss,jdk.zipfs${2:-}
    quietly env "PATH=$TOOLS/jdk-21/bin:$PATH" "MORE_MODULES=$modules" \
        "$ROOT/base-images/wingnut/assemble.sh" "$WORK/java-21-$1" "$1"
    quietly skopeo copy --dest-tls-verify=false "oci:$WORK/java-21-$1:1" "docker://$REGISTRY/aurora/java-21:$1"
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

# time_start RACE LABEL IMAGE PATH ARGUMENT...: the last argument gets the port.
time_start() {
    local name=$1 label=$2 image=$3 path=$4 port java
    shift 4
    port=$(free_port)
    quietly in_podman create --name timed --tls-verify=false --cgroups no-conmon --cgroup-parent "$CGROUP" --network host \
        --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 --user 1000650000:0 --read-only --memory 1g \
        --log-driver k8s-file "$image" "${@:1:$#-1}" "${*: -1}$port"
    quietly in_podman init timed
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

# race_starts TITLE REPOSITORY JAR PATH ARGUMENT...
race_starts() {
    local name="First answer, $1" title=$1 image=$REGISTRY/shop/$2 jar=$3 base=$REGISTRY/aurora/java-21 made round
    shift 3
    tar -C "${jar%/*}" --mode 644 --transform 's,.*,application.jar,' -cf "$WORK/jar.tar" "${jar##*/}"
    quietly crane mutate "$base:1.0.0" --append "$WORK/jar.tar" --entrypoint java,-Xmx768m,-jar,/application.jar \
        --tag "$image-plain:1"
    quietly "$ARCHITECT" build --cds --file "$jar" --app-version 1.0.0 --builder-version 1 --from "$base:1.0.0" \
        --output "$image"
    made=$(sed -n 's/.*Made a class-data archive of \(.*\) in \(.*\)/\2, \1/p' "$WORK/output.log")
    made+=", $(megabytes "$(crane manifest "$image:1.0.0" | jq '.layers | map(.size) | last')") as a layer"
    quietly "$ARCHITECT" rebase --verbose --from "$base:1.0.1" "$image:1.0.0"
    grep -q 'Made a class-data archive' "$WORK/output.log" || die "the rebase of $image made no new archive"
    # A JVM's start varies more than a build does.
    for ((round = 1; round <= 3 * ROUNDS; round++)); do
        time_start "$name" 'java -jar' "$image-plain:1" "$@"
        time_start "$name" Architect "$image:1.0.0-b1-java-21-1.0.0" "$@"
        time_start "$name" rebased "$image:1.0.0-b1-java-21-1.0.1" "$@"
    done
    faster "$name" 'java -jar'
    row "$name, after a rebase" "$(timing "$name" rebased)" "java -jar $(timing "$name" 'java -jar')" \
        "$(calculate "$(median "$name" 'java -jar') / $(median "$name" rebased)" %.2f)× as fast"
    row "$name: resident memory" "$(resident "$name" Architect)" "java -jar $(resident "$name" 'java -jar')"
    row "The archive for $title" "$made"
    chart "$name" Architect 'java -jar'
}

case_cds() {
    need_bundle boot 1.0.0
    restore_state empty
    push_java_21 1.0.0
    push_java_21 1.0.1 ,jdk.net
    race_starts 'Spring Boot' boot "$CACHE/maven/$(bundle_path boot 1.0.0)" / --server.address=127.0.0.1 --server.port=
    race_starts WireMock wiremock "$TOOLS/wiremock-3.13.2/build/wiremock-standalone-3.13.2.jar" /__admin/health \
        --bind-address=127.0.0.1 --root-dir=/tmp --port=
    remove_containers
}
