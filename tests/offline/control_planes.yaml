# For each control plane of support/planes.yaml: a setup, and the rules that it must draw, all of them.
# A rule is an error, unless a question mark makes it a warning.
rke2:
  "": ""
  "planeSpec: {serverConfig: {clusterDNS: 10.43.0.10}}": dns-address
  "planeSpec: {serverConfig: {clusterDNS: 10.43.0.10}}, services: [10.43.0.0/16]": ""
  "planeSpec: {serverConfig: {clusterDNS: 192.0.2.53}}, values: {skipPhases: {init: [addon]}}": ""
  "pods: [10.42.0.0/25]": node-mask-fit
  "pods: [10.42.0.0/24]": node-capacity
  "pods: [10.42.0.0/16, 10.41.0.0/16]": range-count
  "version: v1.31.5, pods: [10.42.0.0/16, 'fd00:10::/56'], services: [10.43.0.0/16, 'fd00:11::/64']": service-range-size
  "pods: [10.42.0.0/16, 'fd00:10::/56'], services: [10.43.0.0/16, 'fd00:11::/64']": ""
  "settings: {controlPlaneEndpoint: 192.0.2.10}, planeSpec: {registrationMethod: internal-first}": value-not-delivered?
  "settings: {controlPlaneEndpoint: 192.0.2.10}, planeSpec: {registrationMethod: control-plane-endpoint}": ""
  "services: [10.43.0.0/29]": control-plane-limit
  "values: {networking: {nodeMaskSize: {ipv4: 26}}}": max-pods?
  "values: {networking: {nodeMaskSize: {ipv4: 26}}}, replicas: null, planeSpec: {agentConfig: {kubelet: {extraArgs: [max-pods=50]}}}": ""
  "values: {networking: {nodeMaskSize: {ipv6: 64}}}": value-not-delivered
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10, port: 8443}}}": value-not-delivered
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}": ""
  "values: {skipPhases: {init: [preflight]}}": value-not-delivered
  "values: {skipPhases: {join: [preflight]}}": value-not-delivered
  "settings: {skipPhases.init: 'preflight, addon/coredns'}": value-not-delivered?
  "settings: {ipFamily: DualStack}, planeSpec: {serverConfig: {kubeControllerManager: {extraArgs: [--node-cidr-mask-size=24]}}}": node-mask-fit node-mask-flags node-mask-unusual?
  "laterPatches: [{on: controlPlane, path: /serverConfig/tlsSan, value: [a.example]}], settings: {certSANs: b.example}": not-last? patch-overwritten value-not-delivered?
k3s:
  "": ""
  "settings: {ipFamily: IPv6}": ""
  "settings: {nodes: 10.2.0.0/24}, planeSpec: {kthreesConfigSpec: {serverConfig: {clusterCidr: 10.2.0.0/16, serviceCidr: 10.2.16.0/20}}}": pod-node-overlap pod-service-overlap
  "pods: [10.64.0.0/16], planeSpec: {kthreesConfigSpec: {serverConfig: {clusterCidr: 10.2.0.0/16}}}": ""
  "planeSpec: {kthreesConfigSpec: {serverConfig: {clusterCidr: nonsense}}}": malformed-range
  "planeSpec: {kthreesConfigSpec: {serverConfig: {disableComponents: [kube-proxy]}}}": control-plane-doubt?
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}}}": value-not-delivered
  "settings: {controlPlaneEndpoint: 192.0.2.10}": value-not-delivered?
