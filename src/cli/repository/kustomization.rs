//! What a kustomization names. Only kustomize works out what it means.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::chart::Chart;
use super::flux;
use super::tree::{Tree, entries, folder_of, is_manifest, real};
use crate::files::{readable_documents, signs};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The keys that list objects, and those that change none.
const LISTS: [&str; 2] = ["resources", "bases"];
const INERT: [&str; 5] = [
    "apiVersion",
    "kind",
    "metadata",
    "buildMetadata",
    "sortOptions",
];

/// The keys whose texts are paths or addresses, in a kustomization or in the settings of a built-in plugin.
const PATHS: [&str; 16] = [
    "additionalValuesFiles",
    "chartRepoUrl",
    "components",
    "configurations",
    "crds",
    "env",
    "envs",
    "files",
    "generators",
    "patchesStrategicMerge",
    "path",
    "paths",
    "repo",
    "transformers",
    "validators",
    "valuesFile",
];

/// The keys under which the user chooses the names.
const FREE: [&str; 7] = [
    "commonAnnotations",
    "commonLabels",
    "labels",
    "metadata",
    "options",
    "target",
    "valuesInline",
];

/// Words of a patch for a Cluster, which may be all there is to see of one from elsewhere.
const PATCH_WORDS: [&str; 3] = ["cluster.x-k8s.io", "/spec/clusterNetwork", "/spec/topology"];

/// One kustomization.
#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: PathBuf,
    /// Nothing for one that Flux makes up.
    pub file: Option<PathBuf>,
    /// The files and folders that it lists.
    pub resources: Vec<PathBuf>,
    /// The listed ones that do not exist.
    pub missing: Vec<String>,
    /// Its patches, components and all other files.
    others: Vec<PathBuf>,
    remote: Vec<String>,
    /// The folders in which it looks for charts.
    charts: Vec<PathBuf>,
    /// It has an option for Helm that Helm would take for a flag.
    has_helm_flag: bool,
    /// It changes no object, and lists nothing remote.
    pub only_lists: bool,
    pub is_component: bool,
    pub is_unreadable: bool,
    patches_capi: bool,
}

/// All that a kustomization uses, through any number of others.
#[derive(Default)]
pub struct Closure {
    /// Without its own.
    pub folders: BTreeSet<PathBuf>,
    pub resources: BTreeSet<PathBuf>,
    /// Kustomizations and their patches, the outermost first.
    pub patches: Vec<PathBuf>,
    pub charts: Vec<Chart>,
    pub remote: Vec<String>,
    pub runs_helm: bool,
    /// It leads back to the kustomization.
    pub is_circular: bool,
    pub has_helm_flag: bool,
    patches_capi: bool,
}

/// Whether a file has the name of one.
pub fn is_kustomization(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.ends_with(name))
}

impl Kustomization {
    /// Nothing if the folder has none.
    pub fn read(folder: &Path, tree: &Tree) -> Option<Self> {
        let mut files = FILE_NAMES.iter().map(|name| real(&folder.join(name)));
        let file = files.find(|file| file.is_file())?;
        let text = tree.read(&file)?.original;
        let documents = readable_documents(&text);
        if documents.iter().any(flux::is_kustomization) {
            return None;
        }
        let mut it = Self {
            folder: folder.into(),
            file: Some(file),
            patches_capi: PATCH_WORDS.iter().any(|word| text.contains(word)),
            ..Self::default()
        };
        match documents.iter().find(|document| document.is_object()) {
            Some(fields) => it.add_fields(fields, tree),
            None if text
                .lines()
                .all(|line| !line.contains(':') || line.trim().starts_with('#')) =>
            {
                it.only_lists = true;
            }
            None => {
                it.is_unreadable = true;
                it.others = real_entries(folder).filter(|it| is_manifest(it)).collect();
            }
        }
        Some(it)
    }

    /// The folder's own, or else one that lists its files.
    pub fn applied_in(folder: &Path, tree: &Tree) -> Self {
        Self::read(folder, tree).unwrap_or_else(|| Self::listing_all(folder, tree))
    }

    /// What Flux takes from a folder without a kustomization: every manifest, at any depth.
    fn listing_all(folder: &Path, tree: &Tree) -> Self {
        let mut resources = Vec::new();
        let mut seen = BTreeSet::new();
        let mut open = real_entries(folder).rev().collect_vec();
        while let Some(path) = open.pop() {
            if tree.is_left_out(&path) || !seen.insert(path.clone()) {
                continue;
            }
            if path.is_dir() && Self::read(&path, tree).is_none() {
                // A chart is no manifest, and Flux's users keep one out with .sourceignore.
                open.extend(
                    real_entries(&path)
                        .rev()
                        .filter(|_| !path.join("Chart.yaml").exists()),
                );
            } else if path.is_dir()
                || path
                    .extension()
                    .is_some_and(|it| it == "yaml" || it == "yml")
            {
                resources.push(path);
            }
        }
        Self {
            folder: folder.into(),
            resources,
            only_lists: true,
            ..Self::default()
        }
    }

    /// Adds a patch or a component.
    pub fn add_other(&mut self, name: &str) {
        // A generator's file may have a key before it.
        let name = name
            .split_once('=')
            .filter(|(key, _)| !key.contains(['/', ':']))
            .map_or(name, |it| it.1);
        if is_remote(name) {
            self.remote.push(name.into());
        } else {
            self.others.extend(self.folder.join(name).canonicalize());
        }
    }

