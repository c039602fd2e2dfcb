//! The strategic patch that delivers classnet's values to Talos.
//!
//! A changed patch replaces machines, so the text for a given request must never change.

use itertools::Itertools;
use serde_json::{Value, json};

use super::config::{MachineConfig, SECTIONS, format_mask_key};
use crate::distro::kubeadm::mask_flag;
use crate::json::{items, merge_patch, put};
use crate::net::Family;
use crate::network::Network;

/// Appends the difference between the expanded settings `old` and `new` to the `strategicPatches` in `written`.
pub fn append_patch(written: &mut Value, old: &Value, new: &Value) {
    let (old, new) = (&old["cluster"], &new["cluster"]);
    let mut edits = merge_patch(old, new);
    // Talos appends to this list.
    if let Some(Value::Array(sans)) = edits.pointer_mut("/apiServer/certSANs") {
        sans.retain(|san| !items(&old["apiServer"]["certSANs"]).contains(san));
    }
    // The first machine takes `init`, if the template has that.
    for role in ["controlplane", "init"] {
        let config = &written["controlPlaneConfig"][role];
        if role == "init" && config["generateType"].as_str().is_none_or(str::is_empty) {
            continue;
        }
        let patch = format_patch(
            &MachineConfig::read(config, "", &Network::default()),
            &edits,
        );
        let patches = [items(&config["strategicPatches"]), &[patch.into()]].concat();
        put(
            written,
            &["controlPlaneConfig", role, "strategicPatches"],
            patches.into(),
        );
    }
}

/// Each document is JSON, whose bytes depend on no YAML library.
fn format_patch(config: &MachineConfig, edits: &Value) -> String {
    let mut documents = Vec::new();
    let mut legacy_sections = json!({});
    for (section, kind) in SECTIONS {
        let Some(edit) = edits.get(section) else {
            continue;
        };
        if config.uses_legacy_section(section) {
            legacy_sections[section] = edit.clone();
            continue;
        }
        match section {
            "apiServer" => documents.push(build_document(
                kind,
                json!({"certExtraSANs": edit["certSANs"]}),
            )),
            "controllerManager" => {
                documents.extend(build_mask_documents(config, &edit["extraArgs"]))
            }
            _ => documents.push(build_document(kind, json!({"enabled": false}))),
        }
    }
    if legacy_sections != json!({}) {
        documents.insert(0, json!({"cluster": legacy_sections}));
    }
    documents.iter().join("\n---\n")
}

/// Talos validates the pod range against the masks of `KubeNetworkConfig`, but a flag of the template overrides them.
fn build_mask_documents(config: &MachineConfig, flags: &Value) -> Vec<Value> {
    let mut masks = json!({});
    for family in Family::ALL {
        if let Some(Ok(mask)) = flags[mask_flag(family)].as_str().map(str::parse::<u8>) {
            masks[format_mask_key(family)] = mask.into();
        }
    }
    let has_masks = masks != json!({}) && !config.uses_legacy_section("network");
    let needs_flags = !has_masks || config.patched_kinds.contains("KubeControllerManagerConfig");
    let network = has_masks.then(|| build_document("KubeNetworkConfig", masks));
    let manager = needs_flags
        .then(|| build_document("KubeControllerManagerConfig", json!({"extraArgs": flags})));
    network.into_iter().chain(manager).collect()
}

fn build_document(kind: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = "v1alpha1".into();
    fields["kind"] = kind.into();
    fields
}
