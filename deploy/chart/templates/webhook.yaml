{{- if not .Values.standalone }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: classnet
  labels: { {{- include "classnet.labels" . -}} }
  {{- if not (or .Values.tls.existingSecret (include "classnet.givenCA" .)) }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/classnet
  {{- end }}
# A write is judged by one entry at most. Only what has opted in waits while classnet is down.
webhooks:
- name: cluster.classnet.dev
  {{- include "classnet.clusterWebhook" (dict "root" . "isClosed" true "isConverted" false) | nindent 2 }}
- name: other-cluster.classnet.dev
  {{- include "classnet.clusterWebhook" (dict "root" . "isClosed" false "isConverted" false) | nindent 2 }}
- name: v1beta1.cluster.classnet.dev
  {{- include "classnet.clusterWebhook" (dict "root" . "isClosed" true "isConverted" true) | nindent 2 }}
- name: v1beta1.other-cluster.classnet.dev
  {{- include "classnet.clusterWebhook" (dict "root" . "isClosed" false "isConverted" true) | nindent 2 }}
# It has no objectSelector, because a Cluster's author chooses its labels, and no later hook validates such a Cluster.
- name: reference.cluster.classnet.dev
  {{- include "classnet.webhook" (dict "root" . "isClosed" true "path" "/validate-cluster") | nindent 2 }}
  {{- with .Values.namespaceSelector }}
  namespaceSelector: {{ toJson . }}
  {{- end }}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: gains-an-unverified-reference
    expression: |-
      {{- include "classnet.gainsUnverifiedReference" . | nindent 6 }}
- name: clusterclass.classnet.dev
  {{- include "classnet.classWebhook" (dict "root" . "isClosed" true "isConverted" false) | nindent 2 }}
- name: moved-clusterclass.classnet.dev
  {{- include "classnet.classWebhook" (dict "root" . "isClosed" false "isConverted" false) | nindent 2 }}
- name: v1beta1.clusterclass.classnet.dev
  {{- include "classnet.classWebhook" (dict "root" . "isClosed" true "isConverted" true) | nindent 2 }}
# It sees every namespace, and refuses only what names classnet in one that the ExtensionConfig leaves out.
- name: namespace.classnet.dev
  {{- include "classnet.webhook" (dict "root" . "isClosed" false "path" "/validate-namespace") | nindent 2 }}
  {{- with (.Values.webhooks).objectSelector }}
  objectSelector: {{ toJson . }}
  {{- end }}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters, clusterclasses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: takes-a-class-or-comes-to-name-classnet
    expression: |-
      request.kind.kind == "Cluster"
      ? object.?spec.?topology.hasValue() && (oldObject == null || ["class", "classNamespace", "classRef"].exists(key,
        object.spec.topology[?key] != oldObject.?spec.?topology[?key]))
      : [object].exists(class, {{ include "classnet.namesClassnet" . | indent 6 | trim }})
        && ![oldObject].exists(class, {{ include "classnet.namesClassnet" . | indent 8 | trim }})
# It never waits: the chart writes the ExtensionConfig before the server is up, and deleting it is the way out of an outage.
- name: extensionconfig.classnet.dev
  {{- include "classnet.webhook" (dict "root" . "isClosed" false "timeout" 10 "path" "/validate-extensionconfig") | nindent 2 }}
  rules:
  - apiGroups: [runtime.cluster.x-k8s.io]
    apiVersions: [v1alpha1, v1beta2]
    resources: [extensionconfigs]
    operations: [CREATE, UPDATE, DELETE]
  matchConditions:
  - name: is-classnets
    expression: |-
      (object != null ? object : oldObject).metadata.name == "classnet"
  # helm uninstall creates a copy in order to delete it, and nothing must stop that halfway.
  - name: is-not-the-uninstall-hook
    expression: |-
      (object != null ? object : oldObject).metadata.?annotations[?"helm.sh/hook"].orValue("") != "pre-delete"
  - name: changes-the-settings-or-the-namespaces
    expression: |-
      object == null || oldObject == null
      || ["settings", "namespaceSelector"].exists(key, object.spec[?key].orValue({}) != oldObject.spec[?key].orValue({}))
{{- end }}
