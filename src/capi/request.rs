//! The request of `GeneratePatches` and `ValidateTopology`.
//!
//! Every reconcile of every Cluster sends one, so it is read in one pass that skips what classnet never looks at.

mod sift;
mod weigh;
mod wire;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

pub use self::sift::{Detail, Keep, Sieve};
pub use self::weigh::parse_small;
use self::wire::{Builtin, Wire, WireCluster, WireItem, WireVariable};
use super::{
    Capi, ClusterBuiltin, ClusterNetwork, Group, GroupKind, Item, Minor, Published, Role, Scale,
    Topology,
};

/// The API version of every hook.
pub const HOOKS_API_VERSION: &str = "hooks.runtime.cluster.x-k8s.io/v1alpha1";

/// A request that has been read.
#[derive(Debug)]
pub struct TopologyRequest {
    pub settings: BTreeMap<String, String>,
    pub topology: Topology,
}

impl TopologyRequest {
    /// Reads a request body. The error names the place and the cause.
    pub fn parse<S: Sieve>(body: &[u8]) -> Result<Self, String> {
        let text = utf8(body)?;
        let unreadable = |error| format!("the request cannot be read: {error}");
        weigh::topology::<S>(text).map_err(unreadable)?;
        let wire: Wire<'_, S> = from_json(text).map_err(unreadable)?;
        let (builtin, variables) = split_variables(wire.variables, true)?;
        let items = wire.items.unwrap_or_default();
        let is_v1beta1 = |item: &WireItem<'_, S>| {
            item.holder_reference.api_version == "cluster.x-k8s.io/v1beta1"
        };
        // The request names no version. v1.11 and v1.13 differ in nothing that the hooks act on.
        let is_oldest =
            builtin.cluster.topology.class_ref.is_none() && items.iter().any(is_v1beta1);
        let capi = if is_oldest {
            Capi::OLDEST
        } else {
            Capi::exact(Minor(13))
        };
        let cluster = read_cluster(builtin.cluster);
        let items = items.into_iter().map(|item| read_item(item, &cluster));
        Ok(Self {
            settings: wire.settings.unwrap_or_default(),
            topology: Topology {
                capi,
                items: items.collect::<Result<_, _>>()?,
                cluster,
                variables,
            },
        })
    }
}

fn read_cluster(wire: WireCluster) -> ClusterBuiltin {
    let metadata = wire.metadata.unwrap_or_default();
    let annotations = metadata.annotations.unwrap_or_default();
    let wire_network = wire.network.unwrap_or_default();
    let mut network = ClusterNetwork::default();
    network.pods.cidr_blocks = wire_network.pods.unwrap_or_default();
    network.services.cidr_blocks = wire_network.services.unwrap_or_default();
    network.service_domain = wire_network.service_domain.unwrap_or_default();
    ClusterBuiltin {
        name: wire.name,
        namespace: wire.namespace,
        uid: wire.uid,
        labels: metadata.labels.unwrap_or_default(),
        version: wire.topology.version.and_then(|text| text.parse().ok()),
        network,
        record: annotations.record,
        published: Published {
            no_proxy: annotations.no_proxy,
            ..Published::default()
        },
        waived: annotations.waived.unwrap_or_default(),
    }
}

fn read_item<S: Sieve>(wire: WireItem<'_, S>, cluster: &ClusterBuiltin) -> Result<Item, String> {
    let holder = &wire.holder_reference;
    let group_kind = match &*holder.kind {
        "MachineDeployment" => Some(GroupKind::MachineDeployment),
        "MachinePool" => Some(GroupKind::MachinePool),
        _ => None,
    };
    let role = wire
        .object
        .role
        .unwrap_or_else(|| match &*holder.field_path {
            "spec.controlPlaneRef" => Role::ControlPlane,
            "spec.template.spec.bootstrap.configRef" => Role::Bootstrap,
            "spec.infrastructureRef" => Role::Infrastructure,
            _ if group_kind.is_some() => Role::Machine,
            _ => Role::ControlPlaneMachine,
        });
    let with_builtin = S::DETAIL == Detail::Checking && role.configures_machines();
    let (Builtin { machines, .. }, overrides) = split_variables(wire.variables, with_builtin)?;
    let version = match machines.version {
        Some(text) => text.parse().ok(),
        None if with_builtin => cluster.version.clone(),
        None => None,
    };
    let replicas = machines.replicas.unwrap_or_default();
    Ok(Item {
        uid: wire.uid,
        role,
        group: group_kind.map(|kind| Group {
            kind,
            name: machines.topology_name,
        }),
        version,
        own_version: None,
        scale: Scale {
            replicas,
            peak: replicas,
        },
        overrides,
        object: wire.object.kept.into(),
        is_plain: false,
    })
}

fn split_variables(
    variables: Option<Vec<WireVariable<'_>>>,
    with_builtin: bool,
) -> Result<(Builtin, BTreeMap<String, Value>), String> {
    let mut builtin = Builtin::default();
    let mut others = BTreeMap::new();
    for WireVariable { name, value } in variables.into_iter().flatten() {
        let Some(value) = value else { continue };
        let unreadable = |error| format!("the variable {name} cannot be read: {error}");
        if name != "builtin" {
            others.insert(
                name.to_string(),
                from_json(value.get()).map_err(unreadable)?,
            );
        } else if with_builtin {
            builtin = from_json(value.get()).map_err(unreadable)?;
        }
    }
    Ok((builtin, others))
}

/// Checking the encoding once spares the parser doing it for each string.
fn utf8(body: &[u8]) -> Result<&str, String> {
    str::from_utf8(body).map_err(|error| format!("the request is not UTF-8: {error}"))
}

/// Tracking the path is slow, so only a text that has failed is read again for it.
fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|plain| {
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        tracked
            .err()
            .map_or_else(|| plain.to_string(), |error| error.to_string())
    })
}
