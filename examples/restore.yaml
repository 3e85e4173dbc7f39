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
    # To go on from the backup to a later moment:
    # targetTime: '2027-01-05T09:30:00Z'
    target:
      name: orders-copy
      placement:
        clusterRef:
          name: prod
