{{- /* The objects of ../openshift/architect.yaml, for each application. The streams of Architect and the bases are shared. */}}
{{- if .Values.builds.applications }}
{{- $secrets := .Values.secrets | default dict }}
{{- $builder := printf "architect:%s" .Values.image.tag }}
{{- $imports := dict "architect" (dict .Values.image.tag (include "architect.image" .)) }}
{{- $outputs := list }}

{{- range $name, $given := .Values.builds.applications }}
{{- /* Not merge, which would take an empty list or text for one that was not given. */}}
{{- $app := dict }}
{{- range list $.Values.builds.defaults $given }}
  {{- range $key, $value := . }}{{ $_ := set $app $key $value }}{{ end }}
{{- end }}
{{- $base := merge (dict) $app.base $.Values.builds.defaults.base }}
{{- if not $base.repository }}
  {{- fail (printf "%s has no base. Set builds.defaults.base.repository, such as registry.example/aurora/wingnut." $name) }}
{{- end }}

{{- /* Architect knows a trigger for the base's by a stream that is named like the last part of the base's name. */}}
{{- $path := splitList "/" $base.repository }}
{{- $stream := last $path }}
{{- $source := printf "%s:%s" $base.repository $base.tag }}
{{- $tags := get $imports $stream | default (dict) }}
{{- if ne $source (get $tags $base.tag | default $source) }}
  {{- fail (printf "%s and %s would both be the ImageStream tag %s:%s. Give one another name or tag." $source (get $tags $base.tag) $stream $base.tag) }}
{{- end }}
{{- $_ := set $imports $stream (set $tags $base.tag $source) }}

{{- /* Binary builds have a stream of their own, because a snapshot gets latest only where there is no release. */}}
{{- range $isRelease := list true false }}
{{- $output := ternary $name (printf "%s-dev" $name) $isRelease }}
{{- $outputs = append $outputs $output }}
{{- $env := dict "BASE_IMAGE_REGISTRY" (first $path) "DOCKER_BASE_IMAGE" (rest $path | join "/") "DOCKER_BASE_VERSION" $base.tag }}
{{- $env = merge $env (dict "VERSION" (ternary $app.version $app.devVersion $isRelease) "START_CHECK" "strict") }}
{{- $mounts := dict }}
{{- with $.Values.eventsUrl }}{{ $_ := set $env "EVENTS_URL" . }}{{ end }}
{{- with $secrets.trust }}{{ $_ := set $mounts "/u01/trust" . }}{{ end }}
{{- with $secrets.baseKeys }}
  {{- if eq . (toString $secrets.signing) }}
    {{- fail "secrets.baseKeys names the signing key, which binary builds could then read. Put cosign.pub in a Secret of its own." }}
  {{- end }}
  {{- $_ := set $mounts "/u01/base-keys" . }}
  {{- $_ := set $env "BASE_KEY" "/u01/base-keys/cosign.pub" }}
{{- end }}
{{- if $isRelease }}
  {{- $_ := set $env "GROUP_ID" $app.groupId }}
  {{- $_ := set $env "ARTIFACT_ID" $app.artifactId }}
  {{- $_ := set $env "PACKAGING" $app.packaging }}
  {{- $_ := set $env "PUSH_EXTRA_TAGS" (join "," $app.extraTags | default "none") }}
  {{- with $secrets.nexus }}{{ $_ := set $mounts "/u01/nexus" . }}{{ end }}
  {{- /* Never in a binary build, which would sign whatever it is sent. */}}
  {{- with $secrets.signing }}
    {{- $_ := set $mounts "/u01/signing" . }}
    {{- $env = merge $env (dict "SIGN_KEY" "/u01/signing/cosign.key" "PROVENANCE" "true") }}
  {{- end }}
{{- end }}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  name: {{ quote $output }}
  labels:
    app: {{ quote $name }}
    {{- include "architect.labels" $ | nindent 4 }}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata:
  name: {{ quote $output }}
  labels:
    app: {{ quote $name }}
    {{- include "architect.labels" $ | nindent 4 }}
spec:
  runPolicy: Serial
  source:
    {{- if $isRelease }}
    type: None
    {{- else }}
    type: Binary
    binary: {}
    {{- end }}
  strategy:
    type: Custom
    customStrategy:
      from:
        kind: ImageStreamTag
        name: {{ quote $builder }}
      {{- with $secrets.registry }}
      pullSecret:
        name: {{ quote . }}
      {{- end }}
      env:
        {{- include "architect.env" (list $env $.Values.env $.Values.builds.defaults.env $app.env) | trim | nindent 8 }}
      {{- with $mounts }}
      secrets:
        {{- range $mountPath, $secret := . }}
        - secretSource:
            name: {{ quote $secret }}
          mountPath: {{ $mountPath }}
        {{- end }}
      {{- end }}
  output:
    to:
      kind: ImageStreamTag
      name: "{{ $output }}:latest"
  {{- if $isRelease }}
  triggers:
    # Without a from, the trigger follows the strategy's image, which is Architect.
    - type: ImageChange
      imageChange: {}
    - type: ImageChange
      imageChange:
        from:
          kind: ImageStreamTag
          name: "{{ $stream }}:{{ $base.tag }}"
  {{- end }}
{{- end }}
{{- end }}

{{- $streams := keys $imports }}
{{- range $outputs }}
  {{- if has . $streams }}
    {{- fail (printf "Two ImageStreams would be named %s. Give the application another name in builds.applications." .) }}
  {{- end }}
  {{- $streams = append $streams . }}
{{- end }}

{{- range $stream, $tags := $imports }}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  name: {{ quote $stream }}
  labels:
    {{- include "architect.labels" $ | nindent 4 }}
spec:
  tags:
    {{- range $tag, $source := $tags }}
    - name: {{ quote $tag }}
      from:
        kind: DockerImage
        name: {{ quote $source }}
      importPolicy:
        scheduled: true
        {{- if ne $stream "architect" }}
        # A trigger then names the digest that the tag has in the registry, index or not.
        importMode: PreserveOriginal
        {{- end }}
      referencePolicy:
        type: Source
    {{- end }}
{{- end }}
{{- end }}
