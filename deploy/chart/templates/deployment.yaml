{{- $files := include "tenure.secretFiles" . | fromJson }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenure
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "tenure.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # Old and new workers never run together: with different settings they would undo each other's work, and an old one
  # cannot replay what a new one has recorded. Workflows wait out the gap, and nothing of a tenant's runs through here.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "tenure.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tenure.labels" . | nindent 8 }}
        {{- include "tenure.strings" .Values.podLabels | indent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- include "tenure.strings" . | indent 8 }}
      {{- end }}
    spec:
      serviceAccountName: tenure
      # A Service named tenure or temporal would otherwise put TENURE_* or TEMPORAL_* variables here.
      enableServiceLinks: false
      # Node must not be process 1, which has to reap the guards that each Helm run leaves.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      securityContext:
        {{- include "tenure.podSecurity" . | nindent 8 }}
      {{- range list "imagePullSecrets" "priorityClassName" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if index $.Values . }}
      {{- pick $.Values . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- include "tenure.strings" . | indent 8 }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tenure.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: worker
          image: {{ include "tenure.image" (merge (dict "tag" (.Values.image.tag | default .Chart.AppVersion)) .Values.image) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, --max-semi-space-size=8, dist/worker.js]
          env:
            {{- range $name, $value := include "tenure.settings" . | fromJson }}
            - name: {{ $name }}
              value: {{ $value | quote }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: health
              containerPort: 8081
            {{- if .Values.metrics.enabled }}
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: health }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "tenure.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $files }}
            - { name: secrets, mountPath: /etc/tenure, readOnly: true }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if $files }}
        # Files and not variables, so that the worker sees a Secret change.
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $files }}
              - secret:
                  name: {{ .secret | quote }}
                  items: [{ key: {{ .key | quote }}, path: {{ .path }} }]
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
