# Generated from the chart by deploy/generate.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: classnet}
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
  name: classnet-system-classnet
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
  verbs: [get, patch]
# The server makes this role the ExtensionConfig's owner, because clusterctl does not delete that itself.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [classnet-system-classnet]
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
  name: classnet-system-classnet
  labels: {app.kubernetes.io/name: classnet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: classnet-system-classnet}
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
---
apiVersion: v1
kind: Service
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
spec:
  selector: {app.kubernetes.io/name: classnet}
  ports:
  - {name: https, port: 443, targetPort: https}
  - {name: admin, port: 8080, targetPort: admin}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: classnet
  namespace: "classnet-system"
  labels: {app.kubernetes.io/name: classnet}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: classnet}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: classnet
    spec:
      serviceAccountName: classnet
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # A preference, so that a management cluster of one node still gets both replicas.
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: classnet}
      containers:
      - name: manager
        image: "${CLASSNET_IMAGE_REPOSITORY}:0.1.0"
        imagePullPolicy: IfNotPresent
        args:
        - serve
        - --listen=:9443
        - --admin-listen=:8080
        - --tls-cert=/etc/classnet/tls/tls.crt
        - --tls-key=/etc/classnet/tls/tls.key
        - --log-format=json
        - --log-level=info
        - --owner-role=classnet-system-classnet
        env:
        - name: CLASSNET_CLAIMS_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        ports:
        - {name: https, containerPort: 9443}
        - {name: admin, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: admin}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: "/healthz?exclude=api", port: admin}
          timeoutSeconds: 5
        resources: {"limits":{"memory":"128Mi"},"requests":{"cpu":"20m","memory":"48Mi"}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tls, mountPath: /etc/classnet/tls, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: "classnet-tls"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: classnet
  labels: {app.kubernetes.io/name: classnet}
  annotations:
    cert-manager.io/inject-ca-from: classnet-system/classnet
# A write is judged by one entry at most. Only what has opted in waits while classnet is down.
webhooks:
- name: cluster.classnet.dev
  failurePolicy: Fail
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-cluster}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: needs-no-conversion
    expression: |-
      !(request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: is-not-classnets-own-write
    expression: request.userInfo.username != "system:serviceaccount:classnet-system:classnet"
  - name: gains-no-unverified-reference
    expression: |-
      !(([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      && (!authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
          .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
          .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
          .check("update").allowed()
        || !(object.spec.?paused.orValue(false)
          || ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
            object.metadata.?annotations[?key].hasValue())
          || ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
          && [object, oldObject].exists(cluster, cluster != null && (
            cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
            || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
                + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
                + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
              ).exists(variables, variables.exists(v,
                (has(v.value) && type(v.value) == map && (
                  v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
                  || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))))
  - name: must-wait-for-classnet
    expression: |-
      [object, oldObject].exists(cluster, cluster != null && (
        cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
        || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
            + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
            + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
          ).exists(variables, variables.exists(v,
            (has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))
      && !(oldObject == null && (object.?spec.?infrastructureRef.hasValue() || object.?spec.?controlPlaneRef.hasValue()))
      && (oldObject == null
        || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
        || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
          && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
          && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
        || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
            "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          && !(object.spec.?paused.orValue(false)
            && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
            && !("classnet.dev/record" in object.metadata.annotations)
            && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
              .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
              .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
              .check("update").allowed()))
        || object.?spec.?topology != oldObject.?spec.?topology && object.?spec.?topology.hasValue()
          && !(oldObject.?spec.?topology.hasValue()
          && [object, oldObject].all(cluster, cluster.spec.topology.all(key,
            key == "variables" || object.spec.topology[?key] == oldObject.spec.topology[?key]))
          && size(object.spec.topology.?variables.orValue([])) <= 150
          && object.spec.topology.?variables.orValue([]).all(v, !(has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))
            || v in oldObject.spec.topology.?variables.orValue([]))
          && oldObject.spec.topology.?variables.orValue([]).all(old,
            object.spec.topology.?variables.orValue([]).exists(new, new.name == old.name && (new == old
              || type(old.value) == map && type(new.value) == map && old.value.all(field,
                field in new.value && (new.value[field] == old.value[field] || type(old.value[field]) == map)))))))
- name: other-cluster.classnet.dev
  failurePolicy: Ignore
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-cluster}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: needs-no-conversion
    expression: |-
      !(request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: is-not-classnets-own-write
    expression: request.userInfo.username != "system:serviceaccount:classnet-system:classnet"
  - name: gains-no-unverified-reference
    expression: |-
      !(([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      && (!authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
          .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
          .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
          .check("update").allowed()
        || !(object.spec.?paused.orValue(false)
          || ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
            object.metadata.?annotations[?key].hasValue())
          || ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
          && [object, oldObject].exists(cluster, cluster != null && (
            cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
            || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
                + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
                + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
              ).exists(variables, variables.exists(v,
                (has(v.value) && type(v.value) == map && (
                  v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
                  || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))))
  - name: changes-what-classnet-reads
    expression: |-
      oldObject == null || object.?spec.?topology != oldObject.?spec.?topology
      || ([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
      || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
        && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
        && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
      || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
          "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        && !(object.spec.?paused.orValue(false)
          && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
          && !("classnet.dev/record" in object.metadata.annotations)
          && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
            .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
            .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
            .check("update").allowed()))
  - name: need-not-wait-for-classnet
    expression: |-
      !([object, oldObject].exists(cluster, cluster != null && (
        cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
        || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
            + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
            + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
          ).exists(variables, variables.exists(v,
            (has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))
      && !(oldObject == null && (object.?spec.?infrastructureRef.hasValue() || object.?spec.?controlPlaneRef.hasValue()))
      && (oldObject == null
        || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
        || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
          && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
          && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
        || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
            "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          && !(object.spec.?paused.orValue(false)
            && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
            && !("classnet.dev/record" in object.metadata.annotations)
            && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
              .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
              .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
              .check("update").allowed()))
        || object.?spec.?topology != oldObject.?spec.?topology && object.?spec.?topology.hasValue()
          && !(oldObject.?spec.?topology.hasValue()
          && [object, oldObject].all(cluster, cluster.spec.topology.all(key,
            key == "variables" || object.spec.topology[?key] == oldObject.spec.topology[?key]))
          && size(object.spec.topology.?variables.orValue([])) <= 150
          && object.spec.topology.?variables.orValue([]).all(v, !(has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))
            || v in oldObject.spec.topology.?variables.orValue([]))
          && oldObject.spec.topology.?variables.orValue([]).all(old,
            object.spec.topology.?variables.orValue([]).exists(new, new.name == old.name && (new == old
              || type(old.value) == map && type(new.value) == map && old.value.all(field,
                field in new.value && (new.value[field] == old.value[field] || type(old.value[field]) == map))))))))
- name: v1beta1.cluster.classnet.dev
  failurePolicy: Fail
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-cluster}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusters]
    operations: [UPDATE]
  matchConditions:
  - name: needs-conversion
    expression: |-
      (request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: is-not-classnets-own-write
    expression: request.userInfo.username != "system:serviceaccount:classnet-system:classnet"
  - name: gains-no-unverified-reference
    expression: |-
      !(([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      && (!authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
          .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
          .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
          .check("update").allowed()
        || !(object.spec.?paused.orValue(false)
          || ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
            object.metadata.?annotations[?key].hasValue())
          || ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
          && [object, oldObject].exists(cluster, cluster != null && (
            cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
            || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
                + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
                + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
              ).exists(variables, variables.exists(v,
                (has(v.value) && type(v.value) == map && (
                  v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
                  || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))))
  - name: must-wait-for-classnet
    expression: |-
      [object, oldObject].exists(cluster, cluster != null && (
        cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
        || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
            + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
            + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
          ).exists(variables, variables.exists(v,
            (has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))
      && !(oldObject == null && (object.?spec.?infrastructureRef.hasValue() || object.?spec.?controlPlaneRef.hasValue()))
      && (oldObject == null
        || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
        || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
          && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
          && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
        || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
            "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          && !(object.spec.?paused.orValue(false)
            && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
            && !("classnet.dev/record" in object.metadata.annotations)
            && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
              .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
              .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
              .check("update").allowed()))
        || object.?spec.?topology != oldObject.?spec.?topology && object.?spec.?topology.hasValue()
          && !(oldObject.?spec.?topology.hasValue()
          && [object, oldObject].all(cluster, cluster.spec.topology.all(key,
            key == "variables" || object.spec.topology[?key] == oldObject.spec.topology[?key]))
          && size(object.spec.topology.?variables.orValue([])) <= 150
          && object.spec.topology.?variables.orValue([]).all(v, !(has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))
            || v in oldObject.spec.topology.?variables.orValue([]))
          && oldObject.spec.topology.?variables.orValue([]).all(old,
            object.spec.topology.?variables.orValue([]).exists(new, new.name == old.name && (new == old
              || type(old.value) == map && type(new.value) == map && old.value.all(field,
                field in new.value && (new.value[field] == old.value[field] || type(old.value[field]) == map)))))))
- name: v1beta1.other-cluster.classnet.dev
  failurePolicy: Ignore
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-cluster}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusters]
    operations: [UPDATE]
  matchConditions:
  - name: needs-conversion
    expression: |-
      (request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: is-not-classnets-own-write
    expression: request.userInfo.username != "system:serviceaccount:classnet-system:classnet"
  - name: gains-no-unverified-reference
    expression: |-
      !(([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      && (!authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
          .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
          .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
          .check("update").allowed()
        || !(object.spec.?paused.orValue(false)
          || ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
            object.metadata.?annotations[?key].hasValue())
          || ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
          && [object, oldObject].exists(cluster, cluster != null && (
            cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
            || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
                + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
                + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
              ).exists(variables, variables.exists(v,
                (has(v.value) && type(v.value) == map && (
                  v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
                  || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))))
  - name: changes-what-classnet-reads
    expression: |-
      oldObject == null || object.?spec.?topology != oldObject.?spec.?topology
      || ([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
      || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
        && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
        && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
      || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
          "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        && !(object.spec.?paused.orValue(false)
          && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
          && !("classnet.dev/record" in object.metadata.annotations)
          && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
            .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
            .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
            .check("update").allowed()))
  - name: need-not-wait-for-classnet
    expression: |-
      !([object, oldObject].exists(cluster, cluster != null && (
        cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
        || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
            + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
            + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
          ).exists(variables, variables.exists(v,
            (has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))
      && !(oldObject == null && (object.?spec.?infrastructureRef.hasValue() || object.?spec.?controlPlaneRef.hasValue()))
      && (oldObject == null
        || (object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
        || object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
          && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
          && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
        || ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
            "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          && !(object.spec.?paused.orValue(false)
            && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
            && !("classnet.dev/record" in object.metadata.annotations)
            && authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
              .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
              .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
              .check("update").allowed()))
        || object.?spec.?topology != oldObject.?spec.?topology && object.?spec.?topology.hasValue()
          && !(oldObject.?spec.?topology.hasValue()
          && [object, oldObject].all(cluster, cluster.spec.topology.all(key,
            key == "variables" || object.spec.topology[?key] == oldObject.spec.topology[?key]))
          && size(object.spec.topology.?variables.orValue([])) <= 150
          && object.spec.topology.?variables.orValue([]).all(v, !(has(v.value) && type(v.value) == map && (
              v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
              || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))
            || v in oldObject.spec.topology.?variables.orValue([]))
          && oldObject.spec.topology.?variables.orValue([]).all(old,
            object.spec.topology.?variables.orValue([]).exists(new, new.name == old.name && (new == old
              || type(old.value) == map && type(new.value) == map && old.value.all(field,
                field in new.value && (new.value[field] == old.value[field] || type(old.value[field]) == map))))))))
# It has no objectSelector, because a Cluster's author chooses its labels, and no later hook validates such a Cluster.
- name: reference.cluster.classnet.dev
  failurePolicy: Fail
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-cluster}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: has-a-topology-and-is-not-being-deleted
    expression: has(object.spec) && has(object.spec.topology) && !has(object.metadata.deletionTimestamp)
  - name: gains-an-unverified-reference
    expression: |-
      (([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
        cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
      && (!authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
          .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
          .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
          .check("update").allowed()
        || !(object.spec.?paused.orValue(false)
          || ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
            object.metadata.?annotations[?key].hasValue())
          || ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
          && [object, oldObject].exists(cluster, cluster != null && (
            cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
            || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
                + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
                + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
              ).exists(variables, variables.exists(v,
                (has(v.value) && type(v.value) == map && (
                  v.name.endsWith("networking") && v.value.all(field, field in ["certSANs","controlPlaneEndpoint","dnsDomain","ipFamily","nodeMaskSize","nodes","pods","proxy","services"])
                  || v.name.endsWith("skipPhases") && v.value.all(field, field in ["init","join"])))))))))
- name: clusterclass.classnet.dev
  failurePolicy: Fail
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-clusterclass}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusterclasses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: needs-no-conversion
    expression: |-
      !(request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: changes-the-spec
    expression: oldObject == null || object.?spec != oldObject.?spec
  - name: names-or-named-classnet
    expression: |-
      [object, oldObject].exists(class, class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
        && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet"))))
  - name: is-not-a-move
    expression: |-
      !(oldObject == null && object.metadata.?annotations[?"cluster.x-k8s.io/paused"].hasValue())
- name: moved-clusterclass.classnet.dev
  failurePolicy: Ignore
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-clusterclass}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusterclasses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: needs-no-conversion
    expression: |-
      !(request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: changes-the-spec
    expression: oldObject == null || object.?spec != oldObject.?spec
  - name: names-or-named-classnet
    expression: |-
      [object, oldObject].exists(class, class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
        && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet"))))
  - name: is-a-move
    expression: |-
      (oldObject == null && object.metadata.?annotations[?"cluster.x-k8s.io/paused"].hasValue())
- name: v1beta1.clusterclass.classnet.dev
  failurePolicy: Fail
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-clusterclass}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusterclasses]
    operations: [UPDATE]
  matchConditions:
  - name: needs-conversion
    expression: |-
      (request.requestKind.version == "v1beta1" && oldObject != null
      && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
  - name: changes-the-spec
    expression: oldObject == null || object.?spec != oldObject.?spec
  - name: names-or-named-classnet
    expression: |-
      [object, oldObject].exists(class, class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
        && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet"))))
  - name: is-not-a-move
    expression: |-
      !(oldObject == null && object.metadata.?annotations[?"cluster.x-k8s.io/paused"].hasValue())
# It sees every namespace, and refuses only what names classnet in one that the ExtensionConfig leaves out.
- name: namespace.classnet.dev
  failurePolicy: Ignore
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-namespace}
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta1, v1beta2]
    resources: [clusters, clusterclasses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: takes-a-class-or-comes-to-name-classnet
    expression: |-
      request.kind.kind == "Cluster"
      ? object.?spec.?topology.hasValue() && (oldObject == null || ["class", "classNamespace", "classRef"].exists(key,
        object.spec.topology[?key] != oldObject.?spec.?topology[?key]))
      : [object].exists(class, class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
        && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet"))))
        && ![oldObject].exists(class, class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
          && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet"))))
# It never waits: the chart writes the ExtensionConfig before the server is up, and deleting it is the way out of an outage.
- name: extensionconfig.classnet.dev
  failurePolicy: Ignore
  timeoutSeconds: 10
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", path: /validate-extensionconfig}
  rules:
  - apiGroups: [runtime.cluster.x-k8s.io]
    apiVersions: [v1alpha1, v1beta2]
    resources: [extensionconfigs]
    operations: [CREATE, UPDATE, DELETE]
  matchConditions:
  - name: is-classnets
    expression: |-
      (object != null ? object : oldObject).metadata.name == "classnet"
  # helm uninstall creates a copy in order to delete it, and nothing must stop that halfway.
  - name: is-not-the-uninstall-hook
    expression: |-
      (object != null ? object : oldObject).metadata.?annotations[?"helm.sh/hook"].orValue("") != "pre-delete"
  - name: changes-the-settings-or-the-namespaces
    expression: |-
      object == null || oldObject == null
      || ["settings", "namespaceSelector"].exists(key, object.spec[?key].orValue({}) != oldObject.spec[?key].orValue({}))
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: classnet-ca, namespace: "classnet-system"}
spec:
  isCA: true
  commonName: classnet-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: classnet-ca
  issuerRef: {kind: Issuer, name: classnet-root}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: classnet, namespace: "classnet-system"}
spec:
  dnsNames: [classnet.classnet-system.svc]
  secretName: classnet-tls
  issuerRef: {"kind":"Issuer","name":"classnet"}
---
apiVersion: runtime.cluster.x-k8s.io/v1alpha1
kind: ExtensionConfig
metadata:
  name: classnet
  labels:
    app.kubernetes.io/name: classnet
    app.kubernetes.io/version: "0.1.0"
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    runtime.cluster.x-k8s.io/inject-ca-from-secret: classnet-system/classnet-tls
spec:
  clientConfig:
    service: {name: classnet, namespace: "classnet-system", port: 443}
---
# A lasting CA, so that callers still trust a pod that has not yet got its renewed certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: classnet-root, namespace: "classnet-system"}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: classnet, namespace: "classnet-system"}
spec:
  ca: {secretName: classnet-ca}
---
apiVersion: v1
kind: Namespace
metadata:
  name: classnet-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
