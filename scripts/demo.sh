#!/bin/sh
# Builds the sample service into an image with no registry, Nexus, daemon or image download.
# Usage: demo.sh [DIRECTORY]    ARCHITECT names a binary to use in place of a fresh build.
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
mkdir -p "${1:-$target/demo}"
demo=$(cd "${1:-$target/demo}" && pwd)

step() {
    printf '\n== %s\n' "$*"
}

if [ -z "${ARCHITECT-}" ]; then
    step "Compiling Architect"
    cargo build --locked --manifest-path "$checkout/Cargo.toml"
    ARCHITECT=$target/debug/architect
fi

# A release is one bundle, so an image of an earlier run would be refused.
rm -rf "$demo/wingnut" "$demo/maven" "$demo/orders"

step "Assembling a Wingnut base from this machine's JDK"
"$checkout/base-images/wingnut/assemble.sh" "$demo/wingnut"

step "Building the sample service into a Maven repository"
"$checkout/testdata/java/service/deploy.sh" "$demo/maven"

set -- build --gav no.example:orders:1.2.3 --maven-repo "file://$demo/maven" \
    --from "oci:$demo/wingnut:1" --output "oci:$demo/orders"
step "architect $*"
"$ARCHITECT" "$@"

# podman names the image after its path, which it only takes in lower case; hence the cd. runc and
# the modest limits let the command work inside a container too.
step "Run the image, open http://localhost:8080, and stop it with Ctrl-C"
limits='--ulimit nofile=4096:4096 --ulimit nproc=4096:4096'
echo "(cd '$demo' && podman run --runtime runc --rm --network host $limits oci:orders:1.2.3)"
