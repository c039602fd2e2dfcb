//! What a template tells kubelet beside kubeadm's own values: in flags, and in kubeadm's patch files.

use itertools::Itertools;
use serde_json::{Value, json};

use super::patch_file::PatchFile;
use super::{Section, Spec};
use crate::capi::Minor;
use crate::json::{items, text};
use crate::network::Command;

/// The first minor whose kubeadm patches kubelet's configuration.
const PATCHES_SINCE: Minor = Minor(25);
/// Stands for a value that kubeadm works out itself.
const KUBEADMS_OWN: &str = "(kubeadm's)";

/// A setting of kubelet, by its two names.
#[derive(Clone, Copy)]
pub struct KubeletKey {
    flag: &'static str,
    field: &'static str,
}

impl KubeletKey {
    /// The domain that pods search.
    pub const DOMAIN: Self = Self {
        flag: "cluster-domain",
        field: "clusterDomain",
    };
    /// The pods' resolvers.
    pub const DNS: Self = Self {
        flag: "cluster-dns",
        field: "clusterDNS",
    };
    /// The most pods on a node.
    pub const MAX_PODS: Self = Self {
        flag: "max-pods",
        field: "maxPods",
    };
}

/// What a template sets one to.
pub struct KubeletValue {
    /// The name that the template uses.
    pub name: &'static str,
    /// As a flag would have it, so with commas between the items of a list.
    pub text: String,
    /// The index of the patch file among the template's files. Nothing for a flag.
    pub file: Option<usize>,
}

/// kubelet on the machines that run one command of a template.
#[derive(Clone, Copy)]
pub struct Kubelet<'a> {
    pub spec: Spec<'a>,
    pub command: Command,
    pub minor: Minor,
}

impl<'a> Kubelet<'a> {
    /// The path of its flags.
    pub fn args(self) -> [&'static str; 3] {
        let section = Section::of(self.command);
        [section, "nodeRegistration", "kubeletExtraArgs"]
    }

    /// Nothing where kubeadm's own value counts. A flag beats the files.
    pub fn value(self, key: KubeletKey) -> Option<KubeletValue> {
        if let Some(text) = self.spec.arg(&self.args(), key.flag) {
            return Some(KubeletValue {
                name: key.flag,
                text: text.into(),
                file: None,
            });
        }
        let files = self.patch_files();
        if files.is_empty() {
            return None;
        }
        let mut config = json!({"clusterDomain": KUBEADMS_OWN, "clusterDNS": [KUBEADMS_OWN]});
        let mut last_to_change = None;
        for patch in files {
            let before = config[key.field].clone();
            apply(&patch, &mut config)?;
            if config[key.field] != before {
                last_to_change = Some(patch.index);
            }
        }
        let text = match &config[key.field] {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Array(list) => list.iter().map(text).join(","),
            _ => return None,
        };
        let is_stated = !text.is_empty() && !text.contains(KUBEADMS_OWN);
        is_stated.then_some(KubeletValue {
            name: key.field,
            text,
            file: last_to_change,
        })
    }

    /// The paths of its patch files that are in a Secret, compressed, or not YAML before the machine fills them in.
    pub fn unread_files(self) -> impl Iterator<Item = &'a str> {
        let files = self.patch_files().into_iter();
        let unread = files.filter(|patch| patch.documents().is_none());
        unread.map(|patch| patch.path)
    }

    /// In the order in which kubeadm applies them.
    fn patch_files(self) -> Vec<PatchFile<'a>> {
        match self.minor >= PATCHES_SINCE {
            true => PatchFile::all_for("kubeletconfiguration", self.spec, self.command),
            false => Vec::new(),
        }
    }
}

/// Nothing if the file cannot be read.
fn apply(patch: &PatchFile<'_>, config: &mut Value) -> Option<()> {
    for document in patch.documents()? {
        if !patch.is_json_patch {
            // For the fields that classnet reads, a strategic patch merges in the same way.
            json_patch::merge(config, &document);
        }
        for operation in items(&document) {
            apply_operation(config, operation);
        }
    }
    Some(())
}

/// `config` has only a few of kubelet's fields, so an operation on another one may fail.
fn apply_operation(config: &mut Value, operation: &Value) {
    let mut operation = operation.clone();
    if operation["op"] == "replace" && operation["path"] == "/maxPods" {
        operation["op"] = "add".into();
    }
    // A copy could double the configuration again and again.
    if operation["op"] != "copy"
        && let Ok(operation) = serde_json::from_value(operation)
    {
        json_patch::patch(config, &[operation]).ok();
    }
}
