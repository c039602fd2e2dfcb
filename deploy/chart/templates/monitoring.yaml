{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: { {{- include "classnet.labels" . -}} }
  endpoints: [{port: admin}]
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.alerts.labels }}
spec:
  groups:
  - name: classnet
    rules:
    - alert: ClassnetDown
      expr: absent(up{job="classnet"} == 1)
      for: 2m
      labels: {severity: critical}
      annotations: {summary: "No replica of classnet is up, so none of its Clusters reconcile."}
    - alert: ClassnetFailing
      expr: sum by (hook) (rate(classnet_requests_total{outcome=~"failed|refused", hook!~"Plan|Check|Diff"}[5m])) > 0
      for: 10m
      labels: {severity: warning}
      annotations: {summary: "classnet cannot answer some calls. Its log has the reason."}
    - alert: ClassnetStallsClusters
      expr: sum by (hook) (rate(classnet_requests_total{outcome="denied", hook=~"GeneratePatches|ValidateTopology|BeforeClusterUpgrade"}[20m])) > 0
      for: 30m
      labels: {severity: warning}
      annotations: {summary: "classnet holds up a Cluster. Its log names the Cluster and the rule."}
    - alert: ClassnetLoopFailing
      expr: max by (loop) (classnet_loop_stuck) > 0 or sum by (loop) (rate(classnet_loop_failures_total[5m])) > 0
      for: 10m
      labels: {severity: warning}
      annotations: {summary: "A background loop of classnet is stuck or keeps failing. Its log has the error."}
    - alert: ClassnetCertificateExpiring
      expr: min(classnet_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
      labels: {severity: warning}
      annotations: {summary: "classnet's certificate expires within a week."}
    - alert: ClassnetPoolNearlyFull
      expr: min by (pool) (classnet_pool_blocks_free / (classnet_pool_blocks_free + classnet_pool_blocks_used)) < 0.1
      for: 10m
      labels: {severity: warning}
      annotations: {summary: "Less than a tenth of a pool is free."}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: classnet-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {grafana_dashboard: "1"}
data:
  classnet.json: {{ .Files.Get "dashboards/classnet.json" | quote }}
{{- end }}
