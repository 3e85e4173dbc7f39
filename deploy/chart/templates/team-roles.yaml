{{- /* Each but the last is meant for a RoleBinding in a team's namespace. None may write a status. */}}
{{- $read := list "get" "list" "watch" }}
{{- $claims := list "tenantclaims" "tenantsnapshots" "tenantrestores" }}
{{- $logins := dict "resources" (list "tenantlogins") "verbs" (list "create" "get" "delete") }}
{{- range $name, $rules := dict
  "claim-editor" (list (dict "resources" $claims "verbs" (concat $read (list "create" "update" "patch" "delete"))) $logins)
  "claim-viewer" (list (dict "resources" $claims "verbs" $read) $logins)
  "member" (list $logins)
  "class-viewer" (list (dict "resources" (list "tenantclasses") "verbs" $read))
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-{{ $name }}
  labels:
    {{- include "tenure.labels" $ | nindent 4 }}
rules:
  {{- range $rules }}
  - apiGroups: [tenure.dev]
    resources: {{ toJson .resources }}
    verbs: {{ toJson .verbs }}
  {{- end }}
  {{- if eq $name "claim-editor" }}
  # The kubeconfig beside a claim. RBAC cannot choose Secrets by a label.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
  - apiGroups: ['']
    resources: [events]
    verbs: [get, list, watch]
  {{- end }}
{{- end }}
