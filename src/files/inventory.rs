//! The objects that classnet cares about, from files or from a management cluster.

mod namesakes;
mod namespaces;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

pub(super) use self::namesakes::{Choice, Namesakes};
pub use self::namespaces::RunningNames;
use super::source::Place;
use super::unset::UnsetPlaceholders;
use super::{Entry, Home, Object, SensitiveValues, Skipped, Source};
use crate::capi::{Class, Cluster, ExtensionConfig, GroupKind, Reference, TemplateRef};
use crate::distro::kubeadm::running_as_template;
use crate::json::text;
use crate::neighbours;

/// An object with its place in a file, if it has one.
type Placed<T> = (T, Option<Place>);

/// Everything that was read.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub sources: Vec<Source>,
    pub unset: UnsetPlaceholders,
    /// The values that are masked here.
    pub sensitive_values: SensitiveValues,
    /// The same objects with those values, if there are any. Nothing of it may be printed unredacted.
    pub unmasked: Option<Box<Inventory>>,
    pub skipped: Vec<Skipped>,
    /// The first document that cannot be read and has nothing of Cluster API. It may explain an empty inventory.
    pub passed_over: Option<Skipped>,
    /// Those with a class.
    pub clusters: Vec<Entry<Cluster>>,
    pub classless: Vec<Entry<Cluster>>,
    /// Running Clusters that are not judged, and whose ranges the pools have to avoid.
    pub bystanders: Vec<Cluster>,
    pub classes: Vec<Entry<Class>>,
    /// The other documents of classes that were given twice.
    pub shadowed_classes: Vec<Entry<Class>>,
    /// classnet's ExtensionConfigs.
    configs: Namesakes<Placed<ExtensionConfig>>,
    class_index: BTreeMap<String, Namesakes<usize>>,
    /// By kind, and then by name.
    parts: BTreeMap<String, BTreeMap<String, Namesakes<Placed<Value>>>>,
}

impl Inventory {
    /// Adds an object. One that came from an API server has no place.
    pub fn add(&mut self, object: Object, home: &Home, place: Option<Place>) {
        match object {
            Object::Cluster(entry) => self.clusters.push(entry.at(home, place)),
            Object::Classless(entry) => self.classless.push(entry.at(home, place)),
            Object::Class(entry) => self.add_class(entry.at(home, place)),
            Object::Part(part) | Object::Neighbour(part) => self.add_part(part, home, place),
            Object::Config(config) => self.configs.add("", home, (*config, place)),
        }
    }

    fn add_class(&mut self, entry: Entry<Class>) {
        let metadata = &entry.object.metadata;
        let namesakes = self.class_index.entry(metadata.name.clone()).or_default();
        let earlier = namesakes.of_build(&metadata.namespace, &entry.home).next();
        match earlier.and_then(|index| self.classes.get_mut(*index)) {
            Some(earlier) if earlier.json == entry.json => self.shadowed_classes.push(entry),
            Some(earlier) => self
                .shadowed_classes
                .push(std::mem::replace(earlier, entry)),
            None => {
                namesakes.add(&metadata.namespace, &entry.home, self.classes.len());
                self.classes.push(entry);
            }
        }
    }

    fn add_part(&mut self, part: Value, home: &Home, place: Option<Place>) {
        let of_kind = self.parts.entry(text(&part["kind"]).into()).or_default();
        let namesakes = of_kind.entry(text(&part["metadata"]["name"]).into());
        let namespace = text(&part["metadata"]["namespace"]).to_owned();
        namesakes.or_default().add(&namespace, home, (part, place));
    }

    /// Takes the classes, templates, neighbours and ExtensionConfig that it lacks from another inventory.
    pub fn fill_from(&mut self, other: &Self) {
        for entry in &other.classes {
            let metadata = &entry.object.metadata;
            let ours = self.class_index.get(&metadata.name);
            if ours.is_none_or(|it| it.lacks(&metadata.namespace)) {
                self.add_class(entry.clone().without_place());
            }
        }
        self.fill_parts_from(other, |kind| {
            kind.ends_with("Template") || neighbours::has_kind(kind)
        });
        if self.config(&Home::default()).is_none() {
            for (_, home, (config, _)) in other.configs.iter() {
                self.configs.add("", home, (config.clone(), None));
            }
        }
    }

