# Generated from the chart by deploy/generate.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
# clusterctl v1.10 accepts only v1beta1; docs/install.md has the edit for it.
- {major: 0, minor: 1, contract: v1beta2}
