{{/* Most of these take a dict of the chart's context, `root`, and a `role`. */}}

{{- define "penrose.name" -}}
{{ .root.Release.Name }}-{{ .role }}
{{- end }}

{{- define "penrose.selector" -}}
app.kubernetes.io/name: penrose-{{ .role }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- end }}

{{- define "penrose.labels" -}}
{{ include "penrose.selector" . }}
app.kubernetes.io/part-of: penrose
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "penrose.metadata" -}}
name: {{ include "penrose.name" . }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "penrose.labels" . | nindent 2 }}
{{- end }}

{{/* The start of a pod's template, up to its containers. */}}
{{- define "penrose.pod" -}}
{{- $values := get .root.Values .role -}}
metadata:
  labels:
    {{- include "penrose.labels" . | nindent 4 }}
  {{- with $values.podAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    # The image's user.
    runAsUser: 10001
    runAsGroup: 10001
    # Lets it read the Secret and write to a claimed volume, both of which are root's.
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  {{- with .root.Values.imagePullSecrets }}
  imagePullSecrets:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
  {{- if $value }}
  {{ $key }}:
    {{- toYaml $value | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* What every container has. With `capabilities` it runs as root, and has only those. */}}
{{- define "penrose.container" -}}
image: {{ .root.Values.image | quote }}
{{- with (get .root.Values .role).resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
# So that `kubectl describe` says why it ended.
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
  {{- with .capabilities }}
    add: {{ toJson . }}
  runAsNonRoot: false
  runAsUser: 0
  {{- end }}
{{- end }}

{{- define "penrose.volumes" -}}
{{- $values := get .root.Values .role -}}
{{- range $i, $name := prepend ($values.predecessors | default list) $values.secret -}}
- name: secret-{{ $i }}
  secret:
    secretName: {{ quote $name }}
    defaultMode: 288 # 0440
{{ end -}}
- name: tmp
  emptyDir: {}
{{- end }}

{{/* Of a server with a database. It takes the names of its Secrets, the newest first. */}}
{{- define "penrose.stateMounts" -}}
{{- range $i, $name := . -}}
- { name: secret-{{ $i }}, mountPath: {{ print "/etc/penrose/" $name | quote }}, readOnly: true }
{{ end -}}
- { name: state, mountPath: /var/lib/penrose }
{{- end }}

{{/* The node's folders that traced pods mount. The probe is not in /run, which is often noexec. */}}
{{- define "penrose.sharedFolders" -}}
probe: /var/lib/penrose-probe
socket: /run/penrose
{{- end }}
