# For each rule, setups that fire it and near misses that do not. The first that fires is the rule's snapshot.
# rules.rs has the keys of an entry, and tests/support/fixtures/keys.rs those of a setup.
malformed-range:
  fires: ["pods: [10.244.0.0]", "values: {networking: {nodes: [192.0.2.0/33]}}", "settings: {nodesFrom: 'template:/spec/template/spec/region'}"]
  misses: ["pods: [10.244.0.0/16]"]
malformed-domain:
  fires: ["domain: My_Cluster.local", "name: a.-b, settings: {dnsDomain: '{cluster}.example'}"]
  misses: ["domain: my-cluster.local"]
malformed-endpoint:
  fires:
  - "values: {networking: {controlPlaneEndpoint: {host: 'https://a.example'}}}"
  - "worker: {joinConfiguration: {discovery: {bootstrapToken: {apiServerEndpoint: a.example}}}}"
  misses: ["controlPlane: {clusterConfiguration: {controlPlaneEndpoint: 'a.example:6443'}}"]
malformed-san:
  fires: ["values: {networking: {certSANs: ['a.example:6443']}}"]
  misses: ["values: {networking: {certSANs: ['*.a.example', '::1']}}", "controlPlane: {clusterConfiguration: {apiServer: {certSANs: ['{{ ds.ip }}']}}}"]
malformed-variable:
  fires: ["values: {networking: {pod: [10.244.0.0/16]}}", "values: {skipPhases: [preflight]}", "values: {networking: {ipFamily: ipv4}}"]
  misses: ["values: {networking: {}, skipPhases: {init: []}}"]
misplaced-override:
  fires: ["overrides: {networking: {dnsDomain: a.example}}", "overrides: {skipPhases: {init: [preflight]}}"]
  misses: ["controlPlaneOverrides: {skipPhases: {init: [preflight]}}"]
record-unreadable:
  base: "running: true"
  fires: ["cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\": 99}'}}}"]
  misses: ["cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\": 1, \"uid\": \"a\"}'}}}"]
waiver-ignored:
  fires: ["cluster: {metadata: {annotations: {classnet.dev/waive: reserved-overlap}}}", "cluster: {metadata: {annotations: {classnet.dev/waive: host-bit}}}"]
  misses: ["cluster: {metadata: {annotations: {classnet.dev/waive: 'host-bits, max-pods'}}}"]
pod-service-overlap:
  fires:
  - "pods: [10.111.0.0/16]"
  - "pods: [10.0.0.0/8]"
  - "services: [10.96.0.0/16], pods: [10.100.0.0/16], controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/12'}]}}}"
  - "services: [10.96.0.0/16], pods: [10.244.0.0/16], controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: service-cluster-ip-range, value: '10.240.0.0/12'}]}}}"
  misses:
  - "pods: [10.112.0.0/16]"
  - "pods: [10.111.0.0/16], cluster: {metadata: {annotations: {classnet.dev/waive: pod-service-overlap}}}"
  - "pods: [10.111.0.0/16], settings: {rules.pod-service-overlap: 'off'}"
pod-node-overlap:
  fires:
  - "settings: {nodes: 10.244.255.0/24}"
  - "settings: {nodesFrom: 'variable:net.cidrs'}, variables: {net: {type: object, x-kubernetes-preserve-unknown-fields: true, default: {cidrs: [10.244.1.0/24]}}}"
  - "settings: {nodesFrom: 'template:/spec/template/spec/pool'}, infrastructure: {pool: {addresses: [10.244.0.10-10.244.0.20], prefix: 24}}"
  - "settings: {nodes: 10.244.0.0/24, rules.pod-node-overlap: error}, cluster: {metadata: {annotations: {classnet.dev/waive: pod-node-overlap}}}"
  - "settings: {nodes: 10.244.0.0/24}, values: {networking: {nodes: [192.0.2.0/24]}}"
  - "settings: {nodes: 10.244.0.0/24}, values: {networking: {nodes: []}}"
  - "settings: {nodes: 10.244.0.0/24, nodesFrom: 'variable:subnet'}, variables: {subnet: {type: string}}, values: {subnet: 192.0.2.0/24}"
  misses: ["settings: {nodes: 10.245.0.0/24}"]
service-node-overlap:
  fires: ["values: {networking: {nodes: [10.100.0.0/24]}}"]
  misses: ["values: {networking: {nodes: [10.112.0.0/24]}}"]
reserved-overlap:
  base: "settings: {reserved: vpn=10.8.0.0/16}"
  fires: ["pods: [10.8.0.0/14]", "pods: [10.8.0.0/14], cluster: {metadata: {annotations: {classnet.dev/waive: reserved-overlap}}}"]
  misses: ["pods: [10.9.0.0/16]"]
endpoint-overlap:
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 10.244.0.10, port: 6443}}}"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 10.245.0.10, port: 6443}}}"]
address-overlap:
  fires:
  - "settings: {proxy.https: 'http://10.244.0.80:3128'}"
  - "machine: {network: {devices: [{nameservers: [10.100.0.53]}]}}"
  - "worker: {ntp: {servers: [10.244.0.123]}}"
  misses:
  - "settings: {proxy.https: 'http://10.245.0.80:3128'}"
  - "controlPlane: {clusterConfiguration: {apiServer: {certSANs: [10.96.0.1]}}}"
