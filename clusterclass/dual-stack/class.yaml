# IPv4 and IPv6. A Cluster can still choose one family, with networking.ipFamily.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: dual-stack
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, name: dual-stack}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: dual-stack}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: dual-stack}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: dual-stack}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: dual-stack}
  patches:
  - name: classnet
    external:
      discoverVariablesExtension: variables-v1.classnet
      generatePatchesExtension: patches-v1.classnet
      validateTopologyExtension: validate-v1.classnet
      settings:
        ipFamily: DualStack
        pods: 10.32.0.0/14, fd00:32::/56
        services: 10.96.0.0/16, fd00:96::/112
        nodeMaskSize.ipv4: "24"
        nodeMaskSize.ipv6: "64"
        nodes: 172.18.0.0/16, fc00:f853:ccd:e793::/64 # kind's Docker network
        certSANs: localhost, 127.0.0.1, ::1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevClusterTemplate
metadata:
  name: dual-stack
spec:
  template:
    spec: {backend: {docker: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata:
  name: dual-stack
spec:
  template:
    spec: {backend: {docker: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: dual-stack
spec:
  template:
    spec:
      kubeadmConfigSpec:
        # The machines are containers that share the host's disk, so its use must not evict pods.
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: dual-stack
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
