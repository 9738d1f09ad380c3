# shellcheck shell=bash
# The registry and the Maven repository that all contenders share, near and far.

readonly STORAGE=$WORK/registry/docker/registry/v2
SERVERS=()

free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)) && answers "$port"; do :; done
    echo "$port"
}

answers() {
    (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# serve PORT COMMAND...: starts a server and waits until it listens.
serve() {
    local port=$1
    shift
    "$@" >"$WORK/$1.log" 2>&1 &
    SERVERS+=($!)
    until answers "$port"; do
        kill -0 $! 2>/dev/null || die "$1 did not start: $(cat "$WORK/$1.log")"
        sleep 0.05
    done
}

stop_servers() {
    if ((${#SERVERS[@]})); then kill "${SERVERS[@]}" 2>/dev/null || true; fi
    wait
}

# delayed_registry PORT SECONDS
delayed_registry() {
    cat <<END
    server {
        listen 127.0.0.1:$1;
        location = /delay { echo_sleep $2; echo; }
        location / {
            auth_request /delay;
            proxy_pass http://registry;
            proxy_http_version 1.1;
            proxy_set_header Host \$http_host;
            proxy_set_header Connection "";
            proxy_request_buffering off;
            proxy_buffering off;
            proxy_buffer_size 256k;
            proxy_buffers 4 256k;
        }
    }
END
}

start_servers() {
    NEAR_REGISTRY=$(free_port)
    cat >"$WORK/registry.yml" <<END
version: 0.1
log: { level: error, accesslog: { disabled: true } }
storage: { filesystem: { rootdirectory: $WORK/registry } }
http: { addr: "127.0.0.1:$NEAR_REGISTRY", secret: benchmark }
END
    serve "$NEAR_REGISTRY" docker-registry serve "$WORK/registry.yml"

    NEAR_MAVEN=$(free_port) FAR_MAVEN=$(free_port) FAR_REGISTRY=$(free_port) REMOTE_REGISTRY=$(free_port)
    # shellcheck disable=SC2034  # read by `distance`
    REMOTE_MAVEN=$NEAR_MAVEN
    cat >"$WORK/nginx.conf" <<END
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off;
master_process off;
pid $WORK/nginx.pid;
events { worker_connections 4096; }
http {
    $(for use in client_body proxy fastcgi uwsgi scgi; do echo "${use}_temp_path $WORK/nginx-$use;"; done)
    log_format traffic '\$request_method \$uri \$request_length \$body_bytes_sent \$msec \$request_time';
    access_log $WORK/traffic.log traffic;
    client_max_body_size 0;
    client_body_buffer_size 256k;
    sendfile on;
    root $CACHE;
    upstream registry { server 127.0.0.1:$NEAR_REGISTRY; keepalive 256; }

    server { listen 127.0.0.1:$NEAR_MAVEN; }
    server {
        listen 127.0.0.1:$FAR_MAVEN;
        location = /delay { echo_sleep 0.02; echo; }
        location / { auth_request /delay; }
    }
    $(delayed_registry "$FAR_REGISTRY" 0.02)
    $(delayed_registry "$REMOTE_REGISTRY" 0.5)
}
END
    serve "$FAR_REGISTRY" nginx -c "$WORK/nginx.conf" -p "$WORK"
}

# distance near|far|remote: far adds 20 ms to each request, and logs the registry's traffic as well as Maven's. Remote adds
# so much to the registry's that the time between two requests counts for nothing.
# shellcheck disable=SC2034  # read by the other files
distance() {
    local registry=${1^^}_REGISTRY maven=${1^^}_MAVEN
    REGISTRY=127.0.0.1:${!registry} MAVEN=http://127.0.0.1:${!maven}/maven
}

# The registry keeps nothing in memory, so its state is its directory. Going back to a saved state
# before each run means that no contender finds a blob that an earlier run left.
save_state() {
    copy_state "$STORAGE" "$WORK/states/$1"
}

restore_state() {
    copy_state "$WORK/states/$1" "$STORAGE"
}

copy_state() {
    rm -rf "$2"
    mkdir -p "$2"
    cp -al "$1/blobs" "$2"
    cp -a "$1/repositories" "$2"
}

bytes_uploaded() {
    awk '$1 ~ /^(POST|PATCH|PUT)$/ { sum += $3 } END { printf "%.0f\n", sum }' "$WORK/traffic.log"
}

# The longest chain is the most requests of which each began after the one before had ended. The log is in order of their ends.
requests_and_chain() {
    awk '$2 ~ /^\/v2\// { all++; if ($5 - $6 >= end - 0.002) { chain++; end = $5 } }
        END { print all ", at most " chain " in a row" }' "$WORK/traffic.log"
}

bundle_bytes_downloaded() {
    awk '$2 ~ /\.(zip|tgz|jar)$/ { sum += $4 } END { printf "%.0f\n", sum }' "$WORK/traffic.log"
}

# The base is a real Wingnut, as version 1.0.0, and as 1.0.1 with a small patch on top.
# The state `unread` lacks the findings that the last step of publishing a base attaches.
push_bases() {
    local base=$REGISTRY/aurora/wingnut
    # Spring Boot does not start without this module.
    MORE_MODULES=java.desktop quietly "$ROOT/base-images/wingnut/assemble.sh" "$WORK/wingnut"
    quietly skopeo copy --dest-tls-verify=false "oci:$WORK/wingnut:1" "docker://$base:1"
    tar -C "$ROOT" -cf "$WORK/patch.tar" benches
    quietly crane mutate "$base:1" --env BASE_IMAGE_VERSION=1.0.0 --tag "$base:1.0.0"
    quietly crane mutate "$base:1" --env BASE_IMAGE_VERSION=1.0.1 --append "$WORK/patch.tar" --tag "$base:1.0.1"
    save_state unread
    quietly "$ARCHITECT" check-base "$base:1.0.0" --attach
    quietly "$ARCHITECT" check-base "$base:1.0.1" --attach
    save_state empty
}
