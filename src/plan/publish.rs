//! The values that classnet publishes on a Cluster, and the list that a proxy gets.

use crate::capi::{Cluster, Published};
use crate::neighbours::{ExpectedEndpoint, Provider};
use crate::net::Endpoint;
use crate::network::{Delivered, Direct};
use crate::rules::Facts;

/// What a Cluster with these facts is given, whether it is new or adopted.
pub fn published(facts: &Facts) -> Published {
    let no_proxy = match &facts.desired.proxy {
        Some(proxy) if facts.is_running() => proxy.value.no_proxy.clone(),
        _ => {
            let mut entries = shared_list(facts);
            let variable = facts.desired.stated.proxy.iter();
            Direct::extend(&mut entries, variable.flat_map(|it| it.no_proxy.clone()));
            entries
        }
    };
    Published {
        dns_address: facts.dns_address().map(|it| it.to_string()),
        ..with_endpoint(facts.endpoints().first(), &no_proxy)
    }
}

/// The same from a record alone, for the patches to run with before there are any facts.
pub(super) fn from_record(cluster: &Cluster, delivered: &Delivered) -> Published {
    let network = &delivered.network;
    let port = cluster.spec.cluster_network.port();
    let own = cluster.spec.control_plane_endpoint.parsed();
    let own = own.or(delivered
        .cluster_host
        .clone()
        .map(|host| Endpoint { host, port: None }));
    let dialled = network.endpoint.clone().map(|it| it.value).or(own);
    let services = network.services.first();
    let no_proxy = Direct::basics(network, delivered.cluster_host.as_ref());
    Published {
        dns_address: services
            .and_then(|it| it.value.dns_address())
            .map(|it| it.to_string()),
        ..with_endpoint(dialled.map(|it| it.or_port(port)).as_ref(), &no_proxy)
    }
}

fn with_endpoint(dialled: Option<&Endpoint>, no_proxy: &[Direct]) -> Published {
    Published {
        endpoint_host: dialled.map(|it| it.host.to_string()),
        endpoint_port: dialled.and_then(|it| it.port).map(|port| port.to_string()),
        dns_address: None,
        no_proxy: Some(Direct::join(no_proxy)),
    }
}

/// All that machines reach directly, but for the variable's entries, which may change.
pub(super) fn shared_list(facts: &Facts) -> Vec<Direct> {
    let own_host = facts.own_host().map(|it| it.value);
    let mut entries = Direct::basics(&facts.runs, own_host.as_ref());
    Direct::extend(
        &mut entries,
        facts.all_nodes().into_iter().flat_map(Direct::of_addresses),
    );
    if let Some(provider) = Provider::of(&facts.topology) {
        Direct::extend(&mut entries, provider.direct(&facts.topology));
    }
    if let Some(endpoint) = ExpectedEndpoint::from_topology(&facts.topology) {
        Direct::extend(&mut entries, endpoint.no_proxy_entry.parse().ok());
    }
    Direct::extend(
        &mut entries,
        facts.defaults().proxy.no_proxy.iter().cloned(),
    );
    entries
}

/// The list with commas: that of the Cluster's proxy, else the one that is published, else the one that would be.
pub fn direct_list(facts: &Facts) -> String {
    match (
        &facts.desired.proxy,
        &facts.topology.cluster.published.no_proxy,
    ) {
        (Some(proxy), _) => Direct::join(&proxy.value.no_proxy),
        (None, Some(text)) => text.clone(),
        (None, None) => Direct::join(&shared_list(facts)),
    }
}
