{{- /* The keys of Secrets that the worker reads as files, each with the variable that names its path. */}}
{{- define "tenure.secretFiles" -}}
{{- $tls := .Values.temporal.tls }}
{{- $registries := .Values.chartRegistries }}
{{- $client := $tls.clientCertificate.secretName }}
{{- $files := dict }}
{{- range list
  (list "TEMPORAL_API_KEY_PATH" "temporal-api-key" .Values.temporal.apiKey.secretName .Values.temporal.apiKey.key)
  (list "TEMPORAL_TLS_SERVER_CA_CERT_PATH" "temporal-ca.crt" $tls.ca.secretName $tls.ca.key)
  (list "TEMPORAL_TLS_CLIENT_CERT_PATH" "temporal-client.crt" $client "tls.crt")
  (list "TEMPORAL_TLS_CLIENT_KEY_PATH" "temporal-client.key" $client "tls.key")
  (list "TENURE_REGISTRY_CONFIG" "registries.json" $registries.credentials.secretName ".dockerconfigjson")
  (list "TENURE_REGISTRY_CA_PATH" "registries-ca.crt" $registries.ca.secretName $registries.ca.key)
}}
{{- if index . 2 }}
{{- $_ := set $files (first .) (dict "path" (index . 1) "secret" (index . 2) "key" (last .)) }}
{{- end }}
{{- end }}
{{- toJson $files }}
{{- end }}

