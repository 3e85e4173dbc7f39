# A snapshot of the claim in claim.yaml. It holds the cluster's objects, and not the data of its volumes.
apiVersion: tenure.dev/v1alpha1
kind: TenantSnapshot
metadata:
  name: before-migration
  namespace: payments
spec:
  claimName: dev
  retention: 30d
