{{- /* Lends the agent's two folders, as claims, to namespaces whose pods may not mount host paths. */}}
{{- with .Values.agent.tracedNamespaces }}
{{- $this := dict "root" $ "role" "agent" }}
{{- $prefix := printf "%s.%s" $.Release.Namespace $.Release.Name }}
{{- range $namespace := . }}
{{- range $name, $path := include "penrose.sharedFolders" $this | fromYaml }}
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: {{ $prefix }}.{{ $name }}.{{ $namespace }}
  labels:
    {{- include "penrose.labels" $this | nindent 4 }}
spec:
  # With no node named, it is that folder of whichever node a pod is on.
  hostPath: { path: {{ $path }}, type: DirectoryOrCreate }
  claimRef: { namespace: {{ quote $namespace }}, name: penrose-{{ $name }} }
  accessModes: [ReadOnlyMany]
  capacity: { storage: 1Mi }
  storageClassName: ""
  persistentVolumeReclaimPolicy: Retain
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: penrose-{{ $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "penrose.labels" $this | nindent 4 }}
spec:
  volumeName: {{ $prefix }}.{{ $name }}.{{ $namespace }}
  accessModes: [ReadOnlyMany]
  storageClassName: ""
  resources:
    requests: { storage: 1Mi }
{{- end }}
{{- end }}
---
# Kubernetes does not enforce ReadOnlyMany, and a pod that could write there could replace the
# probe that other pods load.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $prefix }}.read-only
  labels:
    {{- include "penrose.labels" $this | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE] }
  validations:
    - expression: >-
        !has(object.spec.volumes) || object.spec.volumes.all(volume,
          !has(volume.persistentVolumeClaim) ||
          !(volume.persistentVolumeClaim.claimName in ['penrose-probe', 'penrose-socket']) ||
          (has(volume.persistentVolumeClaim.readOnly) && volume.persistentVolumeClaim.readOnly))
      message: "the claims penrose-probe and penrose-socket need readOnly: true beside claimName"
---
# For all namespaces: the claims of one that is taken off the list last while its pods use them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $prefix }}.read-only
  labels:
    {{- include "penrose.labels" $this | nindent 4 }}
spec:
  policyName: {{ $prefix }}.read-only
  validationActions: [Deny]
{{- end }}
