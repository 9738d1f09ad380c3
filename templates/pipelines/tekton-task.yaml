apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: architect
spec:
  description: Builds and pushes an image from a jar, a WAR, a distribution or a Delivery Bundle.
  params:
    - name: BUILDER_IMAGE
      description: Architect's own image.
    - name: IMAGE
      description: The repository to push to, such as registry.example/shop/orders.
    - name: BASE_IMAGE
      description: The base, such as registry.example/aurora/wingnut:1.
    - name: ARTIFACT
      description: The file or directory to build, within the workspace source.
      default: target
    - name: ARGS
      description: More flags of architect build, such as --sbom.
      type: array
      default: []
  workspaces:
    - name: source
    - name: dockerconfig
      description: A Secret of the type kubernetes.io/dockerconfigjson. Without it, the service account's logins are used.
      optional: true
      readOnly: true
  results:
    - name: IMAGE_URL
      description: The repository that was pushed to.
    - name: IMAGE_DIGEST
      description: The digest of the image.
  stepTemplate:
    image: $(params.BUILDER_IMAGE)
    env:
      # Tekton writes the service account's logins here.
      - name: HOME
        value: /tekton/home
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
      seccompProfile:
        type: RuntimeDefault
  # Tekton pastes params in as they are, so they stand only in arguments and never in a script.
  steps:
    - name: build
      workingDir: $(workspaces.source.path)
      env:
        - name: REGISTRY_AUTH_FILE
          value: $(workspaces.dockerconfig.path)/.dockerconfigjson
      command: [/usr/local/bin/architect]
      args:
        - build
        - --file=$(params.ARTIFACT)
        - --from=$(params.BASE_IMAGE)
        - --output=$(params.IMAGE)
        - --digest-file=$(results.IMAGE_DIGEST.path)
        - $(params.ARGS[*])
    # Only this step needs a shell. If Architect's image has none, give the step any image that does.
    - name: write-url
      command: [sh, -c, 'printf %s "$1" >"$2"', sh]
      args:
        - $(params.IMAGE)
        - $(results.IMAGE_URL.path)
