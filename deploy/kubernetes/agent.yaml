# One agent on each GPU node. docs/install.md has the commands that make its image and its secret.
apiVersion: v1
kind: Namespace
metadata:
  name: penrose
  labels:
    # For hostPID and hostPath.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: penrose-agent
  namespace: penrose
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: penrose-agent }
  template:
    metadata:
      labels: { app.kubernetes.io/name: penrose-agent }
    spec:
      # NVML names processes by the host's ids, and the lists need their command lines.
      hostPID: true
      runtimeClassName: nvidia
      nodeSelector: { nvidia.com/gpu.present: "true" }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        # Lets the agent read the secret, whose files are root's.
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: prepare
          image: &image registry.example.org/penrose-agent:0.2.0
          command:
            - sh
            - -ec
            - |
              # The kubelet makes the node's folders as root's.
              install -d -o penrose -g penrose -m 700 /var/lib/penrose
              install -d -o penrose -g penrose -m 755 /run/penrose
              # By renaming, so that programs which have the old probe mapped keep it.
              install -m 644 /usr/lib/penrose/libpenrose_probe.so /probe/new
              mv /probe/new /probe/libpenrose_probe.so
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL], add: [CHOWN, FOWNER] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/penrose }
            - { name: socket, mountPath: /run/penrose }
            - { name: probe, mountPath: /probe }
      containers:
        - name: agent
          image: *image
          env:
            # Shows it every GPU. Asking for nvidia.com/gpu would take one from the jobs.
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility" }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/penrose, readOnly: true }
            - { name: state, mountPath: /var/lib/penrose }
            - { name: socket, mountPath: /run/penrose }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # The agent's folder, with state = "/var/lib/penrose" in its agent.toml.
        - name: settings
          secret: { secretName: penrose-agent, defaultMode: 288 } # 0440
        - name: tmp
          emptyDir: {}
        # Outlives the pod, so that a GPU keeps its unsent reports and reports once a period.
        - name: state
          hostPath: { path: /var/lib/penrose, type: DirectoryOrCreate }
        - name: socket
          hostPath: { path: /run/penrose, type: DirectoryOrCreate }
        # Not in /run, which is often mounted noexec.
        - name: probe
          hostPath: { path: /var/lib/penrose-probe, type: DirectoryOrCreate }
