//! Clusters beside their compiled classes.

mod cluster;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

pub use self::cluster::{ClasslessCluster, ReadyCluster};
use super::dealing::{Standing, deal};
use super::surroundings::{self, Surroundings};
use super::{Entry, Home, Inventory, Skipped};
use crate::alloc::Grant;
use crate::capi::{Class, Cluster, Reference};
use crate::network::settings::overlay;
use crate::plan::{CompiledClass, Options, Plan, Shared};
use crate::rules::Policy;
use crate::text::list;

/// An inventory with its classes compiled and its blocks dealt.
pub struct Workspace {
    pub inventory: Inventory,
    /// The same with the sensitive values, if `inventory` masks any. Nothing of it may be printed unredacted.
    pub unmasked: Option<Box<Workspace>>,
    /// For each class of the inventory, or why it cannot be used.
    compiled: Vec<Result<CompiledClass, String>>,
    /// For each Cluster of the inventory, if there are pools.
    grants: Vec<Grant>,
    /// For each Cluster without a class.
    worker_groups: Vec<Vec<Reference>>,
    /// What judges a Cluster whose class is not at hand, by the id of its build.
    shared: BTreeMap<String, Shared>,
    surroundings: Surroundings,
}

impl Workspace {
    /// Settings in `options` overlay those of an ExtensionConfig in the inventory.
    pub fn new(inventory: Inventory, options: Options) -> Self {
        Self::after_edit(inventory, options, &|_| None)
    }

    /// The same for Clusters that may have gained ranges since they began to run.
    pub fn after_edit(mut inventory: Inventory, options: Options, standing: Standing<'_>) -> Self {
        let unmasked = inventory.unmasked.take();
        let unmasked =
            unmasked.map(|unmasked| Self::after_edit(*unmasked, options.clone(), standing).into());
        inventory.skip_unevaluated_templates();
        sort(&mut inventory.clusters);
        sort(&mut inventory.classless);
        let pools_for = surroundings::pools(&inventory);
        let options_for = |home: &Home| {
            let mut options = options.clone();
            options.pools = pools_for(home);
            if let Some(config) = inventory.config(home) {
                options.settings = overlay(&config.spec.settings, &options.settings);
            }
            options
        };
        let compile = |entry: &Entry<Class>| {
            let class = &*entry.object;
            let find = |reference: &_| inventory.template(entry, reference).cloned();
            let compiled = CompiledClass::new(class.clone(), find, options_for(&entry.home));
            compiled.map_err(|why| format!("ClusterClass {}: {why}", class.metadata.key()))
        };
        let mut shared = BTreeMap::new();
        for Entry { home, .. } in inventory.all_clusters() {
            if !shared.contains_key(home.build_id()) {
                shared.insert(home.build_id().into(), Shared::new(&options_for(home)));
            }
        }
        let compiled = inventory.classes.par_iter().map(compile).collect();
        drop(pools_for);
        let mut workspace = Self {
            compiled,
            unmasked,
            surroundings: Surroundings::new(&inventory),
            grants: Vec::new(),
            worker_groups: inventory.worker_groups(),
            shared,
            inventory,
        };
        let grants = deal(&workspace, standing);
        workspace.grants = grants.with_class;
        workspace.surroundings.grants_without_class = grants.without_class;
        workspace.note_endpoints(standing);
        workspace
    }

    fn note_endpoints(&mut self, standing: Standing<'_>) {
        let with_class = self.inventory.clusters.par_iter().filter_map(|entry| {
            let cluster = &entry.object;
            let endpoint = cluster.endpoint().or_else(|| {
                self.ready_for(entry)
                    .ok()?
                    .compiled
                    .endpoint_in_template(cluster)
            });
            let endpoint = endpoint?;
            let guessed = standing(entry).and_then(|earlier| earlier.guessed_address);
            (guessed.is_none() || guessed != endpoint.host.ip())
                .then(|| (endpoint, cluster.metadata.key()))
        });
        let mut all: Vec<_> = with_class.collect();
        let classless = self.classless_clusters().into_iter();
        all.extend(
            classless.filter_map(|it| Some((it.endpoint()?, it.entry.object.metadata.key()))),
        );
        let bystanders = self.inventory.bystanders.iter();
        all.extend(bystanders.filter_map(|it| Some((it.endpoint()?, it.metadata.key()))));
        for (endpoint, key) in all {
            self.surroundings.add_endpoint(&endpoint, key);
        }
    }

    /// A Cluster whose class cannot be used, for that reason.
    pub fn plan_without_class(&self, entry: &Entry<Cluster>, why: &str) -> Plan {
        let mut plan = self.shared(entry).plan_spec(&entry.object, why);
        self.surroundings.add_to(&mut plan, entry);
        self.inventory.exclude_unknown(&mut plan, entry, None);
        plan
    }