{{- /* The worker's variables that have a value. */}}
{{- define "tenure.settings" -}}
{{- $api := .Values.tenants.api }}
{{- $apps := .Values.tenants.apps }}
{{- $isolation := .Values.tenants.isolation | default dict }}
{{- $rollout := .Values.tenants.rollout | default dict }}
{{- $snapshots := .Values.tenants.snapshots | default dict }}
{{- $window := $rollout.window | default dict }}
{{- /* YAML reads a bare off as false. */}}
{{- $overridesPolicy := kindIs "bool" .Values.tenants.overridesPolicy | ternary "off" .Values.tenants.overridesPolicy }}
{{- $registrar := .Values.registrar }}
{{- $temporal := .Values.temporal }}
{{- $all := dict
  "HOME" "/tmp"
  "TENURE_NAMESPACE" .Release.Namespace
  "TEMPORAL_ADDRESS" ($temporal.devServer.enabled | default false | ternary (printf "tenure-temporal.%s.svc:7233" .Release.Namespace) $temporal.address)
  "TEMPORAL_NAMESPACE" $temporal.namespace
  "TEMPORAL_TASK_QUEUE" $temporal.taskQueue
  "TEMPORAL_TLS" $temporal.tls.enabled
  "TEMPORAL_TLS_SERVER_NAME" $temporal.tls.serverName
  "TENURE_LOG_LEVEL" .Values.logLevel
  "TENURE_METRICS_ADDRESS" (.Values.metrics.enabled | default false | ternary (printf ":%d" (int .Values.metrics.port)) "")
  "TENURE_HELM_CONCURRENCY" .Values.helm.concurrency
  "TENURE_HELM_TIMEOUT" .Values.helm.timeout
  "TENURE_EXPIRY_GRACE" .Values.tenants.expiryGrace
  "TENURE_LOGIN_LIFETIME" .Values.tenants.loginLifetime
  "VCLUSTER_CHART_REF" .Values.vcluster.chartRef
  "VCLUSTER_CHART_VERSION" .Values.vcluster.chartVersion
  "TENURE_KUBERNETES_VERSION" .Values.tenants.kubernetesVersion
  "TENURE_ROLLOUT_WAVES" (join "," $rollout.waves)
  "TENURE_ROLLOUT_MAX_UNAVAILABLE" $rollout.maxUnavailable
  "TENURE_ROLLOUT_SOAK" $rollout.soak
  "TENURE_ROLLOUT_READY_TIMEOUT" $rollout.readyTimeout
  "TENURE_ROLLOUT_MAX_FAILURES" $rollout.maxFailures
  "TENURE_ROLLOUT_WINDOW_CRON" $window.cron
  "TENURE_ROLLOUT_WINDOW_DURATION" $window.duration
  "TENURE_ROLLOUT_WINDOW_TIME_ZONE" $window.timeZone
  "TENURE_SNAPSHOT_URL" $snapshots.url
  "TENURE_SNAPSHOT_SECRET" $snapshots.secretName
  "TENURE_SNAPSHOT_ENDPOINT" $snapshots.endpoint
  "TENURE_SNAPSHOT_REGION" $snapshots.region
  "TENURE_SNAPSHOT_EGRESS_TO" (join "," $snapshots.egressTo)
  "TENURE_SNAPSHOT_RETENTION" $snapshots.retention
  "TENURE_SNAPSHOT_MAX_RETENTION" $snapshots.maxRetention
  "TENURE_OVERRIDES_POLICY" $overridesPolicy
  "TENURE_ALLOWED_OVERRIDES" (join "," .Values.tenants.allowedOverrides)
  "TENURE_POD_SECURITY" $isolation.podSecurity
  "TENURE_NETWORK_ISOLATION" $isolation.network
  "TENURE_ISOLATION_API_FROM" (join "," $isolation.apiFrom)
  "TENURE_ISOLATION_APPS_FROM" (join "," $isolation.appsFrom)
  "TENURE_ISOLATION_EGRESS_TO" (join "," $isolation.egressTo)
  "TENURE_ISOLATION_LOAD_BALANCERS" ($isolation.loadBalancers | default "")
  "TENURE_ISOLATION_NODE_PORTS" ($isolation.nodePorts | default "")
  "KUBESPACES_API_DOMAIN" $api.domain
  "KUBESPACES_GATEWAY_NAMESPACE" $api.gateway.namespace
  "KUBESPACES_GATEWAY_NAME" $api.gateway.name
  "KUBESPACES_GATEWAY_SECTION" $api.gateway.section
  "KUBESPACES_EXTERNAL_DNS_TARGET" $api.externalDnsTarget
  "KUBESPACES_APPS_DOMAIN" $apps.domain
  "KUBESPACES_APPS_GATEWAY_NAMESPACE" $apps.gateway.namespace
  "KUBESPACES_APPS_GATEWAY_NAME" $apps.gateway.name
  "KUBESPACES_APPS_CLUSTER_ISSUER" $apps.clusterIssuer
  "TENURE_APPS_LISTENER_SETS" ($apps.listenerSets | default "")
  "SERVICES_REGISTRAR" ($registrar.enabled | default "")
  "SERVICES_REVOCATION_GRACE" $registrar.revocationGrace
  "SERVICES_RECEIPT_WINDOW" $registrar.receiptWindow
  "SERVICES_RETIREMENT_STALL" $registrar.retirementStall
  "SERVICES_RETENTION" $registrar.retention
  "SERVICES_SUSPEND_AFTER" $registrar.suspendAfter
  "SERVICES_HEARTBEAT_TIMEOUT" $registrar.heartbeatTimeout
  "SERVICES_ALLOWED_SERVER_HOSTS" (join "," $registrar.allowedServerHosts)
  "SERVICES_CONTROL_PLANE_SERVICE" $registrar.controlPlaneService
  "SERVICES_DELIVERY" $registrar.delivery
  "SERVICES_TENANT_PROFILE" $registrar.tenantProfile
  "SERVICES_HUB_NAMESPACE" .Values.hubNamespace
}}
{{- range $name, $file := include "tenure.secretFiles" . | fromJson }}
{{- $_ := set $all $name (printf "/etc/tenure/%s" $file.path) }}
{{- end }}
{{- $given := dict }}
{{- range $name, $value := $all }}
{{- /* A duration of 0 is a value, and so is TLS that is switched off. */}}
{{- if or $value (has (toString $value) (list "0" "false")) }}
{{- $_ := set $given $name (toString $value) }}
{{- end }}
{{- end }}
{{- /* Server-side apply refuses a variable that is listed twice. */}}
{{- range .Values.extraEnv }}
{{- $_ := unset $given .name }}
{{- end }}
{{- toJson $given }}
{{- end }}
