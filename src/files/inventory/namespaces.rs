//! The namespaces of the running objects that documents without a namespace stand for.

use std::collections::{BTreeMap, BTreeSet};

use super::Inventory;
use crate::capi::{Class, Cluster, Key};
use crate::files::Entry;
use crate::text::list;

const DEFAULT_NAMESPACE: &str = "default";

/// The namespaces of running objects, by name.
#[derive(Default)]
pub struct RunningNames {
    clusters: BTreeMap<String, BTreeSet<String>>,
    classes: BTreeMap<String, BTreeSet<String>>,
    /// The namespace of the kubeconfig's context, if a management cluster was read.
    context_namespace: Option<String>,
}

impl RunningNames {
    /// Collects the names of the objects in `inventory` that came from an API server.
    pub fn from_exports(inventory: &Inventory) -> Self {
        let mut names = Self::default();
        for Entry { object, .. } in inventory.all_clusters() {
            if !object.metadata.resource_version.is_empty() {
                insert_key(&mut names.clusters, Some(object.metadata.key()));
                insert_key(&mut names.classes, object.class());
            }
        }
        for Entry { object, .. } in &inventory.classes {
            if !object.metadata.resource_version.is_empty() {
                insert_key(&mut names.classes, Some(object.metadata.key()));
            }
        }
        names
    }

    /// Collects the names in `live`, which was read with a context that has `context_namespace`.
    pub fn from_live(live: &Inventory, context_namespace: &str) -> Self {
        Self {
            context_namespace: Some(context_namespace.into()),
            ..Self::from_exports(live)
        }
    }

    fn get_context_namespace(&self) -> &str {
        self.context_namespace
            .as_deref()
            .unwrap_or(DEFAULT_NAMESPACE)
    }

    /// Returns the namespace of the Cluster `name`: the context's, unless it runs only in another.
    fn find_cluster_namespace(&self, name: &str) -> Result<&str, String> {
        let context_namespace = self.get_context_namespace();
        match self.clusters.get(name) {
            Some(namespaces) if !namespaces.contains(context_namespace) => match namespaces.first()
            {
                Some(namespace) if namespaces.len() == 1 => Ok(namespace),
                _ => Err(format!(
                    "Cluster {name} has no metadata.namespace, and a Cluster of that name runs in each of the namespaces {}; \
                     set metadata.namespace, or use a kubeconfig context that has the namespace",
                    list(namespaces)
                )),
            },
            _ => Ok(context_namespace),
        }
    }
}

fn insert_key(namespaces: &mut BTreeMap<String, BTreeSet<String>>, key: Option<Key>) {
    if let Some(Key { namespace, name }) = key {
        namespaces.entry(name).or_default().insert(namespace);
    }
}

impl Inventory {
    /// Gives each Cluster and class without a namespace that of the running object with its name.
    /// A class that runs in several namespaces is copied to each.
    ///
    /// Returns whether any object is now outside the namespace `default`, and was not before.
    pub fn infer_namespaces(&mut self, running: &RunningNames) -> Result<bool, String> {
        if let Some(unmasked) = &mut self.unmasked {
            unmasked.infer_namespaces(running)?;
        }
        let mut is_changed = false;
        for entry in self.clusters.iter_mut().chain(&mut self.classless) {
            is_changed |= infer_cluster_namespace(&mut entry.object, running)?;
        }
        let is_unresolved = |entry: &Entry<Class>| {
            let metadata = &entry.object.metadata;
            metadata.namespace.is_empty()
                && (running.context_namespace.is_some()
                    || running.classes.contains_key(&metadata.name))
        };
        if !self.classes.iter().any(is_unresolved) {
            return Ok(is_changed);
        }
        let mut class_namespaces = running.classes.clone();
        for entry in &self.clusters {
            insert_key(&mut class_namespaces, entry.object.class());
        }
        let (unresolved, others): (Vec<_>, Vec<_>) = std::mem::take(&mut self.classes)
            .into_iter()
            .partition(is_unresolved);
        let stated_keys: BTreeSet<_> = others
            .iter()
            .filter(|entry| entry.object.metadata.resource_version.is_empty())
            .map(|entry| entry.object.metadata.key())
            .collect();
        self.class_index.clear();
        // Of two classes with one key the later counts, so a file takes precedence over an export.
        others.into_iter().for_each(|entry| self.add_class(entry));
        for entry in unresolved {
            let name = &entry.object.metadata.name;
            let mut namespaces = class_namespaces.get(name).cloned().unwrap_or_default();
            namespaces.retain(|namespace| !stated_keys.contains(&Key::new(namespace, name)));
            if namespaces.is_empty() {
                namespaces.insert(running.get_context_namespace().into());
            }
            for namespace in namespaces {
                is_changed |= namespace != DEFAULT_NAMESPACE;
                let mut copy = entry.clone();
                copy.object.metadata.namespace = namespace;
                self.add_class(copy);
            }
        }
        Ok(is_changed)
    }
}

fn infer_cluster_namespace(cluster: &mut Cluster, running: &RunningNames) -> Result<bool, String> {
    if !cluster.metadata.namespace.is_empty() {
        return Ok(false);
    }
    let namespace = running.find_cluster_namespace(&cluster.metadata.name)?;
    // Left empty, it also matches the objects of other files that state a namespace.
    if namespace == DEFAULT_NAMESPACE {
        return Ok(false);
    }
    cluster.metadata.namespace = namespace.into();
    Ok(true)
}
