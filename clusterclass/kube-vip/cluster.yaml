apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: coral
spec:
  controlPlaneEndpoint: {host: 203.0.113.10, port: 6443} # external
  topology:
    classRef: {name: kube-vip}
    version: v1.34.3
    workers:
      machineDeployments: [{class: worker, name: md-0, replicas: 2}]
    variables:
    - name: networking
      value: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}} # internal
