//! `--apply`: the edits of a procedure, one step at a time.

use std::time::Duration;

use anyhow::Context;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::api::{Api, resource};
use crate::capi::PAUSED_ANNOTATION;
use crate::change::{Edit, Step};

const PATIENCE: Duration = Duration::from_mins(2);

/// Makes each edit, then waits until Cluster API has seen them all, so that it never acts on the next step first.
pub async fn apply(api: &Api, step: &Step, done: impl Fn(&Edit)) -> anyhow::Result<()> {
    let about = |edit: &Edit| format!("{} {}", edit.kind, edit.key);
    for edit in &step.edits {
        let written = timeout(PATIENCE, write(api, edit)).await;
        written
            .context("it keeps changing")
            .flatten()
            .with_context(|| about(edit))?;
        done(edit);
    }
    for edit in &step.edits {
        let seen = timeout(PATIENCE, wait_until_seen(api, edit)).await;
        seen.context("Cluster API has not reconciled it; run this command again once it has")
            .flatten()
            .with_context(|| about(edit))?;
    }
    Ok(())
}

async fn read(api: &Api, edit: &Edit) -> anyhow::Result<Value> {
    let object = api
        .get(&resource(&edit.api_version, &edit.kind), &edit.key)
        .await?;
    object.context("it no longer exists")
}

async fn write(api: &Api, edit: &Edit) -> anyhow::Result<()> {
    let resource = resource(&edit.api_version, &edit.kind);
    loop {
        let current = read(api, edit).await?;
        anyhow::ensure!(
            edit.is_safe_on(&current),
            "someone changed it after it was read; run this command again"
        );
        let version = current["metadata"]["resourceVersion"]
            .as_str()
            .unwrap_or_default();
        if api
            .patch(&resource, &edit.key, version, edit.patch.clone())
            .await?
        {
            return Ok(());
        }
    }
}

async fn wait_until_seen(api: &Api, edit: &Edit) -> anyhow::Result<()> {
    loop {
        let object = read(api, edit).await?;
        let metadata = &object["metadata"];
        // A paused Cluster is not reconciled at all, so no order can go wrong for it.
        let is_paused = object["spec"]["paused"] == true
            || !metadata["annotations"][PAUSED_ANNOTATION].is_null();
        if is_paused || object["status"]["observedGeneration"] == metadata["generation"] {
            return Ok(());
        }
        sleep(Duration::from_millis(200)).await;
    }
}
