{{- /* These refuse early, and only new or changed values. The worker enforces all of a class whatever they let through. */}}
{{- define "tenure.seconds" -}}
{{ . }}.lowerAscii().findAll(r'[0-9.]+\s*[a-z]').map(term, double(term.find('[0-9.]+')) * {'s': 1.0, 'm': 60.0, 'h': 3600.0, 'd': 86400.0, 'w': 604800.0}[term.find('[a-z]')]).sum()
{{- end }}
{{- $class := dict "apiVersion" "tenure.dev/v1alpha1" "kind" "TenantClass" }}

{{- range $kind, $rule := dict "tenant" "kubespaces.io" "tenantclaim" "tenure.dev" }}
{{- include "tenure.policy" (dict "root" $ "params" $class "name" (printf "%s-class-limits" $kind)) }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [{{ $rule }}], apiVersions: ['*'], resources: [{{ $kind }}s], operations: [CREATE, UPDATE] }
  matchConditions:
    - name: of-this-class
      {{- if eq $kind "tenant" }}
      expression: object.spec.?className.orValue('') == params.metadata.name
      {{- else }}
      {{- /* Which of several defaults applies can depend on the namespace, so a default with a selector is left to the worker. */}}
      expression: >-
        object.spec.?className.orValue('') != '' ? object.spec.className == params.metadata.name :
        oldObject != null ? oldObject.?status.?className.orValue('') == params.metadata.name :
        params.metadata.?annotations[?'tenure.dev/is-default-class'].orValue('') == 'true' && !has(params.spec.namespaceSelector)
      {{- end }}
  variables:
    - { name: class, expression: "' in class ' + params.metadata.name" }
    - name: before
      expression: 'oldObject != null && oldObject.spec.?className == object.spec.?className ? oldObject.spec : {}'
    - name: excesses
      expression: >-
        ['cpu', 'memory', 'storage'].filter(field, object.spec.?resources[?field] != variables.before.?resources[?field]).map(field,
        [field, string(dyn(object.spec.?resources[?field].orValue(dyn('')))), string(dyn(params.spec.?limits.?resources[?field].orValue(dyn(''))))]).filter(it,
        isQuantity(it[1]) && isQuantity(it[2]) && quantity(it[1]).isGreaterThan(quantity(it[2])))
    {{- /* An edit of the class shortens no life, so a tenant that is in it has a limit of its own. */}}
    - name: lifetime
      expression: >-
        string(oldObject != null && oldObject.?status.?className.orValue('') == params.metadata.name && has(oldObject.status.classTerms) ?
        oldObject.status.classTerms.?maxExpiresAfter.orValue('') : params.spec.?limits.?expiresAfter.orValue('')).trim()
    - name: allowed
      expression: >-
        params.spec.?allowedOverrides.orValue([]).map(it, it.trim().lowerAscii() == 'default' ? {{ $.Files.Get "files/default-overrides.txt" | splitList "\n" | join " " | trim | squote }} : it).join(' ')
        .replace(r'\', '').replace(':raw', '').replace('spec.vcluster.', '').replace('valuesOverrides.', '').findAll(r'[^\s,.][^\s,]*')
    {{- /* CEL cannot recurse, so this goes three keys deep. */}}
    - name: offences
      expression: >-
        [object.spec.?vcluster.?valuesOverrides.orValue({})].map(top, top.map(a, type(top[a]) != map || size(top[a]) == 0 ? a : top[a].map(b,
        type(top[a][b]) != map || size(top[a][b]) == 0 ? a + '.' + b : top[a][b].map(c, a + '.' + b + '.' + c).join(' ')).join(' ')).join(' '))[0]
        .findAll('[^ ]+').filter(path, !variables.allowed.exists(it, (it + '.').startsWith(path + '.') || path.startsWith(it + '.')))
  validations:
    - expression: size(variables.excesses) == 0
      reason: Forbidden
      messageExpression: >-
        variables.excesses.map(it, 'spec.resources.' + it[0] + ' ' + it[1] + ' exceeds the limit of ' + it[2] + variables.class).join('; ')
    - expression: >-
        variables.lifetime == '' || !has(object.spec.expiresAfter) || object.spec.?expiresAfter == variables.before.?expiresAfter ||
        object.spec.expiresAfter.trim() == '' ||
        {{ include "tenure.seconds" "object.spec.expiresAfter" }} <=
        {{ include "tenure.seconds" "variables.lifetime" }}
      reason: Forbidden
      messageExpression: "'spec.expiresAfter ' + object.spec.expiresAfter + ' exceeds the limit of ' + variables.lifetime + variables.class"
    - expression: >-
        variables.lifetime == '' || !object.spec.?deletionProtection.orValue(false) || variables.before.?deletionProtection.orValue(false)
      reason: Forbidden
      messageExpression: "'spec.deletionProtection would suspend the limit of ' + variables.lifetime + ' on its lifetime' + variables.class"
    - expression: >-
        object.spec.?vcluster.?valuesOverrides == variables.before.?vcluster.?valuesOverrides || size(variables.offences) == 0
        {{- if eq $kind "tenant" }} || object.metadata.?annotations[?'tenure/overrides-exempt'].hasValue()
        {{- else }} || (oldObject != null && has(oldObject.status.tenantName) && {{ printf "request.userInfo.?groups.orValue([]).exists(group, group in %s)" (toJson ($.Values.admissionPolicy.operatorGroups | default list)) }})
        {{- end }}
      reason: Forbidden
      messageExpression: "'spec.vcluster.valuesOverrides may not set ' + variables.offences[0] + variables.class"
    {{- if eq $kind "tenant" }}
    - expression: >-
        variables.lifetime == '' || object.spec.?deletionPolicy.orValue('') != 'Retain' || variables.before.?deletionPolicy.orValue('') == 'Retain'
      reason: Forbidden
      messageExpression: "'spec.deletionPolicy Retain would keep it beyond the limit of ' + variables.lifetime + ' on its lifetime' + variables.class"
    {{- range $field, $loose := dict "podSecurity" "privileged" "network" "Open" }}
    - expression: >-
        object.spec.?isolation.?{{ $field }}.orValue('') != '{{ $loose }}' || params.spec.?isolation.?{{ $field }}.orValue('') == '{{ $loose }}' ||
        variables.before.?isolation.?{{ $field }}.orValue('') == '{{ $loose }}' || object.metadata.?annotations[?'tenure/isolation-exempt'].hasValue()
      reason: Forbidden
      messageExpression: "'spec.isolation.{{ $field }} cannot be {{ $loose }}' + variables.class"
    {{- end }}
    {{- else }}
    - expression: >-
        oldObject != null || [namespaceObject.metadata.labels].all(labels,
        params.spec.?namespaceSelector.?matchLabels.orValue({}).all(key, key in labels && labels[key] == params.spec.namespaceSelector.matchLabels[key]) &&
        params.spec.?namespaceSelector.?matchExpressions.orValue([]).all(it,
        (it.key in labels && (!it.operator.endsWith('In') || labels[it.key] in it.?values.orValue([]))) == (it.operator in ['In', 'Exists'])))
      reason: Forbidden
      messageExpression: "'namespace ' + request.namespace + ' is not offered class ' + params.metadata.name"
    {{- end }}
{{- end }}

{{- include "tenure.policy" (dict "root" . "params" (dict "apiVersion" "kubespaces.io/v1alpha1" "kind" "Tenant") "name" "tenantclass-in-use") }}
  matchConstraints:
    resourceRules:
      - { apiGroups: [tenure.dev], apiVersions: ['*'], resources: [tenantclasses], operations: [DELETE] }
  validations:
    - expression: params.spec.?className.orValue('') != oldObject.metadata.name
      reason: Forbidden
      messageExpression: "'this class is in use by Tenant ' + params.metadata.name"
