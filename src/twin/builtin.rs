//! The variable `builtin`, as inline patches see it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Twin;
use super::gotemplate::Reads;
use super::items::Place;
use crate::capi::{
    ApiVersion, Capi, Cluster, ClusterNetwork, DEFER_UPGRADE_ANNOTATION, Group, GroupKind,
    HOLD_UPGRADE_ANNOTATION, Item, MachineGroup, Metadata, Minor, WorkerClass,
};
use crate::json::put;
use crate::net::{IpFamily, Range};

/// Stands in for the five random characters that end a generated name.
const RANDOM: &str = "xxxxx";
const UID: &str = "00000000-0000-0000-0000-000000000000";

/// In v1.12 and v1.13 every Cluster has this annotation, which is empty between upgrades.
const UPGRADE_STEP: &str = "topology.internal.cluster.x-k8s.io/upgrade-step";
/// The Cluster's annotations that patches do not see from v1.11 on.
const HIDDEN: [&str; 2] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "cluster.x-k8s.io/conversion-data",
];
/// A worker group's annotations that stay in the topology.
const ONLY_IN_TOPOLOGY: [&str; 2] = [DEFER_UPGRADE_ANNOTATION, HOLD_UPGRADE_ANNOTATION];

/// The fields of a group of machines that take far longer to make than its version, which most patches ask for.
const COSTLY: [&str; 7] = [
    "name",
    "metadata",
    "class",
    "topologyName",
    "bootstrap",
    "infrastructureRef",
    "machineTemplate",
];

/// What `valueFrom.variable` may name. A template can read more.
pub fn paths(capi: Capi) -> Vec<String> {
    const CLUSTER: &str = "namespace uid topology topology.class topology.classNamespace \
        topology.version network network.serviceDomain network.services network.pods";
    const CONTROL_PLANE: &str = "replicas version machineTemplate.infrastructureRef.name";
    const WORKERS: &str =
        "replicas version class topologyName bootstrap.configRef.name infrastructureRef.name";
    let of_this_version = if capi == Capi::OLDEST {
        "network.ipFamily"
    } else {
        "topology.classRef.name topology.classRef.namespace"
    };
    let mut paths = Vec::new();
    for (root, fields) in [
        ("cluster", format!("{CLUSTER} {of_this_version}").as_str()),
        ("controlPlane", CONTROL_PLANE),
        ("machineDeployment", WORKERS),
        ("machinePool", WORKERS),
    ] {
        paths.push(format!("builtin.{root}"));
        let shared = ["name", "metadata.labels", "metadata.annotations"];
        for field in fields.split(' ').chain(shared) {
            paths.push(format!("builtin.{root}.{field}"));
        }
    }
    paths
}

/// `builtin.cluster`, as far as a patch may read it.
pub fn cluster(twin: &Twin, cluster: &Cluster) -> Value {
    if !twin.reads.includes(&["builtin", "cluster"]) {
        return Value::Null;
    }
    let key = cluster.metadata.key();
    let class = cluster.class().unwrap_or_else(|| twin.class.metadata.key());
    let uid = if cluster.metadata.uid.is_empty() {
        UID
    } else {
        &cluster.metadata.uid
    };
    let mut builtin = json!({
        "name": key.name,
        "namespace": key.namespace,
        "uid": uid,
        "topology": {
            "version": version(cluster),
            "class": class.name,
            "classNamespace": class.namespace,
        },
    });
    if twin.reads.includes(&["builtin", "cluster", "metadata"]) {
        builtin["metadata"] = cluster_metadata(cluster, twin.capi);
    }
    let network = &cluster.spec.cluster_network;
    for (key, ranges) in [("pods", &network.pods), ("services", &network.services)] {
        if !ranges.cidr_blocks.is_empty() {
            put(&mut builtin, &["network", key], json!(ranges.cidr_blocks));
        }
    }
    if !network.service_domain.is_empty() {
        put(
            &mut builtin,
            &["network", "serviceDomain"],
            json!(network.service_domain),
        );
    }
    if twin.capi > Capi::OLDEST {
        builtin["topology"]["classRef"] = json!(class);
    }
    if has_ip_family(twin)
        && (builtin.get("network").is_some() || network.api_server_port.is_some())
    {
        put(
            &mut builtin,
            &["network", "ipFamily"],
            ip_family(network).into(),
        );
    }
    builtin
}

/// Only v1.10 has `network.ipFamily`. If the version is not known, a v1beta1 class that names it is taken to run there.
fn has_ip_family(twin: &Twin) -> bool {
    let definitions = twin
        .class
        .spec
        .patches
        .iter()
        .flat_map(|patch| &patch.definitions);
    let mut operations = definitions.flat_map(|definition| &definition.json_patches);
    let may_be_oldest =
        twin.capi.is_assumed() && ApiVersion::of(&twin.class.api_version) == ApiVersion::V1Beta1;
    twin.capi == Capi::OLDEST
        || (may_be_oldest
            && operations.any(|operation| {
                operation.value_from.variable == "builtin.cluster.network.ipFamily"
            }))
}

/// The keys in `builtin` of which a patch may read a `COSTLY` field.
pub fn read_in_full(reads: &Reads) -> Vec<&'static str> {
    let mut keys = vec!["controlPlane"];
    keys.extend(GroupKind::ALL.map(GroupKind::builtin));
    keys.retain(|key| {
        COSTLY
            .iter()
            .any(|field| reads.includes(&["builtin", key, field]))
    });
    keys
}

