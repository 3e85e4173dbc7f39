apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenure
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
rules:
  - apiGroups: [kubespaces.io]
    resources: [tenants]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [kubespaces.io]
    resources: [tenants/status]
    verbs: [update, patch]
  - apiGroups: [tenure.dev]
    resources: [tenantrollouts]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [tenure.dev]
    resources: [tenantrollouts/status]
    verbs: [update]

  # Classes, claims and logins. A login is answered only while the policy that checks its name is in force.
  - apiGroups: [tenure.dev]
    resources: [tenantclasses]
    verbs: [get, list, watch]
  - apiGroups: [tenure.dev]
    resources: [tenantclaims]
    verbs: [get, list, watch, patch]
  - apiGroups: [tenure.dev]
    resources: [tenantlogins]
    verbs: [get, list, watch, delete]
  - apiGroups: [tenure.dev]
    resources: [tenantclaims/status, tenantlogins/status]
    verbs: [patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [tenant-login-identity]
    verbs: [get]

  # Snapshots and restores. A restore runs in a pod, and may create a claim.
  - apiGroups: [tenure.dev]
    resources: [tenantsnapshots]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [tenure.dev]
    resources: [tenantrestores]
    verbs: [get, list, watch, patch]
  - apiGroups: [tenure.dev]
    resources: [tenantsnapshots/status, tenantrestores/status]
    verbs: [patch]
  - apiGroups: [tenure.dev]
    resources: [tenantclaims]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods]
    verbs: [create]

  # What Tenure makes for a tenant.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [resourcequotas, limitranges]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [tlsroutes, referencegrants]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [listenersets, httproutes]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [cilium.io]
    resources: [ciliumnetworkpolicies]
    verbs: [get, create, update, delete]
  # The addresses of this cluster's API server, which an isolated control plane may reach.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get, list, watch]
  # Only a CRD that is itself absent proves that none of its objects is left.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - gateways.gateway.networking.k8s.io
      - listenersets.gateway.networking.k8s.io
      - httproutes.gateway.networking.k8s.io
      - tlsroutes.gateway.networking.k8s.io
      - referencegrants.gateway.networking.k8s.io
      - certificates.cert-manager.io
      - ciliumnetworkpolicies.cilium.io
      - tenantclasses.tenure.dev
      - tenantsnapshots.tenure.dev
      - servicedataplanes.services.kube-dc.com
      - servicedispositions.services.kube-dc.com
    verbs: [get]

  # Sleep and expiry: the pods that a sleeping tenant has synced, and what takes precedence over both.
  - apiGroups: ['']
    resources: [pods]
    verbs: [delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanes]
    verbs: [get]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedispositions, managedservices]
    verbs: [list]

  # What the vCluster chart can render. Helm also keeps its records in Secrets.
  - apiGroups: ['']
    resources: [secrets, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [configmaps, serviceaccounts]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [get, list, create, patch, delete]
  # The chart gives vCluster rights that Tenure does not hold, which takes bind and escalate.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [get, list, create, patch, delete, bind, escalate]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterrolebindings]
    verbs: [get, list, create, patch, delete]

  # To say why a tenant does not start, or why its namespace does not go.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list]
  - apiGroups: ['']
    resources: [events]
    verbs: [list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure }
subjects:
  - { kind: ServiceAccount, name: tenure, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenure
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
rules:
  # One for each Helm run, and one for each worker.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenure
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenure }
subjects:
  - { kind: ServiceAccount, name: tenure, namespace: {{ .Release.Namespace | quote }} }
