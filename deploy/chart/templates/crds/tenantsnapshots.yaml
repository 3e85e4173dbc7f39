# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantsnapshots.tenure.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: tenure.dev
  scope: Namespaced
  names:
    kind: TenantSnapshot
    plural: tenantsnapshots
    singular: tenantsnapshot
    shortNames:
      - tsnap
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Claim
          type: string
          jsonPath: .spec.claimName
        - name: Tenant
          type: string
          jsonPath: .spec.tenantName
        - name: Trigger
          type: string
          jsonPath: .metadata.labels.tenure\.dev/snapshot-trigger
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Retain Until
          type: string
          jsonPath: .status.retainUntil
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                claimName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  description: The TenantClaim in this namespace to take it of.
                tenantName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  description: The Tenant to take it of. Only in Tenure's own namespace.
                retention:
                  type: string
                  maxLength: 32
                  description: How long it is kept, such as 30d. Empty means the operator's default.
                  x-kubernetes-validations:
                    - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                      message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                    - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                      messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                      message: is ambiguous; for months write 30d for each, and for minutes write m
              description: The snapshot that is wanted.
              x-kubernetes-validations:
                - rule: has(self.claimName) != has(self.tenantName)
                  message: needs either claimName or tenantName
                - rule: "has(self.claimName) ? has(oldSelf.claimName) && self.claimName == oldSelf.claimName : !has(oldSelf.claimName)"
                  fieldPath: .claimName
                  message: cannot change
                - rule: "has(self.tenantName) ? has(oldSelf.tenantName) && self.tenantName == oldSelf.tenantName : !has(oldSelf.tenantName)"
                  fieldPath: .tenantName
                  message: cannot change
            status:
              default:
                observedGeneration: -1
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Verifying
                    - Completed
                    - Skipped
                    - Failed
                  description: Only a Completed one can be restored.
                message:
                  type: string
                  description: The phase in words.
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: Why, as one word for programs.
                      message:
                        type: string
                        maxLength: 32768
                        description: Why, in words for people.
                      observedGeneration:
                        description: The metadata.generation that was judged.
                        type: integer
                        minimum: 0
                        format: int64
                      lastTransitionTime:
                        type: string
                        description: When the status last changed.
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  description: Ready, and Stalled once it has failed.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status is about.
                  format: int64
                tenantName:
                  type: string
                  description: The Tenant that it is of.
                tenantUID:
                  type: string
                  description: That Tenant's UID.
                chartVersion:
                  type: string
                  description: The version of the vCluster chart that ran.
                kubernetesVersion:
                  type: string
                  description: The version of Kubernetes that ran.
                startedAt:
                  type: string
                  description: When vCluster was asked for it.
                  format: date-time
                completedAt:
                  type: string
                  description: When it completed, failed or was skipped.
                  format: date-time
                retainUntil:
                  type: string
                  description: When it is deleted, with its data.
                  format: date-time
                archive:
                  type: object
                  properties:
                    url:
                      type: string
                      description: Where it is, as s3://<bucket>/<key>.
                    sha256:
                      description: Its digest, which a restore checks first.
                      type: string
                    bytes:
                      description: Its compressed size.
                      type: integer
                      format: int64
                    objects:
                      description: How many objects it holds.
                      type: integer
                      format: int64
                  required:
                    - url
                  description: Its data in the store, which is deleted with it.
              description: What became of it.
          required:
            - spec
          description: A TenantSnapshot is a copy of a virtual cluster's objects. It holds neither its certificates nor the data of its volumes.
