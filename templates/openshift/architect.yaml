apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: architect
  annotations:
    openshift.io/display-name: Application built by Architect
    description: >-
      Builds an image from a Delivery Bundle in a Maven repository, and again whenever the base image
      or Architect changes. A second BuildConfig takes snapshots from oc start-build.
    tags: builder,java,nodejs
message: >-
  ${NAME} builds ${GROUP_ID}:${ARTIFACT_ID}:${VERSION} as soon as both images are imported.
  To build a local bundle, run: oc start-build ${NAME}-dev --from-file BUNDLE --follow

parameters:
  - name: NAME
    description: Name of the application's ImageStream and BuildConfig.
    required: true
  - name: GROUP_ID
    description: Maven group of the bundle.
    required: true
  - name: ARTIFACT_ID
    description: Maven artifact of the bundle.
    required: true
  - name: PACKAGING
    description: The artifact's extension, such as jar or war. Empty means a Delivery Bundle.
  - name: VERSION
    description: Version to build, and to rebuild when the base image or Architect changes.
    required: true
  - name: DEV_VERSION
    description: Version of the binary builds. It must be a snapshot.
    value: dev-SNAPSHOT
    required: true
  - name: NEXUS_SECRET
    description: Secret whose key nexus.json holds nexusUrl, username and password.
    value: nexus
    required: true
  - name: PUSH_EXTRA_TAGS
    description: Tags to keep beside the AuroraVersion, or none.
    value: latest,major,minor,patch
    required: true
  - name: REGISTRY
    description: Host of the registry that holds Architect and the base image.
    required: true
  - name: IMAGE_GROUP
    description: Path of both images in that registry.
    value: aurora
    required: true
  - name: ARCHITECT_VERSION
    description: Tag of Architect to follow.
    value: "1"
    required: true
  - name: BASE_NAME
    description: The base image, wingnut for Java or wrench for web.
    value: wingnut
    required: true
  - name: BASE_VERSION
    description: Tag of the base image to follow.
    value: "1"
    required: true

objects:
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata:
      name: architect
    spec:
      tags:
        - name: ${ARCHITECT_VERSION}
          from:
            kind: DockerImage
            name: ${REGISTRY}/${IMAGE_GROUP}/architect:${ARCHITECT_VERSION}
          importPolicy:
            scheduled: true
          referencePolicy:
            type: Source

  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata:
      name: ${BASE_NAME}
    spec:
      tags:
        - name: ${BASE_VERSION}
          from:
            kind: DockerImage
            name: ${REGISTRY}/${IMAGE_GROUP}/${BASE_NAME}:${BASE_VERSION}
          importPolicy:
            scheduled: true
            # A trigger then names the digest that the tag has in the registry, index or not.
            importMode: PreserveOriginal
          referencePolicy:
            type: Source

  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata:
      name: ${NAME}
      labels:
        app: ${NAME}

  # Apart from the releases, because a snapshot gets latest only where there is no release.
  - apiVersion: image.openshift.io/v1
    kind: ImageStream
    metadata:
      name: ${NAME}-dev
      labels:
        app: ${NAME}

  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata:
      name: ${NAME}
      labels:
        app: ${NAME}
    spec:
      runPolicy: Serial
      source:
        type: None
      strategy:
        type: Custom
        customStrategy:
          from:
            kind: ImageStreamTag
            name: architect:${ARCHITECT_VERSION}
          env:
            - name: GROUP_ID
              value: ${GROUP_ID}
            - name: ARTIFACT_ID
              value: ${ARTIFACT_ID}
            - name: PACKAGING
              value: ${PACKAGING}
            - name: VERSION
              value: ${VERSION}
            - name: PUSH_EXTRA_TAGS
              value: ${PUSH_EXTRA_TAGS}
            - name: BASE_IMAGE_REGISTRY
              value: ${REGISTRY}
            - name: DOCKER_BASE_IMAGE
              value: ${IMAGE_GROUP}/${BASE_NAME}
            - name: DOCKER_BASE_VERSION
              value: ${BASE_VERSION}
            - name: START_CHECK
              value: strict
          secrets:
            - secretSource:
                name: ${NEXUS_SECRET}
              mountPath: /u01/nexus
      output:
        to:
          kind: ImageStreamTag
          name: ${NAME}:latest
      triggers:
        # Without a from, the trigger follows the strategy's image, which is Architect.
        - type: ImageChange
          imageChange: {}
        - type: ImageChange
          imageChange:
            from:
              kind: ImageStreamTag
              name: ${BASE_NAME}:${BASE_VERSION}

  - apiVersion: build.openshift.io/v1
    kind: BuildConfig
    metadata:
      name: ${NAME}-dev
      labels:
        app: ${NAME}
    spec:
      runPolicy: Serial
      source:
        type: Binary
        binary: {}
      strategy:
        type: Custom
        customStrategy:
          from:
            kind: ImageStreamTag
            name: architect:${ARCHITECT_VERSION}
          env:
            - name: VERSION
              value: ${DEV_VERSION}
            - name: BASE_IMAGE_REGISTRY
              value: ${REGISTRY}
            - name: DOCKER_BASE_IMAGE
              value: ${IMAGE_GROUP}/${BASE_NAME}
            - name: DOCKER_BASE_VERSION
              value: ${BASE_VERSION}
            - name: START_CHECK
              value: strict
      output:
        to:
          kind: ImageStreamTag
          name: ${NAME}-dev:latest
