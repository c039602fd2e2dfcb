//! Kamaji: a control plane in pods, whose workers join with kubeadm.

use std::net::IpAddr;
use std::num::NonZeroU16;

use serde_json::Value;

use super::TemplateKind;
use super::table::{
    About, Blocks, CreateOnlyValue, Dns, DnsForm, Flags, Layout, Limits, Override, Switch, Table,
    View, Way, at, find_changed_fields, texts,
};
use crate::capi::support::Tier;
use crate::net::{Endpoint, Range};
use crate::network::Input;

const COREDNS: &str = "/addons/coreDNS";
const COREDNS_ADDRESSES: &str = "/addons/coreDNS/dnsServiceIPs";
const UNINSTALLS: &str = "installs or uninstalls the add-on in the running cluster";

pub const KAMAJI: Table = Table {
    name: "Kamaji",
    tier: Tier::Object,
    kinds: &[TemplateKind::control_plane("KamajiControlPlaneTemplate")],
    layout,
    own_ranges: &[
        (Input::Pods, Range::v4([10, 244, 0, 0], 16)),
        (Input::Services, Range::v4([10, 96, 0, 0], 16)),
    ],
    limits,
    has_machines: false,
    host_fields: &[
        "/network/ingress/hostname",
        "/network/gateway/hostname",
        "/network/advertiseAddress",
        "/network/serviceAddress",
    ],
    find_rejected_fields: |old, new| {
        let fields = [
            ("dataStoreSchema", None),
            ("dataStoreUsername", None),
            ("network.loadBalancerConfig.loadBalancerClass", Some("")),
        ];
        find_changed_fields(old, new, &fields)
    },
    read_create_only_values: read_endpoint,
    caveats: &[
        ("addons.coreDNS", UNINSTALLS),
        ("addons.kubeProxy", UNINSTALLS),
    ],
    ..Table::BARE
};

fn layout(settings: &Value, version: &str) -> Layout {
    let has_coredns = !at(settings, COREDNS).is_null();
    // Every provider that serves v1alpha1 takes the first block. Of those that serve v1alpha2, only v0.20 does.
    let blocks = match version {
        "v1alpha1" => Blocks::First,
        _ => Blocks::All,
    };
    Layout {
        pods: Way::spec(blocks),
        services: Way::spec(blocks),
        patches_first_range_only: true,
        domain: Way::spec(Blocks::All),
        dns: Some(Dns {
            place: if has_coredns {
                COREDNS_ADDRESSES
            } else {
                "/network/dnsServiceIPs"
            }
            .into(),
            form: DnsForm::List,
            may_be_elsewhere: false,
        }),
        cert_sans: Some("/network/certSANs".into()),
        manager_flags: Some(Flags::List("/controllerManager/extraArgs".into(), "--")),
        endpoint: Override::Workers(
            (version != "v1alpha1").then(|| "/network/advertiseAddress".into()),
        ),
        kube_proxy: Some(Switch::OptIn("/addons/kubeProxy".into())),
        coredns: Some(Switch::OptIn(COREDNS.into())),
        ..Layout::default()
    }
}

fn read_endpoint(view: &View) -> Vec<CreateOnlyValue> {
    let read =
        |name, pointer, default| CreateOnlyValue::read(view, name, pointer, default).in_endpoint();
    let pointer = match view.at("/network/gateway").is_null() {
        true => "/network/ingress/hostname",
        false => "/network/gateway/hostname",
    };
    let mut hostname = read("hostname", pointer, Some("none"));
    if let Some(Ok(endpoint)) = view.at(pointer).as_str().map(str::parse::<Endpoint>) {
        let port = endpoint.port.map_or(443, NonZeroU16::get);
        hostname.value = Some(format!("{}:{port}", endpoint.host));
        return vec![hostname];
    }
    let address = read("address", "/network/serviceAddress", None);
    let service_type = read("Service type", "/network/serviceType", Some("LoadBalancer"));
    let advertised = read("advertised address", "/network/advertiseAddress", None);
    let service_type = address.value.is_none().then_some(service_type);
    [hostname, address, advertised]
        .into_iter()
        .chain(service_type)
        .collect()
}

fn limits(limits: &mut Limits<'_>) {
    let (view, runs) = (limits.view, limits.runs);
    if runs
        .dns_domain
        .as_ref()
        .is_some_and(|it| !it.value.as_str().contains('.'))
    {
        let fix = "Use a domain with a dot, such as cluster.local.";
        limits.refuse(
            About::Value(Input::DnsDomain),
            "has no dot, which Kamaji demands",
            fix,
        );
    }
    for (range, about) in limits.ranges(Input::Services) {
        let Some(usual) = range.dns_address() else {
            limits.refuse(
                about,
                "has no tenth address, which the DNS Service takes",
                "Use a larger range.",
            );
            continue;
        };
        if let [only] = texts(view.at(COREDNS_ADDRESSES))[..]
            && only
                .parse()
                .is_ok_and(|it: IpAddr| it != usual && it.is_ipv4() == usual.is_ipv4())
        {
            let why = format!("is what kubelets get, but the CoreDNS Service stays at {usual}");
            limits.doubt(About::field(COREDNS_ADDRESSES), why, "Remove it.");
        }
    }
    for san in view.cert_sans() {
        if san.parse::<Endpoint>().is_ok_and(|it| it.port.is_some()) {
            let why = format!("has {san}, and the provider fails on a name with a port");
            limits.refuse(
                About::field("/network/certSANs"),
                why,
                "Leave the port out.",
            );
        }
    }
    let port = limits
        .topology
        .cluster
        .network
        .api_server_port
        .filter(|port| *port != 6443);
    if let Some(port) = port
        && runs
            .endpoint
            .as_ref()
            .is_some_and(|it| it.value.port.is_none())
    {
        let why = format!("has no port, so workers dial 6443, and Kamaji listens on {port}");
        limits.doubt(
            About::Value(Input::Endpoint),
            why,
            "Give the override its port.",
        );
    }
}
