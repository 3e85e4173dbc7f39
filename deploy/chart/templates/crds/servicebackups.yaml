# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicebackups.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceBackup
    plural: servicebackups
    singular: servicebackup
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
        - name: Origin
          type: string
          jsonPath: .spec.origin
        - name: Phase
          type: string
          jsonPath: .status.backup.phase
        - name: Retain until
          type: string
          jsonPath: .status.recovery.retainUntil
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
                      description: Its name.
                  required:
                    - name
                  description: The ManagedService that was backed up.
                serviceUID:
                  type: string
                  maxLength: 36
                  description: That service's UID.
                  x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                      message: must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it
                origin:
                  type: string
                  enum:
                    - Manual
                    - Scheduled
                    - Final
                  description: Asked for, taken on the schedule, or taken before the service was destroyed.
                dataPlane:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The ServiceDataPlane on which it was taken.
                engineBackup:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The name of the engine's own object, in the instance's namespace.
              required:
                - serviceRef
                - serviceUID
                - origin
                - dataPlane
              description: What was backed up. It cannot change.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: is a record, and cannot change
            status:
              type: object
              properties:
                backup:
                  type: object
                  properties:
                    phase:
                      type: string
                      enum:
                        - Pending
                        - Running
                        - Completed
                        - Failed
                      description: The last two are final.
                    id:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its ID in the object store.
                    startedAt:
                      type: string
                      description: When it started.
                      format: date-time
                    completedAt:
                      type: string
                      description: When it completed or failed.
                      format: date-time
                    message:
                      description: Why it failed.
                      type: string
                      maxLength: 1024
                  required:
                    - phase
                  description: What the tenant's cluster says of it.
                recovery:
                  type: object
                  properties:
                    retainUntil:
                      type: string
                      description: When this record is collected.
                      format: date-time
                    plan:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The service's plan.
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
                  required:
                    - retainUntil
                    - plan
                    - binding
                    - archive
                  description: What a restore needs.
              description: What the hub last observed.
          required:
            - spec
          description: The hub's record of one backup. It outlives its service, until its retention ends.
