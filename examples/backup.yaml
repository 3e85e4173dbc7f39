apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceOperation
metadata:
  name: orders-backup
  namespace: acme
spec:
  serviceRef:
    name: orders
  type: Backup
  idempotencyKey: first-backup
