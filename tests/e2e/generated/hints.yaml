# What a schema does not say about a field. A key is the end of a field's name, and the longest one that fits counts.
# Nothing here says what an edit does. Every address is the lab's own API server.

# Two or more values that the API server takes. The first is used where a field is only another's required sibling.
values:
  # A Cluster
  topology.version: [v1.33.5, v1.34.3]
  topology.class: [small-copy]
  classRef.name: [small-copy]
  classRef.namespace: [fleet-namespace, fleet-namespace-shared]
  classNamespace: [fleet-namespace, fleet-namespace-shared]
  controlPlane.replicas: [1, 5]
  replicas: [2, 3]
  class: [other]
  topology.variables.name: [spare]
  overrides.name: [greeting, spare]
  definitionFrom: [inline, ""]
  conditionType: [example.com/Ready, example.com/Cordoned]
  unhealthyConditions.status: ["False", Unknown]
  unhealthyNodeConditions.status: ["False", Unknown]
  type: [MemoryPressure, DiskPressure]
  unhealthyRange: ["[0-1]", "[1-3]"]
  unhealthyInRange: ["[0-1]", "[1-3]"]
  maxUnavailable: [1, 25%]
  rollingUpdate.maxSurge: [1, 2, 50%]
  spec.rollout.strategy.rollingUpdate.maxSurge: [0, 1]
  rolloutStrategy.rollingUpdate.maxSurge: [0, 1]
  machineDeployments.version: [v1.33.4, v1.33.3]
  machinePools.version: [v1.33.4, v1.33.3]
  unhealthyExpressions.expression: ["false", "1 > 2"]

  # A class
  kubernetesVersions: [[v1.33.4, v1.34.3], [v1.32.3, v1.33.4]]
  naming.template: ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}"]
  namingStrategy.template: ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}"]
  infrastructureNamingStrategy.template: ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}"]
  template.apiVersion: [infrastructure.cluster.x-k8s.io/@api]
  controlPlane.template.apiVersion: [controlplane.cluster.x-k8s.io/@api]
  bootstrap.template.apiVersion: [bootstrap.cluster.x-k8s.io/@api]
  template.kind: [LabMachineTemplate]
  spec.infrastructure.template.kind: [LabClusterTemplate]
  controlPlane.template.kind: [KubeadmControlPlaneTemplate]
  bootstrap.template.kind: [KubeadmConfigTemplate]
  machinePools.infrastructure.template.kind: [LabMachinePoolTemplate]
  ref.namespace: [fleet-namespace]
  remediationTemplate.namespace: [fleet-namespace]
  remediationTemplate.apiVersion: [infrastructure.cluster.x-k8s.io/@api]
  remediationTemplate.kind: [LabMachineTemplate]
  remediationTemplate.name: [worker-machine]
  remediation.templateRef.apiVersion: [infrastructure.cluster.x-k8s.io/@api]
  remediation.templateRef.kind: [LabMachineTemplate]
  remediation.templateRef.name: [worker-machine]
  enabledIf: ["{{ if .greeting }}true{{ end }}", "{{ if .spare }}true{{ end }}", "false"]
  jsonPatches.path: [/spec/template/spec/preKubeadmCommands/0, /spec/template/spec/nothing/here]
  valueFrom.template: ["say {{ .greeting }}", "{{ .greeting }}", "{{ .builtin.cluster.name }}"]
  valueFrom.variable: [builtin.cluster.name, spare]
  selector.apiVersion: [bootstrap.cluster.x-k8s.io/v1alpha4]
  selector.kind: [LabMachineTemplate]
  names: [[other], [worker, other], ["*"], ["w*"]]
  discoverVariablesExtension: [variables-v9.classnet]
  generateExtension: [patches-v9.classnet]
  generatePatchesExtension: [patches-v9.classnet]
  validateExtension: [validate-v9.classnet]
  validateTopologyExtension: [validate-v9.classnet]
  generateUpgradePlanExtension: [plan-v1.other, plan-v2.other]
  settings: [{certSANs: a.example}, {certSANs: b.example}, {pods: 10.48.0.0/14}, {skipPhases.join: preflight}]
  openAPIV3Schema.enum: [[hello, bye], [bye]]
  openAPIV3Schema.format: [hostname, ipv4]
  openAPIV3Schema.maxLength: [20, 3]
  openAPIV3Schema.minLength: [2, 20]
  openAPIV3Schema.pattern: ["^[a-z]+$", "^[0-9]+$"]
  x-kubernetes-validations.rule: ["self.size() > 1", "self == oldSelf", "self.size() > 20"]
  x-kubernetes-validations.messageExpression: ["'not ' + self", "'never ' + self"]
  x-kubernetes-validations.fieldPath: [.size, .other]

  # kubeadm
  machineNaming.template: ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}"]
  machineNamingStrategy.template: ["{{ .cluster.name }}-a-{{ .random }}", "{{ .cluster.name }}-b-{{ .random }}"]
  clusterConfiguration.apiVersion: [kubeadm.k8s.io/v1beta3, kubeadm.k8s.io/v1beta4]
  initConfiguration.apiVersion: [kubeadm.k8s.io/v1beta3, kubeadm.k8s.io/v1beta4]
  joinConfiguration.apiVersion: [kubeadm.k8s.io/v1beta3, kubeadm.k8s.io/v1beta4]
  kubernetesVersion: [v1.33.4, v1.33.5]
  controlPlaneEndpoint: ["127.0.0.1:@port", "localhost:@port"]
  apiServerEndpoint: ["127.0.0.1:@port", "localhost:@port"]
  endpoints: [["https://127.0.0.1:@port"], ["https://localhost:@port"]]
  server: ["https://127.0.0.1:@port", "https://localhost:@port"]
  proxyURL: ["https://127.0.0.1:@port", "https://localhost:@port"]
  servers: [[127.0.0.1], [localhost]]
  advertiseAddress: [127.0.0.1, 127.0.0.2]
  bindPort: [6443, 8443]
  podSubnet: [10.32.0.0/16, 10.48.0.0/16]
  serviceSubnet: [10.96.0.0/16, 10.112.0.0/16]
  imageTag: [v1.11.3, v1.12.0]
  imageRepository: [images.example/a, images.example/b]
  certificateValidityPeriodDays: [200, 300]
  caCertificateValidityPeriodDays: [2000, 3000]
  featureGates: [{RootlessControlPlane: true}, {RootlessControlPlane: false}, {ControlPlaneKubeletLocalMode: true}]
  extraArgs: [{v: "2"}, {v: "4"}, {profiling: "false"}]
  kubeletExtraArgs: [{v: "2"}, {v: "4"}]
  token: [abcdef.0123456789abcdef, uvwxyz.0123456789abcdef]
  divisor: [1m, "1", 1Mi]
  certificateAuthorityData: [b25l, dHdv]
  nodeRegistration.taints.effect: [NoSchedule, NoExecute]
  skipPhases: [[preflight], [preflight, mark-control-plane]]
  mounts: [[[data, /data]], [[logs, /logs]]]
  additionalConfig: ["storage: {}", "systemd: {}"]
  partition: [auto, none]
  partitionType: [Linux, LVM]
  percentage: [50, 100]
  contentFrom.secret.name: [files]
  passwdFrom.secret.name: [files]
  secret.key: [one, two]