    fn add_fields(&mut self, fields: &Value, tree: &Tree) {
        for name in LISTS.iter().flat_map(|key| texts(&fields[key])) {
            match self.folder.join(name).canonicalize() {
                _ if is_remote(name) => self.remote.push(name.into()),
                Ok(path) => self.resources.push(path),
                Err(_) => self.missing.push(name.into()),
            }
        }
        self.add_paths(fields);
        // The settings of a built-in plugin name files too.
        for setting in ["generators", "transformers"]
            .iter()
            .flat_map(|key| texts(&fields[key]))
        {
            let file = tree.read(&real(&self.folder.join(setting)));
            for document in readable_documents(file.as_ref().map_or(setting, |it| &it.original)) {
                self.add_paths(&document);
            }
        }
        let home = fields["helmGlobals"]["chartHome"]
            .as_str()
            .unwrap_or("charts");
        for chart in fields["helmCharts"].as_array().into_iter().flatten() {
            let name = chart["name"].as_str().unwrap_or_default();
            self.charts.push(real(&self.folder.join(home).join(name)));
            let mut options = chart
                .as_object()
                .into_iter()
                .flatten()
                .flat_map(|(_, it)| texts(it));
            self.has_helm_flag |= options.any(|option| option.starts_with('-'));
        }
        let changes_nothing = |(key, value): (&String, &Value)| {
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            is_empty || LISTS.contains(&key.as_str()) || INERT.contains(&key.as_str())
        };
        self.is_component = fields["kind"] == "Component";
        self.only_lists = self.remote.is_empty()
            && fields
                .as_object()
                .into_iter()
                .flatten()
                .all(changes_nothing);
    }

    fn add_paths(&mut self, value: &Value) {
        for item in value.as_array().into_iter().flatten() {
            self.add_paths(item);
        }
        for (key, field) in value.as_object().into_iter().flatten() {
            if PATHS.contains(&key.as_str()) {
                // A text of several lines is an inline patch.
                for name in texts(field).filter(|it| !it.contains(['\n', '{'])) {
                    self.add_other(name);
                }
            } else if !FREE.contains(&key.as_str()) {
                self.add_paths(field);
            }
        }
    }

    /// Follows its folders.
    pub fn closure(&self, tree: &Tree) -> Closure {
        let mut closure = Closure::default();
        let mut open = std::collections::VecDeque::from([self.clone()]);
        while let Some(next) = open.pop_front() {
            let (other_folders, others): (Vec<_>, Vec<_>) =
                next.others.into_iter().partition(|it| it.is_dir());
            let (folders, files): (Vec<_>, Vec<_>) =
                next.resources.into_iter().partition(|it| it.is_dir());
            // The later patch wins.
            closure
                .patches
                .extend(others.into_iter().rev().chain(next.file));
            closure.resources.extend(files);
            closure.remote.extend(next.remote);
            closure.runs_helm |= !next.charts.is_empty();
            closure.has_helm_flag |= next.has_helm_flag;
            closure.patches_capi |= next.patches_capi;
            for chart in next.charts.iter().filter_map(|it| Chart::read(it, tree)) {
                closure.remote.extend(chart.remote.clone());
                closure.charts.push(chart);
            }
            for folder in other_folders.into_iter().chain(folders) {
                closure.is_circular |= folder == self.folder;
                if folder != self.folder && closure.folders.insert(folder.clone()) {
                    open.extend(Self::read(&folder, tree));
                }
            }
        }
        closure
    }
}

impl Closure {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.resources.iter().chain(&self.patches)
    }

    /// Whether any of its files seems to have or to patch a Cluster API object.
    pub fn holds_capi(&self, tree: &Tree) -> bool {
        let mut files = self.files().filter_map(|path| tree.read(path));
        self.patches_capi
            || self.charts.iter().any(|chart| chart.holds_capi)
            || files.any(|file| {
                let text = &file.original;
                signs::holds_capi(text) || PATCH_WORDS[1..].iter().any(|word| text.contains(word))
            })
    }

    /// Whether any of its resources seems to have a Cluster or a class.
    pub fn holds_cluster(&self, tree: &Tree) -> bool {
        let mut files = self.resources.iter().filter_map(|path| tree.read(path));
        files.any(|file| signs::holds_cluster(&file.original))
    }

    /// Whether all its files are inside a folder.
    pub fn stays_in(&self, folder: &Path) -> bool {
        let charts = self.charts.iter().map(|chart| &chart.folder);
        self.files()
            .chain(charts)
            .all(|path| folder_of(path).starts_with(folder) || path == folder)
    }
}

/// One text, or those of a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().into_iter().flatten();
    items.chain([value]).filter_map(Value::as_str)
}

/// kustomize takes these for addresses even where a folder has the name.
fn is_remote(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let first_step = name.split('/').next().unwrap_or_default();
    name.contains("://")
        || first_step.starts_with("github.com")
        || first_step.starts_with("git::")
        || (first_step.contains('@') && name.contains([':', '/']))
}

/// Those of a folder, with links followed.
fn real_entries(folder: &Path) -> impl DoubleEndedIterator<Item = PathBuf> {
    entries(folder).map(|it| real(&it))
}
