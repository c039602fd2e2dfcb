# Merge patches for a fixture. Each case takes a random subset of `all` and of its control plane's.
all:
- settings: {pods: "10.32.0.0/14, fd00:32::/56", services: "10.48.0.0/16, fd00:48::/108"}
- settings: {ipFamily: DualStack}
- settings: {dnsDomain: blue.example}
- settings: {nodeMaskSize.ipv4: "23", nodeMaskSize.ipv6: "64"}
- settings: {certSANs: "api.example, own.example"}
- settings: {controlPlaneEndpoint: 192.0.2.10}
- settings: {skipPhases.init: "addon/kube-proxy, addon/coredns"}
- settings: {skipPhases.join: preflight}
- settings: {proxy.https: "http://proxy.example:3128"}
- values: {networking: {certSANs: [more.example]}}
- values: {networking: {nodeMaskSize: {ipv4: 25}}}
- values: {networking: {dnsDomain: green.example}}
- values: {skipPhases: {init: [addon/kube-proxy]}}
- {pods: [10.64.0.0/16], services: [10.65.0.0/16]}
kubeadm:
- api: v1beta1
- controlPlane: {clusterConfiguration: {apiServer: {certSANs: [own.example]}, imageRepository: mirror.example}}
- controlPlane: {initConfiguration: {skipPhases: [preflight]}, joinConfiguration: {nodeRegistration: {name: node}}}
- controlPlane: {files: [{path: /etc/own, content: own}]}
- worker: {files: [{path: /etc/own, content: own}], joinConfiguration: {skipPhases: [preflight]}}
- {api: v1beta2, controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: v, value: "2"}, {name: node-cidr-mask-size-ipv4, value: "26"}]}}}}
- worker: {format: ignition}
unknown:
- planeSpec: {files: [{path: /etc/own, content: own}]}
rke2:
- planeSpec: {files: [{path: /etc/own, content: own}], agentConfig: {format: ignition}}
- planeSpec: {registrationMethod: internal-first}
- planeSpec: {serverConfig: {clusterDomain: own.example, kubeControllerManager: {extraArgs: [node-cidr-mask-size-ipv4=26, v=2]}}}
- planeSpec: {serverConfig: {disableComponents: {pluginComponents: [rke2-metrics-server], kubernetesComponents: [cloudController]}}}
k3s:
- planeSpec: {kthreesConfigSpec: {files: [{path: /etc/own, content: own}], preK3sCommands: [date]}}
- planeSpec: {kthreesConfigSpec: {serverConfig: {clusterCidr: 10.80.0.0/16, tlsSan: [own.example]}}}
- planeSpec: {kthreesConfigSpec: {serverConfig: {kubeControllerManagerArgs: [v=2, --node-cidr-mask-size=26]}}}
k0s:
- planeSpec: {k0sConfigSpec: {files: [{path: /etc/own, content: own}]}}
- planeSpec: {k0sConfigSpec: {k0s: &k0s {kind: ClusterConfig, spec: {api: {sans: [own.example]}, telemetry: {enabled: false}}}}}
- planeSpec: {k0sConfigSpec: {k0s: &k0s-network {spec: {network: {provider: custom, kubeProxy: {mode: ipvs}}, controllerManager: {extraArgs: {v: "2"}}}}}}
k0smotron:
- planeSpec: {k0sConfig: *k0s}
- planeSpec: {k0sConfig: *k0s-network}
- planeSpec: {ingress: {apiHost: own.example, konnectivityHost: tunnel.example}}
kamaji:
- planeSpec: {network: {certSANs: [own.example], ingress: {hostname: own.example}}}
- planeSpec: {controllerManager: {extraArgs: [--v=2]}, dataStoreName: default}
- planeSpec: {addons: {coreDNS: {imageTag: v1.12.0}}}
talos:
- planeSpec: {controlPlaneConfig: {controlplane: {talosVersion: v1.13}}}
- planeSpec: {controlPlaneConfig: {controlplane: {configPatches: [{op: add, path: /machine/install, value: {disk: /dev/sda}}]}}}
- planeSpec: {controlPlaneConfig: {controlplane: {generateType: none, data: "cluster: {network: {podSubnets: [10.80.0.0/16]}}"}}}
- planeSpec: {controlPlaneConfig: {init: {generateType: init}}, rolloutStrategy: {type: OnDelete}}
eks:
- planeSpec: {kubeProxy: {disable: false}, addons: [{name: vpc-cni, version: v1}]}
- planeSpec: {network: {vpc: {ipv6: {}}}}
aks:
- planeSpec: {networkPlugin: kubenet}
aso:
- planeSpec: {resources: [{kind: ManagedCluster, spec: {dnsPrefix: own}}, {kind: ResourceGroup}]}
gke:
- planeSpec: {clusterNetwork: {privateCluster: {enablePrivateNodes: true}}}
- planeSpec: {clusterNetwork: {useIPAliases: true, pod: {secondaryRangeName: pods}}}
- planeSpec: {clusterNetwork: {service: {cidrBlock: /20}}}
