# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedserviceplans.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ManagedServicePlan
    plural: managedserviceplans
    singular: managedserviceplan
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Class
          type: string
          jsonPath: .spec.classRef.name
        - name: Disabled
          type: boolean
          jsonPath: .spec.disabled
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
                      description: Its name.
                  required:
                    - name
                  description: The ManagedServiceClass.
                revision:
                  description: Names this edition of the plan.
                  maxLength: 63
                  x-kubernetes-int-or-string: true
                engineVersion:
                  description: The version of the engine, such as 17.
                  maxLength: 63
                  x-kubernetes-int-or-string: true
                engineImage:
                  type: string
                  maxLength: 1024
                  description: The engine's image. By default, its makers' own for that version.
                allowedImages:
                  description: Further images, for MinorUpgrade.
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    maxLength: 1024
                    description: An image whose tag begins with its version.
                disabled:
                  description: Takes no new service. Those that exist go on.
                  type: boolean
                minIsolation:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The least isolation that a plane must have.
                allowedPlacementModes:
                  minItems: 1
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: Where services may run. Tenure places only TenantCluster.
                allowedConnectivityClasses:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: How applications may reach them.
                requiredCapabilities:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: What a plane must advertise.
                allowedDeletionPolicies:
                  default:
                    - Retain
                  description: What a service may have done with its data when it is deleted.
                  minItems: 1
                  maxItems: 3
                  type: array
                  items:
                    type: string
                    enum:
                      - Retain
                      - Delete
                      - SnapshotAndDelete
                maxInstancesPerProject:
                  default: 0
                  description: How many services a Project may hold; 0 is no limit.
                  type: integer
                  minimum: 0
                  format: int64
                topology:
                  type: object
                  properties:
                    minInstances:
                      default: 1
                      description: The fewest.
                      type: integer
                      minimum: 1
                      maximum: 99
                      format: int64
                    maxInstances:
                      default: 1
                      description: The most.
                      type: integer
                      minimum: 1
                      maximum: 99
                      format: int64
                    defaultInstances:
                      default: 1
                      description: For a service that does not say.
                      type: integer
                      minimum: 1
                      maximum: 99
                      format: int64
                  description: How many instances a service may have.
                  x-kubernetes-validations:
                    - rule: self.minInstances <= self.defaultInstances && self.defaultInstances <= self.maxInstances
                      message: needs minInstances <= defaultInstances <= maxInstances; each is 1 unless it is set
                capacity:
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
                      description: Storage.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                    storageClass:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The class of that storage. By default, the cluster's default.
                    maxStorage:
                      description: The most storage that a service may ask for.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                    computeBounds:
                      description: What a service may ask for in place of cpu and memory.
                      type: object
                      properties:
                        minCPU:
                          description: The least CPU.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                              messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + (string(self).matches('[0-9] *m') ? 'm' : '') : ''"
                              message: must be a quantity of zero or more, such as 4, 500m or "2.5"
                            - rule: "!string(self).matches('[kKMGTPE]i?$')"
                              messageExpression: "'is thousands of cores or more; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'm for thousandths of a core'"
                              message: is thousands of cores or more; write m for thousandths of a core
                        maxCPU:
                          description: The most CPU.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                              messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + (string(self).matches('[0-9] *m') ? 'm' : '') : ''"
                              message: must be a quantity of zero or more, such as 4, 500m or "2.5"
                            - rule: "!string(self).matches('[kKMGTPE]i?$')"
                              messageExpression: "'is thousands of cores or more; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'm for thousandths of a core'"
                              message: is thousands of cores or more; write m for thousandths of a core
                        minMemory:
                          description: The least memory.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                              messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                              message: must be a quantity of zero or more, such as 16Gi or 512Mi
                            - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                              messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                              message: is in thousandths of a byte; write Mi
                        maxMemory:
                          description: The most memory.
                          maxLength: 32
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                              messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                              message: must be a quantity of zero or more, such as 16Gi or 512Mi
                            - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                              messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                              message: is in thousandths of a byte; write Mi
                      required:
                        - minCPU
                        - maxCPU
                        - minMemory
                        - maxMemory
                  required:
                    - cpu
                    - memory
                    - storage
                  description: What each instance gets.
                operations:
                  description: The operations that may be asked for.
                  type: object
                  properties:
                    allowed:
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 63
                      description: Their types, such as Backup.
                  required:
                    - allowed
                backup:
                  type: object
                  properties:
                    enabled:
                      type: boolean
                      description: Whether services are backed up.
                    schedule:
                      type: string
                      maxLength: 128
                      description: When, as five cron fields in UTC.
                    retentionDays:
                      type: integer
                      minimum: 1
                      maximum: 3650
                      description: How long a backup is kept.
                      format: int64
                    objectStoreSource:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: "Where the bucket comes from: ProjectBucketClaim."
                    objectStoreEndpoint:
                      type: string
                      maxLength: 2048
                      description: The object store. Use the same one in all tenant-cluster plans.
                      x-kubernetes-validations:
                        - rule: self.matches('^https://[^/ @]+(/[^ ]*)?$')
                          message: must be an https:// URL, with no login in it
                    objectBucketClaimName:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The Project's claim, whose ConfigMap and Secret have this name too.
                  description: Backups.
                entitlements:
                  type: object
                  properties:
                    publicLoadBalancer:
                      type: boolean
                      description: Exposure on a public load balancer.
                    gateway:
                      type: boolean
                      description: Exposure on a Gateway.
                    managedSecretDelivery:
                      type: boolean
                      description: Delivery of credentials as ManagedSecrets.
                  description: What else services may ask for. A tenant-cluster plan may have none of it.
                support:
                  description: Who looks after what.
                  type: object
                  properties:
                    responsibilityText:
                      type: string
                      maxLength: 4096
                      description: What the tenant is responsible for.
                  required:
                    - responsibilityText
              required:
                - classRef
                - engineVersion
                - allowedPlacementModes
                - capacity
              description: What is on offer.
              x-kubernetes-validations:
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (size(self.allowedPlacementModes) == 1)"
                  fieldPath: .allowedPlacementModes
                  message: a tenant-cluster plan needs TenantCluster as its only mode
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (self.?minIsolation.orValue('') == 'TenantCluster')"
                  fieldPath: .minIsolation
                  message: a tenant-cluster plan needs TenantCluster here
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (self.?allowedConnectivityClasses.orValue([]) == ['tenant-native'])"
                  fieldPath: .allowedConnectivityClasses
                  message: a tenant-cluster plan needs [tenant-native] here
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (self.?backup.?enabled.orValue(false) && self.backup.?objectStoreSource.orValue('') == 'ProjectBucketClaim' && has(self.backup.objectStoreEndpoint))"
                  fieldPath: .backup
                  message: "a tenant-cluster plan needs enabled: true, objectStoreSource: ProjectBucketClaim and an HTTPS objectStoreEndpoint here"
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (has(self.requiredCapabilities) && 'projectObjectStore' in self.requiredCapabilities)"
                  fieldPath: .requiredCapabilities
                  message: a tenant-cluster plan needs projectObjectStore here
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (!self.?entitlements.?publicLoadBalancer.orValue(false) && !self.?entitlements.?gateway.orValue(false) && !self.?entitlements.?managedSecretDelivery.orValue(false))"
                  fieldPath: .entitlements
                  message: a tenant-cluster plan needs to do without these, since it can offer none
                - rule: "!('TenantCluster' in self.allowedPlacementModes) || (has(self.support) && self.support.responsibilityText.trim() != '')"
                  fieldPath: .support
                  message: "a tenant-cluster plan needs a responsibilityText that states the tenant's part: node capacity, cluster health and the network"
          required:
            - spec
          description: A size and a set of terms in which a class of service is offered.
