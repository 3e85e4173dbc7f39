# What an ObjectBucketClaim named db-backups would create. The sandbox has no bucket provisioner.
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-backups
  namespace: acme
data:
  BUCKET_NAME: acme-db-backups
---
apiVersion: v1
kind: Secret
metadata:
  name: db-backups
  namespace: acme
stringData:
  AWS_ACCESS_KEY_ID: example
  AWS_SECRET_ACCESS_KEY: not-a-real-key
