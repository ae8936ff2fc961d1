# A role is installed if its `secret` names the Secret that holds its folder, settings included.
# docs/operator/kubernetes.md is the guide.

# Built from deploy/Containerfile, such as registry.example.org/penrose:0.2.0.
image: ""
imagePullSecrets: []
# "[::]" where pods have only IPv6.
listenAddress: 0.0.0.0

issuer:
  secret: ""
  # During a rotation, the Secrets of the tasks before, the newest first.
  predecessors: []
  service: { type: ClusterIP, port: 8444, annotations: {} }
  # Without a className, the cluster's default class. Neither can be changed by an upgrade.
  storage: { size: 1Gi, className: "" }
  # Stops the server and keeps its pod and volume, for `penrose restore`.
  maintenance: false
  resources:
    requests: { cpu: 100m, memory: 128Mi }
  # Every role takes these four.
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podAnnotations: {}

relay:
  secret: ""
  replicas: 1
  service: { type: ClusterIP, port: 8441, annotations: {} }
  resources:
    requests: { cpu: 100m, memory: 128Mi }

aggregator:
  secret: ""
  predecessors: []
  # More than one need PostgreSQL, as do helpers.
  replicas: 1
  service: { type: ClusterIP, port: 8442, annotations: {} }
  storage: { size: 10Gi, className: "" }
  maintenance: false
  resources:
    requests: { cpu: 500m, memory: 512Mi }

helper:
  secret: ""
  predecessors: []
  replicas: 1
  service: { type: ClusterIP, port: 8445, annotations: {} }
  storage: { size: 10Gi, className: "" }
  maintenance: false
  resources:
    requests: { cpu: 500m, memory: 512Mi }

collector:
  secret: ""
  predecessors: []
  service: { type: ClusterIP, port: 8443, annotations: {} }
  storage: { size: 10Gi, className: "" }
  maintenance: false
  resources:
    requests: { cpu: 500m, memory: 512Mi }

agent:
  secret: ""
  # Each gets two claims, through which pods that may not mount host paths are traced.
  tracedNamespaces: []
  # These three are as NVIDIA's GPU Operator sets a cluster up.
  runtimeClassName: nvidia
  nodeSelector: { nvidia.com/gpu.present: "true" }
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }
