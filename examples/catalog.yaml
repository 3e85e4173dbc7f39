apiVersion: services.kube-dc.com/v1alpha1
kind: ProviderProfile
metadata:
  name: example
spec:
  provider: example
  supportState: Current
  kubernetesAccess:
    type: KamajiAdminSvc
    capiProvider: example
  controlPlane: Hosted
  storageClasses:
    - name: standard
      expansion: true
      planeStorageBudget: 100Gi
  qualifiedFamilies: [postgresql]
  minWorkerCPU: 2
  minWorkerMemory: 4Gi
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceFamilyBundle
metadata:
  name: postgresql
spec:
  runner:
    image: tenure:0.1.0
    version: 0.1.0
  # With this, Tenure also installs CloudNativePG 1.29 on each plane:
  # operator:
  #   repository: <the URL of your chart repository>
  #   chart: cloudnative-pg
  #   version: <the chart version that brings 1.29>
  #   namespace: cnpg-system
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServiceClass
metadata:
  name: postgresql
spec:
  family: postgresql
---
apiVersion: services.kube-dc.com/v1alpha1
kind: ManagedServicePlan
metadata:
  name: postgresql-tenant
  annotations:
    services.kube-dc.com/postgresql-monitoring: none
spec:
  classRef:
    name: postgresql
  revision: 1
  engineVersion: '17'
  minIsolation: TenantCluster
  allowedPlacementModes: [TenantCluster]
  allowedConnectivityClasses: [tenant-native]
  requiredCapabilities: [projectObjectStore]
  allowedDeletionPolicies: [Retain, SnapshotAndDelete, Delete]
  operations:
    allowed: [Backup, RestoreToNew, ExpandStorage, RotateCredentials, Resize, Scale, MinorUpgrade]
  maxInstancesPerProject: 10
  topology:
    minInstances: 1
    maxInstances: 3
    defaultInstances: 1
  capacity:
    cpu: 1
    memory: 2Gi
    storage: 10Gi
    storageClass: standard
    maxStorage: 200Gi
    computeBounds: { minCPU: 100m, maxCPU: 4, minMemory: 256Mi, maxMemory: 16Gi }
  backup:
    enabled: true
    schedule: 0 2 * * *
    retentionDays: 14
    objectStoreSource: ProjectBucketClaim
    # Put your own here. The sandbox replaces it with its own S3 server.
    objectStoreEndpoint: https://objects.example
  support:
    responsibilityText: You look after your cluster's node capacity, its health and its network.
