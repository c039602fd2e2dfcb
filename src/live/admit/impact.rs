//! Evaluates a class edit on the class's running Clusters, as the watch cache has them.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use crate::capi::Key;
use crate::change::{ClassEdit, ClusterImpact, ImpactedClusters};
use crate::live::cached_cluster::CachedCluster;
use crate::live::dealer::cache::RunningClusters;
use crate::live::off_thread;
use crate::rules::Finding;
use crate::text::list;

/// The most Cluster names in one log line.
const NAMES_PER_LINE: usize = 200;

/// The findings of `review_class`, and one with a count for each impact on `clusters`. Their names go only to the log.
///
/// The evaluation stops when this future is dropped.
pub async fn evaluate_edit(
    edit: ClassEdit,
    clusters: RunningClusters,
    review_class: fn(&ClassEdit) -> Vec<Finding>,
) -> anyhow::Result<Vec<Finding>> {
    let cancellation = CancellationToken::new();
    let _cancel_on_drop = cancellation.clone().drop_guard();
    off_thread(move || {
        let mut findings = review_class(&edit);
        for (impact, mut keys) in find_impacts(&edit, &clusters, &cancellation) {
            let finding = findings.push_mut(impact.to_finding(keys.len()));
            keys.sort();
            for names in keys.chunks(NAMES_PER_LINE) {
                let (class, clusters) = (edit.class(), list(names));
                tracing::info!(%class, rule = finding.rule, clusters, "an edit affects running Clusters");
            }
        }
        findings.sort();
        findings
    })
    .await
}

/// Evaluates one Cluster of each group of equal ones, in parallel. Returns no impact once `cancellation` is set.
fn find_impacts(
    edit: &ClassEdit,
    clusters: &RunningClusters,
    cancellation: &CancellationToken,
) -> ImpactedClusters {
    let reads_identity = edit.reads_cluster_identity();
    let mut groups = BTreeMap::new();
    for (key, cluster) in clusters {
        let group = groups.entry((&cluster.fingerprint, reads_identity.then_some(key)));
        group.or_insert((cluster, Vec::new())).1.push(key);
    }
    let (cluster_count, evaluation_count) = (clusters.len(), groups.len());
    tracing::debug!(class = %edit.class(), cluster_count, evaluation_count, "evaluating an edit");
    let results: Option<Vec<_>> = Vec::from_iter(groups.into_values())
        .into_par_iter()
        .map(|(cluster, keys)| {
            (!cancellation.is_cancelled()).then(|| (evaluate_cached(edit, keys[0], cluster), keys))
        })
        .collect();
    let mut impacted = ImpactedClusters::new();
    for (impacts, keys) in results.unwrap_or_default() {
        for impact in impacts {
            impacted
                .entry(impact)
                .or_default()
                .extend(keys.iter().copied().cloned());
        }
    }
    impacted
}

fn evaluate_cached(
    edit: &ClassEdit,
    key: &Key,
    cluster: &CachedCluster,
) -> BTreeSet<ClusterImpact> {
    match cluster.parse() {
        Ok(cluster) => edit.evaluate_cluster(&cluster),
        Err(error) => {
            tracing::warn!(cluster = %key, %error, "cannot parse a Cluster");
            [ClusterImpact::NotEvaluated].into()
        }
    }
}