proxy-removed:
  diff: true
  base: "worker: {preKubeadmCommands: ['export HTTPS_PROXY=http://proxy.example:3128']}, settings: null"
  fires: ["worker: {preKubeadmCommands: [date]}, settings: {proxy.https: 'http://proxy.example:3128'}"]
  misses: ["worker: {preKubeadmCommands: [date]}", "settings: {proxy.https: 'http://proxy.example:3128'}"]
nodes-unknown:
  base: "settings: {nodesFrom: 'template:/spec/template/spec/subnet'}"
  fires: [""]
  misses: ["infrastructure: {subnet: 192.0.2.0/24}"]
range-count:
  fires: ["services: [10.96.0.0/16, 10.97.0.0/16]"]
  misses: ["services: [10.96.0.0/16, 'fd00:96::/112']"]
service-range-size:
  fires: ["services: [10.96.0.0/11]", "services: [10.96.0.0/29]", "services: ['fd00:96::/107']"]
  misses: ["services: [10.96.0.0/12]", "services: [10.96.0.0/28]", "services: ['fd00:96::/108']"]
pod-range-size:
  fires: ["pods: [10.244.0.0/29]"]
  misses: ["pods: [10.244.0.0/28]"]
special-range:
  fires: ["services: [127.0.0.0/16]", "pods: [169.254.0.0/16]"]
  misses: ["pods: [100.64.0.0/16]"]
public-range:
  fires: ["pods: [172.32.0.0/16]"]
  misses: ["pods: [172.31.0.0/16]"]
host-bits:
  fires: ["services: [10.100.0.5/12]"]
  misses: ["services: [10.100.0.0/14]"]
pod-range-missing:
  fires: ["running: true"]
  misses: ["settings: {pods: none}"]
family-mismatch:
  fires: ["pods: [10.244.0.0/16], services: ['fd00:96::/112']", "pods: [10.244.0.0/16], values: {networking: {ipFamily: IPv6}}"]
  misses: ["services: ['fd00:96::/112']"]
family-order:
  base: "pods: [10.244.0.0/16, 'fd00:244::/56']"
  fires: ["services: ['fd00:96::/112', 10.96.0.0/16]"]
  misses: ["services: [10.96.0.0/16, 'fd00:96::/112']"]
advertise-address:
  base: "controlPlane: {initConfiguration: {localAPIEndpoint: {advertiseAddress: 192.0.2.5}}}"
  fires: ["settings: {ipFamily: IPv6}"]
  misses: ["settings: {ipFamily: DualStack}"]
primary-family:
  base: "settings: {ipFamily: DualStackIPv6First}"
  fires:
  - ""
  - "controlPlane: {initConfiguration: {localAPIEndpoint: {advertiseAddress: '::'}}}"
  - "controlPlane: {joinConfiguration: {controlPlane: {localAPIEndpoint: {advertiseAddress: '::'}}}}"
  - "settings: {ipFamily: IPv6, nodes: '192.0.2.0/24, 2001:db8:1::/64'}"
  - "settings: {ipFamily: DualStack}, controlPlane: {initConfiguration: {localAPIEndpoint: {advertiseAddress: '::'}}, joinConfiguration: {controlPlane: {localAPIEndpoint: {advertiseAddress: '::'}}}}"
  misses:
  - "controlPlane: {initConfiguration: {localAPIEndpoint: {advertiseAddress: '::'}}, joinConfiguration: {controlPlane: {localAPIEndpoint: {advertiseAddress: '::'}}}}"
  - "settings: {ipFamily: IPv6, nodes: '2001:db8:1::/64'}"
  - "settings: {ipFamily: DualStack}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: advertise-address, value: '::'}, {name: bind-address, value: '::'}]}}}"
node-mask-fit:
  fires:
  - "pods: [10.244.0.0/25]"
  - "pods: [10.0.0.0/7]"
  - "pods: ['fd00::/47']"
  - "pods: [10.244.0.0/16], controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.244.0.0/25'}]}}}"
  - "settings: {pods: none}, controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.244.0.0/25'}, {name: allocate-node-cidrs, value: 'true'}]}}}"
  misses:
  - "pods: [10.244.0.0/24]"
  - "pods: ['fd00::/48']"
  - "pods: [10.244.0.0/25], values: {networking: {nodeMaskSize: {ipv4: 27}}}"
  - "pods: [10.244.0.0/16], controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.244.0.0/25'}, {name: allocate-node-cidrs, value: 'false'}]}}}"
node-mask-flags:
  fires:
  - "values: {networking: {nodeMaskSize: {ipv6: 64}}}"
  - "settings: {ipFamily: DualStack}, controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: node-cidr-mask-size, value: '24'}]}}}"
  - "version: v1.22.4, values: {networking: {nodeMaskSize: {ipv4: 25}}}"
  misses:
  - "version: v1.23.6, values: {networking: {nodeMaskSize: {ipv4: 25}}}"
  - "version: v1.22.4, settings: {ipFamily: DualStack}, values: {networking: {nodeMaskSize: {ipv4: 25}}}"
  - "settings: {nodeMaskSize.ipv6: '64'}"
  - "settings: {nodeMaskSize.ipv4: '25'}, controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: node-cidr-mask-size, value: '24'}]}}}"
