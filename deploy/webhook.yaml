# Generated from the chart by deploy/generate.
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
