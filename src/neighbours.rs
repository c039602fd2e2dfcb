//! What lies around a cluster and has to fit its network.

pub mod addons;
mod ipam;
mod kube_vip;
mod named_addresses;
mod node_network;
mod nodes;
mod path;
mod providers;
mod proxies;
mod workload;

pub use ipam::{POOL_KINDS, Pools};
pub use kube_vip::KubeVip;
pub use named_addresses::{AddressRole, NamedAddress, parse_host_address};
pub use node_network::{Found, NodeNetwork};
pub use nodes::NodesFrom;
pub use providers::{
    ExpectedEndpoint, Listener, LoadBalancer, MisplacedAddress, Provider, reads_machine_template,
};
pub use proxies::{OwnProxy, Target};
pub use workload::{Held, Listed, Workload, Workloads};

/// Whether objects of this kind are neighbours of Clusters, or may hold some.
pub fn has_kind(kind: &str) -> bool {
    let is_payload = matches!(kind, "ConfigMap" | "Secret");
    is_payload || addons::INSTALLERS.contains(&kind) || POOL_KINDS.iter().any(|it| it.kind == kind)
}

/// Whether classnet reads this object for the sake of the Clusters around it.
pub fn is_neighbour(object: &serde_json::Value) -> bool {
    let kind = crate::json::text(&object["kind"]);
    let (group, _) = crate::json::text(&object["apiVersion"])
        .split_once('/')
        .unwrap_or_default();
    match group {
        "" => addons::is_payload(object),
        addons::GROUP => addons::INSTALLERS.contains(&kind),
        _ => POOL_KINDS
            .iter()
            .any(|it| it.group == group && it.kind == kind),
    }
}
