# Architect as an OpenShift Custom builder: one static binary on Alpine, whose CA roots it uses.
#
#   podman build --platform linux/amd64 --build-arg APP_VERSION=1.10.0 -t registry.example/aurora/architect:1 .

ARG RUST_IMAGE=docker.io/library/rust:1-alpine
ARG ALPINE_IMAGE=docker.io/library/alpine:3
# Any image with a ready-made /architect can take the place of the compile stage.
ARG BINARY_IMAGE=compile

FROM ${RUST_IMAGE} AS compile
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY templates templates
# Rust links statically on musl.
RUN cargo build --release --locked && cp target/release/architect /architect

FROM ${BINARY_IMAGE} AS binary

FROM ${ALPINE_IMAGE}
# The builder version in every AuroraVersion. Give each image that you publish a new one.
ARG APP_VERSION=0.3.0
ENV APP_VERSION=${APP_VERSION}
LABEL org.opencontainers.image.title=architect \
      org.opencontainers.image.version=${APP_VERSION}
COPY --from=binary /architect /usr/local/bin/architect
# Architect works under any UID. There is no USER because OpenShift runs a Custom build as the
# image's user, and mounts the build's secrets for root alone to read.
ENTRYPOINT ["/usr/local/bin/architect"]
