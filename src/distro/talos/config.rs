//! The network of a Talos machine configuration, after all its patches.
//!
//! Talos 1.14 moved sections of `cluster` into documents of their own. Both forms are read into the older one.

use std::collections::BTreeSet;

use json_patch::PatchOperation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::capi::{Minor, Version, yaml};
use crate::distro::kubeadm::mask_flag;
use crate::distro::table::at;
use crate::json::{items, put, take, text};
use crate::net::{Family, Range};
use crate::network::{Input, Network};

pub const OWN_RANGES: &[(Input, Range)] = &[
    (Input::Pods, Range::v4([10, 244, 0, 0], 16)),
    (Input::Services, Range::v4([10, 96, 0, 0], 12)),
];
/// The keys of `cluster.network` and of `KubeNetworkConfig`.
pub const NETWORK_KEYS: [(Input, &str); 3] = [
    (Input::Pods, "podSubnets"),
    (Input::Services, "serviceSubnets"),
    (Input::DnsDomain, "dnsDomain"),
];
/// Each section of `cluster`, with the kind of the document that replaces it.
pub const SECTIONS: [(&str, &str); 5] = [
    ("apiServer", "KubeAPIServerConfig"),
    ("controllerManager", "KubeControllerManagerConfig"),
    ("coreDNS", "KubeCoreDNSConfig"),
    ("network", "KubeNetworkConfig"),
    ("proxy", "KubeProxyConfig"),
];
/// The most values and bytes of one patch.
const MAX_SIZE: usize = 1 << 20;

/// One `TalosConfigSpec`, evaluated. Its serialized fields are the settings that the layout describes.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineConfig {
    /// The section `cluster`, without the network values that the provider generates.
    pub cluster: Value,
    /// `true` for `generateType: none`, with which the provider ignores `spec.clusterNetwork`.
    pub has_own_data: bool,
    /// The ranges and the domain that apply if no patch sets them.
    #[serde(skip)]
    pub generated_network: Value,
    /// Whether the base configuration has the documents of Talos 1.14. `None` if the provider's version decides.
    #[serde(skip)]
    pub has_documents: Option<bool>,
    #[serde(skip)]
    pub has_unreadable_patch: bool,
    /// The keys of the patched ranges that differ from those which newer providers apply last.
    #[serde(skip)]
    pub overwritten_keys: Vec<&'static str>,
    /// The members of `SECTIONS` that the data or a strategic patch sets.
    #[serde(skip)]
    pub legacy_sections: BTreeSet<&'static str>,
    #[serde(skip)]
    pub patched_kinds: BTreeSet<&'static str>,
    #[serde(skip)]
    pub deleted_kinds: BTreeSet<&'static str>,
}

impl MachineConfig {
    /// Evaluates `written` for a Cluster with the network `spec`. `api_version` is that of its control plane.
    pub fn read(written: &Value, api_version: &str, spec: &Network) -> Self {
        let has_own_data = written["generateType"] == "none";
        let generated = match has_own_data {
            true => generate_network(&Network::default()),
            false => generate_network(spec),
        };
        let version = text(&written["talosVersion"]).parse::<Version>().ok();
        let mut config = Self {
            cluster: json!({"network": generated, "apiServer": {}, "controllerManager": {}, "proxy": {}}),
            has_own_data,
            has_documents: version
                .map(|version| version.0.major > 0 && version.minor() >= Minor(14)),
            generated_network: generated,
            ..Self::default()
        };
        if has_own_data {
            config.merge_patch(text(&written["data"]));
            config.has_documents = Some(!config.patched_kinds.is_empty());
        }
        config.apply_operations(items(&written["configPatches"]));
        for patch in items(&written["strategicPatches"]) {
            config.merge_patch(text(patch));
        }
        if !has_own_data {
            config.remove_generated_values(api_version, spec);
        }
        if let Some(Value::Object(flags)) =
            config.cluster.pointer_mut("/controllerManager/extraArgs")
        {
            for flag in flags.values_mut() {
                // A list repeats the flag, and the last one counts.
                let value = items(flag).last().unwrap_or(flag);
                *flag = value
                    .as_str()
                    .map_or_else(|| value.to_string(), String::from)
                    .into();
            }
        }
        config
    }

    /// Whether the values of `section` belong in `cluster`, and not in the document that replaces it.
    pub fn uses_legacy_section(&self, section: &str) -> bool {
        self.legacy_sections.contains(section) || self.has_documents == Some(false)
    }

