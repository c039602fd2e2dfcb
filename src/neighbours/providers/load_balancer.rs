//! The load balancers that infrastructure providers create in front of the API servers.

use std::net::{IpAddr, Ipv4Addr};

use serde_json::Value;

use crate::capi::{Item, Role, Topology};
use crate::distro::table::{at, read_port};
use crate::json::{items, text};
use crate::neighbours::path::select;
use crate::net::Range;

const DEFAULT_PORT: u16 = 6443;

/// The ports of a provider's load balancer.
pub struct LoadBalancer {
    pub provider_name: &'static str,
    /// The port that the provider puts into the Cluster's endpoint.
    pub endpoint_port: u16,
    /// The API server's listener first.
    pub listeners: Vec<Listener>,
    /// Whether the API server's target port is `clusterNetwork.apiServerPort`.
    pub targets_api_server_port: bool,
    /// The setting that changes the API server's target port, if there is one.
    pub target_setting: Option<&'static str>,
    /// The setting that adds listeners, if there is one.
    pub listener_setting: Option<&'static str>,
}

/// One forwarded port.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Listener {
    pub port: u16,
    pub target_port: u16,
}

/// A private address of a load balancer that lies outside the subnet that it must be in.
pub struct MisplacedAddress {
    pub address: IpAddr,
    pub subnets: Vec<Range>,
    /// Whether the provider fills it in.
    pub is_default: bool,
}

impl LoadBalancer {
    /// Reads the infrastructure cluster. `None` if it has no load balancer whose ports classnet knows.
    pub fn from_topology(topology: &Topology) -> Option<Self> {
        let item = topology.item(Role::Infrastructure)?;
        let settings = &item.object["spec"]["template"]["spec"];
        let cluster_port = topology.cluster.network.api_server_port;
        let cluster_port = cluster_port
            .and_then(|port| u16::try_from(port).ok())
            .filter(|port| *port != 0);
        let port = cluster_port.unwrap_or(DEFAULT_PORT);
        let stated_port = read_port(settings, "/controlPlaneEndpoint/port");
        match item.kind().strip_suffix("ClusterTemplate")? {
            _ if item.is_stand_in() => None,
            "AWS" => read_aws(&settings["controlPlaneLoadBalancer"], port),
            "Azure" if settings["controlPlaneEnabled"] != false => Some(
                Self::new("Azure", stated_port.unwrap_or(port), port)
                    .with_api_server_port()
                    .with_listeners(settings, "networkSpec.additionalAPIServerLBPorts"),
            ),
            "GCP" => Some(read_gcp(settings, cluster_port.unwrap_or(443))),
            "Hetzner" => read_hetzner(settings, stated_port),
            "IBMPowerVS" | "IBMVPC" => read_ibm(settings, port),
            "OCI" => Some(Self::new("OCI", port, port).with_api_server_port()),
            "OpenStack" => read_openstack(settings, stated_port),
            _ => None,
        }
    }

    fn new(provider_name: &'static str, port: u16, target_port: u16) -> Self {
        Self {
            provider_name,
            endpoint_port: port,
            listeners: vec![Listener { port, target_port }],
            targets_api_server_port: false,
            target_setting: None,
            listener_setting: None,
        }
    }

    fn with_api_server_port(self) -> Self {
        Self {
            targets_api_server_port: true,
            ..self.with_target_setting("the Cluster's spec.clusterNetwork.apiServerPort")
        }
    }

    fn with_target_setting(self, setting: &'static str) -> Self {
        Self {
            target_setting: Some(setting),
            ..self
        }
    }

    /// Adds the list at the dotted `path`. Providers write an item as a port, or as an object with one or two.
    fn with_listeners(mut self, settings: &Value, path: &'static str) -> Self {
        for (_, listener) in select(settings, &format!("{path}.*")) {
            let port = ["", "/port", "/listenPort"]
                .iter()
                .find_map(|key| read_port(listener, key));
            self.listeners.extend(port.map(|port| Listener {
                port,
                target_port: read_port(listener, "/destinationPort").unwrap_or(port),
            }));
        }
        self.listener_setting = Some(path);
        self
    }
}

/// The target is always 6443. Only a classic load balancer listens on `apiServerPort`.
fn read_aws(settings: &Value, endpoint_port: u16) -> Option<LoadBalancer> {
    let mut load_balancer = match text(&settings["loadBalancerType"]) {
        "disabled" => return None,
        "" | "classic" => LoadBalancer::new("AWS", endpoint_port, DEFAULT_PORT),
        _ => LoadBalancer::new("AWS", DEFAULT_PORT, DEFAULT_PORT)
            .with_listeners(settings, "additionalListeners"),
    };
    load_balancer.endpoint_port = endpoint_port;
    load_balancer.listener_setting =
        Some("controlPlaneLoadBalancer.additionalListeners, with loadBalancerType: nlb");
    Some(load_balancer)
}

