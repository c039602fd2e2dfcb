# The control planes beside kubeadm's. `holds` is what each must have, by JSON pointer from its spec, under the
# settings of `planes::EVERYTHING`. A null there is a field that must be gone.
rke2:
  kind: RKE2ControlPlane
  versions: [v1beta2, v1beta1]
  worker: RKE2Config
  machines: true
  spec: {rolloutStrategy: {type: RollingUpdate}, serverConfig: {cni: calico, tlsSan: [own.example]}}
  holds:
    /serverConfig/clusterDomain: blue.example
    /serverConfig/clusterDNS: 10.48.0.10,fd00:48::a
    /serverConfig/kubeControllerManager/extraArgs: [node-cidr-mask-size-ipv4=23, node-cidr-mask-size-ipv6=64]
    /serverConfig/tlsSan: [own.example, api.example, 192.0.2.10]
    /serverConfig/disableComponents: {kubernetesComponents: [kubeProxy], pluginComponents: [rke2-coredns]}
    /registrationMethod: address
    /registrationAddress: 192.0.2.10
k3s:
  kind: KThreesControlPlane
  versions: [v1beta2]
  worker: KThreesConfig
  machines: true
  spec: {kthreesConfigSpec: {serverConfig: {disableComponents: [traefik]}}}
  holds:
    /kthreesConfigSpec/serverConfig/clusterCidr: 10.32.0.0/14,fd00:32::/56
    /kthreesConfigSpec/serverConfig/serviceCidr: 10.48.0.0/16,fd00:48::/108
    /kthreesConfigSpec/serverConfig/clusterDomain: blue.example
    /kthreesConfigSpec/serverConfig/clusterDNS: 10.48.0.10,fd00:48::a
    /kthreesConfigSpec/serverConfig/kubeControllerManagerArgs: [node-cidr-mask-size-ipv4=23, node-cidr-mask-size-ipv6=64]
    /kthreesConfigSpec/serverConfig/tlsSan: [api.example]
    /kthreesConfigSpec/serverConfig/disableComponents: [traefik, coredns]
    /kthreesConfigSpec/files: [{path: /etc/rancher/k3s/config.yaml.d/classnet.yaml, content: "disable-kube-proxy: true\n"}]
k0s:
  kind: K0sControlPlane
  versions: [v1beta2, v1beta1]
  worker: K0sWorkerConfig
  machines: true
  spec: {k0sConfigSpec: {args: [--enable-worker]}}
  holds:
    /k0sConfigSpec/args: [--enable-worker, --disable-components=coredns]
    /k0sConfigSpec/k0s:
      apiVersion: k0s.k0sproject.io/v1beta1
      kind: ClusterConfig
      spec:
        api: {sans: [api.example]}
        controllerManager: &masks {extraArgs: {node-cidr-mask-size-ipv4: "23", node-cidr-mask-size-ipv6: "64"}}
        network: &network
          podCIDR: 10.32.0.0/14
          serviceCIDR: 10.48.0.0/16
          clusterDomain: blue.example
          dualStack: {enabled: true, IPv6podCIDR: "fd00:32::/56", IPv6serviceCIDR: "fd00:48::/108"}
          kubeProxy: {disabled: true}
k0smotron:
  kind: K0smotronControlPlane
  versions: [v1beta2, v1beta1]
  worker: K0sWorkerConfig
  spec: {service: {type: LoadBalancer}}
  holds:
    /externalAddress: 192.0.2.10
    /k0sConfig:
      apiVersion: k0s.k0sproject.io/v1beta1
      kind: ClusterConfig
      spec: {api: {sans: [api.example, 192.0.2.10]}, controllerManager: *masks, network: *network}
  holdsIn:
    v1beta1: {/controllerPlaneFlags: [--disable-components=coredns]}
    v1beta2: {/controlPlaneFlags: [--disable-components=coredns]}
kamaji:
  kind: KamajiControlPlane
  versions: [v1alpha2, v1alpha1]
  worker: KubeadmConfig
  spec: {addons: {coreDNS: {}, kubeProxy: {}, konnectivity: {}}, network: {serviceType: LoadBalancer}}
  holds:
    /addons/coreDNS: null
    /addons/kubeProxy: null
    /network/dnsServiceIPs: [10.48.0.10]
    /network/certSANs: [api.example, 192.0.2.10]
    /controllerManager/extraArgs: [--node-cidr-mask-size-ipv4=23]
  holdsIn:
    v1alpha1: {/network/advertiseAddress: null}
    v1alpha2: {/network/advertiseAddress: 192.0.2.10}
eks:
  kind: AWSManagedControlPlane
  versions: [v1beta2]
  worker: EKSConfig
  spec: {region: lab}
  holds: {/kubeProxy/disable: true}
aks:
  kind: AzureManagedControlPlane
  group: infrastructure
  versions: [v1beta1]
  worker: KubeadmConfig
  spec: {location: lab}
  holds: {/dnsServiceIP: null}
aso:
  kind: AzureASOManagedControlPlane
  group: infrastructure
  versions: [v1beta1, v1alpha1]
  worker: KubeadmConfig
  spec: {resources: [{kind: ResourceGroup}, {kind: ManagedCluster, spec: {networkProfile: {networkPlugin: kubenet}}}]}
  holds: {/resources/1/spec/networkProfile: {networkPlugin: kubenet, dnsServiceIP: 10.48.0.10}}
gke:
  kind: GCPManagedControlPlane
  group: infrastructure
  versions: [v1beta1]
  worker: GKEConfig
  spec: {project: lab}
  holds:
    /clusterNetwork: {useIPAliases: true, pod: {cidrBlock: 10.32.0.0/14}, service: {cidrBlock: 10.48.0.0/16}}
talos:
  kind: TalosControlPlane
  versions: [v1beta1]
  worker: TalosConfig
  machines: true
  spec: {controlPlaneConfig: {controlplane: {generateType: controlplane, talosVersion: v1.15, strategicPatches: ["machine: {}"]}}}
  holds:
    /controlPlaneConfig/controlplane/strategicPatches:
    - "machine: {}"
    - |-
      {"apiVersion":"v1alpha1","certExtraSANs":["api.example"],"kind":"KubeAPIServerConfig"}
      ---
      {"apiVersion":"v1alpha1","kind":"KubeNetworkConfig","nodeCIDRMaskSizeIPv4":23,"nodeCIDRMaskSizeIPv6":64}
      ---
      {"apiVersion":"v1alpha1","enabled":false,"kind":"KubeCoreDNSConfig"}
      ---
      {"apiVersion":"v1alpha1","enabled":false,"kind":"KubeProxyConfig"}
