//! Keeps an upgrade blocked while the server is down.
//!
//! `before-upgrade` fails open, because Cluster API calls it for every class. So a blocked Cluster also gets an annotation,
//! which Cluster API honours without a call. It then stops calling the hook, so a loop here re-evaluates those Clusters.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use serde_json::json;

use super::api::{capi_resource, resource};
use super::events::Reason;
use super::watched::UPGRADE_BLOCK_ANNOTATION;
use super::{Api, Dealer, Events, Lookup, LoopMonitor, describe, off_thread};
use crate::capi::{Cluster, Key};
use crate::plan::CompiledClass;
use crate::rules::{Finding, summary};

const POLL_INTERVAL: Duration = Duration::from_secs(3);

/// Runs for ever, and removes the annotation from each Cluster whose upgrade has no error any more.
pub async fn maintain_upgrade_blocks(
    api: &Api,
    dealer: &Dealer,
    events: &Events,
    monitor: &LoopMonitor,
) {
    loop {
        let blocked = dealer.get_upgrade_blocks();
        if blocked.is_empty() {
            monitor.record_iteration(None);
        }
        for key in blocked {
            let error = reevaluate_block(api, events, &key).await.err();
            monitor.record_iteration(error.as_ref());
            if let Some(error) = error {
                tracing::warn!(cluster = %key, error = describe(&error), "cannot re-evaluate a blocked upgrade");
            }
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

async fn reevaluate_block(api: &Api, events: &Events, key: &Key) -> anyhow::Result<()> {
    let lookup = Lookup::new(api).await?;
    let Some(cluster) = lookup.cluster(key).await?.map(Arc::new) else {
        return Ok(());
    };
    let class = lookup.class_of(&cluster).await?;
    let class = class.context("its ClusterClass does not exist")?;
    if class.classnet().is_none() {
        return write_annotation(lookup, &cluster, None).await;
    }
    let class = Arc::new(lookup.compile(class).await??);
    if let Some(message) = update_upgrade_block(lookup, &cluster, &class).await? {
        events.post(&cluster, Reason::UpgradeHeld, &message);
    }
    Ok(())
}

/// Sets the annotation to the errors that block the Cluster's upgrade, or removes it. Returns its value.
///
/// Both versions come from the API server, so that no caller of the hook can choose what is written.
pub(super) async fn update_upgrade_block(
    lookup: Lookup<'_>,
    cluster: &Arc<Cluster>,
    class: &Arc<CompiledClass>,
) -> anyhow::Result<Option<String>> {
    let message = summary(&find_upgrade_errors(lookup, cluster, class).await?, " ");
    write_annotation(lookup, cluster, message.as_deref()).await?;
    Ok(message)
}

async fn find_upgrade_errors(
    lookup: Lookup<'_>,
    cluster: &Arc<Cluster>,
    class: &Arc<CompiledClass>,
) -> anyhow::Result<Vec<Finding>> {
    let Some(reference) = &cluster.spec.control_plane_ref else {
        return Ok(Vec::new());
    };
    let api_version = &class.class().spec.control_plane.template.api_version;
    let key = Key::new(&cluster.metadata.namespace, &reference.name);
    let control_plane = lookup
        .api
        .get(&resource(api_version, &reference.kind), &key)
        .await?;
    let control_plane = control_plane.context("its control plane does not exist")?;
    let from = control_plane["spec"]["version"].as_str();
    let from = from
        .context("its control plane has no spec.version")?
        .to_owned();
    if from == cluster.spec.topology.version {
        return Ok(Vec::new());
    }
    let steps = class.upgrade_steps(&from, &cluster.spec.topology.version);
    let (cluster, class) = (cluster.clone(), class.clone());
    off_thread(move || class.upgrade_obstacles(&cluster, &from, &steps)).await
}

/// Fails if the Cluster has changed since it was read, since `value` may then be stale.
async fn write_annotation(
    lookup: Lookup<'_>,
    cluster: &Cluster,
    value: Option<&str>,
) -> anyhow::Result<()> {
    let metadata = &cluster.metadata;
    if metadata
        .annotations
        .get(UPGRADE_BLOCK_ANNOTATION)
        .map(String::as_str)
        == value
    {
        return Ok(());
    }
    let patch = json!({"metadata": {"annotations": {UPGRADE_BLOCK_ANNOTATION: value}}});
    let (clusters, key) = (capi_resource(lookup.capi, "Cluster"), metadata.key());
    let is_written = lookup
        .api
        .patch(&clusters, &key, &metadata.resource_version, patch)
        .await?;
    anyhow::ensure!(is_written, "the Cluster changed during the evaluation");
    Ok(())
}
