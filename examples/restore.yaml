apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceOperation
metadata:
  name: orders-restore
  namespace: acme
spec:
  serviceRef:
    name: orders
  type: RestoreToNew
  restore:
    backupRef:
      # A name from: kubectl get servicebackups -n acme
      name: BACKUP_NAME
    target:
      name: orders-copy
      placement:
        clusterRef:
          name: prod
