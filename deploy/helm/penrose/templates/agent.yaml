{{- if .Values.agent.secret }}
{{- $this := dict "root" . "role" "agent" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "penrose.metadata" $this | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "penrose.selector" $this | nindent 6 }}
  template:
    {{- include "penrose.pod" $this | nindent 4 }}
      # NVML names processes by the host's ids, and the lists need their command lines.
      hostPID: true
      initContainers:
        - name: prepare
          {{- include "penrose.container" (merge (dict "capabilities" (list "CHOWN" "FOWNER")) $this) | nindent 10 }}
          command:
            - sh
            - -c
            - |
              {{- .Files.Get "scripts/prepare-node.sh" | trim | nindent 14 }}
          volumeMounts:
            - { name: state, mountPath: /var/lib/penrose }
            - { name: socket, mountPath: /run/penrose }
            - { name: probe, mountPath: /probe }
      containers:
        - name: agent
          {{- include "penrose.container" $this | nindent 10 }}
          args: [agent]
          env:
            # Shows it every GPU. Asking for nvidia.com/gpu would take one from the jobs.
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility" }
          volumeMounts:
            - { name: secret-0, mountPath: /etc/penrose, readOnly: true }
            - { name: state, mountPath: /var/lib/penrose }
            - { name: socket, mountPath: /run/penrose }
            - { name: tmp, mountPath: /tmp }
      volumes:
        {{- include "penrose.volumes" $this | nindent 8 }}
        # Outlives the pod, so that a GPU keeps its unsent reports and reports once a period.
        - name: state
          hostPath: { path: /var/lib/penrose, type: DirectoryOrCreate }
        {{- range $name, $path := include "penrose.sharedFolders" $this | fromYaml }}
        - name: {{ $name }}
          hostPath: { path: {{ $path }}, type: DirectoryOrCreate }
        {{- end }}
{{- end }}
