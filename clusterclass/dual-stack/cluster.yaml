apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: teal
spec:
  topology:
    classRef: {name: dual-stack}
    version: v1.34.3
    workers:
      machineDeployments: [{class: worker, name: md-0, replicas: 2}]
