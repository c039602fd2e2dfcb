//! Where infrastructure providers keep their node networks. Paths start at a template's `spec.template.spec`.

mod endpoint;
mod load_balancer;

use serde_json::Value;

pub use self::endpoint::ExpectedEndpoint;
pub use self::load_balancer::{Listener, LoadBalancer, MisplacedAddress};
use super::path::select;
use crate::capi::{Role, Topology};
use crate::json::text;
use crate::net::Range;
use crate::network::Direct;

/// One infrastructure provider.
pub struct Provider {
    pub name: &'static str,
    /// What its kinds start with.
    pub(super) prefix: &'static str,
    /// The subnets in its cluster template. The network around them may well hold the pods too.
    pub(super) subnets: &'static [&'static str],
    /// A network that it cuts into subnets if none is listed.
    pub(super) networks: &'static [&'static str],
    /// The subnets that it makes if nothing is set.
    pub(super) defaults: &'static [Range],
    /// With any of these, the network is not of its own making.
    pub(super) existing: &'static [&'static str],
    /// It has a node network only while this is true.
    pub(super) switch: Option<&'static str>,
    /// In its cluster template: pools that it deals to machines.
    pub(super) own_pools: &'static [&'static str],
    /// In its machine templates: references to IPAM pools, or to objects that refer to some.
    pub(super) pool_references: &'static [&'static str],
    /// In its machine templates: addresses with the prefix of their subnet.
    pub(super) fixed_addresses: &'static [&'static str],
    /// What its machines reach without a proxy. `{key}` is that field of the cluster template.
    direct: &'static [&'static str],
    /// Whether its load balancer sends to `clusterNetwork.apiServerPort`, whatever the endpoint's port.
    pub follows_api_server_port: bool,
}

const METADATA_SERVICE: &str = "169.254.169.254";

const NOTHING: Provider = Provider {
    name: "",
    prefix: "",
    subnets: &[],
    networks: &[],
    defaults: &[],
    existing: &[],
    switch: None,
    own_pools: &[],
    pool_references: &[],
    fixed_addresses: &[],
    direct: &[METADATA_SERVICE],
    follows_api_server_port: false,
};

const PROVIDERS: &[Provider] = &[
    Provider {
        name: "AWS",
        prefix: "AWS",
        subnets: &["network.subnets.*"],
        networks: &["network.vpc.cidrBlock", "network.vpc.ipv6.cidrBlock"],
        defaults: &[Range::v4([10, 0, 0, 0], 16)],
        existing: &["network.vpc.id", "network.vpc.ipamPool"],
        // The endpoint is one of these, and is not known when the Cluster is created.
        direct: &[
            METADATA_SERVICE,
            ".elb.amazonaws.com",
            ".elb.{region}.amazonaws.com",
        ],
        ..NOTHING
    },
    Provider {
        name: "Azure",
        prefix: "Azure",
        subnets: &["networkSpec.subnets.*"],
        defaults: &[Range::v4([10, 0, 0, 0], 16), Range::v4([10, 1, 0, 0], 16)],
        existing: &[
            "networkSpec.vnet.id",
            "networkSpec.vnet.cidrBlocks",
            "networkSpec.vnet.resourceGroup",
        ],
        direct: &[METADATA_SERVICE, ".{location}.cloudapp.azure.com"],
        follows_api_server_port: true,
        ..NOTHING
    },
    Provider {
        name: "GCP",
        prefix: "GCP",
        subnets: &["network.subnets.*"],
        direct: &[METADATA_SERVICE, "metadata", "metadata.google.internal"],
        ..NOTHING
    },
    Provider {
        name: "OpenStack",
        prefix: "OpenStack",
        subnets: &["managedSubnets.*", "nodeCidr"],
        own_pools: &["managedSubnets.*.allocationPools.*"],
        ..NOTHING
    },
    Provider {
        name: "Hetzner",
        prefix: "Hetzner",
        subnets: &["hcloudNetwork.subnetCidrBlock"],
        defaults: &[Range::v4([10, 0, 0, 0], 24)],
        switch: Some("hcloudNetwork.enabled"),
        ..NOTHING
    },
    Provider {
        name: "OCI",
        prefix: "OCI",
        subnets: &["networkSpec.vcn.subnets.*"],
        defaults: &[Range::v4([10, 0, 0, 0], 29), Range::v4([10, 0, 64, 0], 20)],
        existing: &[
            "networkSpec.vcn.id",
            "networkSpec.vcn.cidr",
            "networkSpec.vcn.cidrs",
        ],
        ..NOTHING
    },
    Provider {
        name: "IBM Cloud",
        prefix: "IBMVPC",
        subnets: &["network.controlPlaneSubnets.*", "network.workerSubnets.*"],
        ..NOTHING
    },
    Provider {
        name: "PowerVS",
        prefix: "IBMPowerVS",
        subnets: &["dhcpServer.cidr", "network.provision.dhcpServer.cidr"],
        ..NOTHING
    },
    Provider {
        name: "vSphere",
        prefix: "VSphere",
        pool_references: &["network.devices.*.addressesFromPools.*"],
        fixed_addresses: &["network.devices.*.ipAddrs.*"],
        direct: &["{server}"],
        ..NOTHING
    },
    Provider {
        name: "Proxmox",
        prefix: "Proxmox",
        subnets: PROXMOX_POOLS,
        own_pools: PROXMOX_POOLS,
        pool_references: &[
            "network.networkDevices.*.ipPoolRef.*",
            "network.default.ipv4PoolRef",
            "network.default.ipv6PoolRef",
            "network.additionalDevices.*.ipv4PoolRef",
            "network.additionalDevices.*.ipv6PoolRef",
        ],
        direct: &[],
        ..NOTHING
    },
    Provider {
        name: "Metal3",
        prefix: "Metal3",
        pool_references: &["dataTemplate"],
        direct: &[],
        ..NOTHING
    },
];

const PROXMOX_POOLS: &[&str] = &[
    "ipv4Config",
    "ipv6Config",
    "zoneConfig.*.ipv4Config",
    "zoneConfig.*.ipv6Config",
];

impl Provider {
    /// That of a topology's infrastructure cluster, if classnet knows it.
    pub fn of(topology: &Topology) -> Option<&'static Self> {
        let kind = topology.item(Role::Infrastructure)?.kind();
        let prefix = kind.strip_suffix("ClusterTemplate")?;
        PROVIDERS.iter().find(|provider| provider.prefix == prefix)
    }

    /// What the machines of a topology reach directly on this provider.
    pub fn direct(&self, topology: &Topology) -> Vec<Direct> {
        let template = topology.item(Role::Infrastructure).map(|it| &*it.object);
        let settings = &template.unwrap_or(&Value::Null)["spec"]["template"]["spec"];
        let fill = |entry: &&str| {
            let Some((start, rest)) = entry.split_once('{') else {
                return entry.parse().ok();
            };
            let (key, end) = rest.split_once('}')?;
            let (_, value) = select(settings, key).pop().filter(|(_, it)| *it != "")?;
            format!("{start}{}{end}", text(value)).parse().ok()
        };
        self.direct.iter().filter_map(fill).collect()
    }
}

/// Whether a machine template of this kind may show the node network.
pub fn reads_machine_template(kind: &str) -> bool {
    let prefix = kind.strip_suffix("MachineTemplate");
    let mut providers = PROVIDERS.iter();
    providers.any(|it| Some(it.prefix) == prefix && !it.pool_references.is_empty())
}