fn read_gcp(settings: &Value, port: u16) -> LoadBalancer {
    // The internal load balancer passes packets through, and translates no port.
    if at(settings, "/loadBalancer/loadBalancerType") == "Internal" {
        return LoadBalancer::new("GCP", port, port).with_api_server_port();
    }
    let target_port =
        read_port(settings, "/network/loadBalancerBackendPort").unwrap_or(DEFAULT_PORT);
    LoadBalancer::new("GCP", port, target_port)
        .with_target_setting("network.loadBalancerBackendPort")
}

fn read_hetzner(settings: &Value, stated_port: Option<u16>) -> Option<LoadBalancer> {
    let target_port = read_port(settings, "/controlPlaneLoadBalancer/port").unwrap_or(DEFAULT_PORT);
    (at(settings, "/controlPlaneLoadBalancer/enabled") != false).then(|| {
        LoadBalancer::new("Hetzner", stated_port.unwrap_or(target_port), target_port)
            .with_target_setting("controlPlaneLoadBalancer.port")
            .with_listeners(settings, "controlPlaneLoadBalancer.extraServices")
    })
}

/// Only one that the provider creates with its default pool, since own pools may have any port.
fn read_ibm(settings: &Value, port: u16) -> Option<LoadBalancer> {
    let paths = [
        "controlPlaneLoadBalancer",
        "network.loadBalancers.*",
        "loadBalancers.*",
    ];
    let (_, stated) = paths
        .iter()
        .flat_map(|path| select(settings, path))
        .next()?;
    let stated = stated.get("provision").unwrap_or(stated);
    let is_unknown = ["id", "reference", "backendPools"]
        .iter()
        .any(|key| !stated[key].is_null());
    (!is_unknown).then(|| {
        LoadBalancer::new("IBM Cloud", port, port)
            .with_api_server_port()
            .with_listeners(stated, "additionalListeners")
    })
}

fn read_openstack(settings: &Value, stated_port: Option<u16>) -> Option<LoadBalancer> {
    let (pointer, port_pointer, port_setting, listeners_path) = match settings.get("apiServer") {
        Some(_) => (
            "/apiServer/managedLoadBalancer",
            "/apiServer/port",
            "apiServer.port",
            "apiServer.managedLoadBalancer.additionalPorts",
        ),
        None => (
            "/apiServerLoadBalancer",
            "/apiServerPort",
            "apiServerPort",
            "apiServerLoadBalancer.additionalPorts",
        ),
    };
    let port = stated_port
        .or(read_port(settings, port_pointer))
        .unwrap_or(DEFAULT_PORT);
    (settings.pointer(pointer)?["enabled"] != false).then(|| {
        LoadBalancer::new("OpenStack", port, port)
            .with_target_setting(port_setting)
            .with_listeners(settings, listeners_path)
    })
}

impl MisplacedAddress {
    /// Checks the internal load balancer of an Azure infrastructure cluster as the provider's webhook does.
    pub fn find_in(item: &Item) -> Option<Self> {
        let settings = &item.object["spec"]["template"]["spec"];
        let network = &settings["networkSpec"];
        if item.kind() != "AzureClusterTemplate" || settings["controlPlaneEnabled"] == false {
            return None;
        }
        let frontends = items(&network["apiServerLB"]["frontendIPs"]);
        let stated = frontends
            .iter()
            .find_map(|frontend| frontend["privateIP"].as_str());
        let address: IpAddr = match stated {
            Some(address) => address.parse().ok()?,
            None if frontends.is_empty() && network["apiServerLB"]["type"] == "Internal" => {
                Ipv4Addr::new(10, 0, 0, 100).into()
            }
            None => return None,
        };
        let find_subnet = |role| {
            items(&network["subnets"])
                .iter()
                .find(|subnet| subnet["role"] == role)
        };
        let subnet = find_subnet("control-plane").or(find_subnet("cluster"));
        let subnets: Vec<Range> = match subnet.map(|subnet| items(&subnet["cidrBlocks"])) {
            None | Some([]) => vec![Range::v4([10, 0, 0, 0], 16)],
            Some(blocks) => blocks
                .iter()
                .map(|block| text(block).parse().ok())
                .collect::<Option<_>>()?,
        };
        let is_inside = subnets
            .iter()
            .any(|subnet| subnet.span().contains(address.into()));
        (!is_inside).then(|| Self {
            address,
            subnets,
            is_default: stated.is_none(),
        })
    }
}
