{{- if not .Values.tls.existingSecret }}
{{- if not .Values.tls.issuerRef }}
# A lasting CA, so that callers still trust a pod that has not yet got its renewed certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: classnet-root, namespace: {{ .Release.Namespace | quote }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: classnet-ca, namespace: {{ .Release.Namespace | quote }}}
spec:
  isCA: true
  commonName: classnet-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: classnet-ca
  issuerRef: {kind: Issuer, name: classnet-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: classnet, namespace: {{ .Release.Namespace | quote }}}
spec:
  ca: {secretName: classnet-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: classnet, namespace: {{ .Release.Namespace | quote }}}
spec:
  dnsNames: [classnet.{{ .Release.Namespace }}.svc]
  secretName: classnet-tls
  issuerRef: {{ .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" "classnet") | toJson }}
{{- end }}
