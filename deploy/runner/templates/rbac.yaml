apiVersion: v1
kind: ServiceAccount
metadata:
  name: runner
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-runner
rules:
  # The probes.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get]
  # Instances. The policy tenure-runner-scope keeps these writes to their namespaces.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [postgresql.cnpg.io]
    resources: [backups]
    verbs: [get, list, watch, create]
  - apiGroups: [postgresql.cnpg.io]
    resources: [scheduledbackups]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [barmancloud.cnpg.io]
    resources: [objectstores]
    verbs: [get, list, watch, create, update]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list, patch]
  # Bindings, passwords and buckets' keys, whose namespaces are not known in advance. That policy keeps the writes to those.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-runner
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-runner }
subjects:
  - { kind: ServiceAccount, name: runner, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: runner
  namespace: {{ .Release.Namespace }}
rules:
  # Its trust and its records. The guard keeps it from writing the hub's.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: runner
  namespace: {{ .Release.Namespace }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: runner }
subjects:
  - { kind: ServiceAccount, name: runner, namespace: {{ .Release.Namespace }} }
