# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantrestores.tenure.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: tenure.dev
  scope: Namespaced
  names:
    kind: TenantRestore
    plural: tenantrestores
    singular: tenantrestore
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Snapshot
          type: string
          jsonPath: .spec.snapshotName
        - name: Into
          type: string
          jsonPath: .spec.into
        - name: Phase
          type: string
          jsonPath: .status.phase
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
                snapshotName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  description: The TenantSnapshot in this namespace to restore.
                into:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  description: "The name of a new claim to restore it into, or of a new Tenant if the snapshot names a Tenant. Empty means in place: into the claim or Tenant that the snapshot names."
                confirm:
                  description: "For a restore in place: the value of status.confirmation, once you have read status.message."
                  type: string
                  maxLength: 64
                skipSafetySnapshot:
                  description: For a control plane that no longer starts. The restore then cannot be undone.
                  type: boolean
              required:
                - snapshotName
              description: The restore that is wanted.
              x-kubernetes-validations:
                - rule: "has(self.snapshotName) ? has(oldSelf.snapshotName) && self.snapshotName == oldSelf.snapshotName : !has(oldSelf.snapshotName)"
                  fieldPath: .snapshotName
                  message: cannot change
                - rule: "has(self.into) ? has(oldSelf.into) && self.into == oldSelf.into : !has(oldSelf.into)"
                  fieldPath: .into
                  message: cannot change
                - rule: "has(self.skipSafetySnapshot) ? has(oldSelf.skipSafetySnapshot) && self.skipSafetySnapshot == oldSelf.skipSafetySnapshot : !has(oldSelf.skipSafetySnapshot)"
                  fieldPath: .skipSafetySnapshot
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
                    - AwaitingConfirmation
                    - Creating
                    - Preparing
                    - Stopping
                    - Restoring
                    - Starting
                    - Completed
                    - Failed
                  description: The step that it is at.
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
                since:
                  type: string
                  description: When the phase, or the attempt, began.
                  format: date-time
                tenantName:
                  type: string
                  description: The Tenant that is restored.
                tenantUID:
                  type: string
                  description: That Tenant's UID.
                checkedAt:
                  type: string
                  description: When the snapshot was last read and compared with the volumes.
                  format: date-time
                volumes:
                  type: array
                  items:
                    type: string
                  description: The volume claims that are not in the snapshot. The restore deletes them, with their data.
                confirmation:
                  type: string
                  description: What spec.confirm must be. It changes with those volumes.
                archiveUrl:
                  type: string
                  description: The snapshot's data.
                isFromAnother:
                  type: boolean
                  description: Whether the snapshot is of another Tenant.
                safetySnapshotName:
                  type: string
                  description: The TenantSnapshot of the cluster as it was before.
                safetyArchiveUrl:
                  type: string
                  description: That snapshot's data.
                attempt:
                  type: integer
                  description: The number of the current restore pod.
                  format: int64
                written:
                  type: boolean
                  description: Whether the cluster's objects may have been changed.
                failure:
                  type: string
                  description: Why it is going back to how the cluster was, and will end as Failed.
              description: How far it has come. Every step goes on from here.
          required:
            - spec
          description: A TenantRestore replaces a virtual cluster's objects with those of a snapshot, which holds neither its certificates nor the data of its volumes.
