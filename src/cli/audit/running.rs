//! `audit --running`: reading the workload clusters, and their numbers.

use std::time::Duration;

use itertools::Itertools;

use crate::cli::inputs::Session;
use crate::cli::output::{BOLD, Page, slow_progress};
use crate::files::Workspace;
use crate::files::report::Report;
use crate::live;
use crate::neighbours::Workloads;

/// Those of the terminal and the page.
pub const HEADINGS: [&str; 4] = ["Cluster", "Nodes", "Free node blocks", "kube-proxy"];

/// Those of the provisioned Clusters, in one namespace or in all.
pub fn read(
    session: &Session,
    workspace: &Workspace,
    namespace: Option<&String>,
    timeout: Duration,
) -> Workloads {
    let clusters = workspace.inventory.all_clusters().map(|it| &it.object);
    let keys = clusters
        .filter(|cluster| cluster.is_provisioned())
        .map(|cluster| cluster.metadata.key())
        .filter(|key| namespace.is_none_or(|wanted| key.namespace == *wanted));
    let keys = keys.sorted().dedup().collect_vec();
    let bar = slow_progress("Reading workload clusters", keys.len());
    session.wait(live::workloads(&session.api, keys, timeout, || bar.inc(1)))
}

/// One for each workload cluster that was read.
pub fn rows(report: &Report) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    for cluster in &report.clusters {
        let Some(running) = &cluster.running else {
            continue;
        };
        let mut blocks = running.node_blocks.iter().map(|it| {
            let all = it.used + it.free;
            format!("{} of {all} in {}", it.free, it.range)
        });
        let blocks = Some(blocks.join(", ")).filter(|it| !it.is_empty());
        rows.push([
            cluster.label.to_string(),
            running.nodes.to_string(),
            blocks.unwrap_or("-".into()),
            if running.kube_proxy {
                "yes"
            } else {
                "not seen"
            }
            .into(),
        ]);
    }
    rows
}

pub fn draw(page: &mut Page, report: &Report) {
    let mut rows = rows(report);
    if rows.is_empty() {
        return;
    }
    rows.insert(0, HEADINGS.map(str::to_uppercase));
    page.styled(BOLD, "Workload clusters").raw("\n");
    page.table("  ", &rows);
    page.raw("\n");
}
