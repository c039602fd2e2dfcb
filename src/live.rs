//! The management cluster: reading it, watching it, writing a new Cluster's network, and storing claims.

pub mod admit;
mod api;
mod apply;
mod cached_cluster;
mod dealer;
mod events;
mod health;
mod ipam;
mod ledger;
mod lookup;
mod mirror;
mod neighbours;
mod owner;
mod provision;
mod read;
mod reconcile;
mod transport;
mod upgrade_block;
mod watched;
mod workload;

use std::time::Duration;

use tokio::time::Instant;

pub use api::Api;
pub use apply::apply;
pub use dealer::Dealer;
pub use events::Events;
pub use health::{LoopMonitor, LoopStatus};
pub use ledger::{DEFAULT_NAMESPACE, moved_claims, release};
pub use lookup::Lookup;
pub use owner::keep_config_owned;
pub use provision::{Verdict, before_create, before_upgrade};
pub use read::{Extent, inventory, inventory_for};
pub use reconcile::judge_reconcile;
pub use upgrade_block::maintain_upgrade_blocks;
pub use workload::workloads;

use crate::capi::Key;

/// How long a call may wait for the API server. Callers give up after ten seconds, and would show no reason.
const DEADLINE: Duration = Duration::from_secs(8);

tokio::task_local! {
    static REQUEST_DEADLINE: Instant;
}

/// Runs `handler` with one deadline for all of its calls of `in_time`.
pub async fn run_with_shared_deadline<T>(handler: impl Future<Output = T>) -> T {
    REQUEST_DEADLINE
        .scope(Instant::now() + DEADLINE, handler)
        .await
}

/// Bounds work that needs the API server. The error is one line for a Cluster's author.
pub async fn in_time<T>(work: impl Future<Output = anyhow::Result<T>>) -> Result<T, String> {
    let deadline = REQUEST_DEADLINE
        .try_get()
        .unwrap_or(Instant::now() + DEADLINE);
    match tokio::time::timeout_at(deadline, work).await {
        Ok(result) => result.map_err(|error| describe(&error)),
        Err(_) => Err(api::RequestTimeout(DEADLINE).to_string()),
    }
}

/// The place of an object that has no namespace.
fn cluster_wide(name: &str) -> Key {
    Key {
        namespace: String::new(),
        name: name.into(),
    }
}

/// Runs the twin off the threads that answer hooks, because a class's templates may take long.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}

/// An error and its causes in one line, without the parts that the client library repeats or that vary.
pub fn describe(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        match cause.downcast_ref() {
            Some(kube::Error::Api(status)) => {
                parts.push(status.message.clone());
                break;
            }
            Some(kube::Error::Service(_) | kube::Error::HyperError(_)) => {
                parts.push(format!(
                    "cannot reach the API server: {}",
                    error.root_cause()
                ));
                break;
            }
            _ => parts.push(cause.to_string()),
        }
    }
    parts.join(": ")
}
