apiVersion: apps/v1
kind: Deployment
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: { {{- include "classnet.labels" . -}} }
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: { {{- include "classnet.labels" . -}} }
  template:
    metadata:
      labels:
        {{ include "classnet.labels" . }}
        {{- range $key, $value := .Values.podLabels }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- range $key, $value := . }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
      {{- end }}
    spec:
      serviceAccountName: classnet
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # A preference, so that a management cluster of one node still gets both replicas.
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: { {{- include "classnet.labels" . -}} }
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      containers:
      - name: manager
        image: {{ include "classnet.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --listen=:9443
        - --admin-listen=:8080
        - --tls-cert=/etc/classnet/tls/tls.crt
        - --tls-key=/etc/classnet/tls/tls.key
        - --log-format={{ .Values.log.format }}
        - --log-level={{ .Values.log.level }}
        {{- if .Values.tls.clientCASecret }}
        - --client-ca=/etc/classnet/client-ca/ca.crt
        {{- end }}
        {{- if .Values.grpc.enabled }}
        - --grpc-listen=:9444
        {{- end }}
        {{- if .Values.standalone }}
        - --standalone
        {{- end }}
        {{- if .Values.clusterctl }}
        - --owner-role={{ include "classnet.clusterRole" . }}
        {{- end }}
        env:
        - name: CLASSNET_CLAIMS_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
        ports:
        - {name: https, containerPort: 9443}
        - {name: admin, containerPort: 8080}
        {{- if .Values.grpc.enabled }}
        - {name: grpc, containerPort: 9444}
        {{- end }}
        readinessProbe:
          httpGet: {path: /readyz, port: admin}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: "/healthz?exclude=api", port: admin}
          timeoutSeconds: 5
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tls, mountPath: /etc/classnet/tls, readOnly: true}
        {{- if .Values.tls.clientCASecret }}
        - {name: client-ca, mountPath: /etc/classnet/client-ca, readOnly: true}
        {{- end }}
      volumes:
      - name: tls
        secret: {secretName: {{ include "classnet.secret" . | quote }}}
      {{- with .Values.tls.clientCASecret }}
      - name: client-ca
        secret:
          secretName: {{ quote . }}
          items: [{key: ca.crt, path: ca.crt}]
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: { {{- include "classnet.labels" . -}} }
spec:
  selector: { {{- include "classnet.labels" . -}} }
  ports:
  - {name: https, port: 443, targetPort: https}
  - {name: admin, port: 8080, targetPort: admin}
  {{- if .Values.grpc.enabled }}
  - {name: grpc, port: 9444, targetPort: grpc}
  {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: classnet
  namespace: {{ .Release.Namespace | quote }}
  labels: { {{- include "classnet.labels" . -}} }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { {{- include "classnet.labels" . -}} }
