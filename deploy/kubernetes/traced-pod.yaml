# A pod that the node's agent may trace. Give your own the variable, the two mounts and their volumes.
# docs/operator/kubernetes.md has other volumes for pods that may not mount host paths.
apiVersion: v1
kind: Pod
metadata:
  name: training
spec:
  restartPolicy: Never
  runtimeClassName: nvidia
  containers:
    - name: training
      image: registry.example.org/training:1
      resources:
        limits: { nvidia.com/gpu: 1 }
      env:
        - { name: CUDA_INJECTION64_PATH, value: /opt/penrose-probe/libpenrose_probe.so }
      volumeMounts:
        - { name: penrose-probe, mountPath: /opt/penrose-probe, readOnly: true }
        - { name: penrose-socket, mountPath: /run/penrose, readOnly: true }
  volumes:
    # Folders, not files: the agent replaces both files, and the pod may start before it does.
    - name: penrose-probe
      hostPath: { path: /var/lib/penrose-probe, type: DirectoryOrCreate }
    - name: penrose-socket
      hostPath: { path: /run/penrose, type: DirectoryOrCreate }