node-mask-unusual:
  fires: ["values: {networking: {nodeMaskSize: {ipv4: 29}}}"]
  misses: ["values: {networking: {nodeMaskSize: {ipv4: 28}}}"]
node-mask-unused:
  base: "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: allocate-node-cidrs, value: 'false'}]}}}"
  fires: ["values: {networking: {nodeMaskSize: {ipv4: 25}}}"]
  misses: [""]
node-capacity:
  base: "pods: [10.244.0.0/20]"
  fires:
  - "replicas: 16"
  - "pods: [10.244.0.0/16], controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.244.0.0/24'}]}}}"
  misses: ["replicas: 15"]
node-headroom:
  base: "pods: [10.244.0.0/20]"
  fires:
  - "replicas: 14"
  - "cluster: {spec: {topology: {workers: {machineDeployments: [{class: worker, name: a, metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '20'}}}]}}}}"
  - "cluster: {spec: {topology: {workers: {machineDeployments: [{class: worker, name: a, replicas: 10, rollout: {strategy: {rollingUpdate: {maxSurge: 50%}}}}]}}}}"
  misses: ["replicas: 13"]
max-pods:
  fires:
  - "values: {networking: {nodeMaskSize: {ipv4: 26}}}"
  - "worker: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: max-pods, value: '255'}]}}}"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration.yaml, content: 'maxPods: 500'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  misses: ["values: {networking: {nodeMaskSize: {ipv4: 25}}}"]
service-range-small:
  fires: ["services: [10.96.0.0/24]"]
  misses: ["services: [10.96.0.0/23]"]
endpoint-not-in-certificate:
  base: "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}}}"
  fires: [""]
  misses:
  - "settings: {certSANs: a.example}"
  - "cluster: {spec: {controlPlaneEndpoint: {host: a.example, port: 6443}}}"
  - "patches: [{on: infrastructure, path: /controlPlaneEndpoint, template: '{host: {{ .builtin.cluster.name }}.example, port: 6443}'}]"
endpoint-unusable:
  base: "settings: {certSANs: a.example}"
  fires: ["settings: {controlPlaneEndpoint: '2001:db8::1:6443'}", "settings: {controlPlaneEndpoint: 0.0.0.0}", "settings: {controlPlaneEndpoint: localhost}"]
  misses: ["settings: {controlPlaneEndpoint: '[2001:db8::1]:6443'}", "cluster: {spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}}}"]
endpoint-doubtful:
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}}}", "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.300, port: 6443}}}"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.30, port: 6443}}}"]
bind-port:
  fires: ["controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 65536}}}"]
  misses: ["controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 65535}}}"]
port-mismatch:
  fires:
  - "cluster: {spec: {clusterNetwork: {apiServerPort: 443}}}"
  - "provider: Azure, controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 443}}, joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 443}}}}"
  - "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6444}}}, controlPlane: {files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: '{kind: Pod, spec: {containers: [{name: kube-vip, env: [{name: address, value: 192.0.2.10}, {name: port, value: 6444}]}]}}'}]}"
  - "settings: {endpointPool: 192.0.2.0/28}, controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 443}}, joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 443}}}}"
  misses:
  - "cluster: {spec: {clusterNetwork: {apiServerPort: 6443}}}"
  - "provider: Azure"
  - "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 443}}}"
  - "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 443}}}, controlPlane: {files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: '{kind: Pod, spec: {containers: [{name: kube-vip, env: [{name: address, value: 192.0.2.10}, {name: lb_enable, value: true}, {name: lb_port, value: 443}, {name: lb_fwdmethod, value: masquerade}]}]}}'}]}"
name-too-long:
  base: "name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
  fires: ["settings: {dnsDomain: '{cluster}{cluster}.example'}"]
  misses: ["settings: {dnsDomain: '{cluster}.{cluster}.example'}"]
san-redundant:
  fires: ["settings: {certSANs: 'A.example, a.example'}"]
  misses: ["settings: {certSANs: a.example}, values: {networking: {certSANs: [a.example]}}"]
flag-contradicts-network:
  base: "services: [10.96.0.0/16], pods: [10.244.0.0/16]"
  fires:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '172.20.0.0/16'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/29'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/16,10.97.0.0/16'}]}}}"
  - "version: v1.33.4, controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/11'}]}}}"
  - "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.245.0.0/16'}]}}}"
  - "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: cluster-cidr, value: '10.244.0.0/18,10.244.64.0/18'}]}}}"
  misses:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/16'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/20'}]}}}"
  - "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: service-cluster-ip-range, value: '172.20.0.0/16'}]}}}"
service-flag-differs:
  base: "services: [10.96.0.0/16]"
  fires:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/20'}]}}}"
  - "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: service-cluster-ip-range, value: '172.20.0.0/16'}]}}}"
  misses:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '10.96.0.0/16'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-cluster-ip-range, value: '172.20.0.0/16'}]}}}"
