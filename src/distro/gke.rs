//! Google GKE. Its provider reads nothing of `spec.clusterNetwork`, and GKE picks each range that it is not given.

use serde_json::Value;

use super::TemplateKind;
use super::table::{
    About, CreateOnlyValue, Layout, Limits, Table, View, Way, at, find_changed_fields,
};
use crate::json::text;
use crate::net::Family;
use crate::network::Network;

const ALIASES: &str = "/clusterNetwork/useIPAliases";
const PODS: &str = "/clusterNetwork/pod/cidrBlock";
const SERVICES: &str = "/clusterNetwork/service/cidrBlock";
const DOMAIN: &str = "/clusterNetwork/dnsConfig/clusterDNSDomain";
const CONTROL_PLANE_RANGE: &str = "/clusterNetwork/privateCluster/controlPlaneCidrBlock";
/// The fields that the provider's webhook makes immutable, as `find_changed_fields` takes them.
const IMMUTABLE_FIELDS: &[(&str, Option<&str>)] = &[
    ("clusterName", None),
    ("clusterNetwork.datapathProvider", Some("")),
    ("clusterNetwork.pod.secondaryRangeName", Some("")),
    ("clusterNetwork.service.secondaryRangeName", Some("")),
    ("enableAutopilot", Some("")),
    ("location", Some("")),
    ("project", Some("")),
];

pub const GKE: Table = Table {
    name: "GKE",
    kinds: &[TemplateKind::managed("GCPManagedControlPlaneTemplate")],
    layout,
    other_settings: r#"{"clusterNetwork": {"useIPAliases": false}}"#,
    built_in: Some(&[]),
    limits,
    has_machines: false,
    find_rejected_fields: |old, new| {
        let mut fields = find_changed_fields(old, new, IMMUTABLE_FIELDS);
        let has_dns_config = |settings| !at(settings, "/clusterNetwork/dnsConfig").is_null();
        if has_dns_config(old) && !has_dns_config(new) {
            fields.push("clusterNetwork.dnsConfig");
        }
        fields
    },
    read_create_only_values,
    ..Table::BARE
};

/// The provider sends these only in the request that creates the cluster.
fn read_create_only_values(view: &View) -> Vec<CreateOnlyValue> {
    let read_switch = |name, key| {
        let pointer = format!("/clusterNetwork/privateCluster/{key}");
        CreateOnlyValue::read(view, name, &pointer, Some("false"))
    };
    let mut values = vec![
        CreateOnlyValue::read(view, "setting useIPAliases", ALIASES, Some("false")),
        CreateOnlyValue::read(
            view,
            "control plane's range",
            CONTROL_PLANE_RANGE,
            Some("none"),
        ),
        read_switch("setting enablePrivateEndpoint", "enablePrivateEndpoint"),
        read_switch("setting enablePrivateNodes", "enablePrivateNodes"),
        read_switch(
            "setting controlPlaneGlobalAccess",
            "controlPlaneGlobalAccess",
        ),
        read_switch("setting disableDefaultSNAT", "disableDefaultSNAT"),
    ];
    // A whole range is compared as a value of the network.
    for (name, pointer) in [
        ("pod range's size", PODS),
        ("service range's size", SERVICES),
    ] {
        if view.at(pointer).is_null() || is_size(&view.settings, pointer) {
            values.push(CreateOnlyValue::read(view, name, pointer, Some("none")));
        }
    }
    values
}

/// A size such as /14 leaves the place of the range to GKE.
fn is_size(settings: &Value, pointer: &str) -> bool {
    text(at(settings, pointer)).starts_with('/')
}

/// Returns the JSON pointer of the `secondaryRangeName` beside the `cidrBlock` at `pointer`, if that is set.
fn find_range_name(settings: &Value, pointer: &str) -> Option<String> {
    let pointer = pointer.replace("cidrBlock", "secondaryRangeName");
    (!text(at(settings, &pointer)).is_empty()).then_some(pointer)
}

fn layout(settings: &Value, _: &str) -> Layout {
    let way = |place| match at(settings, ALIASES).as_bool() {
        Some(false) => Way::default(),
        _ if is_size(settings, place) || find_range_name(settings, place).is_some() => {
            Way::default()
        }
        Some(true) => Way::own(place),
        None => Way {
            read: None,
            ..Way::own(place)
        },
    };
    Layout {
        pods: way(PODS),
        services: way(SERVICES),
        domain: Way::default().and_reading(DOMAIN),
        is_ipv4_only: true,
        companions: vec![(ALIASES.into(), true.into())],
        ..Layout::default()
    }
}

fn limits(limits: &mut Limits<'_>) {
    for place in [PODS, SERVICES] {
        let has_range = !text(limits.view.at(place)).is_empty();
        let has_aliases = limits.view.at(ALIASES) == true;
        if let Some(name) = find_range_name(&limits.view.settings, place) {
            // Providers before v1.14 have no such field.
            if has_range {
                let reason = "is rejected beside cidrBlock";
                limits.refuse(About::field(name), reason, "Remove one of the two.");
            } else if !has_aliases {
                let fix = "Set clusterNetwork.useIPAliases to true.";
                limits.refuse(About::field(name), "is rejected without useIPAliases", fix);
            }
        } else if has_range && !has_aliases {
            limits.doubt(
                About::field(place),
                "is not read without useIPAliases",
                "Set clusterNetwork.useIPAliases to true.",
            );
        }
    }
    for input in Network::RANGES {
        for (range, about) in limits.ranges(input) {
            if range.family() == Family::V6 {
                limits.refuse(
                    about,
                    "is IPv6, which the provider does not take",
                    "Use an IPv4 range.",
                );
            }
        }
    }
    if let Some(block) = limits.range_at(CONTROL_PLANE_RANGE) {
        limits.keep_apart(&Network::RANGES, "the control plane's range", block);
    }
}
