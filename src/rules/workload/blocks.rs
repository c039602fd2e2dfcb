//! How many node blocks a running cluster has left.

use serde::Serialize;

use crate::neighbours::Workload;
use crate::net::Range;
use crate::rules::manager::capacity::{Cut, cuts, machines};
use crate::rules::{Facts, Report};
use crate::text::count;

/// The blocks of one pod range.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct NodeBlocks {
    pub range: Range,
    pub used: u64,
    pub free: u64,
}

fn usage<'a>(facts: &'a Facts, workload: &Workload) -> Vec<(Cut<'a>, NodeBlocks)> {
    let all = facts.manager().map(|manager| cuts(facts, manager));
    let mut usage = Vec::new();
    for cut in all.unwrap_or_default() {
        let range = cut.range.value;
        let blocks = workload.node_blocks.iter();
        let used = blocks.filter(|it| range.span().contains(it.value.span()));
        let used = used.count() as u64;
        let free = cut.blocks.saturating_sub(used);
        usage.push((cut, NodeBlocks { range, used, free }));
    }
    usage
}

/// Those of each range that the controller manager deals from.
pub fn node_blocks(facts: &Facts, workload: &Workload) -> Vec<NodeBlocks> {
    let all = usage(facts, workload).into_iter();
    all.map(|(_, blocks)| blocks).collect()
}

fn waiting_nodes(workload: &Workload, blocks: NodeBlocks) -> usize {
    workload.node_count.saturating_sub(blocks.used as usize)
}

pub(in crate::rules) fn nodes_lack_blocks(facts: &Facts, workload: &Workload, report: &mut Report) {
    for (Cut { range, .. }, blocks) in usage(facts, workload) {
        let waiting = waiting_nodes(workload, blocks);
        if blocks.free == 0 && waiting > 0 {
            let nodes = count(waiting, "Node");
            let message = format!("{range} is used up, and has no block for {nodes}");
            report
                .add(range.field(), message)
                .cites(&range)
                .fix("Remove Nodes, or move to a Cluster with a larger pod range.");
        }
    }
}

pub(in crate::rules) fn blocks_run_low(facts: &Facts, workload: &Workload, report: &mut Report) {
    let scale = machines(facts);
    // A rollout adds a machine before it removes one.
    let needed = scale.peak.saturating_sub(workload.node_count as u64).max(1);
    for (
        Cut {
            range, blocks: all, ..
        },
        blocks,
    ) in usage(facts, workload)
    {
        // Otherwise the Cluster alone shows it, or `node-capacity` speaks.
        let is_news =
            all >= scale.peak && (blocks.free > 0 || waiting_nodes(workload, blocks) == 0);
        if is_news && blocks.free < needed {
            let left = count(blocks.free as usize, "node block");
            let message = format!("{range} has {left} left, too few for rollouts and autoscaling");
            report.add(range.field(), message).cites(&range).fix(
                "Remove Nodes that no longer have a machine, or keep the Cluster from growing.",
            );
        }
    }
}