node-port-range:
  fires: ["controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: '30000:32767'}]}}}"]
  misses: ["controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: 30000-32767}]}}}"]
node-port-overlap:
  fires:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: '1000-65535'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: '10000+300'}]}}}"
  - "controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 30443}}}"
  misses:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: '20000-32767'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: service-node-port-range, value: '80-2000'}]}}}"
  - ""
kubelet-dns:
  base: "worker: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cluster-domain, value: cluster.local}]}}}"
  fires:
  - "domain: blue.example"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration0.yaml, content: 'clusterDomain: other.example'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration+json.json, content: '[{op: replace, path: /clusterDomain, value: other.example}]'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration+merge.yaml, content: 'clusterDNS: [x]'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  misses:
  - ""
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration0.yaml, content: 'clusterDomain: other.example'}], joinConfiguration: {patches: {directory: /etc/other}, nodeRegistration: null}}"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration0.yaml, content: 'clusterDomain: other.example'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: {}}}"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration1.yaml, content: 'clusterDomain: cluster.local'}, {path: /etc/patches/kubeletconfiguration0.yaml, content: 'clusterDomain: other.example'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  - "version: v1.24.3, worker: {files: [{path: /etc/patches/kubeletconfiguration0.yaml, content: 'clusterDomain: other.example'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
kubelet-dns-address:
  base: "worker: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cluster-dns, value: 10.96.0.10}]}}}"
  fires:
  - "services: [172.20.0.0/16]"
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration.yaml, content: 'clusterDNS: [10.0.0.10]'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
  misses:
  - ""
  - "worker: {files: [{path: /etc/patches/kubeletconfiguration+json.yaml, content: '[{op: add, path: /clusterDNS/-, value: 10.0.0.10}]'}], joinConfiguration: {patches: {directory: /etc/patches}, nodeRegistration: null}}"
unknown-phase:
  fires:
  - "values: {skipPhases: {init: [addon/kubeproxy]}}"
  - "version: v1.30.0, overrides: {skipPhases: {join: [etcd-join]}}"
  - "worker: {joinConfiguration: {skipPhases: [prefligth]}}"
  misses: ["version: v1.31.0, overrides: {skipPhases: {join: [etcd-join]}}", "running: true, values: {skipPhases: {init: [kubelet-finalize/experimental-cert-rotation]}}"]
init-phase-in-join:
  fires: ["values: {skipPhases: {join: [addon/kube-proxy]}}"]
  misses: ["values: {skipPhases: {join: [preflight]}}"]
essential-phase:
  fires:
  - "values: {skipPhases: {init: [certs]}}"
  - "overrides: {skipPhases: {join: [kubelet-start]}}"
  - "values: {skipPhases: {join: [control-plane-join/etcd]}}, controlPlane: {clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: false}}}"
  misses:
  - "values: {skipPhases: {init: [certs/ca]}}"
  - "values: {skipPhases: {init: [etcd]}}, controlPlane: {clusterConfiguration: {etcd: {external: {endpoints: [a]}}}}"
  - "values: {skipPhases: {join: [etcd-join]}}, controlPlane: {clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: false}}}"
  - "version: v1.35.0, values: {skipPhases: {join: [control-plane-join/etcd]}}, controlPlane: {clusterConfiguration: {featureGates: {ControlPlaneKubeletLocalMode: false}}}"
phase-dependency:
  fires:
  - "values: {skipPhases: {init: [upload-certs]}}"
  - "values: {skipPhases: {init: [bootstrap-token]}}"
  misses:
  - "values: {skipPhases: {init: [upload-certs, show-join-command]}}"
  - "version: v1.25.3, values: {skipPhases: {init: [upload-certs]}}"
phase-skips-nothing:
  fires: ["values: {skipPhases: {init: [addon/all]}}", "overrides: {skipPhases: {join: [check-etcd]}}"]
  misses: ["values: {skipPhases: {init: [addon], join: [check-etcd]}}"]
skip-annotation:
  fires: ["class: {spec: {controlPlane: {metadata: {annotations: {controlplane.cluster.x-k8s.io/skip-coredns: ''}}}}}"]
  misses: ["values: {skipPhases: {init: [addon/coredns]}}"]
cluster-variable-conflict:
  base: "domain: a.example"
  fires: ["values: {networking: {dnsDomain: b.example}}"]
  misses: ["values: {networking: {dnsDomain: a.example}}"]
value-not-delivered:
  flags: --capi 1.10
  base: "api: v1beta1, controlPlane: {clusterConfiguration: {networking: {podSubnet: 10.32.0.0/16}}}"
  fires: ["pods: [10.64.0.0/16]"]
  misses: ["pods: [10.32.0.0/16]"]
default-overridden:
  flags: --capi 1.10
  base: "api: v1beta1, controlPlane: {clusterConfiguration: {}}"
  fires: ["patches: [{on: controlPlane, path: /clusterConfiguration/networking/podSubnet, value: 10.32.0.0/16}]"]
  misses: ["controlPlane: {clusterConfiguration: {networking: {podSubnet: 10.32.0.0/16}}}"]
default-not-delivered:
  flags: --standalone
  base: "settings: {defaults: always}"
  fires: ["", "pods: [10.244.0.0/16], settings: {endpointPool: 192.0.2.0/28}", "settings: {defaults: null, proxy.http: 'http://proxy.example'}"]
  misses: ["pods: [10.244.0.0/16]", "pods: [10.244.0.0/16], settings: {proxy.http: 'http://proxy.example'}"]
patch-overwritten:
  base: "settings: {certSANs: a.example}"
  fires: ["laterPatches: [{on: controlPlane, path: /clusterConfiguration/apiServer/certSANs, value: [b.example]}]"]
  misses: ["laterPatches: [{on: controlPlane, path: /clusterConfiguration/apiServer/certSANs/-, value: b.example}]"]
api-shape:
  fires:
  - "controlPlane: {clusterConfiguration: {networking: {podSubnet: 10.32.0.0/16}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: {v: '2'}}}}"
  - "cluster: {spec: {topology: {classRef: null, class: small}}}"
  - "cluster: {spec: {clusterNetwork: {dnsDomain: a.example}}}"
  misses: ["api: v1beta1, controlPlane: {clusterConfiguration: {apiServer: {extraArgs: {v: '2'}}}}"]
template-refused:
  fires:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: v, value: '2'}, {name: v, value: '4'}]}}}"
  - "settings: null, cluster: {spec: {topology: {controlPlane: {replicas: 4}}}}"
  misses:
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: [{name: v, value: '2'}]}}}"
  - "controlPlane: {clusterConfiguration: {apiServer: {extraArgs: {v: '2'}}}}"
