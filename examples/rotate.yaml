apiVersion: services.kube-dc.com/v1alpha1
kind: ServiceOperation
metadata:
  name: orders-rotate
  namespace: acme
spec:
  serviceRef:
    name: orders
  type: RotateCredentials
