name: image

on:
  push:
    tags: ["v*"]

permissions:
  contents: read
  packages: write

env:
  REGISTRY: ghcr.io
  BUILDER_IMAGE: registry.example/aurora/architect:1
  BASE_IMAGE: docker.io/library/eclipse-temurin:21-jre

jobs:
  image:
    runs-on: ubuntu-latest
    outputs:
      digest: ${{ steps.image.outputs.digest }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "21"
          cache: maven
      - run: mvn --batch-mode verify
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Copy Architect out of its image
        run: docker cp "$(docker create "$BUILDER_IMAGE"):/usr/local/bin/architect" "$RUNNER_TEMP/architect"
      - name: Build and push the image
        id: image
        # The name of a repository must be in lower case.
        run: |
          "$RUNNER_TEMP/architect" build --file target --app-version "${GITHUB_REF_NAME#v}" --from "$BASE_IMAGE" \
            --output "$REGISTRY/${GITHUB_REPOSITORY,,}" --digest-file "$RUNNER_TEMP/digest"
          echo "digest=$(cat "$RUNNER_TEMP/digest")" >>"$GITHUB_OUTPUT"
