{{- /* Each is meant for a RoleBinding in one Project's namespace. None may write a status. */}}
{{- range list "admin" "developer" "viewer" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-project-{{ . }}
  labels:
    {{- include "tenure.labels" $ | nindent 4 }}
rules:
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanegrants, managedservices, servicebindings, serviceoperations, servicebackups]
    verbs: [get, list, watch]
  - apiGroups: [k8s.kube-dc.com]
    resources: [kdcclusters]
    verbs: [get, list, watch]
  {{- if ne . "viewer" }}
  - apiGroups: [services.kube-dc.com]
    resources: [managedservices, servicebindings, serviceoperations]
    verbs: [create, update, patch, delete]
  {{- end }}
  {{- if eq . "admin" }}
  # Consent: the grant, and the opt-in annotations on the cluster.
  - apiGroups: [services.kube-dc.com]
    resources: [servicedataplanegrants]
    verbs: [create, update, patch, delete]
  - apiGroups: [k8s.kube-dc.com]
    resources: [kdcclusters]
    verbs: [update, patch]
  {{- end }}
{{- end }}
