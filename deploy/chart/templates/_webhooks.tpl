{{/* `helm upgrade --reuse-values` brings no default for a value that the installed chart lacks. */}}
{{- define "classnet.failurePolicy" -}}
{{ (.Values.webhooks).failurePolicy | default "Fail" }}
{{- end }}

{{/* What all webhooks share. Takes root, path, and isClosed: whether a write waits while classnet is down. */}}
{{- define "classnet.webhook" -}}
{{- $root := .root -}}
failurePolicy: {{ .isClosed | ternary (include "classnet.failurePolicy" $root) "Ignore" }}
timeoutSeconds: {{ .timeout | default (.isClosed | ternary 10 5) }}
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service: {name: classnet, namespace: {{ $root.Release.Namespace | quote }}, path: {{ .path }}}
  {{- if or $root.Values.tls.existingSecret (include "classnet.givenCA" $root) }}
  caBundle: {{ include "classnet.givenCA" $root | default (include "classnet.storedCA" $root) | required "tls.existingSecret has no ca.crt that can be read; create the Secret first, or set tls.caBundle" }}
  {{- end }}
{{- end }}

{{/*
A webhook for Clusters or classes, up to its first match condition. Takes root, isClosed, resource, and isConverted:
whether it is the one for writes that have to be converted first.
*/}}
{{- define "classnet.topologyWebhook" -}}
{{ include "classnet.webhook" . }}
{{- with .root.Values.namespaceSelector }}
namespaceSelector: {{ toJson . }}
{{- end }}
{{- with (.root.Values.webhooks).objectSelector }}
objectSelector: {{ toJson . }}
{{- end }}
rules:
- apiGroups: [cluster.x-k8s.io]
  apiVersions: [{{ .isConverted | ternary "v1beta2" "v1beta1, v1beta2" }}]
  resources: [{{ .resource }}]
  operations: [{{ .isConverted | ternary "UPDATE" "CREATE, UPDATE" }}]
matchConditions:
- name: {{ .isConverted | ternary "needs-conversion" "needs-no-conversion" }}
  expression: |-
    {{ if not .isConverted }}!{{ end }}{{ include "classnet.needsConversion" . | indent 4 | trim }}
{{- end }}

{{/* Takes root, isClosed and isConverted. */}}
{{- define "classnet.clusterWebhook" -}}
{{ include "classnet.topologyWebhook" (merge (dict "path" "/validate-cluster" "resource" "clusters") .) }}
- name: has-a-topology-and-is-not-being-deleted
  expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
- name: is-not-classnets-own-write
  expression: request.userInfo.username != "system:serviceaccount:{{ .root.Release.Namespace }}:classnet"
- name: gains-no-unverified-reference
  expression: |-
    !{{ include "classnet.gainsUnverifiedReference" .root | indent 4 | trim }}
{{- if .isClosed }}
- name: must-wait-for-classnet
  expression: |-
    {{- include "classnet.clusterMustWait" .root | nindent 4 }}
{{- else }}
- name: changes-what-classnet-reads
  expression: |-
    oldObject == null || object.?spec.?topology != oldObject.?spec.?topology
    || {{ include "classnet.gainsReference" . | indent 4 | trim }}
    || {{ include "classnet.changesNetwork" . | indent 4 | trim }}
- name: need-not-wait-for-classnet
  expression: |-
    !({{ include "classnet.clusterMustWait" .root | indent 4 | trim }})
{{- end }}
{{- end }}

{{/* Takes root, isClosed and isConverted. */}}
{{- define "classnet.classWebhook" -}}
{{ include "classnet.topologyWebhook" (merge (dict "path" "/validate-clusterclass" "resource" "clusterclasses") .) }}
- name: changes-the-spec
  expression: oldObject == null || object.?spec != oldObject.?spec
- name: names-or-named-classnet
  expression: |-
    [object, oldObject].exists(class, {{ include "classnet.namesClassnet" . | indent 4 | trim }})
- name: {{ .isClosed | ternary "is-not-a-move" "is-a-move" }}
  expression: |-
    {{ if .isClosed }}!{{ end }}{{ include "classnet.isMovedClass" . }}
{{- end }}
