# Generated from the chart by deploy/generate.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: classnet
  labels: {app.kubernetes.io/name: classnet}
rules:
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [get, list, watch, patch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusterclasses]
  verbs: [get, list, watch]
- apiGroups: [runtime.cluster.x-k8s.io]
  resources: [extensionconfigs]
  resourceNames: [classnet]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# Whether the user who creates a Cluster with references may move or restore one.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
# Their labels say whether the ExtensionConfig selects them.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [bootstrap.cluster.x-k8s.io]
  resources: [kubeadmconfigtemplates]
  verbs: [get]
# Each provider has its own names for the templates of a control plane and of a cluster.
- apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [addons.cluster.x-k8s.io]
  resources: [helmchartproxies]
  verbs: [list]
# The pools that machines take their addresses from.
- apiGroups: [ipam.cluster.x-k8s.io]
  resources: [inclusterippools, globalinclusterippools]
  verbs: [list]
- apiGroups: [ipam.metal3.io]
  resources: [ippools]
  verbs: [list]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [metal3datatemplates]
  verbs: [list]
# An endpoint from an IPAM pool. A claim that blocks its owner's deletion needs the right to that one's finalizers.
- apiGroups: [ipam.cluster.x-k8s.io]
  resources: [ipaddressclaims]
  verbs: [get, create, delete]
- apiGroups: [ipam.cluster.x-k8s.io]
  resources: [ipaddresses]
  verbs: [get]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters/finalizers]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: classnet
  labels: {app.kubernetes.io/name: classnet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: classnet}
subjects: [{kind: ServiceAccount, name: classnet, namespace: "classnet-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
rules:
# RBAC cannot limit a create to one name.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [classnet-claims]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: classnet}
subjects: [{kind: ServiceAccount, name: classnet, namespace: "classnet-system"}]
