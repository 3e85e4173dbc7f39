{{- /* What the schema cannot say in clear words. An upgrade stops the old workers first, so it is refused here. */}}
{{- $set := include "tenure.settings" . | fromJson }}
{{- range .Values.extraEnv }}
{{- $_ := set $set .name (or .value .valueFrom) }}
{{- end }}
{{- $api := list $set.KUBESPACES_API_DOMAIN $set.KUBESPACES_GATEWAY_NAMESPACE $set.KUBESPACES_GATEWAY_NAME }}
{{- if and (or (compact $api) $set.KUBESPACES_GATEWAY_SECTION $set.KUBESPACES_EXTERNAL_DNS_TARGET) (lt (len (compact $api)) 3) }}
{{- fail "tenants.api is set in part: it needs domain, gateway.namespace and gateway.name" }}
{{- end }}
{{- $apps := compact (list $set.KUBESPACES_APPS_DOMAIN $set.KUBESPACES_APPS_GATEWAY_NAMESPACE $set.KUBESPACES_APPS_GATEWAY_NAME $set.KUBESPACES_APPS_CLUSTER_ISSUER) }}
{{- if and $apps (lt (len $apps) 4) }}
{{- fail "tenants.apps is set in part: it needs domain, gateway.namespace, gateway.name and clusterIssuer" }}
{{- end }}
{{- with .Values.temporal }}
{{- $certificates := or .tls.serverName .tls.ca.secretName .tls.clientCertificate.secretName }}
{{- if and .devServer.enabled (or .apiKey.secretName .tls.enabled $certificates) }}
{{- fail "temporal.devServer has no TLS and takes no API key; unset temporal.tls and temporal.apiKey, or switch it off" }}
{{- end }}
{{- if and $certificates (eq (toString .tls.enabled) "false") }}
{{- fail "temporal.tls.enabled is false, so the other values of temporal.tls would be ignored; unset one or the others" }}
{{- end }}
{{- end }}
{{- with .Values.metrics }}
{{- if and (not .enabled) (or .serviceMonitor.enabled .rules.enabled) }}
{{- fail "metrics.serviceMonitor and metrics.rules need metrics.enabled" }}
{{- end }}
{{- if eq (int .port) 8081 }}
{{- fail "metrics.port cannot be 8081, which the probes use" }}
{{- end }}
{{- end }}
