{{- range $role, $port := dict "relay" 8441 "aggregator" 8442 "collector" 8443 "issuer" 8444 "helper" 8445 }}
{{- $values := get $.Values $role }}
{{- if $values.secret }}
{{- $this := dict "root" $ "role" $role }}
{{- $hasState := ne $role "relay" }}
{{- $secrets := prepend ($values.predecessors | default list) $values.secret }}
{{- $replicas := int ($values.replicas | default 1) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "penrose.metadata" $this | nindent 2 }}
  {{- with $values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $values.service.type }}
  {{- if eq $values.service.type "LoadBalancer" }}
  # Otherwise all clients would seem to come from the nodes.
  externalTrafficPolicy: Local
  {{- end }}
  {{- if and $hasState (eq $replicas 1) }}
  # No other pod could answer in its place, and one that is not ready still has results and metrics.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "penrose.selector" $this | nindent 4 }}
  ports:
    - { name: https, port: {{ $values.service.port }}, targetPort: https }
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $hasState }}
metadata:
  {{- include "penrose.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  selector:
    matchLabels:
      {{- include "penrose.selector" $this | nindent 6 }}
  {{- if $hasState }}
  serviceName: {{ include "penrose.name" $this }}
  # A pod that waits for another party's server must not hold up the others.
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote $values.storage.size }} }
  {{- end }}
  template:
    {{- include "penrose.pod" $this | nindent 4 }}
      # It finishes a call to its database, and then the requests under way.
      terminationGracePeriodSeconds: 60
      {{- if $hasState }}
      initContainers:
        - name: prepare
          {{- include "penrose.container" $this | nindent 10 }}
          command:
            - sh
            - -c
            - |
              {{- $.Files.Get "scripts/prepare-server.sh" | trim | nindent 14 }}
          args: {{ concat (list "prepare-server.sh" $role "$(POD)") $secrets | toJson }}
          env:
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          volumeMounts:
            {{- include "penrose.stateMounts" $secrets | nindent 12 }}
      {{- end }}
      containers:
        - name: {{ $role }}
          {{- include "penrose.container" $this | nindent 10 }}
          {{- if $values.maintenance }}
          command: [sh, -c, "trap 'kill $!; exit 0' TERM; sleep infinity & wait"]
          {{- else }}
          args: [{{ $role }}, --listen, {{ printf "%s:%d" $.Values.listenAddress $port | quote }}]
          # Half an hour, since it migrates its database before it listens.
          startupProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /healthz }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: {{ has $role (list "relay" "collector") | ternary "/healthz" "/readyz" }} }
            periodSeconds: 10
            timeoutSeconds: 10
          {{- end }}
          ports:
            - { name: https, containerPort: {{ $port }} }
          env:
            - name: PENROSE_DIR
              value: {{ ternary (print "/var/lib/penrose/" $values.secret) "/etc/penrose" $hasState | quote }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $hasState }}
            {{- include "penrose.stateMounts" $secrets | nindent 12 }}
            {{- else }}
            - { name: secret-0, mountPath: /etc/penrose, readOnly: true }
            {{- end }}
      volumes:
        {{- include "penrose.volumes" $this | nindent 8 }}
{{- end }}
{{- end }}
