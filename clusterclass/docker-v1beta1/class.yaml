# The Docker provider on Cluster API v1.10. Later releases still serve these versions.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata:
  name: docker-v1beta1
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerClusterTemplate, name: docker-v1beta1}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: docker-v1beta1}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, name: docker-v1beta1}
  workers:
    machineDeployments:
    - class: worker
      template:
        bootstrap:
          ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: docker-v1beta1}
        infrastructure:
          ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, name: docker-v1beta1}
  patches:
  - name: classnet
    external:
      discoverVariablesExtension: variables-v1.classnet
      generateExtension: patches-v1.classnet
      validateExtension: validate-v1.classnet
      settings:
        pods: 10.32.0.0/14
        services: 10.96.0.0/16
        dnsDomain: "{cluster}.corp.example"
        nodes: 172.18.0.0/16 # kind's Docker network
        reserved: vpn=10.8.0.0/16, office=172.20.0.0/14
        certSANs: localhost, 127.0.0.1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerClusterTemplate
metadata:
  name: docker-v1beta1
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerMachineTemplate
metadata:
  name: docker-v1beta1
spec:
  template:
    spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata:
  name: docker-v1beta1
spec:
  template:
    spec:
      kubeadmConfigSpec:
        # The machines are containers that share the host's disk, so its use must not evict pods.
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
              eviction-hard: "nodefs.available<0%,imagefs.available<0%"
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
              eviction-hard: "nodefs.available<0%,imagefs.available<0%"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: docker-v1beta1
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            eviction-hard: "nodefs.available<0%,imagefs.available<0%"