# What a new object starts with, beyond its required fields.
companions:
  healthCheck: {checks: {nodeStartupTimeoutSeconds: 900}}
  machineHealthCheck: {unhealthyConditions: [{type: Ready, status: Unknown, timeout: 5m}]}
  files: {content: text}
  partitions: {layout: true}
  kubeConfig.user: {exec: {command: /bin/true}}
  remediationTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/@api, kind: LabMachineTemplate, name: worker-machine}
  strategy: {type: RollingUpdate}
  rolloutStrategy: {type: RollingUpdate}

# What a field needs beside it. `null` takes a rival away.
siblings:
  ignition: {format: ignition}
  contentFrom: {content: null}
  diskLayout: {layout: null}
  authProvider: {exec: null}
  jsonPatches.value: {valueFrom: null}
  valueFrom.template: {variable: null}
  controlPlane.template: {templateRef: null}
  machineInfrastructure.template: {templateRef: null}
  infrastructure.template: {templateRef: null}
  bootstrap.template: {templateRef: null}

# Values that fit the schema, and that a webhook may refuse.
doubtful:
  topology.version: [v1.34, v1.32.3, v1.35.0, 1.33.4, latest]
  controlPlane.replicas: [4, 0]
  class: [unknown]
  machineDeployments.name: [a-name-that-is-much-longer-than-the-sixty-three-characters-of-a-label, md.0]
  variables.name: [builtin, a.b]
  overrides.name: [unknown]
  variables.value: [7, {a: b}]
  overrides.value: [7, [a]]
  metadata.labels: [{"no key!": a}, {a: "no value!"}]
  metadata.annotations: [{"no key!": a}]
  nodeStartupTimeoutSeconds: [5]
  nodeStartupTimeout: [5s]
  maxUnhealthy: [many]
  unhealthyLessThanOrEqualTo: [many]
  maxInFlight: [many]
  unhealthyExpressions.expression: ["1 >"]
  machineDeployments.version: [v1.33, v1.34.3, v1.29.0]
  maxSurge: [many, 0, 2]
  maxUnavailable: [many]
  taints.key: [node.cluster.x-k8s.io/uninitialized, node.kubernetes.io/not-ready]
  kubernetesVersions: [[v1.34.3], [v1.34.3, v1.33.4], [v1.33.4, v1.35.0]]
  template: ["{{ .unknown }}", "{{", "No Name {{ .random }}"]
  ref.namespace: [elsewhere]
  remediationTemplate.namespace: [elsewhere]
  enabledIf: ["{{", "{{ unknown }}", "{{ .greeting.a.b }}"]
  jsonPatches.path: [/metadata/labels, /spec/template/spec/preKubeadmCommands/1]
  valueFrom.variable: [unknown, builtin.unknown]
  names: [[unknown], ["w*r"]]
  settings: [{pods: nonsense}, {unknown: a}]
  openAPIV3Schema.default: [7]
  openAPIV3Schema.pattern: ["("]
  x-kubernetes-validations.rule: ["self.", "self > 1"]
  imageTag: ["no tag!", v1.6.0, latest]
  imageRepository: ["No Repository!"]
  certificateValidityPeriodDays: [1095, 1]
  caCertificateValidityPeriodDays: [10]
  certificatesExpiryDays: [400]
  token: [nonsense]
  filesystems.partition: [any]
  nodeDrainTimeout: [soon]