template-networking:
  base: "api: v1beta1"
  fires: ["controlPlane: {clusterConfiguration: {networking: {dnsDomain: a.example}}}"]
  misses: ["controlPlane: {clusterConfiguration: {networking: {}}}"]
worker-init-config:
  fires: ["worker: {initConfiguration: {skipPhases: [addon]}}"]
  misses: ["worker: {joinConfiguration: {skipPhases: [preflight]}}"]
worker-joins-control-plane:
  fires: ["worker: {joinConfiguration: {controlPlane: {}}}"]
  misses: ["controlPlane: {joinConfiguration: {controlPlane: {}}}"]
kubernetes-version:
  fires: ["version: v1.21.9", "settings: {kubernetesVersions: '>=1.31 <1.34'}"]
  misses: ["version: v1.22.0", "settings: {kubernetesVersions: '>=1.31 <1.35'}"]
kubernetes-newer:
  fires: ["version: v1.39.0"]
  misses: ["version: v1.38.9"]
bootstrap-format:
  fires: ["settings: {os: flatcar}", "settings: {os: ubuntu}, worker: {format: ignition}"]
  misses: ["settings: {os: flatcar}, worker: {format: ignition}, controlPlane: {format: ignition}"]
dockershim:
  base: "settings: {containerRuntime: dockershim}"
  fires: ["version: v1.24.0"]
  misses: ["version: v1.23.9"]
create-only-changed:
  diff: true
  base: "pods: [10.32.0.0/16], cluster: {spec: {clusterNetwork: {apiServerPort: 6443}}}"
  fires: ["pods: [10.33.0.0/16]", "pods: null", "values: {skipPhases: {init: [addon]}}", "cluster: {spec: {clusterNetwork: {apiServerPort: null}}}"]
  misses: ["services: [10.96.0.0/12]", "values: {networking: {pods: [10.32.0.0/16]}}", "settings: {services: 10.100.0.0/16}"]
create-only-kept:
  diff: true
  base: "values: {skipPhases: {init: [addon/kube-proxy], join: [preflight]}}"
  fires: ["values: {skipPhases: {init: null}}"]
  misses: ["values: {skipPhases: {join: null}}"]
network-filled-in:
  diff: true
  base: "running: true, pods: [10.32.0.0/16]"
  fires: ["services: [10.96.0.0/12]"]
  misses: ["replicas: 2"]
record-changed:
  diff: true
  base: "running: true, cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\":1,\"uid\":\"a\"}'}}}"
  fires: ["cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\":1,\"uid\":\"b\"}'}}}", "cluster: {metadata: {resourceVersion: '2', annotations: null}}"]
  misses: ["cluster: {metadata: {annotations: {classnet.dev/record: '{\"uid\": \"a\", \"version\": 1}'}}}"]
record-added:
  diff: true
  base: "running: true, controlPlane: {clusterConfiguration: {imageRepository: a}, joinConfiguration: {caCertPath: /a.crt}}"
  fires: ["cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\":1,\"uid\":\"a\"}'}}}"]
  misses: ["settings: {certSANs: a.example}, cluster: {metadata: {annotations: {classnet.dev/record: '{\"version\":1,\"uid\":\"a\"}'}}}"]
update-refused:
  diff: true
  base: "controlPlane: {initConfiguration: {skipPhases: [preflight]}}"
  fires: ["settings: null", "controlPlane: {initConfiguration: null}", "version: v1.34.2", "version: v1.36.0"]
  misses: ["controlPlane: {initConfiguration: {skipPhases: [addon]}}", "version: v1.35.0"]
