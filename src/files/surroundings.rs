//! What else an inventory has that concerns a Cluster: add-ons, IPAM pools, and the other Clusters' endpoints.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::inventory::{Choice, Namesakes};
use super::{Entry, Home, Inventory, resource_set};
use crate::alloc::Grant;
use crate::capi::{Cluster, Key, LabelSelector};
use crate::json::text;
use crate::neighbours::addons::{CHART_PROXY, INSTALLERS};
use crate::neighbours::{POOL_KINDS, Pools};
use crate::net::Endpoint;
use crate::plan::{Installer, Plan};

/// An installer's kind and name.
type Name = (String, String);
/// A namespace as it is written, and a label with its value. The label is empty for a selector that needs none.
type Audience = (String, String, String);

/// The neighbours of an inventory's Clusters.
#[derive(Default)]
pub struct Surroundings {
    installers: BTreeMap<Name, Namesakes<Selecting>>,
    /// So that a Cluster looks only at the installers that may select it.
    by_audience: BTreeMap<Audience, BTreeSet<Name>>,
    /// The builds whose installers are for their own Clusters alone.
    builds_with_clusters: BTreeSet<String>,
    /// Two Clusters for each, of which one is not the Cluster that asks.
    endpoints: BTreeMap<String, Vec<Key>>,
    /// What the pools have against the Clusters that have no usable class.
    pub grants_without_class: BTreeMap<Key, Grant>,
}

struct Selecting {
    installer: Installer,
    selector: LabelSelector,
    build: String,
}

impl Surroundings {
    /// Reads each installer once.
    pub fn new(inventory: &Inventory) -> Self {
        let objects = INSTALLERS
            .iter()
            .flat_map(|kind| inventory.of_kind(kind))
            .collect_vec();
        let read = objects.par_iter().filter_map(|&(object, home)| {
            let selector = Installer::selector(object)?;
            let installer = match object["kind"] == CHART_PROXY {
                true => Installer::of_chart_proxy(object),
                false => resource_set::read(object, home, inventory),
            };
            let build = home.build_id().into();
            Some((
                object,
                home,
                Selecting {
                    installer,
                    selector,
                    build,
                },
            ))
        });
        let mut surroundings = Self::default();
        for (object, home, selecting) in read.collect::<Vec<_>>() {
            let name = (
                text(&object["kind"]).into(),
                text(&object["metadata"]["name"]).into(),
            );
            let namespace = text(&object["metadata"]["namespace"]);
            let (label, value) = selecting.selector.needed_label().unwrap_or_default();
            let audience = (namespace.into(), label.into(), value.into());
            surroundings
                .by_audience
                .entry(audience)
                .or_default()
                .insert(Name::clone(&name));
            surroundings
                .installers
                .entry(name)
                .or_default()
                .add(namespace, home, selecting);
        }
        let builds = inventory.all_clusters().map(|entry| entry.home.build_id());
        surroundings.builds_with_clusters = builds
            .dedup()
            .filter(|id| !id.is_empty())
            .map(Into::into)
            .collect();
        surroundings
    }

    /// Notes a Cluster's endpoint.
    pub fn add_endpoint(&mut self, endpoint: &Endpoint, cluster: Key) {
        let holders = self.endpoints.entry(endpoint.to_string()).or_default();
        if holders.len() < 2 && !holders.contains(&cluster) {
            holders.push(cluster);
        }
    }

    /// Adds to a Cluster's plan what its neighbours have against it.
    pub fn add_to(&self, plan: &mut Plan, entry: &Entry<Cluster>) {
        let key = entry.object.metadata.key();
        if let Some(grant) = self.grants_without_class.get(&key) {
            plan.add_objections(grant);
        }
        plan.add_shared_endpoint(|endpoint| {
            let mut holders = self.endpoints.get(&endpoint.to_string())?.iter();
            holders.find(|other| **other != key).cloned().map(Some)
        });
        if !self.installers.is_empty() {
            plan.add_addons(&entry.object, self.selecting(entry));
        }
    }

    fn selecting(&self, entry: &Entry<Cluster>) -> Vec<&Installer> {
        let namespace = entry.object.metadata.key().namespace;
        let labels = entry.object.selected_labels();
        let mut names = BTreeSet::new();
        for (label, value) in labels.iter().map(|(a, b)| (&**a, &**b)).chain([("", "")]) {
            // A file may leave the namespace to kubectl.
            for namespace in [&*namespace, ""] {
                let audience = (namespace.into(), label.into(), value.into());
                names.extend(self.by_audience.get(&audience).into_iter().flatten());
            }
        }
        let namesakes = names
            .into_iter()
            .filter_map(|name| self.installers.get(name));
        let found = namesakes.filter_map(|it| it.find(&namespace, &entry.home, Choice::Nearest));
        let is_for_it = |it: &&Selecting| {
            it.build == entry.home.build_id() || !self.builds_with_clusters.contains(&it.build)
        };
        found
            .filter(is_for_it)
            .filter(|it| it.selector.matches(&labels))
            .map(|it| &it.installer)
            .collect()
    }
}

/// The IPAM pools that an object from a home sees: those of its build, and then all others.
pub fn pools(inventory: &Inventory) -> impl Fn(&Home) -> Pools + Sync {
    let all = || POOL_KINDS.iter().flat_map(|it| inventory.of_kind(it.kind));
    let common = Pools::default().after(all().map(|(pool, _)| pool));
    let by_build = all()
        .map(|(pool, home)| (home.build_id(), pool))
        .into_group_map();
    move |home| common.after(by_build.get(home.build_id()).into_iter().flatten().copied())
}
