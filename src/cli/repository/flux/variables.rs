//! The values of a Flux Kustomization's `postBuild`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::Declaration;
use crate::cli::repository::objects_with;
use crate::cli::repository::tree::{Tree, is_manifest};
use crate::files::{ScopedValue, ScopedValues, Source, Values, signs};

/// The ConfigMaps and Secrets of the repository, which are read only once one is asked for.
pub struct Stores<'a> {
    tree: &'a Tree,
    all: OnceLock<Vec<(PathBuf, Value)>>,
    /// The name and the file of each Flux Kustomization.
    declared: Vec<(String, PathBuf)>,
}

/// What `postBuild` gives.
#[derive(Default)]
pub struct Variables {
    pub values: ScopedValues,
    /// The sources that the repository lacks, or has only encrypted.
    pub missing: Vec<String>,
}

impl<'a> Stores<'a> {
    pub fn new(tree: &'a Tree, written: &[Declaration]) -> Self {
        let declared = written.iter().map(|it| (it.name.clone(), it.place.clone()));
        Self {
            tree,
            declared: declared.collect(),
            all: OnceLock::new(),
        }
    }

    /// Those of the `sources` that are applied together with the declaration count before other files.
    pub fn variables(&self, declaration: &Declaration, sources: &[Source]) -> Variables {
        let post_build = &declaration.spec["postBuild"];
        let mut variables = Variables {
            values: declaration.inherited_values.clone(),
            ..Variables::default()
        };
        for reference in post_build["substituteFrom"]
            .as_array()
            .into_iter()
            .flatten()
        {
            let (kind, name) = (text(&reference["kind"]), text(&reference["name"]));
            let is_it = |it: &Value| it["kind"] == kind && it["metadata"]["name"] == name;
            let near = sources.iter().filter(|it| {
                let build = &it.home.build;
                build.is_some() && *build == declaration.parent && it.original.contains(name)
            });
            let store = near.flat_map(|it| stores_in(&it.original)).find(is_it);
            match store.or_else(|| self.nearest(declaration, is_it)) {
                Some(store) if store.get("sops").is_none() => variables.values.extend(data(&store)),
                None if reference["optional"] == true => {}
                _ => variables.missing.push(format!("{kind} {name}")),
            }
        }
        for (name, text) in texts(&post_build["substitute"]) {
            variables.values.insert(
                name,
                ScopedValue::from_template(text, &declaration.inherited_values),
            );
        }
        variables
    }

    fn nearest(&self, declaration: &Declaration, is_it: impl Fn(&Value) -> bool) -> Option<Value> {
        let all = self.all.get_or_init(|| {
            let files = self
                .tree
                .files
                .par_iter()
                .filter(|it| is_manifest(&it.path));
            let stores = files.flat_map_iter(|file| {
                let stores = self.tree.read(&file.path).map(|it| stores_in(&it.original));
                stores
                    .into_iter()
                    .flatten()
                    .map(|it| (file.path.clone(), it))
            });
            stores.collect()
        });
        let candidates = all.iter().filter(|(_, store)| is_it(store));
        let by_nearness = candidates.sorted_by_key(|it| shared_steps(&it.0, &declaration.place));
        let (_, store) = by_nearness
            .rev()
            .find(|(path, _)| !self.is_anothers(path, declaration))?;
        Some(store.clone())
    }

    /// Whether a file is nearer to a namesake of the declaration, which is another management cluster's.
    fn is_anothers(&self, file: &Path, declaration: &Declaration) -> bool {
        let own = shared_steps(file, &declaration.place);
        let mut namesakes = self.declared.iter().filter(|it| it.0 == declaration.name);
        // An overlay's output stands at the overlay's folder, far from the base that it was written in.
        declaration.place.is_file() && namesakes.any(|(_, place)| shared_steps(file, place) > own)
    }
}

fn shared_steps(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// Whether the text seems to have a ConfigMap or a Secret.
pub fn may_store(text: &str) -> bool {
    text.contains("kind: ConfigMap") || signs::may_contain_secret(text)
}

fn stores_in(file: &str) -> Vec<Value> {
    objects_with(file, may_store).collect()
}

fn data(store: &Value) -> ScopedValues {
    let mut values = texts(&store["data"]);
    if store["kind"] == "Secret" {
        for value in values.values_mut() {
            let bytes = BASE64_STANDARD
                .decode(value.replace(char::is_whitespace, ""))
                .unwrap_or_default();
            *value = String::from_utf8_lossy(&bytes).into();
        }
        values.extend(texts(&store["stringData"]));
    }
    // Flux drops the line ends of these.
    values
        .values_mut()
        .for_each(|value| value.retain(|c| c != '\n'));
    let wrap = match store["kind"] == "Secret" {
        true => ScopedValue::new_sensitive,
        false => ScopedValue::Public,
    };
    values
        .into_iter()
        .map(|(name, value)| (name, wrap(value)))
        .collect()
}

fn texts(map: &Value) -> Values {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let fields = map.as_object().into_iter().flatten();
    fields
        .map(|(key, value)| (key.clone(), as_text(value)))
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