    /// The Cluster at an index of the inventory, or why its class cannot be used.
    pub fn ready(&self, index: usize) -> Result<ReadyCluster<'_>, String> {
        let mut ready = self.ready_for(&self.inventory.clusters[index])?;
        ready.grant = self.grants.get(index);
        Ok(ready)
    }

    /// A Cluster from elsewhere with its class in this workspace.
    pub fn ready_for<'a>(&'a self, entry: &'a Entry<Cluster>) -> Result<ReadyCluster<'a>, String> {
        let Some(class) = entry.object.class() else {
            let key = entry.object.metadata.key();
            return Err(format!("Cluster {key} names no class"));
        };
        let Some(index) = self.inventory.class_of(entry) else {
            return Err(format!("ClusterClass {class} is missing"));
        };
        Ok(ReadyCluster {
            entry,
            class: &self.inventory.classes[index],
            compiled: self.compiled[index].as_ref()?,
            grant: None,
            inventory: &self.inventory,
            surroundings: &self.surroundings,
        })
    }

    /// The Clusters whose class can be used, by namespace and name.
    pub fn ready_clusters(&self) -> Vec<ReadyCluster<'_>> {
        let indices = (0..self.inventory.clusters.len()).into_par_iter();
        indices.filter_map(|index| self.ready(index).ok()).collect()
    }

    /// The Clusters without a class, by namespace and name.
    pub fn classless_clusters(&self) -> Vec<ClasslessCluster<'_>> {
        let all = self.inventory.classless.iter().zip(&self.worker_groups);
        all.map(|(entry, groups)| ClasslessCluster {
            entry,
            inventory: &self.inventory,
            groups,
            shared: self.shared(entry),
            surroundings: &self.surroundings,
        })
        .collect()
    }

    /// What judges one of its Clusters without the help of a class.
    pub fn shared(&self, entry: &Entry<Cluster>) -> &Shared {
        &self.shared[entry.home.build_id()]
    }

    /// The limits of the ExtensionConfigs, if any Cluster has no class.
    pub fn shared_policies(&self) -> impl Iterator<Item = &Policy> {
        let used = self
            .shared
            .values()
            .filter(|_| !self.inventory.classless.is_empty());
        used.map(|shared| &*shared.policy)
    }

    /// The classes that can be used.
    pub fn classes(&self) -> impl Iterator<Item = (&Entry<Class>, &CompiledClass)> {
        let all = self.inventory.classes.iter().zip(&self.compiled);
        all.filter_map(|(entry, compiled)| Some((entry, compiled.as_ref().ok()?)))
    }

    /// The classes that cannot, each with the reason.
    pub fn unusable_classes(&self) -> impl Iterator<Item = (&Entry<Class>, &String)> {
        let all = self.inventory.classes.iter().zip(&self.compiled);
        all.filter_map(|(entry, compiled)| Some((entry, compiled.as_ref().err()?)))
    }

    /// The class that one of another workspace stands for.
    pub fn same_class(&self, other: &Entry<Class>) -> Option<&CompiledClass> {
        self.compiled[self.inventory.same_class(other)?]
            .as_ref()
            .ok()
    }

    /// Fails if there is nothing to judge.
    pub fn ensure_not_empty(&self) -> Result<(), String> {
        let inventory = &self.inventory;
        if !inventory.lacks_clusters() || !inventory.classes.is_empty() {
            return Ok(());
        }
        let mut lines = vec!["there is no ClusterClass, and no Cluster".into()];
        let causes = inventory.skipped.iter().chain(&inventory.passed_over);
        lines.extend(causes.take(3).map(ToString::to_string));
        Err(lines.join("\n"))
    }

    /// Fails if it is empty, if an object was skipped, or if a class or a kubeadm template that it needs is missing.
    pub fn ensure_complete(&self) -> Result<(), String> {
        Skipped::ensure_none_stops(&self.inventory.skipped)?;
        self.ensure_not_empty()?;
        let missing = self.unusable();
        if missing.is_empty() {
            return match self
                .unmasked
                .as_ref()
                .is_none_or(|unmasked| unmasked.unusable().is_empty())
            {
                true => Ok(()),
                false => Err(self
                    .inventory
                    .sensitive_values
                    .describe_omission("a ClusterClass cannot be used")),
            };
        }
        let given = self.inventory.classes.iter().take(5);
        let given = list(given.map(|entry| entry.object.metadata.key()));
        let missing = missing.iter().take(20).join("\n");
        Err(format!(
            "{missing}\nGive the missing files too, or name the management cluster. Classes given: {given}"
        ))
    }

    /// Why classes cannot be used.
    pub fn unusable(&self) -> BTreeSet<String> {
        let clusters = self.inventory.clusters.par_iter();
        let clusters = clusters.filter(|entry| !self.inventory.is_classless_template(entry));
        let reasons = clusters.filter_map(|entry| self.ready_for(entry).err());
        let mut reasons: BTreeSet<_> = reasons.collect();
        reasons.extend(self.unusable_classes().map(|(_, why)| why.clone()));
        reasons
    }
}

/// Freeing a large fleet takes long, and nobody has to wait for it.
pub fn free_in_background(fleet: impl Send + 'static) {
    rayon::spawn(move || drop(fleet));
}

/// By namespace, name and build. A Cluster that one build has twice with the same content counts once,
/// unless it has no class and may be made of other objects in each file.
fn sort(clusters: &mut Vec<Entry<Cluster>>) {
    clusters.sort_by_cached_key(|entry| {
        (
            entry.object.metadata.key(),
            entry.home.build_id().to_owned(),
        )
    });
    clusters.dedup_by(|next, first| {
        let has_same_parts = first.object.class().is_some() || next.home.path == first.home.path;
        next.equals(first) && next.home.shares_build(&first.home) && has_same_parts
    });
}