    fn remove_generated_values(&mut self, api_version: &str, spec: &Network) {
        for (input, key) in NETWORK_KEYS {
            let is_generated = self.cluster["network"][key] == self.generated_network[key];
            let is_overwritten = !is_generated && input != Input::DnsDomain;
            if is_overwritten {
                self.overwritten_keys.push(key);
            }
            // Every provider that serves v1beta1 overwrites the ranges.
            let is_cluster_value_in_force =
                is_overwritten && api_version == "v1beta1" && spec.get(input).is_some();
            if is_generated || is_cluster_value_in_force {
                take(&mut self.cluster, &["network", key]);
            }
        }
    }

    fn apply_operations(&mut self, operations: &[Value]) {
        let mut root = json!({"cluster": self.cluster.take()});
        for operation in operations.iter().flat_map(PatchOperation::deserialize) {
            // One that fails is about a part that is not in this outline.
            _ = json_patch::patch(&mut root, &[operation]);
        }
        self.cluster = root["cluster"].take();
    }

    fn merge_patch(&mut self, patch: &str) {
        let Ok(documents) = yaml::parse_all_within(patch, MAX_SIZE, MAX_SIZE) else {
            self.has_unreadable_patch = true;
            return;
        };
        for document in documents {
            match &document {
                // Talos also takes RFC 6902 operations here.
                Value::Array(operations) => self.apply_operations(operations),
                _ if document["cluster"].is_object() => {
                    self.merge_legacy_document(&document["cluster"])
                }
                _ => self.merge_document(&document),
            }
        }
    }

    fn merge_legacy_document(&mut self, cluster: &Value) {
        for (section, _) in SECTIONS {
            if !cluster[section].is_null() && cluster[section]["$patch"] != "delete" {
                self.legacy_sections.insert(section);
            }
        }
        self.merge_cluster(cluster.clone());
    }

    fn merge_document(&mut self, document: &Value) {
        if let Some((_, kind)) = SECTIONS.iter().find(|(_, kind)| document["kind"] == *kind) {
            if document["$patch"] == "delete" {
                self.deleted_kinds.insert(kind);
                return;
            }
            self.patched_kinds.insert(kind);
        }
        let mut cluster = json!({});
        let mut set = |path: &[&str], value: &Value| {
            if !value.is_null() {
                put(&mut cluster, path, value.clone());
            }
        };
        let is_disabled = json!(document["enabled"].as_bool().map(|is_enabled| !is_enabled));
        match text(&document["kind"]) {
            "KubeAPIServerConfig" => {
                set(&["apiServer", "certSANs"], &document["certExtraSANs"]);
                set(
                    &["controlPlane", "localAPIServerPort"],
                    &document["apiPort"],
                );
            }
            "KubeClusterConfig" => set(&["controlPlane", "endpoint"], &document["endpoint"]),
            "KubeControllerManagerConfig" => {
                set(&["controllerManager", "extraArgs"], &document["extraArgs"])
            }
            "KubeCoreDNSConfig" => set(&["coreDNS", "disabled"], &is_disabled),
            "KubeProxyConfig" => set(&["proxy", "disabled"], &is_disabled),
            "KubeNetworkConfig" => {
                for (_, key) in NETWORK_KEYS {
                    set(&["network", key], &document[key]);
                }
                for family in Family::ALL {
                    let mask = &document[format_mask_key(family)];
                    set(&["controllerManager", "extraArgs", mask_flag(family)], mask);
                }
            }
            _ => {}
        }
        self.merge_cluster(cluster);
    }

    /// Talos replaces the lists of ranges, as a merge patch does, and appends to the list of SANs.
    fn merge_cluster(&mut self, mut patch: Value) {
        if let Some(Value::Array(sans)) = patch.pointer_mut("/apiServer/certSANs") {
            sans.splice(
                ..0,
                items(at(&self.cluster, "/apiServer/certSANs")).to_vec(),
            );
        }
        json_patch::merge(&mut self.cluster, &patch);
    }
}

/// Returns the key of a node mask in `KubeNetworkConfig`.
pub fn format_mask_key(family: Family) -> String {
    format!("nodeCIDRMaskSize{family}")
}

fn generate_network(spec: &Network) -> Value {
    let [pods, services] = [0, 1].map(|index| {
        let (input, own) = OWN_RANGES[index];
        Some(spec.ranges(input))
            .filter(|it| !it.is_empty())
            .unwrap_or(vec![own])
    });
    let domain = spec
        .dns_domain
        .as_ref()
        .map_or("cluster.local", |it| it.value.as_str());
    json!({"podSubnets": pods, "serviceSubnets": services, "dnsDomain": domain})
}
