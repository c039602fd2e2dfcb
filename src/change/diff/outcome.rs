//! The result of `diff`, as data.

use serde::Serialize;

use super::NewDefault;
use crate::capi::Role;
use crate::change::Change;
use crate::distro::Effect;
use crate::files::report::{ClassReport, Located};
use crate::files::{Label, Location, Skipped};
use crate::plan::Unchecked;
use crate::rules::twin::NOT_EVALUATED;

/// What a change does to each Cluster.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub clusters: Vec<ClusterDiff>,
    /// The new side's classes that have no Cluster, with the findings that the change adds.
    pub classes: Vec<ClassReport>,
    pub new_defaults: Vec<NewDefault>,
    /// The new side has no Cluster, so the old Clusters of its classes were taken to stay.
    pub classes_only: bool,
    /// The allowed Clusters that neither side has.
    pub allowed_in_vain: Vec<String>,
    /// Of both sides.
    pub skipped: Vec<Skipped>,
}

/// What it does to one.
#[derive(Debug, Default, Serialize)]
pub struct ClusterDiff {
    #[serde(flatten)]
    pub label: Label,
    pub status: Status,
    pub replaces: Replaces,
    pub removes: Removes,
    /// It has rollouts or removals, and all of them are allowed.
    pub allowed: bool,
    pub changes: Vec<LocatedChange>,
    /// Those that the change adds.
    pub findings: Vec<Located>,
    /// What the result does not cover, beyond what its findings say.
    pub unchecked: Vec<Unchecked>,
    /// In the new files, or in the old ones if it is removed. Nothing if it is not affected.
    pub location: Option<Location>,
    /// It has no class, so no webhook of classnet's would refuse it.
    #[serde(skip)]
    pub is_classless: bool,
}

/// Whether a Cluster is on both sides, and the same there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    #[default]
    Unchanged,
    Changed,
    Added,
    Removed,
}

/// The machines that are replaced.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replaces {
    pub control_plane: bool,
    /// With each group that is deleted while another is added.
    pub workers: Vec<String>,
}

/// What is deleted.
#[derive(Debug, Default, Serialize)]
pub struct Removes {
    /// Also if a Cluster without a class stays, and its control plane or its infrastructure cluster goes.
    pub cluster: bool,
    pub workers: Vec<String>,
}

/// A changed field, with what leads to it.
#[derive(Debug, Serialize)]
pub struct LocatedChange {
    #[serde(flatten)]
    pub change: Change,
    /// It replaces or deletes machines, and that is allowed.
    pub allowed: bool,
    /// The line that causes it, or else the Cluster. Nothing for a change in place.
    pub cause: Option<Location>,
}

impl Diff {
    /// Whether anything would be refused, or would stall a Cluster.
    pub fn has_errors(&self) -> bool {
        let mut of_classes = self.classes.iter().flat_map(|class| &class.findings);
        of_classes.any(|located| located.finding.is_error())
            || self.clusters.iter().any(ClusterDiff::has_errors)
    }
}

impl LocatedChange {
    /// Whether it replaces machines, or deletes a whole group of them.
    pub fn costs_machines(&self) -> bool {
        matches!(self.change.effect, Effect::Replaces | Effect::Deletes)
    }

    /// Whether it leaves a group with fewer machines.
    pub fn scales_down(&self) -> bool {
        let difference = &self.change.difference;
        match (difference.old.as_u64(), difference.new.as_u64()) {
            (Some(old), Some(new)) => difference.field == "replicas" && new < old,
            _ => false,
        }
    }
}

impl ClusterDiff {
    /// Whether the change does anything to it, or adds a finding.
    pub fn is_affected(&self) -> bool {
        self.status != Status::Unchanged || !self.findings.is_empty()
    }

    /// Whether the update would be refused or would stall the Cluster.
    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|located| located.finding.is_error())
    }

    /// Whether anything about it could not be checked.
    pub fn has_gaps(&self) -> bool {
        let mut findings = self.findings.iter().map(|located| &located.finding);
        !self.unchecked.is_empty()
            || findings.any(|finding| finding.is_unsure || finding.rule == NOT_EVALUATED.name)
    }

    /// Whether any machine is replaced.
    pub fn rolls_out(&self) -> bool {
        self.replaces.control_plane || !self.replaces.workers.is_empty()
    }

    /// Whether the Cluster or one of its worker groups is deleted.
    pub fn has_removal(&self) -> bool {
        self.removes.cluster || !self.removes.workers.is_empty()
    }

    /// Whether one of its changes is a rollout. A group that gives way to another is one.
    pub fn is_rollout(&self, change: &Change) -> bool {
        match (change.effect, &change.group) {
            (Effect::Deletes, Some(group)) => self.replaces.workers.contains(group),
            (effect, _) => effect == Effect::Replaces,
        }
    }

    /// Works out the status, and what is replaced and removed, from the changes.
    pub(super) fn sum_up(&mut self, adds_group: bool) {
        for LocatedChange { change, .. } in &self.changes {
            self.status = Status::Changed;
            let deletes = change.effect == Effect::Deletes;
            if deletes {
                self.removes.workers.extend(change.group.clone());
            }
            if change.effect == Effect::Replaces || (deletes && adds_group) {
                self.replaces.workers.extend(change.group.clone());
                self.replaces.control_plane |= matches!(
                    change.role,
                    Some(Role::ControlPlane | Role::ControlPlaneMachine)
                );
            }
        }
        self.replaces.workers.dedup();
        self.removes.workers.dedup();
    }
}
