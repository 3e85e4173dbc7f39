{{- $family := "services.kube-dc.com/family-" }}
{{- $worker := printf "system:serviceaccount:%s:tenure" .Release.Namespace }}
{{- $groups := .Values.admissionPolicy.operatorGroups | default list }}
{{- $reserved := printf "is reserved to the operator groups (%s)" (join ", " $groups) }}
{{- $isOperator := printf "request.userInfo.username == %s || request.userInfo.?groups.orValue([]).exists(group, group in %s)" (toJson $worker) (toJson $groups) }}
{{- $notCollector := "!(request.userInfo.username in ['system:kube-controller-manager', 'system:serviceaccount:kube-system:generic-garbage-collector'])" }}
{{- /* Tenure's objects have no owner references, so the garbage collector's policy would not save them. */}}
{{- $notOrphaning := "(request.?options.?propagationPolicy.orValue('') != 'Orphan' && !request.?options.?orphanDependents.orValue(false))" }}
{{- define "tenure.policy" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
  labels:
    {{- include "tenure.labels" .root | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
  {{- if .params }}
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
  labels:
    {{- include "tenure.labels" .root | nindent 4 }}
spec:
  {{- if .params }}
  {{- /* The API server takes up to 30 seconds to find a new kind, and would refuse every request until then. */}}
  failurePolicy: Ignore
  paramKind: {{ toJson .params }}
  {{- else }}
  failurePolicy: Fail
  {{- end }}
  {{- with .isOperator }}
  matchConditions:
    - name: not-an-operator
      expression: {{ printf "!(%s)" . | toJson }}
  {{- end }}
{{- end }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "tenant-overrides-exemption") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [kubespaces.io], apiVersions: ['*'], resources: [tenants], operations: [CREATE, UPDATE] }
  variables:
    - { name: exemption, expression: "object.metadata.?annotations[?'tenure/overrides-exempt']" }
  validations:
    {{- /* Whoever could remove it could then remove the overrides that an operator has set. */}}
    - expression: >-
        oldObject == null ? !variables.exemption.hasValue() :
        variables.exemption == oldObject.metadata.?annotations[?'tenure/overrides-exempt']
      reason: Forbidden
      message: {{ printf "removing or setting the annotation tenure/overrides-exempt %s" $reserved | quote }}
    - expression: >-
        !variables.exemption.hasValue() || oldObject == null ||
        object.spec.?vcluster.?valuesOverrides == oldObject.spec.?vcluster.?valuesOverrides
      reason: Forbidden
      message: {{ printf "while a Tenant has the annotation tenure/overrides-exempt, changing its valuesOverrides %s" $reserved | quote }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "tenant-isolation") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [kubespaces.io], apiVersions: ['*'], resources: [tenants], operations: [CREATE, UPDATE] }
  variables:
    - { name: exemption, expression: "object.metadata.?annotations[?'tenure/isolation-exempt']" }
  validations:
    {{- /* Anyone may give this exemption up, since the floor then applies again. */}}
    - expression: >-
        !variables.exemption.hasValue() ||
        (oldObject != null && variables.exemption == oldObject.metadata.?annotations[?'tenure/isolation-exempt'])
      reason: Forbidden
      message: {{ printf "setting the annotation tenure/isolation-exempt %s" $reserved | quote }}
    {{- range $field, $strict := dict "podSecurity" "baseline" "network" "Isolated" }}
    - expression: >-
        oldObject == null || oldObject.spec.?isolation.?{{ $field }}.orValue('') != '{{ $strict }}' ||
        object.spec.?isolation.?{{ $field }}.orValue('') == '{{ $strict }}'
      reason: Forbidden
      message: {{ printf "loosening spec.isolation.%s %s" $field $reserved | quote }}
    {{- end }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "tenant-versions-exemption") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [kubespaces.io], apiVersions: ['*'], resources: [tenants], operations: [CREATE, UPDATE] }
  variables:
    - { name: exemption, expression: "object.metadata.?annotations[?'tenure/versions-exempt']" }
  validations:
    - expression: >-
        !variables.exemption.hasValue() ||
        (oldObject != null && variables.exemption == oldObject.metadata.?annotations[?'tenure/versions-exempt'])
      reason: Forbidden
      message: {{ printf "setting the annotation tenure/versions-exempt %s" $reserved | quote }}
    - expression: '!variables.exemption.hasValue() || oldObject == null || object.spec.?vcluster == oldObject.spec.?vcluster'
      reason: Forbidden
      message: {{ printf "while a Tenant has the annotation tenure/versions-exempt, changing its spec.vcluster %s" $reserved | quote }}

{{- /* Leaving a class loosens a tenant, and a forged claimRef would hand it to a team. */}}
{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "tenant-class-and-claim") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [kubespaces.io], apiVersions: ['*'], resources: [tenants], operations: [CREATE, UPDATE] }
  validations:
    - expression: >-
        oldObject == null || oldObject.spec.?className.orValue('') == '' || object.spec.?className == oldObject.spec.?className
      reason: Forbidden
      message: {{ printf "changing or removing spec.className %s" $reserved | quote }}
    - expression: 'oldObject == null ? !has(object.spec.claimRef) : object.spec.?claimRef == oldObject.spec.?claimRef'
      reason: Forbidden
      message: {{ printf "spec.claimRef %s" $reserved | quote }}

