//! Flux's HelmReleases and Argo CD's Applications, whose own values and patches classnet does not apply.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chart::Chart;
use super::kustomization::Kustomization;
use super::objects_with;
use super::tree::Tree;
use crate::files::Skipped;
use crate::json::{items, text};

const FLUX: &str = "helm.toolkit.fluxcd.io/";
const ARGO: &str = "argoproj.io/";

/// The fields of an Argo CD source that change what its folder gives.
const ARGO_OPTIONS: [&str; 3] = ["helm", "kustomize", "plugin"];

const PIPE_IT: &str = "Build it with its values and patches, and pipe that in, as in: \
helm template NAME CHART -f VALUES | classnet check - FILES";

/// One of them, with a folder of the repository that it applies.
pub struct Release {
    pub folder: PathBuf,
    /// It may make something else of the folder than a plain build does.
    pub changes_folder: bool,
    file: PathBuf,
    /// Its kind and name.
    title: String,
}

/// False only if the text surely has none.
pub fn may_declare(text: &str) -> bool {
    text.contains(FLUX) || text.contains(ARGO)
}

/// Those in the text of this file.
pub fn releases(content: &str, file: &Path, tree: &Tree) -> Vec<Release> {
    let mut releases = Vec::new();
    for object in objects_with(content, may_declare) {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        for (path, changes_folder) in applied_paths(&object) {
            // The top of another repository would be found in every one.
            let is_top = path.trim_matches(['.', '/']).is_empty();
            if !is_top && let Some(folder) = tree.folder_from_top(path, file) {
                releases.push(Release {
                    folder,
                    changes_folder,
                    file: file.into(),
                    title: format!("{kind} {name}"),
                });
            }
        }
    }
    releases
}

/// Each with whether the object may change what it gives.
fn applied_paths(object: &Value) -> Vec<(&str, bool)> {
    let (api_version, spec) = (text(&object["apiVersion"]), &object["spec"]);
    let application = match text(&object["kind"]) {
        // An overlay may give it values, even if its own file has none.
        "HelmRelease" if api_version.starts_with(FLUX) => {
            let chart = &spec["chart"]["spec"];
            let is_path = chart["sourceRef"]["kind"] != "HelmRepository";
            return Vec::from_iter(is_path.then(|| (text(&chart["chart"]), true)));
        }
        "Application" if api_version.starts_with(ARGO) => spec,
        "ApplicationSet" if api_version.starts_with(ARGO) => &spec["template"]["spec"],
        _ => return Vec::new(),
    };
    let sources = items(&application["sources"]).iter();
    let sources = sources.chain([&application["source"]]);
    sources
        .map(|source| (text(&source["path"]), has_options(source)))
        .collect()
}

fn has_options(source: &Value) -> bool {
    let names_own_values = source["helm"] == json!({"valueFiles": ["values.yaml"]});
    !names_own_values && ARGO_OPTIONS.iter().any(|key| !source[key].is_null())
}

impl Release {
    /// Nothing unless it may change Cluster API objects.
    pub fn skipped(&self, tree: &Tree) -> Option<Skipped> {
        if !self.changes_folder || !self.holds_capi(tree) {
            return None;
        }
        let reason = format!(
            "{} applies {}, and classnet leaves out the values and patches that it adds",
            self.title,
            tree.folder_name(&self.folder)
        );
        Some(Skipped {
            fix: Some(PIPE_IT),
            ..Skipped::new(tree.name(&self.file).display().to_string(), reason)
        })
    }

    fn holds_capi(&self, tree: &Tree) -> bool {
        if let Some(chart) = Chart::read(&self.folder, tree) {
            return chart.holds_capi;
        }
        let kustomization = Kustomization::applied_in(&self.folder, tree);
        kustomization.closure(tree).holds_capi(tree)
    }
}
