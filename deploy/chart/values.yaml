# docs/chart.md says what each of these does. An empty value leaves the worker's default.

image:
  repository: tenure
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
terminationGracePeriodSeconds: 60

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    memory: 1Gi

podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []

logLevel: ''

temporal:
  address: temporal-frontend.temporal:7233
  namespace: ''
  taskQueue: ''
  apiKey:
    secretName: ''
    key: apiKey
  tls:
    enabled: ''
    serverName: ''
    ca:
      secretName: ''
      key: ca.crt
    clientCertificate:
      secretName: ''
  # NOT FOR PRODUCTION: one process on SQLite, with no authentication.
  devServer:
    enabled: false
    image: temporalio/temporal:1.7.0
    storage: 2Gi
    storageClass: ''
    resources:
      requests:
        cpu: 100m
        memory: 256Mi
      limits:
        memory: 1Gi

helm:
  concurrency: ''
  timeout: ''

chartRegistries:
  credentials:
    secretName: ''
  ca:
    secretName: ''
    key: ca.crt

vcluster:
  chartRef: ''
  chartVersion: ''

tenants:
  kubernetesVersion: ''
  rollout:
    waves: []
    maxUnavailable: ''
    soak: ''
    readyTimeout: ''
    maxFailures: ''
    window:
      cron: ''
      duration: ''
      timeZone: ''
  snapshots:
    url: ''
    secretName: ''
    endpoint: ''
    region: ''
    egressTo: []
    retention: ''
    maxRetention: ''
  loginLifetime: ''
  expiryGrace: ''
  overridesPolicy: ''
  allowedOverrides: []
  isolation:
    podSecurity: ''
    network: ''
    apiFrom: []
    appsFrom: []
    egressTo: []
    loadBalancers: 0
    nodePorts: 0
  api:
    domain: ''
    gateway:
      namespace: ''
      name: ''
      section: ''
    externalDnsTarget: ''
  apps:
    domain: ''
    gateway:
      namespace: ''
      name: ''
    clusterIssuer: ''
    listenerSets: false

registrar:
  enabled: false
  revocationGrace: ''
  receiptWindow: ''
  retirementStall: ''
  retention: ''
  suspendAfter: ''
  heartbeatTimeout: ''
  allowedServerHosts: ''
  controlPlaneService: ''
  delivery: ''
  tenantProfile: ''

hubNamespace: kube-dc-services

admissionPolicy:
  operatorGroups: ['system:masters', 'kubeadm:cluster-admins', 'tenure:operators']

metrics:
  enabled: true
  port: 9090
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  rules:
    enabled: false
    labels: {}
    runbookUrl: docs/runbook.md
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: '1'

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