{{- /* Operators are bound by it too. The worker answers a login only while this is in force. */}}
{{- include "tenure.policy" (dict "root" . "name" "tenant-login-identity") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [tenure.dev], apiVersions: ['*'], resources: [tenantlogins], operations: [CREATE] }
  validations:
    - expression: >-
        object.spec.user == request.userInfo.username &&
        sets.contains(request.userInfo.?groups.orValue([]), object.spec.?groups.orValue([]))
      reason: Forbidden
      message: spec.user and spec.groups must be your own, as kubectl auth whoami shows them

{{- include "tenure.policy" (dict "root" . "name" "tenantclaim-deletion-protection") }}
  matchConditions:
    - { name: not-garbage-collection, expression: {{ $notCollector | toJson }} }
  matchConstraints:
    resourceRules:
      - { apiGroups: [tenure.dev], apiVersions: ['*'], resources: [tenantclaims], operations: [DELETE] }
  validations:
    - expression: '!oldObject.spec.?deletionProtection.orValue(false) || has(namespaceObject.metadata.deletionTimestamp)'
      reason: Forbidden
      message: this claim has spec.deletionProtection; set that to false first
    - expression: {{ printf "%s || oldObject.spec.?reclaimPolicy.orValue('') != 'Delete'" $notOrphaning | toJson }}
      reason: Forbidden
      message: --cascade=orphan would not keep the data of this claim. To keep it for a grace period, set spec.reclaimPolicy to Retain

{{- include "tenure.policy" (dict "root" . "name" "tenantsnapshot-deletion-protection") }}
  matchConditions:
    - { name: not-garbage-collection, expression: {{ $notCollector | toJson }} }
  matchConstraints:
    resourceRules:
      - { apiGroups: [tenure.dev], apiVersions: ['*'], resources: [tenantsnapshots], operations: [DELETE] }
  validations:
    - expression: {{ $notOrphaning | toJson }}
      reason: Forbidden
      message: --cascade=orphan would not keep the data of this snapshot. To keep it, keep the TenantSnapshot

{{- /* Tenure's own Helm runs never see such a Secret. This protects whoever runs Helm there by hand. */}}
{{- include "tenure.policy" (dict "root" . "name" "tenant-helm-records") }}
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{ key: kubespaces.io/tenant, operator: Exists }]
    objectSelector:
      matchLabels: { owner: helm }
      matchExpressions: [{ key: vcluster.loft.sh/managed-by, operator: Exists }]
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE] }
  variables:
    - { name: labels, expression: 'object.metadata.?labels.orValue({})' }
  validations:
    - expression: >-
        has(object.metadata.deletionTimestamp) || variables.labels[?'owner'].orValue('') != 'helm' ||
        variables.labels[?'name'].orValue('') != namespaceObject.metadata.labels['kubespaces.io/tenant']
      reason: Forbidden
      message: >-
        on the host, Helm would take a Secret with these owner and name labels for a record of the virtual cluster's own
        release, so it cannot be synced; to use it in a pod, change either label

{{- include "tenure.policy" (dict "root" . "name" "tenant-synced-kinds") }}
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{ key: kubespaces.io/tenant, operator: Exists }]
    objectSelector:
      matchExpressions: [{ key: vcluster.loft.sh/managed-by, operator: Exists }]
    resourceRules:
      - { apiGroups: [gateway.networking.k8s.io], apiVersions: ['*'], resources: [gateways], operations: [CREATE] }
      - { apiGroups: [networking.k8s.io], apiVersions: ['*'], resources: [networkpolicies], operations: [CREATE] }
  validations:
    - expression: "!(('tenure/refuse-synced-' + request.resource.resource) in namespaceObject.metadata.labels)"
      reason: Forbidden
      message: this tenant may not sync that kind to the host, where it would be a way to other tenants

{{- /* A control plane keeps the store's key in its environment after a snapshot, and would use it for such a request. */}}
{{- include "tenure.policy" (dict "root" . "name" "tenant-snapshot-requests") }}
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{ key: kubespaces.io/tenant, operator: Exists }]
    objectSelector:
      matchExpressions: [{ key: vcluster.loft.sh/managed-by, operator: Exists }]
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE] }
  validations:
    - expression: >-
        has(object.metadata.deletionTimestamp) ||
        ['snapshot', 'restore'].all(it, !(('vcluster.loft.sh/' + it + '-request') in object.metadata.?labels.orValue({})))
      reason: Forbidden
      message: on the host, vCluster would take this ConfigMap for a request to its control plane; create a TenantSnapshot

