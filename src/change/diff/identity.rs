//! Which Cluster of the new side is which of the old.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::capi::{Cluster, Key};
use crate::files::{Entry, Inventory, ReadyCluster, Workspace};

/// A Cluster's key, and its place if the key alone is not enough.
pub type Id = (Key, String);

/// The keys that one side has in more than one place. Any other Cluster stays the same one when its file moves.
pub struct Identities(BTreeSet<Key>);

impl Identities {
    pub fn new(old: &Inventory, new: &Inventory) -> Self {
        let (old, new) = rayon::join(|| repeated_keys(old), || repeated_keys(new));
        Self(&old | &new)
    }

    /// The Clusters of one side whose class can be used, each with its id.
    pub fn ready_in<'a>(&self, side: &'a Workspace) -> Vec<(Id, ReadyCluster<'a>)> {
        let clusters = side.ready_clusters().into_par_iter();
        clusters.map(|it| (self.of(it.entry), it)).collect()
    }

    pub fn of(&self, entry: &Entry<Cluster>) -> Id {
        let key = entry.object.metadata.key();
        let place = if self.0.contains(&key) {
            entry.home.origin_id()
        } else {
            ""
        };
        (key, place.into())
    }
}

fn repeated_keys(side: &Inventory) -> BTreeSet<Key> {
    let mut repeated = BTreeSet::new();
    let mut places = BTreeMap::new();
    for entry in side.all_clusters() {
        let metadata = &entry.object.metadata;
        // An export beside a Cluster's file is the same Cluster.
        if metadata.resource_version.is_empty()
            && let Some(other) = places.insert(metadata.key(), entry.home.origin_id())
            && other != entry.home.origin_id()
        {
            repeated.insert(metadata.key());
        }
    }
    repeated
}

/// Adds the running Clusters that the change reaches and the old files lack: each that the new files
/// have, and each of a class that they have. The latter stay as they are.
pub fn add_running(old: &mut Inventory, new: &mut Inventory, live: &Inventory) {
    let keys = |side: &Inventory| -> BTreeSet<Key> {
        side.all_clusters()
            .map(|it| it.object.metadata.key())
            .collect()
    };
    let (in_old, in_new) = (keys(old), keys(new));
    for entry in &live.clusters {
        let key = entry.object.metadata.key();
        if in_old.contains(&key) || !entry.object.is_provisioned() {
            continue;
        }
        if in_new.contains(&key) {
            old.clusters.push(entry.clone());
        } else if new.class_of(entry).is_some() {
            old.clusters.push(entry.clone());
            new.clusters.push(entry.clone());
        }
    }
}
