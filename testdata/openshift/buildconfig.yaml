# A BuildConfig as the Aurora platform has long written them: the old API version, a Docker socket,
# no Maven repository of its own, and variables that no longer mean anything.
apiVersion: v1
kind: BuildConfig
metadata:
  name: orders
  namespace: shop
spec:
  strategy:
    type: Custom
    customStrategy:
      from:
        kind: ImageStreamTag
        namespace: openshift
        name: architect:1
      exposeDockerSocket: true
      env:
        - name: APPLICATION_TYPE
          value: maven
        - name: GROUP_ID
          value: no.example
        - name: ARTIFACT_ID
          value: orders
        - name: VERSION
          value: 1.2.3
        - name: DOCKER_BASE_NAME
          value: aurora/wingnut
        - name: DOCKER_BASE_VERSION
          value: "1"
        - name: EXTRA_TAGS
          value: latest major patch
        - name: TAG_WITH
        - name: TAG_OVERWRITE
          value: "true"
        - name: BUILD_STRATEGY
          value: Docker
        - name: SPORINGSTJENESTE
          value: tracing.example
  output:
    to:
      kind: DockerImage
      name: registry.example/shop/orders