    /// The same for the templates and other parts of the wanted kinds.
    pub fn fill_parts_from(&mut self, other: &Self, is_wanted: impl Fn(&str) -> bool) {
        for (kind, of_kind) in other.parts.iter().filter(|(kind, _)| is_wanted(kind)) {
            for (name, namesakes) in of_kind {
                let ours = self.namesakes(kind, name);
                let is_lacking = |namespace: &str| ours.is_none_or(|it| it.lacks(namespace));
                let lacking: Vec<_> = namesakes.iter().filter(|it| is_lacking(it.0)).collect();
                for (_, home, (template, _)) in lacking {
                    self.add_part(template.clone(), home, None);
                }
            }
        }
    }

    /// Calls `update` on this inventory and on its unmasked copy.
    pub fn update_both(&mut self, update: impl Fn(&mut Self)) {
        update(self);
        if let Some(unmasked) = &mut self.unmasked {
            update(unmasked);
        }
    }

    /// Its Clusters, with a class and without.
    pub fn all_clusters(&self) -> impl Iterator<Item = &Entry<Cluster>> {
        self.clusters.iter().chain(&self.classless)
    }

    /// Whether it has no Cluster, with a class or without.
    pub fn lacks_clusters(&self) -> bool {
        self.clusters.is_empty() && self.classless.is_empty()
    }

    /// The name of the file that an object came from.
    pub fn file_of<T>(&self, entry: &Entry<T>) -> Option<&str> {
        Some(&self.sources.get(entry.place.as_ref()?.source)?.name)
    }

    /// The ExtensionConfig that holds for objects from this home.
    pub fn config(&self, home: &Home) -> Option<&ExtensionConfig> {
        self.placed_config(home).map(|(config, _)| config)
    }

    pub(super) fn placed_config(&self, home: &Home) -> Option<&Placed<ExtensionConfig>> {
        self.configs.find("", home, Choice::Latest)
    }

    /// The index in `classes` of a Cluster's class.
    pub fn class_of(&self, entry: &Entry<Cluster>) -> Option<usize> {
        let key = entry.object.class()?;
        let is_unstated = (entry.object.metadata.namespace.is_empty()
            && key.namespace == "default")
            || (self.unset.occur_in(&key.namespace)
                && self.class_index.get(&key.name)?.lacks(&key.namespace));
        let namespace = if is_unstated { "" } else { &key.namespace };
        let namesakes = self.class_index.get(&key.name)?;
        namesakes
            .find(namespace, &entry.home, Choice::Latest)
            .copied()
    }

    /// The index in `classes` of the class that one of another inventory stands for.
    pub fn same_class(&self, other: &Entry<Class>) -> Option<usize> {
        let key = other.object.metadata.key();
        let namesakes = self.class_index.get(&key.name)?;
        let index = *namesakes.find(&key.namespace, &other.home, Choice::Latest)?;
        (self.classes.get(index)?.object.metadata.key() == key).then_some(index)
    }

    fn namesakes(&self, kind: &str, name: &str) -> Option<&Namesakes<Placed<Value>>> {
        self.parts.get(kind)?.get(name)
    }

