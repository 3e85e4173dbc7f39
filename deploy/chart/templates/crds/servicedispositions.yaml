# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicedispositions.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceDisposition
    plural: servicedispositions
    singular: servicedisposition
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Project
          type: string
          jsonPath: .spec.project
        - name: Service
          type: string
          jsonPath: .spec.service.name
        - name: Plane
          type: string
          jsonPath: .spec.dataPlane
        - name: Outcome
          type: string
          jsonPath: .status.outcome
        - name: Resolution
          type: string
          jsonPath: .status.resolution.kind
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
                project:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The service's Project.
                service:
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
                  description: The ManagedService.
                placement:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The ServiceDeployment that manages it, while one does.
                plan:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The plan in which it holds a slot.
                dataPlane:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The ServiceDataPlane that it was placed on.
                generation:
                  type: integer
                  minimum: 1
                  description: The generation of that plane's registration.
                  format: int64
                binding:
                  type: object
                  properties:
                    clusterUID:
                      type: string
                      maxLength: 36
                      description: The UID of the Cluster API Cluster, or of the Tenant.
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                          message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                    controlPlaneUID:
                      type: string
                      maxLength: 36
                      description: The UID of the TenantControlPlane, or of the Tenant's namespace.
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                          message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                    hostNamespace:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the Tenant's namespace.
                    kubeSystemUID:
                      type: string
                      maxLength: 36
                      description: The UID of the cluster's kube-system namespace, once it has been read.
                      x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                          message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                  required:
                    - clusterUID
                    - controlPlaneUID
                  description: The one incarnation of the cluster that this is about.
                instanceNamespace:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: Its namespace on the cluster.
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
                      description: The class of that storage.
                  description: What was reserved for it on the plane.
              required:
                - project
                - service
                - placement
                - plan
                - dataPlane
                - generation
                - binding
                - instanceNamespace
                - capacity
              description: The placement, as it was committed. It cannot change.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: is a record, and cannot change
            status:
              type: object
              properties:
                outcome:
                  type: string
                  enum:
                    - Active
                    - Withdrawn
                    - Destroyed
                    - SourceDestroyed
                    - Retained
                    - RemoteOutcomeUnknown
                  description: Active, Retained and RemoteOutcomeUnknown hold the name, the plan slot and the capacity.
                outcomeAt:
                  type: string
                  description: When the outcome was reached.
                  format: date-time
                dispatchedAt:
                  type: string
                  description: When the hub first set out to send it to the cluster. Without this, nothing was sent.
                  format: date-time
                appliedAt:
                  type: string
                  description: When the runner was first observed to have applied it.
                  format: date-time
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
                      description: The class of that storage.
                  description: What is reserved for it now, if a revision has changed that.
                archive:
                  type: object
                  properties:
                    endpoint:
                      type: string
                      maxLength: 2048
                      description: The object store.
                    bucket:
                      type: string
                      maxLength: 255
                      description: The Project's bucket.
                    claim:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The claim that provides it, unless that is db-backups.
                    path:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The place in it, which derives from the service's UID.
                    retentionDays:
                      type: integer
                      minimum: 1
                      description: How long a backup is kept.
                      format: int64
                    family:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The family of the service.
                    engineVersion:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The version of its engine.
                    database:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its first database.
                    owner:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: That database's owner.
                    storage:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The storage of each of its instances.
                  required:
                    - endpoint
                    - bucket
                    - path
                    - retentionDays
                    - family
                    - engineVersion
                    - database
                    - owner
                    - storage
                  description: Where an instance's backups go, and what they are of.
                bucketChangedAt:
                  type: string
                  description: When its backups last moved to another bucket.
                  format: date-time
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                    - SnapshotAndDelete
                  description: "For Retained: the policy under which its end began."
                namespaceRelease:
                  type: object
                  properties:
                    state:
                      type: string
                      enum:
                        - Pending
                        - Released
                        - Skipped
                      description: The last two are final.
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Why, as one word for programs.
                    message:
                      type: string
                      maxLength: 1024
                      description: Why, in words for people.
                  required:
                    - state
                    - reason
                    - message
                  description: "For Retained: the lifting of the backup guard from the instance's namespace."
                resolution:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - ConfirmedDestroyed
                        - AcceptedUnresolved
                      description: The data is known to be gone, or may still exist.
                    actor:
                      type: string
                      maxLength: 1024
                      description: Who decided.
                      x-kubernetes-validations:
                        - rule: self.trim() != ''
                          message: must not be blank
                    reason:
                      type: string
                      maxLength: 1024
                      description: On what evidence.
                      x-kubernetes-validations:
                        - rule: self.trim() != ''
                          message: must not be blank
                    at:
                      type: string
                      description: When.
                      format: date-time
                  required:
                    - kind
                    - actor
                    - reason
                    - at
                  description: An operator's decision to release what is held. It is set once, and freezes the outcome.
              description: What became of the instance.
          required:
            - spec
          description: The record of one placement on a tenant's cluster, and of what became of it.
          x-kubernetes-validations:
            - rule: "!oldSelf.?status.?resolution.hasValue() || (has(self.status) && (has(oldSelf.status.resolution) ? has(self.status.resolution) && self.status.resolution == oldSelf.status.resolution : !has(self.status.resolution)) && (has(oldSelf.status.outcome) ? has(self.status.outcome) && self.status.outcome == oldSelf.status.outcome : !has(self.status.outcome)) && (has(oldSelf.status.outcomeAt) ? has(self.status.outcomeAt) && self.status.outcomeAt == oldSelf.status.outcomeAt : !has(self.status.outcomeAt)))"
              message: a resolution is set once, and freezes the outcome
            - rule: "!self.?status.?resolution.hasValue() || self.status.?outcome.orValue('Active') != 'Active'"
              message: an Active disposition cannot be resolved; delete its service, or declare its plane lost
