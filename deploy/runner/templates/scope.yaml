# RBAC cannot limit a right to the namespaces of a prefix or the objects of a label, so this does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tenure-runner-scope
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [namespaces], operations: [CREATE, DELETE] }
      - { apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE, DELETE] }
      - { apiGroups: [''], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [UPDATE] }
      - apiGroups: [postgresql.cnpg.io, barmancloud.cnpg.io]
        apiVersions: ['*']
        resources: ['*']
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: the-runner
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:runner'
  validations:
    - expression: >-
        request.dryRun || request.kind.kind == 'Secret' ||
        (request.kind.kind == 'Namespace' ? request.name : request.namespace).startsWith('msvc-')
      reason: Forbidden
      message: the runner works only in the namespaces of instances, which begin with msvc-
    - expression: >-
        request.kind.kind != 'Secret' || [object, oldObject].all(secret, secret == null ||
        (request.operation == 'UPDATE' && request.namespace.startsWith('msvc-') &&
        secret.metadata.?labels[?'cnpg.io/userType'].orValue('') == 'app') ||
        (secret.type == 'Opaque' && ('services.kube-dc.com/binding' in secret.metadata.?labels.orValue({}) ||
        (request.namespace.startsWith('msvc-') && secret.metadata.name in ['tenure-bucket', 'tenure-restore']))))
      reason: Forbidden
      message: the runner writes only the Secrets of bindings, and instances' passwords and copies of a bucket's key
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tenure-runner-scope
spec:
  policyName: tenure-runner-scope
  validationActions: [Deny]
