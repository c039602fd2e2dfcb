//! Amazon EKS. Its pods take addresses of the VPC, so it has no pod range.

use serde_json::Value;

use super::TemplateKind;
use super::table::{
    About, Blocks, CreateOnlyValue, Layout, Limits, Switch, Table, Way, at, find_changed_fields,
};
use crate::net::Range;
use crate::network::Input;

const SECONDARY: &str = "/secondaryCidrBlock";
const PRIVATE: [Range; 3] = [
    Range::v4([10, 0, 0, 0], 8),
    Range::v4([172, 16, 0, 0], 12),
    Range::v4([192, 168, 0, 0], 16),
];
const FOR_SECONDARY: [Range; 2] = [
    Range::v4([100, 64, 0, 0], 10),
    Range::v4([198, 19, 0, 0], 16),
];

pub const EKS: Table = Table {
    name: "EKS",
    kinds: &[TemplateKind::control_plane(
        "AWSManagedControlPlaneTemplate",
    )],
    layout,
    other_settings: r#"{"network": {"vpc": {"ipv6": {}}}}"#,
    limits,
    has_machines: false,
    find_rejected_fields,
    read_create_only_values: |view| {
        vec![
            CreateOnlyValue::read(view, "VPC", "/network/vpc/id", None),
            CreateOnlyValue::read(view, "VPC range", "/network/vpc/cidrBlock", None),
        ]
    },
    ..Table::BARE
};

fn has_ipv6(settings: &Value) -> bool {
    !at(settings, "/network/vpc/ipv6").is_null()
}

fn find_rejected_fields(old: &Value, new: &Value) -> Vec<&'static str> {
    let mut fields =
        find_changed_fields(old, new, &[("eksClusterName", None), ("region", Some(""))]);
    fields.extend((has_ipv6(old) != has_ipv6(new)).then_some("network.vpc.ipv6"));
    if !old["encryptionConfig"].is_null() {
        fields.extend(
            new["encryptionConfig"]
                .is_null()
                .then_some("encryptionConfig"),
        );
        fields.extend(find_changed_fields(
            old,
            new,
            &[("encryptionConfig.provider", None)],
        ));
    }
    fields
}

fn layout(settings: &Value, _: &str) -> Layout {
    Layout {
        services: Way::spec(if has_ipv6(settings) {
            Blocks::None
        } else {
            Blocks::FirstIpv4
        }),
        is_ipv4_only: true,
        kube_proxy: Some(Switch::Disabled("/kubeProxy/disable".into())),
        ..Layout::default()
    }
}

fn limits(limits: &mut Limits<'_>) {
    let view = limits.view;
    for (range, about) in limits.ranges(Input::Services) {
        if !(12..=24).contains(&range.prefix()) || !lies_in(range, &PRIVATE) {
            let fix = "Use a /12 to /24 inside 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.";
            limits.refuse(
                about,
                "is no private range of /12 to /24, which EKS demands",
                fix,
            );
        }
    }
    let vpc = view.at("/network/vpc");
    let is_providers = ["id", "cidrBlock", "ipamPool"]
        .iter()
        .all(|key| vpc[key].is_null());
    let usual = is_providers.then_some(Range::v4([10, 0, 0, 0], 16));
    if let Some(vpc) = limits.range_at("/network/vpc/cidrBlock").or(usual) {
        limits.keep_apart(&[Input::Services], "the VPC", vpc);
    }
    if let Some(block) = limits.range_at(SECONDARY)
        && !((16..=28).contains(&block.prefix()) && lies_in(block, &FOR_SECONDARY))
    {
        let fix = "Use a /16 to /28 inside 100.64.0.0/10 or 198.19.0.0/16.";
        limits.refuse(
            About::field(SECONDARY),
            "is a range that the provider refuses",
            fix,
        );
    }
    let mut addons = view.at("/addons").as_array().into_iter().flatten();
    if view.at("/kubeProxy/disable") == true && addons.any(|it| it["name"] == "kube-proxy") {
        let fix = "Take kube-proxy out of addons, or do not turn it off.";
        limits.refuse(
            About::field("/addons"),
            "lists kube-proxy, which is turned off",
            fix,
        );
    }
}

fn lies_in(range: Range, spaces: &[Range]) -> bool {
    spaces
        .iter()
        .any(|space| space.span().contains(range.span()))
}
