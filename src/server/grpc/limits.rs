//! Limits on what a call may expand to. A small request can have many worker groups, each with its own patches.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::files::Inventory;
use crate::files::report::ClusterReport;
use crate::json::to_bytes;

const MAX_GROUPS_PER_CLUSTER: usize = 1_000;
/// On each side of a diff.
pub const MAX_GROUPS_IN_DIFF: usize = 5_000;
const MAX_REPORT_BYTES: usize = 32 << 20;
/// The memory of a parsed patch, relative to its JSON text.
const PATCH_MEMORY_FACTOR: usize = 8;

/// Why a call is rejected.
#[derive(Debug, thiserror::Error)]
pub enum LimitExceeded {
    #[error(
        "a Cluster has {0} worker groups, over the limit of {MAX_GROUPS_PER_CLUSTER}; use the command line"
    )]
    GroupsInCluster(usize),
    #[error(
        "the Clusters have {count} worker groups, over the limit of {limit}; send fewer Clusters in each call"
    )]
    GroupsInCall { count: usize, limit: usize },
    #[error(
        "the estimated size of the report exceeds the limit of {MAX_REPORT_BYTES} bytes; send fewer Clusters in each call"
    )]
    ReportSize,
}

/// Fails if one Cluster has too many worker groups, or if all together have more than `limit`.
pub fn check_group_count(inventory: &Inventory, limit: usize) -> Result<(), LimitExceeded> {
    let mut count = 0;
    for cluster in &inventory.clusters {
        let group_count = cluster.object.workers().count();
        if group_count > MAX_GROUPS_PER_CLUSTER {
            return Err(LimitExceeded::GroupsInCluster(group_count));
        }
        count += group_count;
    }
    (count <= limit).ok_or(LimitExceeded::GroupsInCall { count, limit })
}

/// The estimated memory of a report, in bytes.
#[derive(Default)]
pub struct ReportSize(AtomicUsize);

impl ReportSize {
    pub fn add_cluster(&self, report: &ClusterReport) {
        let size = to_bytes(report).len() + PATCH_MEMORY_FACTOR * to_bytes(&report.patches).len();
        self.0.fetch_add(size, Relaxed);
    }

    pub fn check_limit(&self) -> Result<(), LimitExceeded> {
        (self.0.load(Relaxed) <= MAX_REPORT_BYTES).ok_or(LimitExceeded::ReportSize)
    }
}
