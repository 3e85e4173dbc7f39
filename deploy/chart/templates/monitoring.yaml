{{- $metrics := .Values.metrics }}
{{- define "tenure.monitoring.metadata" }}
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace }}
  labels:
    {{- include "tenure.labels" .root | nindent 4 }}
    {{- include "tenure.strings" .labels | indent 4 }}
{{- end }}
{{- if $metrics.enabled }}
---
apiVersion: v1
kind: Service
{{- include "tenure.monitoring.metadata" (dict "root" . "name" "tenure" "labels" dict) }}
spec:
  clusterIP: None
  # A worker that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "tenure.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: {{ $metrics.port }}, targetPort: metrics }
{{- end }}
{{- if $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{- include "tenure.monitoring.metadata" (dict "root" . "name" "tenure" "labels" $metrics.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "tenure.selector" . | nindent 6 }}
  endpoints:
    - { port: metrics, interval: {{ $metrics.serviceMonitor.interval | quote }} }
{{- end }}
{{- if $metrics.rules.enabled }}
{{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- range $alerts.groups }}
{{- range .rules }}
{{- $_ := set .annotations "runbook_url" (replace "docs/runbook.md" $metrics.rules.runbookUrl .annotations.runbook_url) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{- include "tenure.monitoring.metadata" (dict "root" . "name" "tenure" "labels" $metrics.rules.labels) }}
spec:
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if $metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{- include "tenure.monitoring.metadata" (dict "root" . "name" "tenure-dashboard" "labels" $metrics.dashboard.labels) }}
data:
  tenure.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