invalid-setting:
  fires:
  - "settings: {pod: 10.32.0.0/14}"
  - "settings: {rules.host-bits: loud}"
  - "settings: {dnsDomain: '{name}.example'}"
  - "settings: {podPool: 10.0.0.0/8}"
  - "settings: {reserverd: vpn=10.8.0.0/16}"
  - "settings: {reserved: 10.8.0.0/16}"
  - "settings: {podPool: '10.128.0.0/9:16', poolSelector: 'mesh in (a'}"
  - "settings: {podPool: '10.128.0.0/9:16', poolSelector: 'mesh: a'}"
  - "settings: {podPool: '10.128.0.0/9:16', poolSelector: '=a'}"
  misses:
  - "settings: {pods: '10.32.0.0/14  fd00:32::/56,', rules.host-bits: error}"
  - "settings: {podPool: '10.128.0.0/9:16', poolSelector: 'mesh in (a, b), !tier'}"
setting-unused:
  fires:
  - "settings: {pods: 'fd00:32::/56'}"
  - "settings: {podPool: '10.128.0.0/9:16', pods: 10.32.0.0/14}"
  - "settings: {podPool: '10.128.0.0/9:16', pods: none}"
  - "settings: {servicePool: '172.16.0.0/12:20', services: 10.96.0.0/16}"
  - "settings: {servicePool: '172.16.0.0/12:20', services: none}"
  - "settings: {poolSelector: mesh}"
  - "plane: kamaji, settings: {endpointPool: 192.0.2.0/28}"
  - "settings: {rules.pool-exhausted: warning}"
  misses:
  - "settings: {rules.pool-exhausted: error, rules.pool-collision: warning}"
  - "settings: {pods: 'fd00:32::/56', ipFamily: IPv6}"
  - "settings: {podPool: '10.128.0.0/9:16', services: 10.96.0.0/16}"
  - "settings: {podPool: '10.128.0.0/9:16', pods: 'fd00:32::/56', ipFamily: DualStack}"
  - "settings: {podPool: '10.128.0.0/9:16', pods: 10.32.0.0/14, poolSelector: mesh}"
  - "settings: {servicePool: '172.16.0.0/12:20', poolSelector: mesh}"
handler-missing:
  fires: ["class: {spec: {patches: [{name: a, external: {generatePatchesExtension: patches-v1.classnet}}]}}"]
  misses: [""]
variable-clash:
  base: "variables: {networking: {type: string}}"
  fires: [""]
  misses: ["settings: {variablePrefix: classnet-}"]
not-last:
  fires: ["laterPatches: [{on: worker, path: /format, value: ignition}]"]
  misses: ["patches: [{on: worker, path: /format, value: ignition}]"]
not-attached:
  fires: ["settings: null"]
  misses: [""]
topology-invalid:
  fires: ["version: latest", "cluster: {spec: {topology: {workers: {machineDeployments: [{class: wroker, name: a}]}}}}"]
  misses: ["version: 1.34.3"]
variable-invalid:
  base: >-
    variables: {size: {type: object, properties: {low: {type: integer, default: 1}, high: {type: integer, maximum: 9}},
    x-kubernetes-validations: [{rule: self.low <= self.high}]}}
  fires: ["values: {size: {high: 10}}", "values: {size: {high: 0}}", "values: {size: {high: 1, wide: 1}}", "values: {sise: {}}", "overrides: {size: {high: '1'}}"]
  misses: ["values: {size: {high: 1}}"]
patch-failed:
  base: "variables: {word: {type: string}}, patches: [{on: worker, path: /preKubeadmCommands/-, variable: word}]"
  fires: [""]
  misses: ["values: {word: date}"]
patch-target-missing:
  base: "patches: [{on: infrastructure, path: /network/name, value: a}]"
  fires: [""]
  misses: ["infrastructure: {network: {}}"]
selector-unmatched:
  fires: ["patches: [{name: a, definitions: [{selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}}, jsonPatches: [{op: add, path: /spec/template/spec/format, value: cloud-config}]}]}]"]
  misses: ["patches: [{name: a, definitions: [{selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machinePoolClass: {names: ['*er']}}}, jsonPatches: [{op: add, path: /spec/template/spec/format, value: cloud-config}]}]}]"]
not-evaluated:
  fires: ["patches: [{name: images, external: {generatePatchesExtension: patch.other}}]"]
  misses: [""]
kubeadm-refuses:
  flags: --kubeadm-bin tests/offline/stub-kubeadm
  fires: ["controlPlane: {clusterConfiguration: {featureGates: {Nonsense: true}}}"]
  misses: ["controlPlane: {clusterConfiguration: {featureGates: {RootlessControlPlane: true}}}"]
class-invalid:
  fires: ["class: {spec: {controlPlane: {naming: {template: 'A_{{ .random }}'}}}}"]
  misses: ["class: {spec: {controlPlane: {naming: {template: 'a-{{ .random }}'}}}}"]
template-edited:
  diff: true
  base: "templateName: fixed"
  fires: ["controlPlane: {preKubeadmCommands: [uptime]}"]
  misses: ["worker: {preKubeadmCommands: [uptime]}"]
