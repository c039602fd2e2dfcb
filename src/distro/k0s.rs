//! k0s on machines. Its provider merges `spec.clusterNetwork` into the k0s configuration, if the template has one.

use serde_json::Value;

use super::kubeadm::{Spec, mask_flag};
use super::table::{
    About, Blocks, CreateOnlyValue, DualStack, Flags, Layout, Limits, Ports, Switch, Table, Way,
    at, read_port, texts,
};
use super::{Boot, TemplateKind};
use crate::capi::Minor;
use crate::capi::support::Tier;
use crate::net::{Family, IpFamily, Range};
use crate::network::{Input, Network};

const CONFIG: &str = "/k0sConfigSpec/k0s";
const FLAGS: &str = "/k0sConfigSpec/args";

/// A /108 suits its IPv6 node mask, and is the only service range that every version accepts for one stack and for two.
const RANGES: &[(Input, Range)] = &[
    (Input::Pods, Range::v4([10, 244, 0, 0], 16)),
    (Input::Services, Range::v4([10, 96, 0, 0], 12)),
    (Input::Pods, Range::v6([0xfd00, 0x10, 0x244], 108)),
    (Input::Services, Range::v6([0xfd00, 0x10, 0x96], 108)),
];

pub const K0S: Table = Table {
    name: "k0s",
    tier: Tier::Object,
    kinds: &[TemplateKind::control_plane("K0sControlPlaneTemplate")],
    boots: &[
        Boot {
            kind: "K0sControlPlaneTemplate",
            files: &["k0sConfigSpec", "files"],
            services: &["k0scontroller"],
        },
        Boot {
            kind: "K0sWorkerConfigTemplate",
            files: &["files"],
            services: &["k0sworker"],
        },
    ],
    layout: |settings, _| {
        let from_spec = if at(settings, CONFIG).is_null() {
            Blocks::None
        } else {
            Blocks::All
        };
        Layout {
            ports: read_ports(settings),
            ..layout(CONFIG, FLAGS, from_spec)
        }
    },
    own_ranges: RANGES.split_at(2).0,
    built_in: Some(RANGES),
    ipv6_mask: |minor| if minor < Minor(34) { 110 } else { 117 },
    limits: |it| limits(it, CONFIG, FLAGS),
    in_place: &["k0sConfigSpec.k0s", "updateStrategy"],
    read_create_only_values: |view| {
        let pointer = format!("{CONFIG}/spec/api/port");
        vec![CreateOnlyValue::read(view, "port", &pointer, Some("6443")).in_endpoint()]
    },
    caveats: &[(
        "k0sConfigSpec.k0s.spec.api",
        "reaches only new machines up to provider v2.3, and later providers may replace the controllers for it",
    )],
    ..Table::BARE
};

/// The join API on 9443 is not among them, since the provider falls back on a controller's own address.
fn read_ports(settings: &Value) -> Ports {
    let config = &at(settings, CONFIG)["spec"];
    let uses_konnectivity = at(config, "/network/nodeLocalLoadBalancing/enabled") != true
        && !Switch::Component(FLAGS.into(), "konnectivity-server").is_off(settings);
    let port = read_port(config, "/konnectivity/agentPort").unwrap_or(8132);
    Ports {
        api_server: read_port(config, "/api/port"),
        additional: Vec::from_iter(
            uses_konnectivity.then_some((port, "k0s's konnectivity server")),
        ),
    }
}

/// `config` is the place of the k0s configuration, and `flags` that of the controller's flags.
pub fn layout(config: &str, flags: &str, from_spec: Blocks) -> Layout {
    let network = |field| format!("{config}/spec/network/{field}");
    let way = |field| Way::spec(from_spec).and_field(network(field));
    Layout {
        pods: way("podCIDR"),
        services: way("serviceCIDR"),
        domain: way("clusterDomain"),
        dual_stack: Some(DualStack {
            enabled: network("dualStack/enabled"),
            ipv6_pods: network("dualStack/IPv6podCIDR"),
            ipv6_services: network("dualStack/IPv6serviceCIDR"),
            primary: network("primaryAddressFamily"),
        }),
        cert_sans: Some(format!("{config}/spec/api/sans")),
        manager_flags: Some(Flags::OverMasks(format!(
            "{config}/spec/controllerManager/extraArgs"
        ))),
        kube_proxy: Some(Switch::Disabled(network("kubeProxy/disabled"))),
        coredns: Some(Switch::Component(flags.into(), "coredns")),
        companions: vec![
            (
                format!("{config}/apiVersion"),
                "k0s.k0sproject.io/v1beta1".into(),
            ),
            (format!("{config}/kind"), "ClusterConfig".into()),
        ],
        ..Layout::default()
    }
}