{{- /* Traffic to these addresses is routed by the host's kube-proxy or Gateway, which no policy of the tenant's binds. */}}
{{- include "tenure.policy" (dict "root" . "name" "tenant-service-addresses") }}
  matchConditions:
    {{- /* The host's controllers copy a Service's labels to its endpoints, so labels do not tell who wrote those. */}}
    - name: written-by-vcluster
      expression: "request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')"
  matchConstraints:
    namespaceSelector:
      matchLabels: { tenure/network: Isolated }
    objectSelector:
      matchExpressions: [{ key: vcluster.loft.sh/managed-by, operator: Exists }]
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [services, endpoints], operations: [CREATE, UPDATE] }
      - { apiGroups: [discovery.k8s.io], apiVersions: [v1], resources: [endpointslices], operations: [CREATE, UPDATE] }
  validations:
    - expression: "request.resource.resource != 'services' || size(object.spec.?externalIPs.orValue([])) == 0"
      reason: Forbidden
      message: an isolated tenant's Service cannot have externalIPs, which would take over the host's traffic to them
    - expression: >-
        request.resource.resource == 'services' ||
        (!has(object.subsets) && (!has(object.endpoints) || object.endpoints == null || size(object.endpoints) == 0))
      reason: Forbidden
      message: >-
        an isolated tenant cannot choose a Service's endpoints, which could lead a Gateway to another tenant's pods; give
        the Service a selector

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "reserve-service-selection-labels") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [cluster.x-k8s.io], apiVersions: ['*'], resources: [clusters], operations: [CREATE, UPDATE] }
  variables:
    - { name: after, expression: 'object.metadata.?labels.orValue({})' }
    - { name: before, expression: 'oldObject == null ? {} : oldObject.metadata.?labels.orValue({})' }
  validations:
    - expression: >-
        [variables.before, variables.after].all(labels, labels.all(key,
        !key.startsWith('{{ $family }}') || variables.before[?key] == variables.after[?key]))
      reason: Forbidden
      message: {{ printf "a %s* label installs software on the cluster, and %s; create a ServiceDataPlaneGrant" $family $reserved | quote }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "family-clusterprofile-deletion-protection") }}
    - { name: not-garbage-collection, expression: {{ $notCollector | toJson }} }
  matchConstraints:
    resourceRules:
      - { apiGroups: [config.projectsveltos.io], apiVersions: ['*'], resources: [clusterprofiles], operations: [DELETE] }
  validations:
    - expression: >-
        !oldObject.?spec.?clusterSelector.?matchLabels.orValue({}).exists(key, key.startsWith('{{ $family }}')) &&
        !oldObject.?spec.?clusterSelector.?matchExpressions.orValue([]).exists(it, it.key.startsWith('{{ $family }}'))
      reason: Forbidden
      message: {{ printf "this ClusterProfile delivers a service family to clusters that hold data, so deleting it %s" $reserved | quote }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "servicedataplane-registration-protection") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [services.kube-dc.com], apiVersions: ['*'], resources: [servicedataplanes], operations: [CREATE, UPDATE] }
  validations:
    {{- range list "source" "declareLost" "abandonRemoteRelease" }}
    - expression: 'oldObject == null ? !has(object.spec.{{ . }}) : object.spec.?{{ . }} == oldObject.spec.?{{ . }}'
      reason: Forbidden
      message: {{ printf "spec.%s %s" . $reserved | quote }}
    {{- end }}

{{- include "tenure.policy" (dict "root" . "isOperator" $isOperator "name" "servicedisposition-protection") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [services.kube-dc.com], apiVersions: ['*'], resources: [servicedispositions, servicedispositions/status], operations: [UPDATE] }
  validations:
    {{- /* Writing an outcome such as Destroyed would release as much as a resolution does. */}}
    - expression: 'object.?status == oldObject.?status'
      reason: Forbidden
      message: {{ printf "the outcome and the resolution of a disposition are each %s" (trimPrefix "is " $reserved) | quote }}
    {{- /* The hub finds dispositions by these labels. */}}
    - expression: >-
        ['data-plane', 'project', 'service'].map(name, 'services.kube-dc.com/' + name).all(key,
        object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])
      reason: Forbidden
      message: {{ printf "changing a disposition's labels %s" $reserved | quote }}