pool-collision:
  base: "settings: {podPool: '10.128.0.0/9:16'}, pods: [10.128.0.0/16]"
  other: "name: other, pods: [10.128.128.0/17]"
  fires: ["", "pods: [10.32.0.0/16], services: [10.128.128.0/24]"]
  misses: ["pods: [10.129.0.0/16]", "pods: null", "settings: {podPool: null}", "settings: {poolSelector: mesh}"]
pool-covered:
  base: "settings: {podPool: '10.128.0.0/9:16', services: 172.20.0.0/16}"
  other: "name: other"
  fires:
  - "running: true, pods: [10.0.0.0/8], services: [172.20.0.0/16], classless: true"
  - "running: true, pods: [10.128.0.0/9], classless: true"
  - "running: true, settings: {podPool: '10.100.0.0/14:16'}, classless: true, cluster: {spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: blue}}}"
  misses:
  - "running: true, pods: [10.128.0.0/10], classless: true"
  - "running: true, pods: [10.128.0.0/9]"
control-plane-limit:
  base: "plane: eks"
  fires: ["services: [100.64.0.0/16]"]
  misses: ["services: [172.20.0.0/16]"]
control-plane-doubt:
  base: "plane: k3s"
  fires: ["planeSpec: {kthreesConfigSpec: {serverConfig: {disableComponents: [kube-proxy]}}}"]
  misses: ["planeSpec: {kthreesConfigSpec: {serverConfig: {disableComponents: [coredns]}}}"]
dns-address:
  base: "plane: rke2"
  fires: ["planeSpec: {serverConfig: {clusterDNS: 10.43.0.10}}"]
  misses: ["planeSpec: {serverConfig: {clusterDNS: 10.96.0.53}}"]
change-caveat:
  diff: true
  base: "plane: k0s"
  fires: ["settings: {certSANs: api.example}"]
  misses: ["planeSpec: {k0sConfigSpec: {k0s: {spec: {telemetry: {enabled: false}}}}}"]
pool-exhausted:
  other: "name: another"
  fires: ["settings: {podPool: '10.128.0.0/16:16'}", "settings: {podPool: '10.128.0.0/15:16', reserved: a=10.129.0.1/32}"]
  misses: ["settings: {podPool: '10.128.0.0/15:16'}"]
predates-classnet:
  command: audit
  fires: ["running: true"]
  misses: [""]
defaults-drifted:
  command: audit
  base: >-
    running: true, pods: [10.32.0.0/14], settings: {pods: 10.32.0.0/14, services: none}, domain: cluster.local,
    cluster: {metadata: {annotations: {classnet.dev/record:
    '{"version":1,"uid":"a","pods":{"value":["10.32.0.0/14"],"origin":"class"},"dnsDomain":{"value":"cluster.local","origin":"cluster"}}'}}}
  fires: ["settings: {pods: 10.48.0.0/14}", "settings: {skipPhases.init: addon}", "settings: {proxy.http: 'http://proxy.example'}"]
  misses: ["", "settings: {dnsDomain: a.example}", "settings: {proxy.http: 'http://proxy.example'}, values: {networking: {proxy: {http: ''}}}"]
malformed-proxy:
  fires:
  - "values: {networking: {proxy: {https: 'http://user:secret@proxy.example:3128'}}}"
  - "values: {networking: {proxy: {http: 'proxy.example:3128'}}}"
  - "values: {networking: {proxy: {noProxy: ['a.example,b.example']}}}"
  - "values: {networking: {proxy: {noProxy: [192.0.2.1-192.0.2.9]}}}"
  - "values: {networking: {proxy: {noProxy: ['{{ ds.name }}']}}}"
  misses: ["values: {networking: {proxy: {http: 'http://[2001:db8::1]:3128/', https: '', noProxy: [.a.example, '*.b.example', 192.0.2.0/24]}}}"]
provider-overlap:
  base: "provider: OpenStack"
  fires: ["infrastructure: {managedSubnets: [{cidr: 10.244.10.0/24}]}", "infrastructure: {managedSubnets: [{cidr: 10.100.0.0/24}]}", "infrastructure: {managedSubnets: [{cidr: 10.8.1.0/24}]}, settings: {reserved: vpn=10.8.0.0/16}"]
  misses: ["infrastructure: {managedSubnets: [{cidr: 10.9.0.0/24}]}, settings: {reserved: vpn=10.8.0.0/16}", "infrastructure: {managedSubnets: [{cidr: 10.6.0.0/24}]}", "infrastructure: {managedSubnets: [{cidr: 10.244.10.0/24}]}, settings: {nodes: 10.244.0.0/16}"]