k0s:
  "": ""
  "settings: {ipFamily: DualStack}": ""
  "settings: {ipFamily: DualStackIPv6First}": ""
  "settings: {ipFamily: IPv6}": control-plane-limit
  "version: v1.33.4, settings: {ipFamily: IPv6, nodeMaskSize.ipv6: '117'}, planeSpec: {k0sConfigSpec: {args: [--feature-gates=IPv6SingleStack=true]}}": control-plane-limit
  "settings: {ipFamily: IPv6}, planeSpec: {k0sConfigSpec: {args: [--feature-gates=IPv6SingleStack=true]}}": ""
  "pods: [10.244.0.0/16, 'fd00:1::/56']": node-mask-fit
  "version: v1.34.3+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": ""
  "version: v1.35.12+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": control-plane-limit
  "version: v1.35.13+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": control-plane-doubt?
  "version: v1.36.5+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": control-plane-limit
  "version: v1.36.6+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": ""
  "version: v1.37.1+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": control-plane-limit
  "version: v1.37.4+k0s.0, services: [10.96.0.0/16, 'fd00:2::/100']": ""
  "values: {networking: {nodeMaskSize: {ipv4: 23}}}": ""
  "planeSpec: {k0sConfigSpec: {k0s: {spec: {controllerManager: {extraArgs: {node-cidr-mask-size-ipv4: '23'}}}}}}": control-plane-limit
  "settings: {ipFamily: DualStack}, planeSpec: {k0sConfigSpec: {k0s: {spec: {network: {provider: calico}}}}}": control-plane-limit
  "planeSpec: {k0sConfigSpec: {k0s: {spec: {api: nonsense}}}}, settings: {certSANs: a.example}": patch-failed value-not-delivered?
k0smotron:
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10, port: 30443}}}": ""
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}": value-not-delivered
  "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}}}, planeSpec: {ingress: {apiHost: api.example}}": value-not-delivered
kamaji:
  "": ""
  "settings: {controlPlaneEndpoint: api.example}": ""
  "values: {skipPhases: {join: [preflight]}}": ""
  "domain: local": control-plane-limit
  "values: {networking: {ipFamily: DualStack}}": ""
  "settings: {ipFamily: DualStack}": ""
  "settings: {ipFamily: DualStack}, planeSpec: {addons: {coreDNS: {dnsServiceIPs: [10.96.0.10]}}}": ""
  "values: {networking: {ipFamily: DualStack, nodeMaskSize: {ipv6: 68}}}": value-not-delivered
  "settings: {reserved: 'lab=fd00:1::/48'}, pods: [10.244.0.0/16, 'fd00:1::/56']": reserved-overlap
  "templateApi: v1alpha1, values: {networking: {ipFamily: DualStack}}": value-not-delivered
  "templateApi: v1alpha1, settings: {ipFamily: DualStack}": value-not-delivered?
  "templateApi: v1alpha1, settings: {reserved: 'lab=fd00:1::/48'}, pods: [10.244.0.0/16, 'fd00:1::/56'], cluster: {metadata: {annotations: {classnet.dev/waive: value-not-delivered}}}": reserved-overlap
  "templateApi: v1alpha1, pods: [10.244.0.0/16, 'fd00:1::/56'], services: [10.96.0.0/16]": value-not-delivered
  "planeSpec: {network: {certSANs: ['api.example:443']}}": control-plane-limit
  "planeSpec: {addons: {coreDNS: {dnsServiceIPs: [10.96.0.53]}}}": control-plane-doubt?
eks:
  "": ""
  "services: [100.64.0.0/16]": control-plane-limit
  "services: [10.0.0.0/20]": control-plane-limit
  "services: [10.0.0.0/20], planeSpec: {network: {vpc: {id: vpc-1}}}": ""
  "services: [10.96.0.0/16], planeSpec: {network: {vpc: {ipv6: {}}}}": value-not-delivered
  "planeSpec: {secondaryCidrBlock: 10.1.0.0/16}": control-plane-limit
  "planeSpec: {addons: [{name: kube-proxy}]}, values: {skipPhases: {init: [addon/kube-proxy]}}": control-plane-limit
  "pods: [192.168.0.0/16]": value-not-delivered?
  "values: {networking: {pods: [192.168.0.0/16]}}": value-not-delivered
  "domain: blue.example": value-not-delivered
  "domain: cluster.local": ""
  "settings: {podPool: '10.128.0.0/9:16'}": value-not-delivered?
  "settings: {ipFamily: DualStack}": value-not-delivered?
aks:
  "": ""
  "planeSpec: {networkPluginMode: overlay}": ""
  "services: [10.96.0.0/12]": control-plane-limit
  "services: [172.30.0.0/16]": control-plane-limit
  "services: [10.240.0.0/20]": control-plane-limit
  "planeSpec: {virtualNetwork: {cidrBlock: 10.0.0.0/8}}": control-plane-doubt?
  "planeSpec: {dnsServiceIP: 10.0.0.53}": control-plane-limit
  "services: [10.1.0.0/16, 'fd00:2::/108']": control-plane-limit value-not-delivered
  "planeSpec: {networkPlugin: kubenet, networkPluginMode: overlay}": control-plane-limit
