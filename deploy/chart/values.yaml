image:
  # Build it from the Dockerfile, and push it where the management cluster can pull it.
  repository: classnet
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:..., which then decides in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# No API access, and so no lifecycle hooks, webhooks, pools or record.
standalone: false

# Settings for every class, such as {pods: 10.32.0.0/14, rules.public-range: error}. The same setting in a class overrides it.
settings: {}

# The namespaces that classnet serves. It must select those of the classes as well as their Clusters'. Empty means all.
namespaceSelector: {}

webhooks:
  # For Clusters and classes that have opted in. With Ignore, a record can be removed while classnet is down.
  failurePolicy: Fail
  # The Clusters and classes that the webhooks see, by their labels. Empty means all. It does not exempt a Cluster
  # from validation when a user who may not update its class gives it controlPlaneRef or infrastructureRef.
  objectSelector: {}

tls:
  # A Secret with tls.crt, tls.key and ca.crt, for the name classnet.<namespace>.svc. Empty means cert-manager makes one.
  existingSecret: ""
  # The CA of that Secret or of your issuer, as PEM. It is needed if the Secret has no ca.crt, and for existingSecret
  # under `helm template`, which cannot read the Secret.
  caBundle: ""
  # An issuer of yours for cert-manager, such as {kind: ClusterIssuer, name: corp}. Empty means a CA of classnet's own.
  issuerRef: {}
  # A Secret whose ca.crt signs the client certificates that the hooks and gRPC then demand.
  clientCASecret: ""

grpc:
  enabled: false

log:
  format: json
  level: info

# See docs/performance.md for the measurements. There is no CPU limit, because throttling would delay every reconcile.
resources:
  requests: {cpu: 20m, memory: 48Mi}
  limits: {memory: 128Mi}

priorityClassName: ""
nodeSelector: {}
affinity: {}
tolerations: []
podAnnotations: {}
podLabels: {}
# More environment variables for the server, as a container lists them. Each flag of `classnet serve` has one.
extraEnv: []

networkPolicy:
  enabled: false
  # Who may reach the hooks and the webhooks: Cluster API's manager and the API server. Required.
  from: []
  # The same for gRPC and for the metrics. Empty means the sources in `from`.
  grpcFrom: []
  metricsFrom: []

# These three need the Prometheus operator, or Grafana's dashboard sidecar.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false

# Renders the components of the clusterctl provider, so that `clusterctl delete` removes them all. Not for Helm.
clusterctl: false
