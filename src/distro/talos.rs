//! Talos. Its template holds patches for a machine configuration, and classnet appends one.

mod config;
mod patch;

use serde_json::Value;

use self::config::{MachineConfig, NETWORK_KEYS, OWN_RANGES, SECTIONS};
use super::TemplateKind;
use super::kubeadm::Spec;
use super::table::{
    About, Blocks, CreateOnlyValue, Expansion, Flags, Layout, Limits, Ports, Switch, Table, Way,
    at, read_port, texts,
};
use crate::capi::Item;
use crate::network::{Input, Network, NetworkValue};

const CONFIG: &str = "/controlPlaneConfig/controlplane";
const ENDPOINT: &str = "/cluster/controlPlane/endpoint";
const API_SERVER_PORT: &str = "/cluster/controlPlane/localAPIServerPort";

pub const TALOS: Table = Table {
    name: "Talos",
    kinds: &[TemplateKind::control_plane("TalosControlPlaneTemplate")],
    layout,
    other_settings: r#"{"hasOwnData": true}"#,
    expansion: Some(Expansion {
        expand,
        apply_edits: patch::append_patch,
    }),
    own_ranges: OWN_RANGES,
    limits,
    in_place: &[
        "controlPlaneConfig.init",
        "machineNamingStrategy",
        "machineTemplate.metadata",
        "machineTemplate.spec.deletion",
        "machineTemplate.spec.readinessGates",
        "machineTemplate.spec.taints",
        "minReadySeconds",
        "rolloutStrategy",
    ],
    read_create_only_values: |view| {
        let read = |name, pointer, default| CreateOnlyValue {
            pointer: CONFIG.into(),
            ..CreateOnlyValue::read(view, name, pointer, default).in_endpoint()
        };
        vec![
            read("port", API_SERVER_PORT, Some("6443")),
            read("URL", ENDPOINT, None),
        ]
    },
    is_template_immutable: true,
    ..Table::BARE
};

fn expand(settings: &Value, version: &str, spec: &Network) -> Value {
    let config = MachineConfig::read(at(settings, CONFIG), version, spec);
    serde_json::to_value(config).unwrap_or_default()
}

fn layout(config: &Value, _: &str) -> Layout {
    let blocks = match config["hasOwnData"] == true {
        true => Blocks::None,
        false => Blocks::All,
    };
    let way = |(_, key)| Way::spec(blocks).and_reading(format!("/cluster/network/{key}"));
    let [pods, services, domain] = NETWORK_KEYS.map(way);
    Layout {
        pods,
        services,
        domain,
        ports: Ports {
            api_server: read_port(config, API_SERVER_PORT),
            additional: Vec::new(),
        },
        cert_sans: Some("/cluster/apiServer/certSANs".into()),
        manager_flags: Some(Flags::Map("/cluster/controllerManager/extraArgs".into())),
        kube_proxy: Some(Switch::Disabled("/cluster/proxy/disabled".into())),
        coredns: Some(Switch::Disabled("/cluster/coreDNS/disabled".into())),
        written_at: Some(CONFIG.into()),
        ..Layout::default()
    }
}

/// Returns the ranges and the domain in the configuration of a Talos worker. Empty for any other item.
pub fn read_worker_values(item: &Item, spec: &Network) -> Vec<(Input, NetworkValue)> {
    if item.kind() != "TalosConfigTemplate" || item.is_stand_in() {
        return Vec::new();
    }
    // Without an API version, the patches' ranges are read even where a newer provider overwrites them.
    let config = MachineConfig::read(&item.object["spec"]["template"]["spec"], "", spec);
    let read_value = |(input, key): (Input, &str)| {
        let texts = match texts(&config.cluster["network"][key]) {
            // A worker works without the pod range.
            texts if texts.is_empty() && input == Input::Pods => return None,
            texts if texts.is_empty() => self::texts(&config.generated_network[key]),
            texts => texts,
        };
        let value = match input {
            Input::DnsDomain => NetworkValue::Domain(texts.first()?.parse().ok()?),
            _ => NetworkValue::Ranges(
                texts
                    .iter()
                    .map(|text| text.parse().ok())
                    .collect::<Option<_>>()?,
            ),
        };
        Some((input, value))
    };
    NETWORK_KEYS.into_iter().filter_map(read_value).collect()
}

fn limits(limits: &mut Limits<'_>) {
    let template = limits.topology.control_plane();
    let written = at(&template["spec"]["template"]["spec"], CONFIG);
    let config = MachineConfig::read(written, &limits.view.version, limits.spec);
    if config.has_unreadable_patch {
        limits.doubt(
            About::field(CONFIG),
            "has a patch that is no YAML, and was not read",
            "Correct the patch.",
        );
    }
    for key in &config.overwritten_keys {
        let ranges = texts(&config.generated_network[key]).join(", ");
        limits.doubt(
            About::field(CONFIG),
            format!(
                "patches {key}, which bootstrap providers from v0.6.13 overwrite with {ranges}"
            ),
            "State the ranges in spec.clusterNetwork, and remove them from the patch.",
        );
    }
    // Without talosVersion the provider's own version decides. Most that serve v1alpha3 predate the documents.
    let is_older_provider = limits.view.version == "v1alpha3";
    let has_documents = config.has_documents.or(is_older_provider.then_some(false));
    for (section, kind) in SECTIONS {
        if config.legacy_sections.contains(section) && !config.deleted_kinds.contains(kind) {
            let conflicts = match config.patched_kinds.contains(kind) {
                true => Some(true),
                false if config.has_own_data => Some(false),
                false => has_documents,
            };
            limits.report_versioned(
                conflicts,
                About::field(CONFIG),
                format!("sets cluster.{section}, which Talos rejects beside the {kind} of versions from 1.14"),
                format!("Move its values into a {kind} document, or set talosVersion to v1.13."),
            );
        }
    }
    if !config.uses_legacy_section("network") || config.patched_kinds.contains("KubeNetworkConfig")
    {
        check_network_document(limits, has_documents);
    }
}

/// The validation of `KubeNetworkConfig`.
fn check_network_document(limits: &mut Limits<'_>, has_limit: Option<bool>) {
    for (range, about) in limits.ranges(Input::Services) {
        if range.host_bits() > 20 {
            let fix = format!(
                "Use a /{} or a smaller range.",
                range.family().pick(12, 108)
            );
            limits.report_versioned(has_limit, about, "is too large for Talos from 1.14", fix);
        }
    }
    if limits.runs.pods.len() != limits.runs.services.len() {
        limits.report_versioned(
            has_limit,
            About::Value(Input::Pods),
            "has other families than the service range, which Talos rejects from 1.14",
            "Give pods and services the same families.",
        );
    }
    if limits.view.manager_flag(Spec::PLAIN_MASK_FLAG).is_some() {
        limits.report_versioned(
            has_limit,
            About::field(CONFIG),
            "sets node-cidr-mask-size, which clashes with the flags that Talos sets from 1.14",
            "Set nodeCIDRMaskSizeIPv4 or nodeCIDRMaskSizeIPv6 in a KubeNetworkConfig document.",
        );
    }
}