aso:
  "": ""
  "settings: {reserved: 'lab=fd00:1::/48'}, planeSpec: {resources: [{kind: ManagedCluster, spec: {networkProfile: {podCidrs: [10.64.0.0/16, 'fd00:1::/56'], serviceCidrs: [10.1.0.0/16, 'fd00:2::/108']}}}]}": reserved-overlap
  "services: [10.96.0.0/12]": control-plane-limit
  "services: [10.1.0.0/16], planeSpec: {resources: [{kind: ManagedCluster, spec: {networkProfile: {serviceCidr: 10.2.0.0/16}}}]}": value-not-delivered
gke:
  "": ""
  "pods: [10.64.0.0/14]": ""
  "services: [10.64.0.0/20], planeSpec: {clusterNetwork: {useIPAliases: false}}": value-not-delivered
  "planeSpec: {clusterNetwork: {pod: {cidrBlock: 10.64.0.0/14}}}": control-plane-doubt?
  "pods: [172.16.0.0/14], planeSpec: {clusterNetwork: {privateCluster: {controlPlaneCidrBlock: 172.16.0.0/28}}}": control-plane-limit
  "settings: {pods: 10.32.0.0/14}, planeSpec: {clusterNetwork: {useIPAliases: true, pod: {secondaryRangeName: pods}}}": value-not-delivered?
  "services: [10.64.0.0/20], planeSpec: {clusterNetwork: {useIPAliases: true, service: {secondaryRangeName: services}}}": value-not-delivered
  "planeSpec: {clusterNetwork: {useIPAliases: true, pod: {secondaryRangeName: pods}}}": ""
  "planeSpec: {clusterNetwork: {pod: {secondaryRangeName: pods}}}": control-plane-limit
  "planeSpec: {clusterNetwork: {useIPAliases: true, pod: {secondaryRangeName: pods, cidrBlock: 10.64.0.0/14}}}": control-plane-limit
  "domain: blue.example, planeSpec: {clusterNetwork: {dnsConfig: {clusterDNSDomain: blue.example}}}": ""
  "domain: cluster.local, planeSpec: {clusterNetwork: {dnsConfig: {clusterDNSDomain: blue.example}}}": value-not-delivered
talos:
  "": ""
  "settings: {certSANs: api.example}, values: {skipPhases: {init: [addon]}}": ""
  "settings: {controlPlaneEndpoint: 192.0.2.10}": value-not-delivered?
  "services: [10.64.0.0/11]": control-plane-limit
  "services: [10.64.0.0/11], planeSpec: {controlPlaneConfig: {controlplane: {talosVersion: v1.13}}}": ""
  "planeSpec: {controlPlaneConfig: {controlplane: {strategicPatches: ['cluster: {proxy: {disabled: true}}']}}}": control-plane-limit
  "planeSpec: {controlPlaneConfig: {controlplane: {talosVersion: '', strategicPatches: ['cluster: {proxy: {disabled: true}}']}}}": control-plane-doubt?
  "planeSpec: {controlPlaneConfig: {controlplane: {talosVersion: v1.13.2, strategicPatches: ['cluster: {proxy: {disabled: true}}']}}}": ""
  "planeSpec: {controlPlaneConfig: {controlplane: {strategicPatches: ['{kind: KubeNetworkConfig, podSubnets: [10.64.0.0/16]}']}}}": ""
  "pods: [10.65.0.0/16], planeSpec: {controlPlaneConfig: {controlplane: {strategicPatches: ['{kind: KubeNetworkConfig, podSubnets: [10.64.0.0/16]}']}}}": control-plane-doubt?
  "planeSpec: {controlPlaneConfig: {controlplane: {strategicPatches: ['{kind: KubeControllerManagerConfig, extraArgs: {node-cidr-mask-size-ipv4: [24, 12]}}']}}}": node-mask-fit node-mask-unusual?
