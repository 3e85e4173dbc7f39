# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceoperations.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceOperation
    plural: serviceoperations
    singular: serviceoperation
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Service
          type: string
          jsonPath: .spec.serviceRef.name
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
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
                serviceRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the ManagedService.
                  required:
                    - name
                  description: The service, in this Project; for a restore, the source.
                serviceUID:
                  type: string
                  maxLength: 36
                  description: The service's UID. By default, that of the service that has the name.
                  x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                      message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                type:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: Backup, RestoreToNew, ExpandStorage, RotateCredentials, Resize, Scale, MinorUpgrade. Any other is rejected.
                idempotencyKey:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: Operations of one service that share this have one effect.
                parameters:
                  description: What the type needs.
                  type: object
                  properties:
                    size:
                      description: "For ExpandStorage: the storage of each instance."
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                    cpu:
                      description: "For Resize: the CPU of each instance."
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
                      description: "For Resize: the memory of each instance."
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                    instances:
                      description: "For Scale: how many instances."
                      type: integer
                      format: int64
                    imageName:
                      type: string
                      maxLength: 1024
                      description: "For MinorUpgrade: one of the plan's images."
                    role:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: "For RotateCredentials: owner, which is the default."
                  x-kubernetes-preserve-unknown-fields: true
                restore:
                  type: object
                  properties:
                    backupRef:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: Its name.
                        uid:
                          type: string
                          maxLength: 36
                          description: Its UID.
                          x-kubernetes-validations:
                            - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                              message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                      required:
                        - name
                      description: The ServiceBackup, in this Project.
                    targetTime:
                      type: string
                      maxLength: 64
                      description: The moment after the backup to restore. By default, the end of the backup.
                      x-kubernetes-validations:
                        - rule: self.matches('^ *([0-9]{4}-[0-9]{2}-[0-9]{2})[Tt ]([0-9]{2}:[0-9]{2}:[0-9]{2})([.][0-9]+)? *([Zz]|UTC|[-+][0-9]{2}(:?[0-9]{2})?) *$')
                          message: must be a time with its zone, such as 2027-01-05T09:30:00Z
                    latest:
                      description: Restores all that was archived after the backup too.
                      type: boolean
                    target:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: Its name, which no service may have yet.
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')
                              message: "the name becomes part of host names: at most 63 lower-case letters, digits and hyphens, beginning with a letter"
                        planRef:
                          description: Its plan. By default, the source's.
                          type: object
                          properties:
                            name:
                              type: string
                              minLength: 1
                              maxLength: 253
                              description: The name of the ManagedServicePlan.
                          required:
                            - name
                        placement:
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
                          description: Where it runs.
                          x-kubernetes-validations:
                            - rule: "!has(self.dataPlaneRef)"
                              message: dataPlaneRef is not supported on tenant clusters; name the cluster in clusterRef
                            - rule: "!has(self.siteSelector)"
                              message: site selectors are not supported on tenant clusters; name the cluster in clusterRef
                        connectivity:
                          description: How applications reach it.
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
                      required:
                        - name
                      description: The ManagedService that is created.
                  required:
                    - backupRef
                    - target
                  description: For RestoreToNew.
                execution:
                  description: When it may start.
                  type: object
                  properties:
                    window:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Immediate. No plan has a maintenance window.
              required:
                - serviceRef
                - type
              description: What is asked for. It cannot change.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: cannot change; create another operation
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Rejected
                    - Failed
                    - Cancelled
                  description: The last four are final. One that is Rejected or Cancelled has changed nothing.
                reason:
                  type: string
                  description: Why, as one word for programs.
                message:
                  type: string
                  description: Why, in words for people.
                serviceUID:
                  type: string
                  description: The one service that it is about.
                backupRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its name.
                    uid:
                      type: string
                      maxLength: 36
                      description: Its UID.
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                          message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                  required:
                    - name
                    - uid
                  description: The ServiceBackup that it takes, or restores.
                targetRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its name.
                    uid:
                      type: string
                      maxLength: 36
                      description: Its UID.
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                          message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                  required:
                    - name
                    - uid
                  description: The ManagedService that it has created.
                completedAt:
                  type: string
                  description: When it reached a final phase.
                  format: date-time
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
                  description: Succeeded, which says what is awaited or what went wrong.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
              description: How far it has come.
          required:
            - spec
          description: One action on a service, such as a backup, a restore or a change of its size.
