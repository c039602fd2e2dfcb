//! k3s. Its provider reads nothing of `spec.clusterNetwork`.

use serde_json::Value;

use super::table::{
    About, CreateOnlyValue, Dns, DnsForm, Flags, Layout, Limits, Ports, Switch, Table, Way,
    read_port, texts,
};
use super::{Boot, TemplateKind};
use crate::capi::support::Tier;
use crate::net::Range;
use crate::network::Input;

const COMPONENTS: &str = "/kthreesConfigSpec/serverConfig/disableComponents";
const API_SERVER_PORT: &str = "/kthreesConfigSpec/serverConfig/httpsListenPort";

/// RKE2 embeds k3s, and has the same.
pub const OWN_RANGES: &[(Input, Range)] = &[
    (Input::Pods, Range::v4([10, 42, 0, 0], 16)),
    (Input::Pods, Range::v6([0xfd00, 0x42, 0], 56)),
    (Input::Services, Range::v4([10, 43, 0, 0], 16)),
    (Input::Services, Range::v6([0xfd00, 0x43, 0], 112)),
];

pub const K3S: Table = Table {
    name: "k3s",
    tier: Tier::Object,
    kinds: &[TemplateKind::control_plane("KThreesControlPlaneTemplate")],
    boots: &[
        Boot {
            kind: "KThreesControlPlaneTemplate",
            files: &["kthreesConfigSpec", "files"],
            services: &["k3s"],
        },
        Boot {
            kind: "KThreesConfigTemplate",
            files: &["files"],
            services: &["k3s-agent"],
        },
    ],
    layout,
    own_ranges: OWN_RANGES,
    built_in: Some(OWN_RANGES),
    limits,
    in_place: &["remediationStrategy"],
    read_create_only_values: |view| {
        vec![CreateOnlyValue::read(view, "port", API_SERVER_PORT, Some("6443")).in_endpoint()]
    },
    ..Table::BARE
};

fn layout(settings: &Value, _: &str) -> Layout {
    let server = |field| format!("/kthreesConfigSpec/serverConfig/{field}");
    let coredns = Switch::Listed(COMPONENTS.into(), "coredns");
    Layout {
        ports: Ports {
            api_server: read_port(settings, API_SERVER_PORT),
            additional: Vec::new(),
        },
        pods: Way::own(server("clusterCidr")),
        services: Way::own(server("serviceCidr")),
        domain: Way::own(server("clusterDomain")),
        dns: Some(Dns {
            place: server("clusterDNS"),
            form: DnsForm::Text,
            may_be_elsewhere: coredns.is_off(settings),
        }),
        cert_sans: Some(server("tlsSan")),
        manager_flags: Some(Flags::List(server("kubeControllerManagerArgs"), "")),
        // The provider has no field for it.
        kube_proxy: Some(Switch::Line {
            files: "/kthreesConfigSpec/files".into(),
            path: "/etc/rancher/k3s/config.yaml.d/classnet.yaml",
            line: "disable-kube-proxy: true",
        }),
        coredns: Some(coredns),
        ..Layout::default()
    }
}

fn limits(limits: &mut Limits<'_>) {
    server_limits(limits);
    if texts(limits.view.at(COMPONENTS)).contains(&"kube-proxy") {
        limits.doubt(
            About::field(COMPONENTS),
            "lists kube-proxy, which k3s runs all the same",
            "Skip addon/kube-proxy, or give k3s disable-kube-proxy: true in a file under /etc/rancher/k3s/config.yaml.d.",
        );
    }
}

/// Those that RKE2 has too.
pub fn server_limits(limits: &mut Limits<'_>) {
    let view = limits.view;
    let has_dns_address = view
        .layout
        .dns
        .as_ref()
        .is_some_and(|dns| !texts(view.at(&dns.place)).is_empty());
    for (range, about) in limits.ranges(Input::Services) {
        if range.dns_address().is_none() && !has_dns_address {
            let prefix = range.family().pick(28, 124);
            let fix = format!("Use a /{prefix} or a larger range.");
            limits.refuse(
                about,
                "has no tenth address, which the DNS Service takes",
                fix,
            );
        }
    }
}
