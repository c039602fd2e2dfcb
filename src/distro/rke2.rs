//! RKE2. Its provider takes the ranges from `spec.clusterNetwork`, and not the domain.

use serde_json::Value;

use super::table::{Blocks, Dns, DnsForm, Flags, Layout, Override, Ports, Switch, Table, Way};
use super::{Boot, TemplateKind, k3s};
use crate::capi::support::Tier;
use crate::json::text;

const SUPERVISOR_PORT: u16 = 9345;

pub const RKE2: Table = Table {
    name: "RKE2",
    tier: Tier::Object,
    kinds: &[TemplateKind::control_plane("RKE2ControlPlaneTemplate")],
    boots: &[
        Boot {
            kind: "RKE2ControlPlaneTemplate",
            files: &["files"],
            services: &["rke2-server"],
        },
        Boot {
            kind: "RKE2ConfigTemplate",
            files: &["files"],
            services: &["rke2-agent"],
        },
    ],
    layout,
    own_ranges: k3s::OWN_RANGES,
    limits: k3s::server_limits,
    in_place: &[
        "registrationAddress",
        "registrationMethod",
        "remediationStrategy",
        "rolloutStrategy",
    ],
    find_rejected_fields: |old, new| {
        let is_set = !text(&old["registrationMethod"]).is_empty();
        let is_changed = is_set && old["registrationMethod"] != new["registrationMethod"];
        Vec::from_iter(is_changed.then_some("registrationMethod"))
    },
    ..Table::BARE
};

fn layout(settings: &Value, _: &str) -> Layout {
    let server = |field| format!("/serverConfig/{field}");
    let coredns = Switch::Listed(server("disableComponents/pluginComponents"), "rke2-coredns");
    let method = settings["registrationMethod"].as_str().unwrap_or_default();
    let registers_at_endpoint = ["", "control-plane-endpoint"].contains(&method);
    Layout {
        ports: Ports {
            api_server: None,
            additional: Vec::from_iter(
                registers_at_endpoint.then_some((SUPERVISOR_PORT, "RKE2's supervisor")),
            ),
        },
        pods: Way::spec(Blocks::All),
        services: Way::spec(Blocks::All),
        domain: Way::own(server("clusterDomain")),
        dns: Some(Dns {
            place: server("clusterDNS"),
            form: DnsForm::Text,
            may_be_elsewhere: coredns.is_off(settings),
        }),
        cert_sans: Some(server("tlsSan")),
        manager_flags: Some(Flags::List(server("kubeControllerManager/extraArgs"), "")),
        endpoint: Override::Host {
            way: Way::own("/registrationAddress"),
            method: Some(("/registrationMethod".into(), "address")),
            has_other_way: !["", "address", "control-plane-endpoint"].contains(&method),
            ports: vec![6443, SUPERVISOR_PORT],
        },
        kube_proxy: Some(Switch::Listed(
            server("disableComponents/kubernetesComponents"),
            "kubeProxy",
        )),
        coredns: Some(coredns),
        ..Layout::default()
    }
}
