{{/*
The webhooks' match conditions, in the CEL of Kubernetes 1.29. They decide what waits while classnet is down.
*/}}

{{/* Whether the variable `v` is classnet's. Its name may have any prefix, so its fields tell it from a namesake. */}}
{{- define "classnet.isOurVariable" -}}
{{- $kinds := list }}
{{- range $name, $fields := .Files.Get "variables.json" | fromJson }}
{{- $kinds = printf "v.name.endsWith(%q) && v.value.all(field, field in %s)" $name (toJson $fields) | append $kinds }}
{{- end -}}
(has(v.value) && type(v.value) == map && (
  {{ join "\n  || " $kinds }}))
{{- end }}

{{- define "classnet.hasOptedIn" -}}
[object, oldObject].exists(cluster, cluster != null && (
  cluster.metadata.?annotations[?"classnet.dev/record"].hasValue()
  || ([cluster.?spec.?topology.?variables.orValue([]), cluster.?spec.?topology.?controlPlane.?variables.?overrides.orValue([])]
      + cluster.?spec.?topology.?workers.?machineDeployments.orValue([]).map(group, group.?variables.?overrides.orValue([]))
      + cluster.?spec.?topology.?workers.?machinePools.orValue([]).map(group, group.?variables.?overrides.orValue([]))
    ).exists(variables, variables.exists(v,
      {{- include "classnet.isOurVariable" . | nindent 6 }}))))
{{- end }}

{{- define "classnet.isMoveOrRestore" -}}
(oldObject == null && (object.?spec.?infrastructureRef.hasValue() || object.?spec.?controlPlaneRef.hasValue()))
{{- end }}

{{/* Whether a write gives a Cluster its first reference. Cluster API calls no before-create for it from then on. */}}
{{- define "classnet.gainsReference" -}}
([object, oldObject].map(cluster, cluster != null && ["infrastructureRef", "controlPlaneRef"].exists(key,
  cluster.?spec[?key].?name.orValue("") != "")) == [true, false])
{{- end }}

{{/* Whether the requesting user may update the Cluster's class. One expression has the cost budget for two of these. */}}
{{- define "classnet.mayUpdateClass" -}}
authorizer.group("cluster.x-k8s.io").resource("clusterclasses")
  .namespace(object.spec.topology.?classRef[?"namespace"].or(object.spec.topology.?classNamespace).orValue(request.namespace))
  .name(object.spec.topology.?classRef.?name.or(object.spec.topology.?class).orValue(""))
  .check("update").allowed()
{{- end }}

{{/* Whether a Cluster shows that it was moved, restored or built by Cluster API. */}}
{{- define "classnet.hasRestoreEvidence" -}}
(object.spec.?paused.orValue(false)
|| ["classnet.dev/record", "cluster.x-k8s.io/paused", "clusterctl.cluster.x-k8s.io/delete-for-move"].exists(key,
  object.metadata.?annotations[?key].hasValue())
|| ["velero.io/restore-name", "velero.io/backup-name"].exists(key, object.metadata.?labels[?key].hasValue()))
{{- end }}

{{/* Whether the webhook is the only validation that a Cluster will get before it is built. */}}
{{- define "classnet.gainsUnverifiedReference" -}}
({{ include "classnet.gainsReference" . }}
&& (!{{ include "classnet.mayUpdateClass" . | indent 2 | trim }}
  || !{{ include "classnet.hasRestoreEvidence" . | indent 4 | trim }}
    && {{ include "classnet.hasOptedIn" . | indent 4 | trim }}))
{{- end }}

{{/*
Whether an update changes what classnet reads outside the topology. Cluster API fills the endpoint in while its host or
port is missing, and clusterctl move replaces all annotations of a Cluster that it is about to delete with a mark.
*/}}
{{- define "classnet.changesNetwork" -}}
(object.?spec.?clusterNetwork != oldObject.?spec.?clusterNetwork
|| object.?spec.?controlPlaneEndpoint != oldObject.?spec.?controlPlaneEndpoint
  && oldObject.?spec.?controlPlaneEndpoint.?host.orValue("") != ""
  && oldObject.?spec.?controlPlaneEndpoint.?port.orValue(0) != 0
|| ["classnet.dev/record", "classnet.dev/waive", "classnet.dev/endpoint-host", "classnet.dev/endpoint-port",
    "classnet.dev/dns-address", "classnet.dev/no-proxy"].exists(key,
    object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  && !(object.spec.?paused.orValue(false)
    && object.metadata.?annotations[?"clusterctl.cluster.x-k8s.io/delete-for-move"].hasValue()
    && !("classnet.dev/record" in object.metadata.annotations)
    && {{ include "classnet.mayUpdateClass" . | indent 4 | trim }}))
{{- end }}

{{/*
Whether the topology only gains variables of the class's own, or fields of them. Cluster API adds a class's new defaults
to whichever write comes next, even to a pause. The size keeps the comparison within the API server's cost limit.
*/}}
{{- define "classnet.onlyGainsDefaults" -}}
(oldObject.?spec.?topology.hasValue()
&& [object, oldObject].all(cluster, cluster.spec.topology.all(key,
  key == "variables" || object.spec.topology[?key] == oldObject.spec.topology[?key]))
&& size(object.spec.topology.?variables.orValue([])) <= 150
&& object.spec.topology.?variables.orValue([]).all(v, !
  {{- include "classnet.isOurVariable" . | indent 2 | trim }}
  || v in oldObject.spec.topology.?variables.orValue([]))
&& oldObject.spec.topology.?variables.orValue([]).all(old,
  object.spec.topology.?variables.orValue([]).exists(new, new.name == old.name && (new == old
    || type(old.value) == map && type(new.value) == map && old.value.all(field,
      field in new.value && (new.value[field] == old.value[field] || type(old.value[field]) == map))))))
{{- end }}

{{/* Whether a write of a Cluster is refused while classnet is down. */}}
{{- define "classnet.clusterMustWait" -}}
{{ include "classnet.hasOptedIn" . }}
&& !{{ include "classnet.isMoveOrRestore" . }}
&& (oldObject == null
  || {{ include "classnet.changesNetwork" . | indent 2 | trim }}
  || object.?spec.?topology != oldObject.?spec.?topology && object.?spec.?topology.hasValue()
    && !{{ include "classnet.onlyGainsDefaults" . | indent 4 | trim }})
{{- end }}

{{/* Whether the class `class` names classnet. */}}
{{- define "classnet.namesClassnet" -}}
class != null && class.?spec.?patches.orValue([]).exists(patch, has(patch.external)
  && patch.external.exists(key, key != "settings" && patch.external[key].endsWith(".classnet")))
{{- end }}

{{/* clusterctl move creates a class paused. */}}
{{- define "classnet.isMovedClass" -}}
(oldObject == null && object.metadata.?annotations[?"cluster.x-k8s.io/paused"].hasValue())
{{- end }}

{{/*
Whether a v1beta1 write updates an object that is stored as v1beta2, as its field managers show. The old object has then
been through a conversion and the new one has not, so they differ even if nothing changes. Only as v1beta2 do they compare.
*/}}
{{- define "classnet.needsConversion" -}}
(request.requestKind.version == "v1beta1" && oldObject != null
&& oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.apiVersion == "cluster.x-k8s.io/v1beta2"))
{{- end }}
