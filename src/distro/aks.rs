//! Azure AKS, through the provider's own kind. It takes one range each from `spec.clusterNetwork`.

use serde_json::Value;

use super::TemplateKind;
use super::table::{About, Blocks, Dns, DnsForm, Layout, Limits, Table, Way, find_changed_fields};
use crate::net::Range;
use crate::network::{Input, Network};

const DNS_ADDRESS: &str = "/dnsServiceIP";
const OWN_RANGES: &[(Input, Range)] = &[
    (Input::Pods, Range::v4([10, 244, 0, 0], 16)),
    (Input::Services, Range::v4([10, 0, 0, 0], 16)),
];
const RESERVED: [Range; 4] = [
    Range::v4([169, 254, 0, 0], 16),
    Range::v4([172, 30, 0, 0], 16),
    Range::v4([172, 31, 0, 0], 16),
    Range::v4([192, 0, 2, 0], 24),
];
/// The fields that the provider's webhook makes immutable, as `find_changed_fields` takes them.
const IMMUTABLE_FIELDS: &[(&str, Option<&str>)] = &[
    ("apiServerAccessProfile.enablePrivateCluster", Some("")),
    (
        "apiServerAccessProfile.enablePrivateClusterPublicFQDN",
        Some(""),
    ),
    ("apiServerAccessProfile.privateDNSZone", Some("")),
    ("azureEnvironment", Some("")),
    ("dnsPrefix", None),
    ("dnsServiceIP", Some("")),
    ("httpProxyConfig", Some("")),
    ("loadBalancerSKU", Some("Standard")),
    ("location", Some("")),
    ("networkDataplane", Some("")),
    ("networkPlugin", Some("azure")),
    ("networkPolicy", Some("")),
    ("nodeResourceGroupName", None),
    ("outboundType", Some("")),
    ("resourceGroupName", None),
    ("sshPublicKey", None),
    ("subscriptionID", Some("")),
    ("virtualNetwork.name", None),
    ("virtualNetwork.resourceGroup", None),
    ("virtualNetwork.subnet.name", None),
];
const MAY_BE_REJECTED: &str =
    "is rejected by the provider, unless the value equals the default that it generated";

pub const AKS: Table = Table {
    name: "AKS",
    kinds: &[TemplateKind::managed("AzureManagedControlPlaneTemplate")],
    layout,
    other_settings: r#"{"networkPlugin": "kubenet"}"#,
    own_ranges: OWN_RANGES,
    built_in: Some(OWN_RANGES),
    limits,
    has_machines: false,
    find_rejected_fields,
    caveats: &[
        ("dnsPrefix", MAY_BE_REJECTED),
        ("nodeResourceGroupName", MAY_BE_REJECTED),
        ("virtualNetwork.name", MAY_BE_REJECTED),
        ("virtualNetwork.resourceGroup", MAY_BE_REJECTED),
        ("virtualNetwork.subnet.name", MAY_BE_REJECTED),
    ],
    ..Table::BARE
};

fn find_rejected_fields(old: &Value, new: &Value) -> Vec<&'static str> {
    let mut fields = find_changed_fields(old, new, IMMUTABLE_FIELDS);
    let [network, subnet] = match is_overlay(old) {
        true => ["10.224.0.0/12", "10.224.0.0/16"],
        false => ["10.0.0.0/8", "10.240.0.0/16"],
    };
    let ranges = [
        ("virtualNetwork.cidrBlock", Some(network)),
        ("virtualNetwork.subnet.cidrBlock", Some(subnet)),
    ];
    fields.extend(find_changed_fields(old, new, &ranges));
    if !is_overlay(old) && is_overlay(new) && !old["networkPolicy"].is_null() {
        fields.push("networkPluginMode");
    }
    fields
}

fn is_overlay(profile: &Value) -> bool {
    profile["networkPluginMode"] == "overlay"
}

fn layout(settings: &Value, _: &str) -> Layout {
    Layout {
        pods: Way::spec(pod_blocks(settings, "azure")),
        services: Way::spec(Blocks::First),
        is_ipv4_only: true,
        dns: Some(Dns {
            place: DNS_ADDRESS.into(),
            form: DnsForm::Derived,
            may_be_elsewhere: false,
        }),
        ..Layout::default()
    }
}

/// With Azure's own plugin and no overlay, pods take addresses of the virtual network.
pub fn pod_blocks(profile: &Value, usual_plugin: &str) -> Blocks {
    let plugin = profile["networkPlugin"].as_str().unwrap_or(usual_plugin);
    match plugin == "azure" && !is_overlay(profile) {
        true => Blocks::None,
        false => Blocks::First,
    }
}

fn limits(limits: &mut Limits<'_>) {
    let view = limits.view;
    azure_limits(limits);
    for input in Network::RANGES {
        if limits.spec.ranges(input).len() > 1 {
            limits.refuse(
                About::Spec(input),
                "has a second block, which the provider refuses",
                "Keep one IPv4 range.",
            );
        }
    }
    let is_overlay = is_overlay(&view.settings);
    if is_overlay && view.at("/networkPlugin") == "kubenet" {
        limits.refuse(
            About::field("/networkPluginMode"),
            "is overlay, which the provider rejects with the plugin kubenet",
            "Remove it, or set networkPlugin to azure.",
        );
    }
    let usual = Range::v4([10, if is_overlay { 224 } else { 240 }, 0, 0], 16);
    let subnet = limits
        .range_at("/virtualNetwork/subnet/cidrBlock")
        .unwrap_or(usual);
    limits.keep_apart(&Network::RANGES, "the nodes' subnet", subnet);
    if let Some(network) = limits.range_at("/virtualNetwork/cidrBlock") {
        for (range, about) in limits.ranges(Input::Services) {
            if range.span().overlaps(network.span()) && !range.span().overlaps(subnet.span()) {
                let why =
                    format!("overlaps the virtual network, {network}, which Azure advises against");
                limits.doubt(about, why, format!("Choose a range outside {network}."));
            }
        }
    }
    if let Some(address) = view.at(DNS_ADDRESS).as_str() {
        if !address.ends_with(".10") {
            limits.refuse(
                About::field(DNS_ADDRESS),
                "does not end in .10, which the provider demands",
                "Remove it.",
            );
        } else if limits.spec.services.is_empty() {
            let fix = "Remove it, or set spec.clusterNetwork.services.";
            limits.refuse(
                About::field(DNS_ADDRESS),
                "needs a service range in the Cluster",
                fix,
            );
        }
    }
}

/// Those of the service, however it is reached.
pub fn azure_limits(limits: &mut Limits<'_>) {
    for (range, about) in limits.ranges(Input::Services) {
        if range.prefix() <= 12 {
            limits.refuse(
                about,
                "is too large for AKS",
                "Use a /13 or a smaller range.",
            );
        }
    }
    for reserved in RESERVED {
        limits.keep_apart(&Network::RANGES, "a range that AKS reserves", reserved);
    }
}
