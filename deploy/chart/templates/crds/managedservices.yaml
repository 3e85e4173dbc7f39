# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedservices.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ManagedService
    plural: managedservices
    singular: managedservice
    shortNames:
      - msvc
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Plan
          type: string
          jsonPath: .spec.planRef.name
        - name: Cluster
          type: string
          jsonPath: .spec.placement.clusterRef.name
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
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
                classRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the ManagedServiceClass.
                  required:
                    - name
                  description: The kind of service. It cannot change.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot change; create another service
                planRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the ManagedServicePlan.
                  required:
                    - name
                  description: Its size and terms. It cannot change.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot change; create another service
                placement:
                  default:
                    mode: TenantCluster
                  description: Where it runs. It cannot change.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot change; create another service
                    - rule: "!has(self.dataPlaneRef)"
                      message: dataPlaneRef is not supported on tenant clusters; name the cluster in clusterRef
                    - rule: "!has(self.siteSelector)"
                      message: site selectors are not supported on tenant clusters; name the cluster in clusterRef
                  type: object
                  properties:
                    mode:
                      default: TenantCluster
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: TenantCluster, which is the only one that Tenure places.
                    clusterRef:
                      description: The cluster. It may be left out while the Project has one plane.
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: The name of the cluster.
                        kind:
                          description: Its kind; by default, KdcCluster.
                          type: string
                          enum:
                            - KdcCluster
                            - Tenant
                      required:
                        - name
                    dataPlaneRef:
                      type: object
                      description: "Not supported: a plane by its own name."
                      x-kubernetes-preserve-unknown-fields: true
                    siteSelector:
                      type: object
                      description: "Not supported: a selector of sites."
                      x-kubernetes-preserve-unknown-fields: true
                connectivity:
                  default:
                    classRef:
                      name: tenant-native
                  description: How applications reach it. It cannot change.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot change; create another service
                  type: object
                  properties:
                    classRef:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: "The name of the class: tenant-native."
                      required:
                        - name
                      description: The class of connectivity.
                  required:
                    - classRef
                deletionPolicy:
                  default: Retain
                  description: What becomes of its data when it is deleted.
                  type: string
                  enum:
                    - Retain
                    - Delete
                    - SnapshotAndDelete
                deletionProtection:
                  description: Refuses its deletion, unless its Project is terminating.
                  type: boolean
                engineVersion:
                  description: The plan's major version, or a release of it that the plan has an image for.
                  maxLength: 63
                  x-kubernetes-int-or-string: true
                topology:
                  description: Its shape.
                  type: object
                  properties:
                    instances:
                      description: How many instances; by default, the plan's number.
                      type: integer
                      format: int64
                compute:
                  description: What each instance starts with; by default, the plan's. The operation Resize changes it.
                  type: object
                  properties:
                    cpu:
                      description: CPU.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + (string(self).matches('[0-9] *m') ? 'm' : '') : ''"
                          message: must be a quantity of zero or more, such as 4, 500m or "2.5"
                        - rule: "!string(self).matches('[kKMGTPE]i?$')"
                          messageExpression: "'is thousands of cores or more; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'm for thousandths of a core'"
                          message: is thousands of cores or more; write m for thousandths of a core
                    memory:
                      description: Memory.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                storage:
                  description: The volume that each instance starts with; by default, the plan's. ExpandStorage grows it.
                  type: object
                  properties:
                    size:
                      description: Its size.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                    class:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The plan's storage class.
                parameters:
                  description: "For PostgreSQL: database, owner and backup."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maintenance:
                  description: When edits are applied.
                  type: object
                  properties:
                    applyImmediately:
                      description: No plan has a window, so every edit is.
                      type: boolean
                retry:
                  type: object
                  description: "Not supported: a retry on request."
                  x-kubernetes-preserve-unknown-fields: true
                restoreFrom:
                  type: object
                  description: "Not supported: a backup to start from."
                  x-kubernetes-preserve-unknown-fields: true
                credentialInputs:
                  description: Not supported.
                  type: array
                  items:
                    type: object
                    description: "Not supported: a credential input."
                    x-kubernetes-preserve-unknown-fields: true
                executionProfileRef:
                  type: object
                  description: "Not supported: an execution profile."
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - classRef
                - planRef
              description: What is asked for.
              x-kubernetes-validations:
                - rule: "!has(self.credentialInputs)"
                  message: credential inputs are not supported on tenant clusters; use a ServiceBinding for the engine's own credential
                - rule: "!has(self.executionProfileRef)"
                  message: execution profiles are not supported on tenant clusters
                - rule: "!has(self.retry)"
                  message: spec.retry is not supported, since a change that fails is retried by itself
                - rule: "!has(self.restoreFrom)"
                  message: spec.restoreFrom is not supported; create a ServiceOperation of type RestoreToNew
                - rule: "has(self.engineVersion) ? has(oldSelf.engineVersion) && self.engineVersion == oldSelf.engineVersion : !has(oldSelf.engineVersion)"
                  fieldPath: .engineVersion
                  message: cannot change; use the operation MinorUpgrade, Resize or ExpandStorage
                - rule: "has(self.compute) ? has(oldSelf.compute) && self.compute == oldSelf.compute : !has(oldSelf.compute)"
                  fieldPath: .compute
                  message: cannot change; use the operation MinorUpgrade, Resize or ExpandStorage
                - rule: "has(self.storage) ? has(oldSelf.storage) && self.storage == oldSelf.storage : !has(oldSelf.storage)"
                  fieldPath: .storage
                  message: cannot change; use the operation MinorUpgrade, Resize or ExpandStorage
            status:
              default:
                observedGeneration: -1
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Rejected
                    - Placing
                    - Provisioning
                    - Ready
                    - Degraded
                    - Failed
                    - Deleting
                    - Retained
                  description: Its status, in one word.
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this is about.
                  format: int64
                dataPlane:
                  type: string
                  description: The ServiceDataPlane that it was placed on.
                instanceNamespace:
                  type: string
                  description: Its namespace on the cluster.
                endpoints:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: What a binding calls it.
                      addresses:
                        type: array
                        items:
                          type: object
                          properties:
                            host:
                              type: string
                              description: Its host name.
                            port:
                              type: integer
                              description: Its port.
                              format: int64
                          required:
                            - host
                            - port
                        description: Where it is.
                    required:
                      - name
                      - addresses
                  description: How applications on its cluster reach it.
                effectiveConfiguration:
                  type: object
                  properties:
                    instances:
                      type: integer
                      description: How many instances.
                      format: int64
                    cpu:
                      type: string
                      description: The CPU of each.
                    memory:
                      type: string
                      description: The memory of each.
                    storage:
                      type: string
                      description: The storage of each.
                    imageName:
                      description: The engine's image, if the hub has recorded one.
                      type: string
                    backupSchedule:
                      type: string
                      description: When it is backed up, as five cron fields in UTC.
                    retentionDays:
                      type: integer
                      description: How long a backup is kept.
                      format: int64
                  required:
                    - instances
                    - cpu
                    - memory
                    - storage
                    - backupSchedule
                    - retentionDays
                  description: Its latest revision, with all that operations have changed.
                lastBackup:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The ServiceBackup.
                    completedAt:
                      type: string
                      description: When it completed.
                      format: date-time
                  required:
                    - name
                    - completedAt
                  description: Its latest backup that has completed.
                recoveryWindow:
                  type: object
                  properties:
                    earliest:
                      type: string
                      description: Just after its oldest backup.
                      format: date-time
                    latest:
                      type: string
                      description: Its log is known to be archived up to this time. Later times can be restored once it is archived.
                      format: date-time
                  required:
                    - earliest
                    - latest
                  description: The times that it can be restored to.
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
                  description: Accepted, Placed, Ready and BackupReady, and Stalled while that is true.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
              description: What the hub last observed.
          required:
            - spec
          description: A service, such as a PostgreSQL database, that runs on the Project's own cluster.
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')
              message: "the name becomes part of host names: at most 63 lower-case letters, digits and hyphens, beginning with a letter"