pub fn limits(limits: &mut Limits<'_>, config: &str, flags: &str) {
    let view = limits.view;
    let network = format!("{config}/spec/network");
    let is_dual = view.at(&format!("{network}/dualStack/enabled")) == true;
    for input in Network::RANGES {
        one_range_in_each_field(limits, input, is_dual);
    }
    mask_spelling(limits, config, is_dual);
    check_service_prefix(limits, is_dual);
    if limits.runs.family(Input::Pods) == Some(IpFamily::IPv6) {
        check_ipv6_single_stack(limits, flags);
    }
    let settings = view.at(&network);
    if is_dual && settings["provider"] == "calico" && settings["calico"]["mode"] != "bird" {
        let about = About::field(format!("{network}/calico/mode"));
        limits.refuse(
            about,
            "is not bird, which k0s demands of Calico with two families",
            "Set it to bird.",
        );
    }
}

fn check_service_prefix(limits: &mut Limits<'_>, is_dual: bool) {
    let has_limit = limits
        .kubernetes_version()
        .and_then(|version| match version {
            (35, ..=12) | (36, ..=5) | (37, ..=1) => Some(true),
            // A later patch release may get the fix.
            (35, _) => None,
            _ => Some(false),
        });
    for (range, about) in limits.ranges(Input::Services) {
        let is_rejected = match is_dual {
            true => range.prefix() < 108,
            false => range.prefix() > 108,
        };
        if range.family() == Family::V6 && is_rejected {
            limits.report_versioned(
                has_limit,
                about,
                "has a prefix length that k0s 1.35, 1.36 before 1.36.6 and 1.37 before 1.37.2 reject",
                "Use a /108, or a later k0s.",
            );
        }
    }
}

fn check_ipv6_single_stack(limits: &mut Limits<'_>, flags: &str) {
    let about = About::Value(Input::Pods);
    let minor = limits.kubernetes_version().map(|(minor, _)| minor);
    let arguments = texts(limits.view.at(flags));
    if minor.is_some_and(|minor| minor < 34) {
        let reason = "is IPv6 alone, which k0s supports from 1.34";
        limits.refuse(about, reason, "Use k0s 1.34 or later, or add IPv4 ranges.");
    } else if !arguments
        .iter()
        .any(|flag| flag.contains("IPv6SingleStack=true"))
    {
        let fix = format!(
            "Add --feature-gates=IPv6SingleStack=true to {}.",
            flags[1..].replace('/', ".")
        );
        limits.report_versioned(
            minor.and_then(|minor| (minor <= 37).then_some(true)),
            about,
            "is IPv6 alone, which k0s 1.34 to 1.37 reject by default",
            fix,
        );
    }
}

/// The provider joins the blocks of `spec.clusterNetwork` with commas.
fn one_range_in_each_field(limits: &mut Limits<'_>, input: Input, is_dual: bool) {
    let view = limits.view;
    let way = view.layout.way(input);
    let in_template = view.texts(way.read.as_deref()).len();
    let from_spec = way.from_spec.of(limits.spec.sourced_ranges(input)).len();
    let fix = "Put the IPv4 ranges into podCIDR and serviceCIDR, and the IPv6 ranges into dualStack, with enabled: true.";
    if in_template > 1 || (in_template == 0 && from_spec > 1) {
        limits.refuse(
            About::Value(input),
            match in_template {
                0 => "lands in a field of k0s that holds one range, with providers up to v2.3",
                _ => "lands in a field of k0s that holds one range",
            },
            fix,
        );
    } else if is_dual && limits.runs.ranges(input).len() == 1 {
        let fix = "Give pods and services a range of each family, or turn dualStack off.";
        limits.refuse(
            About::Value(input),
            "has one family, and k0s is set to dualStack",
            fix,
        );
    }
}

/// k0s always passes a mask itself, and the controller manager exits on both spellings together.
fn mask_spelling(limits: &mut Limits<'_>, config: &str, is_dual: bool) {
    let of_families = Family::ALL.map(mask_flag);
    let (wrong, right) = match is_dual {
        true => (&[Spec::PLAIN_MASK_FLAG][..], of_families.join(" and ")),
        false => (&of_families[..], Spec::PLAIN_MASK_FLAG.into()),
    };
    for name in wrong {
        if limits.view.manager_flag(name).is_some() {
            let about = About::field(format!("{config}/spec/controllerManager/extraArgs/{name}"));
            limits.refuse(
                about,
                format!("clashes with {right}, which k0s sets itself"),
                format!("Use {right}."),
            );
        }
    }
}
