//! The files of a template that kubeadm applies to what it makes for a component.

use serde_json::Value;

use super::{Section, Spec};
use crate::capi::{file_content, yaml};
use crate::json::{items, text};
use crate::network::Command;

/// The most values in a patch file that is read.
const MAX_VALUES: usize = 10_000;

/// The components whose flags the rules judge.
const COMPONENTS: [&str; 2] = ["kube-apiserver", "kube-controller-manager"];
/// Those flags, or the starts of their names.
const NETWORK_FLAGS: [&str; 7] = [
    "--advertise-address",
    "--allocate-node-cidrs",
    "--cluster-cidr",
    "--node-cidr-mask-size",
    "--secure-port",
    "--service-cluster-ip-range",
    "--service-node-port-range",
];

/// One such file.
pub(super) struct PatchFile<'a> {
    /// Among the template's files.
    pub index: usize,
    pub path: &'a str,
    pub is_json_patch: bool,
    file: &'a Value,
}

impl<'a> PatchFile<'a> {
    /// Those for one of kubeadm's targets, in the order in which a command applies them.
    pub fn all_for(target: &str, spec: Spec<'a>, command: Command) -> Vec<Self> {
        let Some(folder) = spec.text(&[Section::of(command), "patches", "directory"]) else {
            return Vec::new();
        };
        let files = items(spec.get(&["files"])).iter().enumerate();
        let mut patches: Vec<_> = files
            .filter_map(|(index, file)| Self::read(target, folder, index, file))
            .collect();
        patches.sort_by_key(|patch| patch.path);
        patches
    }

    /// Its name is `TARGET[SUFFIX][+TYPE].yaml`, or `.json`.
    fn read(target: &str, folder: &str, index: usize, file: &'a Value) -> Option<Self> {
        let path = text(&file["path"]);
        let (parent, name) = path.rsplit_once('/')?;
        let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".json"))?;
        let is_patch = parent == folder.trim_end_matches('/') && stem.starts_with(target);
        is_patch.then_some(Self {
            index,
            path,
            is_json_patch: stem.ends_with("+json"),
            file,
        })
    }

    /// Nothing if it cannot be read.
    pub fn documents(&self) -> Option<Vec<Value>> {
        let content = file_content(self.file)?;
        let documents = yaml::parse_all_within(&content, MAX_VALUES, 2 * content.len()).ok()?;
        let is_patch = |document: &Value| match self.is_json_patch {
            true => document.is_array(),
            false => document.is_object(),
        };
        documents.iter().all(is_patch).then_some(documents)
    }

    fn may_set_network_flag(&self) -> bool {
        let names_flag = |it: &Value| {
            let content = it.to_string();
            NETWORK_FLAGS.iter().any(|flag| content.contains(flag))
        };
        self.documents()
            .is_none_or(|all| all.iter().any(names_flag))
    }
}

impl<'a> Spec<'a> {
    /// The paths of the patch files that may give the API server or the controller manager a flag that the rules judge.
    pub fn network_patch_files(self) -> Vec<&'a str> {
        let mut paths = Vec::new();
        for &command in self.commands() {
            for component in COMPONENTS {
                let files = PatchFile::all_for(component, self, command).into_iter();
                paths.extend(
                    files
                        .filter(PatchFile::may_set_network_flag)
                        .map(|it| it.path),
                );
            }
        }
        paths
    }
}
