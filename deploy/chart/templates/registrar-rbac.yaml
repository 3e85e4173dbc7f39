{{- if .Values.registrar.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-registrar
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanes]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanes/status]
    verbs: [update]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanegrants/status, managedservices/status, servicebindings/status, serviceoperations/status]
    verbs: [patch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, servicebindings]
    verbs: [get, list, watch, patch]
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices]
    # The target of a restore.
    verbs: [create]
  - apiGroups: [services.kube-dc.com]
    resources: [servicebackups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicebackups/status]
    verbs: [update, patch]
  # The name of a Project's bucket.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanegrants, serviceoperations, providerprofiles, servicefamilybundles, managedserviceclasses, managedserviceplans]
    verbs: [get, list, watch]

  # The chain from a cluster to its kubeconfig. The registrar never writes a KdcCluster.
  - apiGroups: [k8s.kube-dc.com]
    resources: [kdcclusters]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kamajicontrolplanes]
    verbs: [get, list, watch]
  - apiGroups: [kamaji.clastix.io]
    resources: [tenantcontrolplanes]
    verbs: [list, watch]

  # The preflight, and delivery by Sveltos.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [list, watch]
  - apiGroups: [config.projectsveltos.io]
    resources: [clusterprofiles]
    verbs: [get, list, watch, create, update]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - clusterprofiles.config.projectsveltos.io
      - clusters.cluster.x-k8s.io
      - kdcclusters.k8s.kube-dc.com
      - tenants.kubespaces.io
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-registrar
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-registrar }
subjects:
  - { kind: ServiceAccount, name: tenure, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenure-registrar
  namespace: {{ .Values.hubNamespace | quote }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [servicedispositions, servicedeployments]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [services.kube-dc.com]
    resources: [servicedispositions/status]
    verbs: [patch]
  # The ledgers, and the runner's manifests for Sveltos.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenure-registrar
  namespace: {{ .Values.hubNamespace | quote }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenure-registrar }
subjects:
  - { kind: ServiceAccount, name: tenure, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