endpoint-shared:
  other: "name: another, cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}"
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}", "infrastructure: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6444}}}", "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.11, port: 6443}}}", "settings: {endpointPool: 192.0.2.10-192.0.2.11}"]
endpoint-among-machines:
  base: "provider: VSphere, machine: {network: {devices: [{addressesFromPools: [{kind: InClusterIPPool, name: machines}]}]}}, beside: [{apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: InClusterIPPool, metadata: {name: machines}, spec: {addresses: [192.0.2.10-192.0.2.99], prefix: 24, excludedAddresses: [192.0.2.20]}}]"
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}", "settings: {controlPlaneEndpoint: 192.0.2.99}"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.9, port: 6443}}}", "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.20, port: 6443}}}", "settings: {endpointPool: 192.0.2.90-192.0.2.110}"]
kube-vip-mismatch:
  base: "controlPlane: {files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: '{kind: Pod, spec: {containers: [{name: kube-vip, env: [{name: address, value: 192.0.2.10}]}]}}'}]}"
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.11, port: 6443}}}", "cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 8443}}}", "settings: {endpointPool: 192.0.2.20-192.0.2.29}", "settings: {endpointPool: 192.0.2.20-192.0.2.29, controlPlaneEndpoint: 192.0.2.10}"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}", "cluster: {spec: {controlPlaneEndpoint: {host: api.example, port: 6443}}}", "cluster: {spec: {controlPlaneEndpoint: {host: 203.0.113.10, port: 6443}}}, settings: {controlPlaneEndpoint: 192.0.2.10}"]
no-proxy-incomplete:
  fires:
  - "worker: {files: [{path: /etc/environment, content: \"HTTPS_PROXY=http://proxy.example:3128\\nNO_PROXY=localhost,10.96.0.0/12\"}]}"
  - "worker: {files: [{path: /etc/environment, content: \"HTTPS_PROXY=http://proxy.example:3128\\nNO_PROXY=10.0.0.0/8,.svc,.local\"}]}, settings: {nodes: 192.0.2.0/24}"
  - "worker: {files: [{path: /etc/environment, content: \"HTTPS_PROXY=http://proxy.example:3128\\nNO_PROXY=10.0.0.0/8,.svc,.local\"}]}, cluster: {spec: {controlPlaneEndpoint: {host: api.example, port: 6443}}}"
  - "worker: {preKubeadmCommands: ['export https_proxy=http://proxy.example:3128']}"
  misses:
  - "worker: {files: [{path: /etc/environment, content: \"HTTPS_PROXY=http://proxy.example:3128\\nNO_PROXY=10.0.0.0/8,.svc,.local\"}]}"
  - "worker: {preKubeadmCommands: ['https_proxy=http://proxy.example:3128 apt-get update']}"
  - "settings: {proxy.https: 'http://proxy.example:3128', nodes: 192.0.2.0/24}, cluster: {spec: {controlPlaneEndpoint: {host: api.example, port: 6443}}}"
addon-refuses-range:
  base: "charts: {flannel: ''}"
  fires: ["settings: {podPool: '10.128.0.0/9:16'}"]
  misses: ["", "pods: [10.244.0.0/20]"]
addon-range:
  fires: ["charts: {cilium: ''}"]
  misses: ["charts: {cilium: 'ipam: {mode: kubernetes}'}", "charts: {cilium: 'eni: {enabled: true}'}"]
addon-overlap:
  base: "manifests: [{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, spec: {addresses: [192.0.2.10-192.0.2.40]}}]"
  fires: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}", "services: [192.0.2.0/24]"]
  misses: ["cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.9, port: 6443}}}, settings: {nodes: 192.0.2.0/24}"]
addon-family:
  base: "charts: {cilium: 'ipam: {mode: kubernetes}'}"
  fires: ["settings: {ipFamily: DualStack}", "charts: {cilium: 'ipv6: {enabled: true}'}"]
  misses: [""]
addon-dns:
  base: "charts: {coredns: 'service: {clusterIP: 10.96.0.10}'}"
  fires: ["services: [172.25.0.0/16]", "domain: blue.example"]
  misses: [""]
addon-kube-proxy:
  base: "settings: {skipPhases.init: addon/kube-proxy}, cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}"
  fires:
  - "charts: {cilium: 'kubeProxyReplacement: true'}"
  - "charts: {cilium: '{kubeProxyReplacement: true, k8sServiceHost: 192.0.2.11}'}"
  - "charts: {cilium: '{kubeProxyReplacement: true, k8sServiceHost: 192.0.2.10, k8sServicePort: 443}'}"
  misses:
  - "charts: {cilium: '{kubeProxyReplacement: true, k8sServiceHost: auto}'}"
  - "charts: {cilium: ''}, settings: {skipPhases.init: ''}"
worker-version-ignored:
  fires: ["cluster: {spec: {topology: {workers: {machineDeployments: [{class: worker, name: a, version: v1.33.4}]}}}}"]
  misses: ["cluster: {spec: {topology: {workers: {machineDeployments: [{class: worker, name: a, version: v1.34.3}]}}}}"]
load-balancer-port:
  fires:
  - "provider: AWS, controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 443}}, joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 443}}}}"
  - "provider: AWS, plane: rke2"
  misses:
  - "provider: AWS"
  - "provider: AWS, plane: rke2, planeSpec: {registrationMethod: internal-first}"
load-balancer-address:
  fires:
  - "provider: Azure, infrastructure: {networkSpec: {apiServerLB: {type: Internal}, subnets: [{role: control-plane, cidrBlocks: [10.70.0.0/24]}]}}"
  misses:
  - "provider: Azure, infrastructure: {networkSpec: {apiServerLB: {type: Internal}}}"