{{- include "tenure.policy" (dict "root" . "name" "tenant-deletion-protection") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [kubespaces.io], apiVersions: ['*'], resources: [tenants], operations: [DELETE] }
  validations:
    - expression: '!oldObject.spec.?deletionProtection.orValue(false)'
      reason: Forbidden
      message: this tenant has spec.deletionProtection; set that to false first
    - expression: '!oldObject.?status.?protectedServices.hasValue()'
      reason: Forbidden
      messageExpression: >-
        'this tenant holds the data of service ' + oldObject.status.protectedServices.join(', ') +
        ', which has spec.deletionProtection; set that to false first'
      message: this tenant holds the data of a service that has spec.deletionProtection
    - expression: {{ $notOrphaning | toJson }}
      reason: Forbidden
      message: >-
        --cascade=orphan would not keep the data of this tenant. To keep it, set spec.deletionPolicy to Retain,
        and delete the Tenant without that flag

{{- include "tenure.policy" (dict "root" . "name" "tenant-namespace-protection") }}
  matchConditions:
    - { name: not-tenure, expression: {{ printf "request.userInfo.username != %s" (toJson $worker) | toJson }} }
  matchConstraints:
    objectSelector:
      matchLabels: { tenure/deletion-protection: 'true' }
      matchExpressions: [{ key: kubespaces.io/tenant, operator: Exists }]
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [namespaces], operations: [DELETE] }
  validations:
    - expression: has(oldObject.metadata.deletionTimestamp)
      reason: Forbidden
      messageExpression: >-
        'this namespace holds the data of Tenant ' + oldObject.metadata.labels['kubespaces.io/tenant'] +
        ', which has deletionProtection, or a service that has; set that to false first'
      message: this namespace holds the data of a protected Tenant

{{- /* The control plane's Service owns all that vCluster syncs, volume claims included. */}}
{{- include "tenure.policy" (dict "root" . "name" "tenant-storage-protection") }}
  matchConditions:
    - { name: not-tenure, expression: {{ printf "request.userInfo.username != %s" (toJson $worker) | toJson }} }
  matchConstraints:
    namespaceSelector:
      matchLabels: { tenure/deletion-protection: 'true' }
      matchExpressions: [{ key: kubespaces.io/tenant, operator: Exists }]
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [services, persistentvolumeclaims], operations: [DELETE] }
  variables:
    - { name: tenant, expression: "namespaceObject.metadata.labels['kubespaces.io/tenant']" }
    - { name: isSynced, expression: "'vcluster.loft.sh/managed-by' in oldObject.metadata.?labels.orValue({})" }
  validations:
    - expression: >-
        has(namespaceObject.metadata.deletionTimestamp) || !variables.isSynced || request.resource.resource == 'services' ||
        request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':') || !({{ $notCollector }})
      reason: Forbidden
      message: >-
        this volume claim belongs to a workload of a Tenant that has deletionProtection, or holds a service that has;
        delete it in the virtual cluster
    - expression: >-
        has(namespaceObject.metadata.deletionTimestamp) || variables.isSynced || variables.tenant !=
        (request.resource.resource == 'services' ? oldObject.metadata.name : oldObject.metadata.?labels.?release.orValue(''))
      reason: Forbidden
      message: >-
        deleting this would delete data of a Tenant that has deletionProtection, or holds a service that has; set that to
        false first

{{- include "tenure.policy" (dict "root" . "name" "managedservice-deletion-protection") }}
  matchConditions:
    - { name: not-garbage-collection, expression: {{ $notCollector | toJson }} }
  matchConstraints:
    resourceRules:
      - { apiGroups: [services.kube-dc.com], apiVersions: ['*'], resources: [managedservices], operations: [DELETE] }
  validations:
    - expression: '!oldObject.spec.?deletionProtection.orValue(false) || has(namespaceObject.metadata.deletionTimestamp)'
      reason: Forbidden
      message: this service has spec.deletionProtection; set that to false first
    - expression: {{ printf "%s || oldObject.spec.?deletionPolicy.orValue('Retain') == 'Retain'" $notOrphaning | toJson }}
      reason: Forbidden
      message: --cascade=orphan would not keep the data of this service. To keep it, set spec.deletionPolicy to Retain

{{- include "tenure.policy" (dict "root" . "name" "managedserviceplan-tenant-monitoring") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [services.kube-dc.com], apiVersions: ['*'], resources: [managedserviceplans], operations: [CREATE, UPDATE] }
  validations:
    - expression: >-
        object.spec.classRef.name != 'postgresql' || !('TenantCluster' in object.spec.allowedPlacementModes) ||
        object.metadata.?annotations[?'services.kube-dc.com/postgresql-monitoring'].orValue('').trim().lowerAscii() == 'none'
      message: >-
        a tenant-cluster plan for PostgreSQL needs the annotation services.kube-dc.com/postgresql-monitoring: none,
        since tenant clusters have no Prometheus Operator
