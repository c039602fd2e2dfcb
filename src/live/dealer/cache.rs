//! Queries of the watch cache.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Dealer;
use crate::alloc::State;
use crate::capi::{Cluster, Key};
use crate::live::cached_cluster::CachedCluster;
use crate::live::watched::Classes;
use crate::live::{Lookup, LoopMonitor};
use crate::net::Endpoint;
use crate::network::Defaults;
use crate::network::settings::Settings;

/// The running Clusters of one class, in the order of their keys.
pub type RunningClusters = Vec<(Key, Arc<CachedCluster>)>;

impl Dealer {
    /// Each of its background loops, by name.
    pub fn loop_monitors(&self) -> [(&'static str, &LoopMonitor); 3] {
        [
            ("cluster_watch", &self.clusters.monitor),
            ("class_watch", &self.classes.monitor),
            ("claim_sweep", &self.sweep_monitor),
        ]
    }

    /// Waits until the cache has every change to a Cluster from before this call. Fails if it cannot confirm that.
    pub(in crate::live) async fn synchronize_cache(
        &self,
        lookup: Lookup<'_>,
    ) -> anyhow::Result<()> {
        self.clusters.synchronize(lookup.api, lookup.capi).await
    }

    /// The running Clusters of each class for which `is_selected` holds, by class.
    pub(in crate::live) fn get_running_clusters(
        &self,
        is_selected: impl Fn(&Key) -> bool,
    ) -> BTreeMap<Key, RunningClusters> {
        let mut by_class = BTreeMap::<_, RunningClusters>::new();
        for (key, cluster) in &self.clusters.snapshot.borrow().objects {
            if let (Some(class), Some(cached)) = (&cluster.class, &cluster.cached)
                && is_selected(class)
            {
                by_class
                    .entry(class.clone())
                    .or_default()
                    .push((key.clone(), cached.clone()));
            }
        }
        by_class
    }

    /// The namespaces that have a Cluster of one of `classes`.
    pub(in crate::live) fn get_cluster_namespaces(
        &self,
        classes: &BTreeSet<Key>,
    ) -> BTreeSet<String> {
        let snapshot = self.clusters.snapshot.borrow();
        let clusters = snapshot.objects.iter();
        clusters
            .filter(|(_, cluster)| {
                cluster
                    .class
                    .as_ref()
                    .is_some_and(|key| classes.contains(key))
            })
            .map(|(key, _)| key.namespace.clone())
            .collect()
    }

    /// The Clusters that have classnet's annotation that blocks an upgrade.
    pub(in crate::live) fn get_upgrade_blocks(&self) -> Vec<Key> {
        let snapshot = self.clusters.snapshot.borrow();
        let blocked = snapshot
            .objects
            .iter()
            .filter(|(_, cluster)| cluster.has_upgrade_block);
        blocked.map(|(key, _)| key.clone()).collect()
    }

    /// Whether any class has a pool of blocks or endpoints, under the ExtensionConfig's `settings`.
    pub(in crate::live) async fn has_any_pool(&self, settings: &Settings) -> anyhow::Result<bool> {
        self.classes.catch_up(Some(0)).await?;
        let classes = Classes::new(&self.classes.snapshot.borrow(), settings);
        Ok(classes.present.values().any(Defaults::has_pools))
    }

    /// Whether the Clusters have been listed since the server started.
    pub(in crate::live) fn has_listed_clusters(&self) -> bool {
        self.clusters.has_listed()
    }

    /// Whether the watch has seen this Cluster provisioned, which it then is for good.
    pub(in crate::live) fn has_seen_running(&self, key: &Key, uid: &str) -> bool {
        let copy = self.clusters.snapshot.borrow();
        copy.objects
            .get(key)
            .is_some_and(|cluster| cluster.uid == uid && cluster.state != State::Waiting)
    }

    /// Whether the Cluster has no record, and the watch last saw its class without classnet's entry.
    /// Such a Cluster never waits for a server that is in trouble.
    pub fn is_bystander(&self, cluster: &Cluster) -> bool {
        let copy = self.classes.snapshot.borrow();
        let class = cluster.class().and_then(|key| copy.objects.get(&key));
        cluster.record().is_none() && class.is_some_and(|class| class.settings.is_none())
    }

    /// `Some(None)` if the watch has seen another Cluster with this endpoint. Its name goes only to the log.
    pub(in crate::live) fn other_at(&self, endpoint: &Endpoint, own: &Key) -> Option<Option<Key>> {
        let copy = self.clusters.snapshot.borrow();
        let mut all = copy.objects.iter();
        let (other, _) =
            all.find(|(key, it)| it.endpoint.as_ref() == Some(endpoint) && *key != own)?;
        tracing::info!(cluster = %own, %other, "two Clusters have the same endpoint");
        Some(None)
    }
}
