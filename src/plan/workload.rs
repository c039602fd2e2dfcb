//! A plan beside what its workload cluster really runs.

use serde::Serialize;

use super::{Aspect, Plan};
use crate::neighbours::Workload;
use crate::rules::{self, NodeBlocks};

/// What a workload cluster has, in numbers.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub nodes: usize,
    /// None if the controller manager deals no blocks.
    pub node_blocks: Vec<NodeBlocks>,
    pub kube_proxy: bool,
}

impl Plan {
    /// Adds how its workload cluster differs, and what that does not show.
    pub fn add_workload(&mut self, workload: &Workload) -> Running {
        self.add(rules::check_workload(&self.facts, workload));
        if workload.service_ranges.is_empty() {
            self.gaps.push(Aspect::ControlPlane.unchecked(
                "the workload cluster does not show the size of its service range, \
                 so only its Services' addresses were compared",
            ));
        }
        if workload.domains().is_empty() {
            let reason = "the workload cluster shows its DNS domain in no Corefile or certificate";
            self.gaps.push(Aspect::ControlPlane.unchecked(reason));
        }
        Running {
            nodes: workload.node_count,
            node_blocks: rules::node_blocks(&self.facts, workload),
            kube_proxy: workload.has_kube_proxy,
        }
    }

    /// Adds that its workload cluster could not be read.
    pub fn add_unread_workload(&mut self, why: &str) {
        let reason = format!("the workload cluster was not read: {why}");
        self.gaps.push(Aspect::ControlPlane.unchecked(reason));
    }
}
