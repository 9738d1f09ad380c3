{{- define "architect.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "architect.image" -}}
{{ required "Set image.repository to Architect's image, such as registry.example/aurora/architect." .Values.image.repository }}
{{- if .Values.image.digest }}@{{ .Values.image.digest }}{{ else }}:{{ .Values.image.tag }}{{ end }}
{{- end }}

{{/* A pod's host name adds the time of the run and the shard to this. It may have 63 characters, and no dot. */}}
{{- define "architect.patcherName" -}}
{{ .Release.Name | replace "." "-" | trunc 40 | trimAll "-" }}-patcher
{{- end }}

{{/* Text for an argument or a variable, where Kubernetes would expand $(NAME) and halve $$. */}}
{{- define "architect.text" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

{{/* The entries of env, from a list of maps. Each name comes once, with its value in the last map that has it. */}}
{{- define "architect.env" -}}
{{- $all := dict }}
{{- range . }}
  {{- range $name, $value := . }}{{ $_ := set $all $name $value }}{{ end }}
{{- end }}
{{- range $name, $value := $all }}
- name: {{ $name | quote }}
  {{- if kindIs "string" $value }}
  value: {{ include "architect.text" $value }}
  {{- else }}
  valueFrom: {{ toJson $value }}
  {{- end }}
{{- end }}
{{- end }}
