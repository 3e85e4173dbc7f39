# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicedataplanes.services.kube-dc.com
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: services.kube-dc.com
  scope: Cluster
  names:
    kind: ServiceDataPlane
    plural: servicedataplanes
    singular: servicedataplane
    shortNames:
      - sdp
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Project
          type: string
          jsonPath: .spec.source.namespace
        - name: Cluster
          type: string
          jsonPath: .spec.source.name
        - name: Ready
          type: boolean
          jsonPath: .status.ready
        - name: Phase
          type: string
          jsonPath: .status.registration.phase
        - name: Reason
          type: string
          jsonPath: .status.registration.reason
        - name: Gen
          type: integer
          jsonPath: .status.registration.generation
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
                source:
                  type: object
                  properties:
                    kind:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its kind.
                    namespace:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its Project.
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
                    - kind
                    - namespace
                    - name
                    - uid
                  description: The cluster that this plane is. Reserved to operators.
                providerProfileRef:
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: Its name.
                  required:
                    - name
                  description: The ProviderProfile of the cluster's provider.
                isolation:
                  type: string
                  enum:
                    - TenantCluster
                  description: How services here are kept apart from those of others.
                connectivity:
                  type: string
                  enum:
                    - tenant-native
                  description: How applications reach services here.
                allowedProjects:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: The source's Project. An operator empties it to stop new placements.
                families:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: The service families that may be placed here.
                storageBudgets:
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    properties:
                      storageClass:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: The class.
                      budget:
                        description: The most that services may claim of it.
                        maxLength: 32
                        x-kubernetes-int-or-string: true
                        pattern: ^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        minimum: 0
                    required:
                      - storageClass
                  description: Copied from the ProviderProfile. Once one class has a budget, the others' is zero.
                declareLost:
                  type: string
                  maxLength: 1024
                  description: Why the plane is lost; setting it ends the registration. Reserved to operators.
                  x-kubernetes-validations:
                    - rule: self == '' || self.trim() != ''
                      message: must give a reason in words
                abandonRemoteRelease:
                  type: string
                  maxLength: 1024
                  description: Why the remote release is given up; setting it ends it. Reserved to operators.
                  x-kubernetes-validations:
                    - rule: self == '' || self.trim() != ''
                      message: must give a reason in words
              description: What the plane is, as the registrar has worked it out.
              x-kubernetes-validations:
                - rule: "!has(self.source) || !has(self.allowedProjects) || self.allowedProjects.all(it, it == self.source.__namespace__)"
                  fieldPath: .allowedProjects
                  message: a tenant cluster cannot be shared with other Projects
            status:
              default:
                conditions:
                  - type: Reconciling
                    status: "True"
                    reason: Bootstrapping
                    message: its workflow has not written a status yet
                    lastTransitionTime: "1970-01-01T00:00:00Z"
              type: object
              properties:
                ready:
                  type: boolean
                  description: Whether the plane is fit to run services.
                capabilities:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: What plans may require of it.
                readyFamilies:
                  maxItems: 64
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                  description: The families whose engine's operator admits an instance.
                instances:
                  type: object
                  additionalProperties:
                    type: string
                  description: For each instance, a digest that changes with the runner's record of it.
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
                  description: One for each check of the plane, and Reconciling and Stalled while they are true.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                registration:
                  type: object
                  properties:
                    phase:
                      type: string
                      enum:
                        - Bootstrapping
                        - Active
                        - Suspended
                        - Revoking
                        - RetiringHeld
                        - Retired
                        - PlaneLost
                      description: Where the registration is in its life. Only Active takes new work.
                    reason:
                      type: string
                      description: Why, as one word for programs.
                    message:
                      type: string
                      description: Why, in words for people.
                    generation:
                      type: integer
                      minimum: 1
                      description: Counts the registrations of this cluster. It never goes back.
                      format: int64
                    grantRef:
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
                      description: The grant that this registration depends on.
                    grantWatermark:
                      type: string
                      description: Only a grant that was created after this can reinstate the plane or register it again.
                      format: date-time
                    grantWatermarkUIDs:
                      type: array
                      items:
                        type: string
                      description: The grants of the watermark's own second, which are not after it.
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
                    revocation:
                      type: object
                      properties:
                        cause:
                          type: string
                          description: How consent was withdrawn.
                        deadline:
                          type: string
                          description: When the plane retires.
                          format: date-time
                      required:
                        - cause
                        - deadline
                      description: The grace after a withdrawal.
                    retirement:
                      type: object
                      properties:
                        cause:
                          type: string
                          description: Why it ends.
                        since:
                          type: string
                          description: When it began to retire.
                          format: date-time
                      required:
                        - cause
                        - since
                      description: The end of the registration.
                    installedOn:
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
                      description: The cluster that has been given the runner's trust and guard, if any has.
                    terminalAt:
                      type: string
                      description: When it became Retired or PlaneLost. Collection counts from here.
                      format: date-time
                    remoteRelease:
                      type: object
                      properties:
                        state:
                          type: string
                          enum:
                            - NotStarted
                            - Pending
                            - Released
                            - Superseded
                            - IncarnationGone
                            - Abandoned
                          description: Pending is retried until it ends in one of the last four.
                        remaining:
                          description: The objects that are still on the cluster.
                          type: array
                          items:
                            type: string
                        lastError:
                          description: Why the last attempt failed.
                          type: string
                      required:
                        - state
                      description: The removal of the runner's trust and guard from the cluster, after the registration has ended.
                  required:
                    - phase
                    - generation
                  description: The cluster's registration.
              description: What the hub last observed.
          required:
            - spec
          description: A tenant's cluster, registered to run managed services. It is named dp-<UID of its source>.
          x-kubernetes-validations:
            - rule: self.?status.?registration.?generation.orValue(0) >= oldSelf.?status.?registration.?generation.orValue(0)
              message: status.registration.generation never goes back, since runners refuse work of an earlier one