    /// All templates, other parts or neighbours of one kind, each with its home.
    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&Value, &Home)> + use<'_> {
        let namesakes = self.parts.get(kind).into_iter().flat_map(BTreeMap::values);
        namesakes
            .flat_map(Namesakes::iter)
            .map(|(_, home, (object, _))| (object, home))
    }

    /// The object of a kind and name that another from this home refers to.
    pub(super) fn beside(
        &self,
        other: &Value,
        home: &Home,
        kind: &str,
        name: &str,
    ) -> Option<&Value> {
        let namespace = text(&other["metadata"]["namespace"]);
        let (object, _) = self
            .namesakes(kind, name)?
            .find(namespace, home, Choice::Nearest)?;
        Some(object)
    }

    /// One of a class's templates.
    pub fn template(&self, class: &Entry<Class>, reference: &TemplateRef) -> Option<&Value> {
        let (template, _) = self.placed_template(class, &reference.kind, &reference.name)?;
        Some(template)
    }

    pub(super) fn placed_template(
        &self,
        class: &Entry<Class>,
        kind: &str,
        name: &str,
    ) -> Option<&Placed<Value>> {
        let namespace = &class.object.metadata.namespace;
        self.namesakes(kind, name)?
            .find(namespace, &class.home, Choice::Latest)
    }

    /// What a Cluster, or one of its worker groups, refers to.
    pub fn part(&self, cluster: &Entry<Cluster>, reference: &Reference) -> Option<&Value> {
        let (part, _) = self.placed_part(cluster, &reference.kind, &reference.name)?;
        Some(part)
    }

    pub(super) fn placed_part(
        &self,
        cluster: &Entry<Cluster>,
        kind: &str,
        name: &str,
    ) -> Option<&Placed<Value>> {
        let namespace = &cluster.object.metadata.namespace;
        self.namesakes(kind, name)?
            .find(namespace, &cluster.home, Choice::Nearest)
    }

    /// A Cluster's running KubeadmControlPlane, in the shape of a template.
    pub fn control_plane(&self, cluster: &Entry<Cluster>) -> Option<Value> {
        let reference = cluster.object.spec.control_plane_ref.as_ref()?;
        let (running, _) = self.placed_part(cluster, "KubeadmControlPlane", &reference.name)?;
        Some(running_as_template(running))
    }

    /// For each Cluster without a class, the MachineDeployments and MachinePools that name it.
    pub fn worker_groups(&self) -> Vec<Vec<Reference>> {
        let mut clusters: BTreeMap<&str, Namesakes<usize>> = BTreeMap::new();
        for (index, entry) in self.classless.iter().enumerate() {
            let metadata = &entry.object.metadata;
            let namesakes = clusters.entry(&metadata.name).or_default();
            namesakes.add(&metadata.namespace, &entry.home, index);
        }
        let mut groups = vec![Vec::new(); self.classless.len()];
        for kind in GroupKind::ALL.map(|kind| kind.to_string()) {
            for (name, namesakes) in self.parts.get(&kind).into_iter().flatten() {
                let mut owners = BTreeSet::new();
                for (namespace, home, (group, _)) in namesakes.iter() {
                    let named = clusters.get(text(&group["spec"]["clusterName"]));
                    owners.extend(named.and_then(|it| it.find(namespace, home, Choice::Nearest)));
                }
                for &owner in owners {
                    groups[owner].push(Reference {
                        kind: kind.clone(),
                        name: name.clone(),
                        ..Reference::default()
                    });
                }
            }
        }
        groups
    }

    /// Those from files whose `clusterName` is that of no Cluster without a class.
    pub(super) fn stray_groups(&self) -> impl Iterator<Item = (&Value, &Place)> {
        let names = self.classless.iter().map(|it| &*it.object.metadata.name);
        let names: BTreeSet<_> = names.collect();
        let kinds = GroupKind::ALL.into_iter();
        let of_kinds = kinds.filter_map(|kind| self.parts.get(&kind.to_string()));
        let groups = of_kinds
            .flat_map(BTreeMap::values)
            .flat_map(Namesakes::iter);
        groups
            .filter_map(|(_, _, (group, place))| Some((group, place.as_ref()?)))
            .filter(move |(group, _)| !names.contains(text(&group["spec"]["clusterName"])))
    }

    /// The classes and their templates that one build has twice with different content. The later one counts, as with kubectl.
    pub fn repeated(&self) -> BTreeSet<String> {
        let mut repeated = BTreeSet::new();
        for shadowed in &self.shadowed_classes {
            let counts = self.same_class(shadowed).map(|index| &self.classes[index]);
            if counts.is_some_and(|class| class.json != shadowed.json) {
                repeated.insert(format!("ClusterClass {}", shadowed.object.metadata.name));
            }
        }
        for class in &self.classes {
            for TemplateRef { kind, name, .. } in class.object.templates() {
                let namespace = &class.object.metadata.namespace;
                let namesakes = self.namesakes(kind, name).into_iter();
                let mut all = namesakes.flat_map(|it| it.of_build(namespace, &class.home));
                if all
                    .next()
                    .is_some_and(|(latest, _)| all.any(|(other, _)| other != latest))
                {
                    repeated.insert(format!("{kind} {name}"));
                }
            }
        }
        repeated
    }
}
