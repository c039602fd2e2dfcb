apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: green
spec:
  topology:
    class: docker-v1beta1
    version: v1.33.4
    workers:
      machineDeployments: [{class: worker, name: md-0, replicas: 2}]
