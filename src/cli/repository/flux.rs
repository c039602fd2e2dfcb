//! Flux Kustomizations: which folder each applies, and what it does to it.

mod queue;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

pub use self::queue::Queue;
pub use self::variables::may_store;
use super::kustomization::{Closure, Kustomization};
use super::objects_with;
use super::tree::Tree;
use crate::files::{Build, Limits, ScopedValues, Source, Substitution, Values};

const GROUP: &str = "kustomize.toolkit.fluxcd.io/v";

/// Flux's fields that change objects, each with kustomize's name for it.
const EDITS: [(&str, &str); 4] = [
    ("components", "components"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("targetNamespace", "namespace"),
];

/// A Flux Kustomization whose folder is in the repository.
#[derive(Clone)]
pub struct Declaration {
    pub folder: PathBuf,
    /// The file that has it, or else the folder whose build does.
    place: PathBuf,
    /// The build that applies it, if that is known.
    parent: Option<Arc<Build>>,
    name: String,
    /// Sensitive values that a parent substitutes into it are placeholders here.
    spec: Value,
    /// The values of those placeholders.
    inherited_values: ScopedValues,
}

/// False only if the text surely has no Flux Kustomization.
pub fn may_declare(text: &str) -> bool {
    text.contains(GROUP)
}

pub fn is_kustomization(object: &Value) -> bool {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    api_version.starts_with(GROUP) && object["kind"] == "Kustomization"
}

/// Those in a text from this place.
pub fn declarations(text: &str, place: &Path, tree: &Tree) -> Vec<Declaration> {
    objects_with(text, may_declare)
        .filter(is_kustomization)
        .filter_map(|it| Declaration::read(it, place, tree))
        .collect()
}

/// Returns the Kustomizations in `source`, after the substitution that Flux applies to `source`.
fn find_substituted(source: &Source, flags: &Values, tree: &Tree) -> Vec<Declaration> {
    let place = tree.path_of(&source.home);
    if source.substitution == Substitution::ByContent {
        return declarations(&source.original, &place, tree);
    }
    let mut unmasked = source.clone();
    unmasked.trace = None;
    let Ok(Some(masked)) = unmasked.fill(flags, Limits::FILES) else {
        return declarations(unmasked.text(), &place, tree);
    };
    let read_objects = |source: &Source| {
        Vec::from_iter(objects_with(source.text(), may_declare).filter(is_kustomization))
    };
    let mut unmasked_objects = read_objects(&unmasked).into_iter();
    let inherited_values = masked.get_masked_variables();
    let read_declaration = |mut object: Value| {
        // A directory's name is no secret, and the build needs it.
        if let Some(path) = unmasked_objects
            .next()
            .and_then(|unmasked| unmasked["spec"].get("path").cloned())
        {
            crate::json::put(&mut object, &["spec", "path"], path);
        }
        let mut declaration = Declaration::read(object, &place, tree)?;
        let text = declaration.spec.to_string();
        let used_values = inherited_values
            .iter()
            .filter(|(name, _)| text.contains(name.as_str()));
        declaration.inherited_values = used_values
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        Some(declaration)
    };
    read_objects(&masked)
        .into_iter()
        .filter_map(read_declaration)
        .collect()
}

/// Whether it has a Flux Kustomization that applies Cluster API objects, or one that leads to such a one.
pub fn leads_to_capi(closure: &Closure, tree: &Tree) -> bool {
    let declared_in = |closure: &Closure| {
        let files = closure
            .resources
            .iter()
            .filter_map(|it| Some((it, tree.read(it)?)));
        Vec::from_iter(files.flat_map(|(path, file)| declarations(&file.original, path, tree)))
    };
    let mut seen = BTreeSet::new();
    let mut open = declared_in(closure);
    while let Some(next) = open.pop() {
        if seen.insert(next.folder.clone()) {
            let closure = next.kustomization(tree).closure(tree);
            if closure.holds_capi(tree) {
                return true;
            }
            open.extend(declared_in(&closure));
        }
    }
    false
}

impl Declaration {
    fn read(mut object: Value, place: &Path, tree: &Tree) -> Option<Self> {
        let spec = object["spec"].take();
        let path = spec["path"].as_str().unwrap_or_default();
        let path = path.trim_start_matches("./").trim_matches('/');
        // The top of another repository would be found in every one.
        if matches!(path, "" | ".") && spec["sourceRef"]["name"] != "flux-system" {
            return None;
        }
        Some(Self {
            folder: tree.folder_from_top(path, place)?,
            place: place.into(),
            parent: None,
            name: object["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .into(),
            spec,
            inherited_values: ScopedValues::new(),
        })
    }

    /// What it uses, if that has or leads to Cluster API objects.
    pub fn closure_if_needed(&self, tree: &Tree) -> Option<Closure> {
        let closure = self.kustomization(tree).closure(tree);
        (closure.holds_capi(tree) || leads_to_capi(&closure, tree)).then_some(closure)
    }

    fn kustomization(&self, tree: &Tree) -> Kustomization {
        let mut kustomization = Kustomization::applied_in(&self.folder, tree);
        for component in self.spec["components"].as_array().into_iter().flatten() {
            kustomization.add_other(component.as_str().unwrap_or_default());
        }
        kustomization
    }

    /// What it adds to that kustomization.
    fn edits(&self) -> Map<String, Value> {
        let mut edits = Map::new();
        for (field, key) in EDITS {
            edits.insert(key.into(), self.spec[field].clone());
        }
        let patches = self.spec["patches"].as_array().into_iter().flatten();
        let patches = patches.map(|it| json!({"patch": it["patch"], "target": it["target"]}));
        edits.insert("patches".into(), patches.collect());
        edits.retain(|_, value| !value.is_null() && *value != json!([]));
        edits
    }
}
