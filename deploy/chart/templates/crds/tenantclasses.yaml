# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantclasses.tenure.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: tenure.dev
  scope: Cluster
  names:
    kind: TenantClass
    plural: tenantclasses
    singular: tenantclass
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Default
          type: string
          jsonPath: .metadata.annotations.tenure\.dev/is-default-class
        - name: CPU
          type: string
          jsonPath: .spec.limits.resources.cpu
        - name: Memory
          type: string
          jsonPath: .spec.limits.resources.memory
        - name: Lifetime
          type: string
          jsonPath: .spec.limits.expiresAfter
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
                defaults:
                  type: object
                  properties:
                    resources:
                      description: Its quota.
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
                      description: Its versions.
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
                      required:
                        - sleep
                        - wake
                      description: When it sleeps.
                    expiresAfter:
                      type: string
                      maxLength: 32
                      description: Its lifetime, such as 72h or 30d.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                          message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                        - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                          messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                          message: is ambiguous; for months write 30d for each, and for minutes write m
                  description: For a tenant that leaves them out.
                limits:
                  type: object
                  properties:
                    resources:
                      description: The largest quota.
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
                    expiresAfter:
                      type: string
                      maxLength: 32
                      description: The longest lifetime. It rules out deletionProtection, which would suspend it.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                          message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                        - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                          messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                          message: is ambiguous; for months write 30d for each, and for minutes write m
                  description: What a tenant cannot exceed. Each is also the default where there is no other.
                isolation:
                  description: The least isolation of its tenants. Empty means baseline and Isolated.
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
                values:
                  type: object
                  description: Chart values that no override can change, such as add-ons and OIDC flags.
                  x-kubernetes-preserve-unknown-fields: true
                allowedOverrides:
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 253
                  description: The paths that valuesOverrides may set, or default for a safe list. Empty means none.
                expiryGrace:
                  type: string
                  maxLength: 32
                  description: How long an expired or released tenant sleeps before its deletion. Empty means the operator's.
                  x-kubernetes-validations:
                    - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                      message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                    - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                      messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                      message: is ambiguous; for months write 30d for each, and for minutes write m
                propagateLabels:
                  maxItems: 32
                  type: array
                  items:
                    type: string
                    maxLength: 317
                    x-kubernetes-validations:
                      - rule: self.matches('^([-.a-z0-9]+/)?[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$') && !self.matches('^(tenure|tenure[.]dev|kubespaces[.]io|services[.]kube-dc[.]com|(pod-security[.])?kubernetes[.]io)/')
                        message: must be the key of a label, and none that Tenure or Kubernetes acts on
                  description: The keys of labels that are copied to a tenant's namespace, for cost tools.
                rollout:
                  type: object
                  properties:
                    waves:
                      maxItems: 20
                      type: array
                      items:
                        maxLength: 8
                        x-kubernetes-int-or-string: true
                        pattern: ^ *([0-9]{1,6}|([0-9]{1,2}|100) *%) *$
                        minimum: 0
                      description: How many tenants have the change after each wave, as a number or a percentage.
                    maxUnavailable:
                      description: How many tenants may be changing at once, as a number or a percentage.
                      maxLength: 8
                      x-kubernetes-int-or-string: true
                      pattern: ^ *([0-9]{1,6}|([0-9]{1,2}|100) *%) *$
                      minimum: 0
                    soak:
                      type: string
                      maxLength: 32
                      description: How long the tenants of a wave must stay Ready before the next wave.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                          message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                        - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                          messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                          message: is ambiguous; for months write 30d for each, and for minutes write m
                    readyTimeout:
                      type: string
                      maxLength: 32
                      description: How long a tenant may take to be Ready again.
                      x-kubernetes-validations:
                        - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                          message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                        - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                          messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                          message: is ambiguous; for months write 30d for each, and for minutes write m
                    maxFailures:
                      description: How many tenants may fail without halting it, as a number or a percentage.
                      maxLength: 8
                      x-kubernetes-int-or-string: true
                      pattern: ^ *([0-9]{1,6}|([0-9]{1,2}|100) *%) *$
                      minimum: 0
                    window:
                      type: object
                      properties:
                        cron:
                          type: string
                          maxLength: 128
                          description: When it opens, as five cron fields.
                          x-kubernetes-validations:
                            - rule: self.matches(r'(?i)^\s*([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?(,([*?]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[0-9]+)?)*\s+([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?(,([*?]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?(,([*?]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[0-9]+)?)*\s+([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[1-9]|1[0-2]|[a-z]{3})(-(0?[1-9]|1[0-2]|[a-z]{3}))?)(/[0-9]+)?)*\s+([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?(,([*?]|(0?[0-7]|[a-z]{3})(-(0?[0-7]|[a-z]{3}))?)(/[0-9]+)?)*\s*$')
                              message: 'must be five cron fields, such as "0 20 * * mon-fri": minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7'
                        duration:
                          type: string
                          maxLength: 32
                          description: How long it stays open.
                          x-kubernetes-validations:
                            - rule: self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')
                              message: must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m
                            - rule: "!self.matches(r'^\\s*[0-9]*[.]?[0-9]+\\s*M')"
                              messageExpression: "'is ambiguous; for months write 30d for each, and for minutes write ' + self.find('[0-9]*[.]?[0-9]+') + 'm'"
                              message: is ambiguous; for months write 30d for each, and for minutes write m
                        timeZone:
                          description: Such as Europe/Berlin. Empty means UTC.
                          type: string
                          maxLength: 64
                      required:
                        - cron
                        - duration
                      description: When tenants may begin to change.
                  description: How a change reaches its tenants. What is empty has the operator's setting.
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
                namespaceSelector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                      description: Labels that the namespace must have.
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The key of a label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How it is compared.
                          values:
                            description: For In and NotIn.
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                      description: Further requirements, all of which must hold.
                  description: The namespaces in which it may be claimed. Empty means all.
              description: What its tenants get, and may ask for.
              default: {}
          required:
            - spec
          description: A TenantClass is a standard kind of virtual cluster that an operator offers.
