# Each is booted on every version, with a control-plane machine and a worker.
defaults: {joinsControlPlane: true}
own values:
  joinsControlPlane: true
  setup: >-
    settings: {dnsDomain: blue.example, controlPlaneEndpoint: 'api.blue.example:6443', certSANs: '*.blue.example, 192.0.2.7'},
    pods: [10.64.0.0/14], services: [172.25.0.0/20]
no pod range: {setup: "settings: {pods: none}"}
smallest service range: {setup: "services: [10.96.0.0/28]"}
service range too large: {setup: "services: [10.0.0.0/11], pods: [10.244.0.0/16]"}
pods inside the services: {setup: "services: [10.96.0.0/12], pods: [10.100.0.0/16]"}
services inside the pods: {setup: "services: [10.244.128.0/20], pods: [10.244.0.0/16]"}
pods lack the family of the services: {setup: "pods: ['fd00:10::/56'], services: [10.96.0.0/16]"}

mask 25: {setup: "values: {networking: {nodeMaskSize: {ipv4: 25}}}"}
masks of both families: {setup: "settings: {ipFamily: DualStack}, values: {networking: {nodeMaskSize: {ipv4: 23, ipv6: 68}}}"}
mask shorter than the pods: {setup: "pods: [10.244.0.0/16], values: {networking: {nodeMaskSize: {ipv4: 12}}}"}
mask 17 bits longer than the pods: {setup: "pods: [10.0.0.0/8], services: [172.25.0.0/16], values: {networking: {nodeMaskSize: {ipv4: 25}}}"}
mask 32: {setup: "pods: [10.244.0.0/16]", controllerManager: {node-cidr-mask-size-ipv4: "32"}}
mask of a family without pods: {controllerManager: {node-cidr-mask-size-ipv6: "64"}}
plain mask flag: {controllerManager: {node-cidr-mask-size: "25"}}
plain mask flag with dual stack: {setup: "settings: {ipFamily: DualStack}", controllerManager: {node-cidr-mask-size: "24"}}
one node block: {setup: "pods: [10.244.0.0/24]"}
no allocation: {setup: "pods: [10.244.0.0/25]", controllerManager: {allocate-node-cidrs: "false"}}

cluster-cidr inside the pods: {setup: "pods: [10.244.0.0/16]", controllerManager: {cluster-cidr: 10.244.0.0/18}}
cluster-cidr smaller than a block: {setup: "pods: [10.244.0.0/16]", controllerManager: {cluster-cidr: 10.244.0.0/25}}
cluster-cidr of one block: {setup: "pods: [10.244.0.0/16]", controllerManager: {cluster-cidr: 10.244.0.0/24}}
cluster-cidr twice of one family: {setup: "pods: [10.244.0.0/16]", controllerManager: {cluster-cidr: "10.244.0.0/18,10.244.64.0/18"}}
cluster-cidr outside the pods: {setup: "pods: [10.244.0.0/16]", controllerManager: {cluster-cidr: 10.245.0.0/16}}
cluster-cidr without a family that has a mask:
  setup: "pods: [10.244.0.0/16, 'fd00:244::/56'], services: [10.96.0.0/16, 'fd00:96::/112'], values: {networking: {nodeMaskSize: {ipv6: 64}}}"
  controllerManager: {cluster-cidr: 10.244.0.0/16}
cluster-cidr in place of pods:
  setup: "settings: {pods: none}"
  controllerManager: {cluster-cidr: 10.244.0.0/16, allocate-node-cidrs: "true"}
cluster-cidr in place of pods, smaller than a block:
  setup: "settings: {pods: none}"
  controllerManager: {cluster-cidr: 10.244.0.0/25, allocate-node-cidrs: "true"}

service flag keeps the first address: {setup: "services: [10.96.0.0/16]", apiServer: {service-cluster-ip-range: 10.96.0.0/20}}
service flag lacks the DNS address: {setup: "services: [10.96.0.0/16]", apiServer: {service-cluster-ip-range: 10.96.0.0/29}}
service flag moves the range: {setup: "services: [10.96.0.0/16]", apiServer: {service-cluster-ip-range: 172.20.0.0/16}}
service flag adds a range of the same family:
  setup: "services: [10.96.0.0/16]"
  apiServer: {service-cluster-ip-range: "10.96.0.0/16,10.97.0.0/16"}
service flag is a /11: {setup: "services: [10.96.0.0/16]", apiServer: {service-cluster-ip-range: 10.96.0.0/11}}
service flag of the controller manager: {controllerManager: {service-cluster-ip-range: 172.20.0.0/16}}
service flag of the controller manager covers the pods:
  setup: "pods: [10.244.0.0/16]"
  controllerManager: {service-cluster-ip-range: 10.240.0.0/12}
advertise flag leaves the choice to the API server:
  setup: "settings: {ipFamily: IPv6}"
  apiServer: {advertise-address: "::"}
advertise and bind flags:
  setup: "settings: {ipFamily: IPv6}"
  apiServer: {advertise-address: "::", bind-address: "::"}
node ports cover the API server: {apiServer: {service-node-port-range: 1000-65535}}
node ports malformed: {apiServer: {service-node-port-range: "30000:32767"}}

kubelet flag names another domain:
  setup: "domain: blue.example, worker: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cluster-domain, value: cluster.local}]}}}"
kubelet patch names another resolver:
  setup: >-
    services: [172.25.0.0/16], worker: {joinConfiguration: {patches: {directory: /etc/kubernetes/patches}},
    files: [{path: /etc/kubernetes/patches/kubeletconfiguration0+strategic.yaml, content: 'clusterDNS: [10.96.0.10]'}]}
kubelet patch names another domain:
  setup: >-
    worker: {joinConfiguration: {patches: {directory: /etc/kubernetes/patches}},
    files: [{path: /etc/kubernetes/patches/kubeletconfiguration+json.json, content: '[{"op": "replace", "path": "/clusterDomain", "value": "other.example"}]'}]}
kubelet patch undone by a later one:
  setup: >-
    worker: {joinConfiguration: {patches: {directory: /etc/kubernetes/patches}},
    files: [{path: /etc/kubernetes/patches/kubeletconfiguration2.yaml, content: 'clusterDomain: cluster.local'},
    {path: /etc/kubernetes/patches/kubeletconfiguration10.yaml, content: 'clusterDomain: other.example'}]}

both ends of a dependency skipped: {setup: "values: {skipPhases: {init: [upload-certs, show-join-command]}}"}
no local mode, without control-plane-join/etcd:
  joinsControlPlane: true
  setup: >-
    values: {skipPhases: {join: [control-plane-join/etcd]}},
    controlPlane: {clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: false}}}
no local mode, without etcd-join:
  joinsControlPlane: true
  setup: >-
    values: {skipPhases: {join: [etcd-join]}},
    controlPlane: {clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: false}}}
