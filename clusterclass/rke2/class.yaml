# RKE2 on the Docker provider, with the same settings as the kubeadm class.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: rke2
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, name: rke2}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlaneTemplate, name: rke2}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: rke2}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: RKE2ConfigTemplate, name: rke2}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: rke2}
  patches:
  - name: classnet
    external:
      discoverVariablesExtension: variables-v1.classnet
      generatePatchesExtension: patches-v1.classnet
      validateTopologyExtension: validate-v1.classnet
      settings:
        pods: 10.32.0.0/14
        services: 10.96.0.0/16
        dnsDomain: "{cluster}.corp.example"
        nodes: 172.18.0.0/16 # kind's Docker network
        reserved: vpn=10.8.0.0/16, office=172.20.0.0/14
        certSANs: localhost, 127.0.0.1
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevClusterTemplate
metadata:
  name: rke2
spec:
  template:
    spec: {backend: {docker: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata:
  name: rke2
spec:
  template:
    spec: {backend: {docker: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlaneTemplate
metadata:
  name: rke2
spec:
  template:
    spec:
      serverConfig: {cni: calico}
      registrationMethod: internal-first # Docker's load balancer does not forward port 9345
      rolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RKE2ConfigTemplate
metadata:
  name: rke2
spec:
  template:
    spec: {gzipUserData: false}
