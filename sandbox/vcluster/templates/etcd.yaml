{{- if .Values.controlPlane.backingStore.etcd.deploy.enabled }}
{{- $labels := dict "app" "vcluster-etcd" "release" .Release.Name | toJson }}
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: {{ .Release.Name }}-etcd, labels: {{ $labels }} }
spec:
  replicas: {{ .Values.controlPlane.backingStore.etcd.deploy.statefulSet.highAvailability.replicas }}
  selector: { matchLabels: {{ $labels }} }
  serviceName: {{ .Release.Name }}-etcd
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 5Gi } } }
  template:
    metadata: { labels: {{ $labels }} }
    spec:
      containers:
        - { name: etcd, image: stand-in.invalid/etcd }
{{- end }}