/// The key and the value that an item adds to `builtin`, as far as a patch may read it.
pub fn machines(
    twin: &Twin,
    cluster: &Cluster,
    item: &Item,
    place: Place<'_>,
) -> Option<(&'static str, Value)> {
    let machines = place.machines?;
    let group = item.group.as_ref();
    let key = group.map_or("controlPlane", |group| group.kind.builtin());
    let mut builtin = match (group, place.worker_class) {
        _ if !twin.full_builtins.contains(&key) => json!({}),
        (Some(group), Some(class)) => workers(cluster, group, class, machines),
        _ => control_plane(twin, cluster, machines),
    };
    builtin["version"] = version(cluster).into();
    if let Some(replicas) = machines.replicas {
        builtin["replicas"] = replicas.into();
    }
    Some((key, builtin))
}

fn control_plane(twin: &Twin, cluster: &Cluster, machines: &MachineGroup) -> Value {
    let class = &twin.class.spec.control_plane;
    let cluster_name = &cluster.metadata.name;
    let generated = format!("{cluster_name}-{RANDOM}");
    let name = match &cluster.spec.control_plane_ref {
        Some(reference) if !reference.name.is_empty() => &reference.name,
        _ => &generated,
    };
    let mut builtin = json!({"name": name});
    let reference = &class.template;
    let template = twin.template(reference).unwrap_or(&Value::Null);
    let mut cloned =
        Metadata::deserialize(&template["spec"]["template"]["metadata"]).unwrap_or_default();
    for (key, value) in [
        ("name", reference.name.clone()),
        ("groupkind", reference.group_kind()),
    ] {
        let key = format!("cluster.x-k8s.io/cloned-from-{key}");
        if !reference.is_inline() {
            cloned.annotations.insert(key, value);
        }
    }
    let layers = [&cloned, &class.metadata, &machines.metadata];
    builtin["metadata"] = metadata(cluster_name, &layers, &[]);
    if class.machine_infrastructure.is_some() {
        builtin["machineTemplate"] = json!({"infrastructureRef": {"name": generated}});
    }
    builtin
}

fn workers(
    cluster: &Cluster,
    group: &Group,
    class: &WorkerClass,
    machines: &MachineGroup,
) -> Value {
    let cluster_name = &cluster.metadata.name;
    let name = format!("{cluster_name}-{}-{RANDOM}", group.name);
    let mut builtin = json!({
        "name": name,
        "topologyName": group.name,
        "class": class.class,
        "bootstrap": {"configRef": {"name": name}},
        "infrastructureRef": {"name": name},
    });
    let layers = [&class.templates().metadata, &machines.metadata];
    builtin["metadata"] = metadata(cluster_name, &layers, &ONLY_IN_TOPOLOGY);
    let label = match group.kind {
        GroupKind::MachineDeployment => "topology.cluster.x-k8s.io/deployment-name",
        GroupKind::MachinePool => "topology.cluster.x-k8s.io/pool-name",
    };
    builtin["metadata"]["labels"][label] = group.name.as_str().into();
    builtin
}

/// Cluster API's webhook adds a missing `v`.
fn version(cluster: &Cluster) -> String {
    format!("v{}", cluster.spec.topology.version.trim_start_matches('v'))
}

fn cluster_metadata(cluster: &Cluster, capi: Capi) -> Value {
    let hidden: &[&str] = if capi == Capi::OLDEST { &[] } else { &HIDDEN };
    let mut metadata = metadata(&cluster.metadata.name, &[&cluster.metadata], hidden);
    if (Minor(12)..=Minor(13)).contains(&capi.0) {
        metadata["annotations"][UPGRADE_STEP] = "".into();
    }
    metadata
}

/// Later layers win. Without any annotation there is no map of them, and `index` on it fails.
fn metadata(cluster_name: &str, layers: &[&Metadata], hidden: &[&str]) -> Value {
    let mut metadata = json!({});
    for layer in layers {
        for (key, value) in &layer.labels {
            metadata["labels"][key] = value.as_str().into();
        }
        for (key, value) in &layer.annotations {
            if !hidden.contains(&key.as_str()) {
                metadata["annotations"][key] = value.as_str().into();
            }
        }
    }
    metadata["labels"]["cluster.x-k8s.io/cluster-name"] = cluster_name.into();
    metadata["labels"]["topology.cluster.x-k8s.io/owned"] = "".into();
    metadata
}

fn ip_family(network: &ClusterNetwork) -> &'static str {
    let pods = family_of(&network.pods.cidr_blocks);
    let services = family_of(&network.services.cidr_blocks);
    match pods.or(services) {
        Some(IpFamily::DualStack | IpFamily::DualStackIPv6First) => "DualStack",
        Some(family) if services.is_some_and(|services| services != family) => "Invalid",
        Some(IpFamily::IPv6) => "IPv6",
        Some(IpFamily::IPv4) | None => "IPv4",
    }
}

fn family_of(blocks: &[String]) -> Option<IpFamily> {
    let ranges = blocks.iter().filter_map(|block| block.parse().ok());
    IpFamily::of(&ranges.collect::<Vec<Range>>())
}
