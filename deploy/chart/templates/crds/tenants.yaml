# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.kubespaces.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: kubespaces.io
  scope: Cluster
  names:
    kind: Tenant
    plural: tenants
    singular: tenant
    shortNames:
      - ten
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Owner
          type: string
          jsonPath: .spec.owner
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: API
          type: string
          jsonPath: .status.apiServerUrl
        - name: Class
          type: string
          jsonPath: .status.className
        - name: Chart
          type: string
          jsonPath: .status.chartVersion
        - name: Kubernetes
          type: string
          jsonPath: .status.kubernetesVersion
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .spec.owner
        - jsonPath: .spec.className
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
                owner:
                  type: string
                  minLength: 1
                  description: Who the tenant belongs to, such as an email address. Only recorded.
                className:
                  description: The TenantClass that gives it defaults and limits.
                  type: string
                  maxLength: 253
                claimRef:
                  description: The TenantClaim that it belongs to, whose spec overwrites this one. Tenure sets it.
                  type: object
                  properties:
                    namespace:
                      type: string
                      description: The claim's namespace.
                    name:
                      type: string
                      description: The claim's name.
                    namespaceUID:
                      type: string
                      description: Only a claim in the namespace with this UID can bind it.
                    releasedAt:
                      type: string
                      description: When the claim was deleted. The tenant expires then.
                      format: date-time
                  required:
                    - namespace
                    - name
                    - namespaceUID
                targetNamespace:
                  type: string
                  maxLength: 63
                  description: The host namespace that holds the virtual cluster, and is deleted with the Tenant. Empty means kubespaces-tenant-<name>. It cannot change.
                  x-kubernetes-validations:
                    - rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')
                      message: "must be a namespace name: lower-case letters, digits and inner hyphens"
                    - rule: '!(self in ["default","kube-system","kube-public","kube-node-lease"])'
                      message: belongs to the cluster, and cannot be handed over to a tenant
                displayName:
                  description: A name for people to read. Only recorded.
                  type: string
                resources:
                  description: The quota on all that the tenant runs, its control plane and CoreDNS included. What is empty has its class's default, or no limit.
                  type: object
                  properties:
                    cpu:
                      description: CPU for requests and for limits, such as 4, 2500m or "2.5". An idle tenant takes 2.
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
                      description: Memory for requests and for limits, such as 8Gi. An idle tenant takes 4266Mi.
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
                      description: The total size of volume claims, such as 20Gi. An idle tenant takes 5Gi.
                      maxLength: 32
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : (self == '' || self.matches('^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$'))"
                          messageExpression: "string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? 'is not a quantity; write ' + string(self).find('[0-9]+([.][0-9]+)?') + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''"
                          message: must be a quantity of zero or more, such as 16Gi or 512Mi
                        - rule: "!string(self).matches('^[0-9.]{1,6}m$')"
                          messageExpression: "'is in thousandths of a byte; write ' + string(self).find('[0-9]+([.][0-9]+)?') + 'Mi'"
                          message: is in thousandths of a byte; write Mi
                vcluster:
                  description: How the virtual cluster is installed.
                  type: object
                  properties:
                    version:
                      type: string
                      maxLength: 128
                      description: The version of the vCluster chart, with or without a leading v. Empty means the operator's default.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^([-\s,|<>=~^v]|[0-9x*]+([.][0-9x*]+){0,2}([-+][0-9a-z.+-]+)?)*$')
                          message: must be a chart version such as 0.35.2, or a range such as 0.35.x
                    kubernetesVersion:
                      type: string
                      maxLength: 256
                      description: The Kubernetes version inside, such as 1.32.1 or v1.32.1. Empty means the chart's default.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*(v?[0-9]+[.][0-9]+[.][0-9]+([-_][\w.-]+)?(@sha256:[0-9a-f]+)?)?\s*$')
                          message: must be a full version with its patch number, such as 1.32.1, since it becomes an image tag
                    valuesOverrides:
                      description: "Chart values, merged over the operator's: maps merge, lists replace, these win. They can switch isolation off, so the operator's policy may warn of some, or refuse them."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                members:
                  description: Who may use tenure tenant login.
                  maxItems: 200
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - User
                          - Group
                        description: A ServiceAccount is the User system:serviceaccount:<namespace>:<name>.
                      name:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: As the host cluster knows it; kubectl auth whoami shows that.
                      role:
                        type: string
                        enum:
                          - admin
                          - edit
                          - view
                        description: What they may do inside. Someone who is listed twice has the higher role.
                    required:
                      - kind
                      - name
                      - role
                isolation:
                  description: How the tenant is kept from the host and its neighbours. The operator's floor applies where that is stricter. Only an operator can loosen it.
                  type: object
                  properties:
                    podSecurity:
                      type: string
                      enum:
                        - ""
                        - privileged
                        - baseline
                      description: The Pod Security level of its pods on the host. With privileged, a pod can take over its node.
                    network:
                      type: string
                      enum:
                        - ""
                        - Open
                        - Isolated
                      description: Isolated keeps its pods from other namespaces and private addresses, and others from its pods. It also allows no load balancer or node port.
                deletionProtection:
                  description: While true, the Tenant cannot be deleted and does not expire.
                  type: boolean
                sleep:
                  description: While true, its control plane and its pods are stopped. Its volumes are kept.
                  type: boolean
                sleepSchedule:
                  type: object
                  properties:
                    sleep:
                      type: string
                      maxLength: 128
                      description: When it goes to sleep, as five cron fields.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?(,([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?)*\s+([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?(,([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?(,([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?)*\s+([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?)*\s*$')
                          message: 'must be five cron fields, such as "0 20 * * mon-fri": minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7'
                    wake:
                      type: string
                      maxLength: 128
                      description: When it wakes, as five cron fields.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?(,([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?)*\s+([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?(,([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?(,([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?)*\s+([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?)*\s*$')
                          message: 'must be five cron fields, such as "0 20 * * mon-fri": minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7'
                    timeZone:
                      description: Such as Europe/Berlin. Empty means UTC.
                      type: string
                      maxLength: 64
                    awakeUntil:
                      type: string
                      description: The schedule does not put it to sleep before this time.
                      format: date-time
                  description: It sleeps from each time of sleep to the next time of wake. awakeUntil alone applies to its class's schedule.
                  x-kubernetes-validations:
                    - rule: "has(self.sleep) ? has(self.wake) : !has(self.wake) && !has(self.timeZone) && has(self.awakeUntil)"
                      message: needs both sleep and wake
                expiresAfter:
                  type: string
                  maxLength: 32
                  description: How long after its creation it expires, such as 72h or 30d. It then sleeps for a grace period, and is deleted with its data unless this is raised. Empty means its class's default, or never.
                  x-kubernetes-validations:
                    - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                      message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                    - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                      messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                      message: is ambiguous; for months write 30d for each, and for minutes write m
                snapshots:
                  description: Regular snapshots of the cluster's objects. They hold neither its certificates nor the data of its volumes.
                  type: object
                  properties:
                    schedule:
                      type: string
                      maxLength: 128
                      description: When, as five cron fields with a single minute, so at most once an hour.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?(,([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?)*\s+([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?(,([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?(,([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?)*\s+([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?)*\s*$')
                          message: 'must be five cron fields, such as "0 20 * * mon-fri": minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7'
                    timeZone:
                      description: Such as Europe/Berlin. Empty means UTC.
                      type: string
                      maxLength: 64
                    retention:
                      type: string
                      maxLength: 32
                      description: How long each is kept, such as 30d. Empty means the operator's default.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                          message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                        - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                          messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                          message: is ambiguous; for months write 30d for each, and for minutes write m
                deletionPolicy:
                  description: What its deletion does. Delete, the default, leaves nothing. SnapshotAndDelete first completes a snapshot of its objects, and still deletes the data of its volumes. Retain keeps its namespace, for tenure tenant adopt.
                  type: string
                  enum:
                    - Delete
                    - SnapshotAndDelete
                    - Retain
              required:
                - owner
              description: The virtual cluster that is wanted.
            status:
              default:
                observedGeneration: -1
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Pending
                    - Provisioning
                    - Ready
                    - Sleeping
                    - Deleting
                    - Failed
                  description: Where the tenant is in its life.
                message:
                  type: string
                  description: "The phase in words: what is awaited, or what is wrong and how to fix it."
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
                  description: Ready, whose reason names the step that holds the tenant up, and Stalled and DataLost while they are true.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                kubeconfigSecretRef:
                  type: object
                  properties:
                    name:
                      type: string
                      description: The name of the Secret.
                    key:
                      type: string
                      description: The key that holds the kubeconfig.
                  description: The kubeconfig's Secret in the tenant's namespace. Set while the virtual cluster serves.
                apiServerUrl:
                  type: string
                  description: The public address of the API server, where API exposure is on.
                appsDomain:
                  type: string
                  description: The wildcard host of the tenant's apps, where apps exposure is on.
                isolation:
                  type: object
                  properties:
                    podSecurity:
                      type: string
                      enum:
                        - privileged
                        - baseline
                      description: The Pod Security level that Tenure enforces.
                    network:
                      type: string
                      enum:
                        - Open
                        - Isolated
                      description: Whether Tenure keeps network policies for it.
                  required:
                    - podSecurity
                    - network
                  description: "The isolation in force: the stricter of the spec and the operator's floor."
                className:
                  type: string
                  description: The class that applies.
                classTerms:
                  type: object
                  properties:
                    expiresAfter:
                      type: string
                      description: Its lifetime if its spec gives none. Absent means for ever.
                    maxExpiresAfter:
                      type: string
                      description: The longest lifetime that its spec may give.
                    expiryGrace:
                      type: string
                      description: How long it sleeps between its expiry and its deletion.
                    sleepSchedule:
                      type: object
                      properties:
                        sleep:
                          type: string
                          description: When it goes to sleep.
                        wake:
                          type: string
                          description: When it wakes.
                        timeZone:
                          description: Such as Europe/Berlin. Empty means UTC.
                          type: string
                          maxLength: 64
                      required:
                        - sleep
                        - wake
                      description: Its schedule if its spec gives none.
                  description: The times that it has from its class. An edit of the class makes none of the durations shorter.
                chartVersion:
                  type: string
                  description: The version of the vCluster chart that last rolled out.
                kubernetesVersion:
                  type: string
                  description: The version of Kubernetes that last rolled out.
                revision:
                  type: string
                  description: "The fleet revision that it should have: the chart, versions and values that it inherits. Rollouts change it."
                observedRevision:
                  type: string
                  description: The fleet revision that this status is about.
                overridesWarning:
                  type: string
                  description: The valuesOverrides that are applied though the policy does not allow them.
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status is about.
                  format: int64
                inventory:
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - Namespace
                          - ReferenceGrant
                          - TLSRoute
                          - Listener
                          - ListenerSet
                          - Certificate
                        description: What it is. A Certificate stands for its Secret too, and a ListenerSet for the copies of routes.
                      namespace:
                        description: Its namespace; for a Listener, that of its Gateway.
                        type: string
                      gateway:
                        description: The Gateway that carries a Listener.
                        type: string
                      name:
                        type: string
                        description: Its name.
                      uid:
                        description: Its UID, once it has been observed.
                        type: string
                    required:
                      - kind
                      - name
                  description: What was created for the tenant, recorded before it is created. Teardown removes what is listed.
                sleep:
                  type: object
                  properties:
                    cause:
                      type: string
                      enum:
                        - Requested
                        - Scheduled
                        - Expired
                      description: Why it is to be asleep. Absent while it is to be awake.
                    heldBy:
                      type: string
                      description: What keeps it awake, though it should sleep.
                    nextChange:
                      type: string
                      description: When the schedule next puts it to sleep, or wakes it.
                      format: date-time
                  description: Set while spec.sleep, a schedule or expiry has a say.
                expiry:
                  type: object
                  properties:
                    stage:
                      type: string
                      enum:
                        - Ahead
                        - Near
                        - Held
                        - Grace
                        - Final
                      description: Near comes shortly before it expires, Grace after that, and Final shortly before its deletion.
                    expiresAt:
                      type: string
                      description: When it expires.
                      format: date-time
                    deleteAt:
                      type: string
                      description: When the grace ends. It never moves closer.
                      format: date-time
                    heldBy:
                      description: What takes precedence over the expiry.
                      type: string
                    claim:
                      description: Its claim, if that has been deleted.
                      type: string
                  required:
                    - stage
                    - expiresAt
                  description: Set with spec.expiresAfter.
                storage:
                  type: object
                  properties:
                    namespaceUID:
                      type: string
                      description: The UID of its namespace.
                    serviceUID:
                      description: The UID of its Service, which owns the volume claims of its workloads.
                      type: string
                    volumeUIDs:
                      type: array
                      items:
                        type: string
                      description: The UIDs of its control plane's volume claims.
                    store:
                      description: The backing store on those claims, such as SQLite.
                      type: string
                  required:
                    - namespaceUID
                    - volumeUIDs
                  description: Where its data was when it last served. If that is gone, the data has been lost.
                dataLoss:
                  type: object
                  properties:
                    at:
                      type: string
                      description: When Tenure noticed it.
                      format: date-time
                    message:
                      type: string
                      description: What was lost.
                  required:
                    - at
                    - message
                  description: Set from a loss of its data until the annotation tenure/data-loss-acknowledged has this time.
                protectedServices:
                  type: array
                  items:
                    type: string
                  description: Managed services with deletionProtection whose data is in this tenant. They prevent its deletion.
                restore:
                  type: object
                  properties:
                    namespace:
                      type: string
                      description: The TenantRestore's namespace.
                    name:
                      type: string
                      description: Its name.
                    uid:
                      type: string
                      description: Its UID.
                    stopped:
                      type: boolean
                      description: Whether it needs the control plane and the pods to be stopped.
                  required:
                    - namespace
                    - name
                    - uid
                    - stopped
                  description: The restore that is under way. Repairs, sleep, expiry and rollouts wait for it.
              description: What the operator last observed.
          required:
            - spec
          description: A Tenant is a virtual cluster, with the namespace, quota and public endpoints that go with it.
          x-kubernetes-validations:
            - optionalOldSelf: true
              rule: oldSelf.hasValue() || (size(self.metadata.name) <= 40 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))
              message: metadata.name also names a Service, so it must start with a letter and have at most 40 lower-case letters, digits and hyphens, with no dot
            - rule: "(has(self.spec.targetNamespace) && self.spec.targetNamespace != '' ? self.spec.targetNamespace : 'kubespaces-tenant-' + self.metadata.name) == (has(oldSelf.spec.targetNamespace) && oldSelf.spec.targetNamespace != '' ? oldSelf.spec.targetNamespace : 'kubespaces-tenant-' + oldSelf.metadata.name)"
              fieldPath: .spec.targetNamespace
              message: cannot change, because the virtual cluster and its volume live there; create another Tenant
