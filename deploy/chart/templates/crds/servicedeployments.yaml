# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicedeployments.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Namespaced
  names:
    kind: ServiceDeployment
    plural: servicedeployments
    singular: servicedeployment
  versions:
    - name: v1alpha1
      served: true
      storage: true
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
        - name: Revision
          type: integer
          jsonPath: .spec.revision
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
                dataPlane:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The ServiceDataPlane that it is placed on.
                serviceGeneration:
                  type: integer
                  description: The generation of the service that was admitted last.
                  format: int64
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                    - SnapshotAndDelete
                  description: The policy that was admitted with it.
                revision:
                  type: integer
                  minimum: 1
                  description: Counts the changes of the instance.
                  format: int64
                instance:
                  type: object
                  properties:
                    family:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The family whose adapter runs it.
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The name of the service.
                    engineVersion:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The version of the engine.
                    image:
                      type: string
                      maxLength: 1024
                      description: The engine's image. Without it, the instance keeps the one that it has.
                    instances:
                      type: integer
                      minimum: 1
                      description: How many instances.
                      format: int64
                    cpu:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The CPU of each.
                    memory:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The memory of each.
                    storage:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The storage of each.
                    storageClass:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The class of that storage.
                    database:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The first database.
                    owner:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its owner.
                    backup:
                      type: object
                      properties:
                        schedule:
                          description: When, as five cron fields in UTC.
                          type: string
                          maxLength: 128
                        retentionDays:
                          description: How long a backup is kept.
                          type: integer
                          format: int64
                        endpoint:
                          description: The object store.
                          type: string
                          maxLength: 2048
                        claim:
                          type: string
                          minLength: 1
                          maxLength: 253
                          description: The Project's bucket claim.
                        method:
                          description: Moves its backups to the engine operator's plugin.
                          type: string
                          enum:
                            - Plugin
                      description: The backups that are asked for.
                    restored:
                      description: It starts from a backup, and never as an empty database.
                      type: boolean
                  required:
                    - family
                    - name
                    - engineVersion
                    - instances
                    - cpu
                    - memory
                    - storage
                    - storageClass
                    - database
                    - owner
                    - backup
                  description: What is to run. Its size and version are the plan's at the time of placement.
                baseline:
                  description: What an edit of the service is judged against.
                  type: object
                  properties:
                    instances:
                      type: integer
                      description: The number in the service's spec, which applies again only when it changes.
                      format: int64
                    backup:
                      type: object
                      properties:
                        schedule:
                          description: When, as five cron fields in UTC.
                          type: string
                          maxLength: 128
                        retentionDays:
                          description: How long a backup is kept.
                          type: integer
                          format: int64
                      description: The plan's terms at placement.
                    spread:
                      type: boolean
                      description: Whether each of its instances needs a node of its own.
                expansion:
                  description: A change that an operation has asked for, and that is not in a revision yet.
                  type: object
                  properties:
                    operation:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The UID of the ServiceOperation.
                    size:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The storage that each instance is to have.
                    cpu:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The CPU of each.
                    memory:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The memory of each.
                    instances:
                      type: integer
                      minimum: 1
                      description: How many instances.
                      format: int64
                    image:
                      type: string
                      maxLength: 1024
                      description: The engine's image. Without it, the instance keeps the one that it has.
                    refusal:
                      description: Why it cannot be reserved.
                      type: string
                      maxLength: 1024
                  required:
                    - operation
                signedRevision:
                  description: The JWS that was last sent to the cluster.
                  type: string
              required:
                - project
                - service
                - dataPlane
                - serviceGeneration
                - deletionPolicy
                - revision
                - instance
              description: The placement.
          required:
            - spec
          description: The hub's record of one placement that it still manages.
