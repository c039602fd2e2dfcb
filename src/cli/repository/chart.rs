//! What the files of a Helm chart show before it is rendered.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use super::tree::{Tree, entries, is_manifest, real};
use crate::files::{Source, readable_documents, signs};

/// The files and folders of a chart that are for Helm alone.
const OWN: [&str; 6] = [
    "Chart.yaml",
    "charts",
    "crds",
    "templates",
    "values.schema.json",
    "values.yaml",
];

/// How deeply charts may depend on charts.
const MAX_DEPTH: usize = 5;

/// The most that Helm unpacks of a chart.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;

/// Helm fetches what a schema refers to, also relative to the schema's own address.
static REMOTE_SCHEMA: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""\$(?:ref|dynamicRef)"\s*:\s*"([A-Za-z]+:[^"]*)"#).ok());

/// One chart, with those that it depends on.
#[derive(Clone, Default)]
pub struct Chart {
    pub folder: PathBuf,
    pub name: String,
    pub is_library: bool,
    pub holds_capi: bool,
    pub holds_cluster: bool,
    /// It depends on a chart from elsewhere, and the name of either suggests Clusters.
    pub may_hide_clusters: bool,
    /// The first schema or chart that it would have to fetch.
    pub remote: Option<String>,
    /// Its dependencies in other folders, of which `charts` has no copy.
    pub linked: Vec<Chart>,
    pub lacks_dependency: bool,
}

impl Chart {
    /// Nothing if the folder has none.
    pub fn read(folder: &Path, tree: &Tree) -> Option<Self> {
        Self::read_at(folder, tree, &mut Vec::new())
    }

    /// `parents` are the folders of the charts that depend on it.
    fn read_at(folder: &Path, tree: &Tree, parents: &mut Vec<PathBuf>) -> Option<Self> {
        if parents.len() > MAX_DEPTH || parents.iter().any(|it| it == folder) {
            return None;
        }
        let text = tree.read(&folder.join("Chart.yaml"))?.original;
        let mut documents = readable_documents(&text).into_iter();
        let fields = documents.find(Value::is_object).unwrap_or_default();
        let mut chart = Self {
            folder: folder.into(),
            name: fields["name"].as_str().unwrap_or_default().into(),
            is_library: fields["type"] == "library",
            ..Self::default()
        };
        chart.look_through_files(tree);
        parents.push(folder.into());
        for dependency in fields["dependencies"].as_array().into_iter().flatten() {
            chart.add_dependency(dependency, tree, parents);
        }
        parents.pop();
        Some(chart)
    }

    /// The paths that are not read as plain files.
    pub fn own_paths(&self) -> impl Iterator<Item = PathBuf> {
        OWN.iter().map(|name| real(&self.folder.join(name)))
    }

    /// The files beside its own values that seem to hold others, such as `values-prod.yaml`.
    pub fn other_values(&self, tree: &Tree) -> Vec<PathBuf> {
        let named = entries(&self.folder).filter(|it| {
            let name = it.file_name().unwrap_or_default().to_string_lossy();
            name.contains("values") && !OWN.contains(&&*name)
        });
        let paths = named.map(|it| real(&it));
        let files = paths.filter(|it| is_manifest(it) && !tree.is_left_out(it));
        files.collect()
    }

    fn look_through_files(&mut self, tree: &Tree) {
        let walks = OWN.iter().filter(|name| **name != "crds");
        let walks = walks.flat_map(|name| {
            WalkDir::new(self.folder.join(name))
                .follow_links(true)
                .sort_by_file_name()
        });
        let paths: Vec<_> = walks.flatten().map(|entry| entry.into_path()).collect();
        for path in &paths {
            if path.extension().is_some_and(|ending| ending == "tgz") {
                // Helm says what is wrong with an archive, if the chart matters for another reason.
                self.look_through_archive(path).ok();
            } else if let Some(file) = tree.read(path) {
                self.look_at(path, &file.original);
            }
        }
    }

    fn look_through_archive(&mut self, path: &Path) -> io::Result<()> {
        let unpacked = GzDecoder::new(File::open(path)?).take(MAX_UNPACKED_BYTES);
        for entry in tar::Archive::new(unpacked).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            if !path.iter().any(|step| step == "crds") {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                self.look_at(&path, &Source::new(String::new(), &bytes).original);
            }
        }
        Ok(())
    }

    fn look_at(&mut self, path: &Path, text: &str) {
        if path.ends_with("values.schema.json") {
            let found = REMOTE_SCHEMA.iter().find_map(|it| it.captures(text));
            let schema = found.map(|it| format!("schema {}", &it[1]));
            self.remote = self.remote.take().or(schema);
        } else if path.extension().is_none_or(|ending| ending != "md") {
            self.holds_capi |= signs::holds_capi(text);
            self.holds_cluster |= signs::holds_cluster(text);
        }
    }

    fn add_dependency(&mut self, dependency: &Value, tree: &Tree, parents: &mut Vec<PathBuf>) {
        let name = dependency["name"].as_str().unwrap_or_default();
        let repository = dependency["repository"].as_str().unwrap_or_default();
        let has_copy = entries(&self.folder.join("charts")).any(|copy| {
            let own = copy.file_name().unwrap_or_default();
            own.to_string_lossy().starts_with(name)
        });
        if let Some(path) = repository.strip_prefix("file://") {
            if let Some(other) = Self::read_at(&real(&self.folder.join(path)), tree, parents) {
                self.holds_capi |= other.holds_capi;
                self.holds_cluster |= other.holds_cluster;
                self.may_hide_clusters |= other.may_hide_clusters;
                if !has_copy {
                    self.remote = self.remote.take().or(other.remote.clone());
                    self.linked.push(other);
                }
            }
            return;
        }
        self.may_hide_clusters |= repository.contains("capi")
            || self.name.split('-').any(|word| word == "capi")
            || ["capi", "cluster-api"]
                .iter()
                .any(|word| name.contains(word))
            || name.starts_with("cluster-") && !name.contains("autoscaler")
            || name == "cluster";
        if !has_copy && !repository.is_empty() {
            self.lacks_dependency = true;
            self.remote
                .get_or_insert(format!("chart {name} at {repository}"));
        }
    }
}
