{{- if .Values.networkPolicy.enabled }}
{{- /* An ingress rule with an empty `from` admits every source. */}}
{{- if not .Values.networkPolicy.from }}
{{- fail "networkPolicy.enabled needs networkPolicy.from: an empty list admits every source. List Cluster API's manager and the API server" }}
{{- end }}
{{- if and .Values.serviceMonitor.enabled (not .Values.networkPolicy.metricsFrom) }}
{{- fail "networkPolicy.enabled with serviceMonitor.enabled needs networkPolicy.metricsFrom: list Prometheus" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: { {{- include "classnet.labels" . -}} }
spec:
  podSelector:
    matchLabels: { {{- include "classnet.labels" . -}} }
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: https}]
    from: {{ toJson .Values.networkPolicy.from }}
  - ports: [{port: admin}]
    from: {{ .Values.networkPolicy.metricsFrom | default .Values.networkPolicy.from | toJson }}
  {{- if .Values.grpc.enabled }}
  - ports: [{port: grpc}]
    from: {{ .Values.networkPolicy.grpcFrom | default .Values.networkPolicy.from | toJson }}
  {{- end }}
{{- end }}
