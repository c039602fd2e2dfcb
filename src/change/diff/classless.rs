//! Clusters that have no class on one side, or on both.

use super::dropped::{self, Dropped};
use super::{Allow, ClusterDiff, LocatedChange, Status, update};
use crate::capi::Cluster;
use crate::change::compare::objects;
use crate::change::review::review_edit;
use crate::distro::Effect;
use crate::files::{ClasslessCluster, Locator};
use crate::plan::Aspect;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{Field, Finding, Occasion, Stage, UPDATE_REFUSED};

/// With this, Cluster API lets a Cluster that exists take a class.
const MAY_GAIN_CLASS: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";

/// The findings of a new Cluster.
pub fn added(diff: &mut ClusterDiff, after: ClasslessCluster<'_>) -> Vec<Finding> {
    let plan = after.plan_at(Stage::New);
    diff.status = Status::Added;
    diff.is_classless = true;
    diff.unchecked = plan.unchecked();
    plan.judged(Occasion::Create)
}

/// The findings that a change adds to a Cluster that has no class on either side.
pub fn edited(
    diff: &mut ClusterDiff,
    before: ClasslessCluster<'_>,
    after: ClasslessCluster<'_>,
    allow: &[Allow],
    locator: &mut Locator<'_>,
) -> Vec<Finding> {
    let [old, new] = [before, after].map(|side| side.plan_at(Stage::Running));
    let dropped = dropped::find(before, after);
    // What else changes is of no account for a cluster that goes.
    let is_lost = dropped.iter().any(Dropped::is_vital);
    let (mut changes, mut findings) = (Vec::new(), Vec::new());
    if !is_lost {
        changes = objects::changes((before, &old), (after, &new));
        findings = review_edit(&old, &new);
        findings.retain(|it| update::is_added(it, &old.findings, &new.findings));
    }
    findings.extend(dropped.iter().map(Dropped::finding));
    changes.extend(dropped.iter().map(Dropped::change));
    let adds_group = changes
        .iter()
        .any(|(change, _)| objects::adds_group(change));
    for (change, field) in changes {
        let is_upgrade = change.difference.field.ends_with(".version");
        let cause = (change.effect != Effect::InPlace).then_some(field);
        diff.changes.push(LocatedChange {
            allowed: is_upgrade && allow.contains(&Allow::Upgrade),
            cause: cause.and_then(|field| locator.find(&field, None, Some(after.entry))),
            change,
        });
    }
    diff.is_classless = true;
    diff.sum_up(adds_group);
    diff.removes.cluster = is_lost;
    diff.unchecked = new.unchecked();
    // The node network is the same on both sides, so it is no gap in what the change does.
    diff.unchecked.retain(|it| it.what != Aspect::Nodes);
    if diff.status == Status::Changed {
        let reason = "without a class, only the network and the kubeadm settings are checked for what would be refused";
        diff.unchecked.push(Aspect::Class.unchecked(reason));
    }
    findings
}

/// The findings of a Cluster that had a class, and has none.
pub fn loses_class(diff: &mut ClusterDiff) -> Vec<Finding> {
    diff.status = Status::Changed;
    let message = "the topology cannot be removed from a Cluster that exists";
    let mut finding = UPDATE_REFUSED.finding(Field::cluster("spec.topology"), message.into());
    finding.fix("Keep spec.topology, or create a new Cluster.");
    vec![finding]
}

/// The findings of a Cluster that had no class, and has one.
pub fn gains_class(diff: &mut ClusterDiff, new: &Cluster) -> Vec<Finding> {
    diff.status = Status::Changed;
    let field = Field::cluster("spec.topology");
    let mut finding;
    if new.metadata.annotations.contains_key(MAY_GAIN_CLASS) {
        let message = "the Cluster had no class, so what this one does to it was not checked";
        finding = NOT_EVALUATED.finding(field, message.into());
        finding.fix("Compare `classnet render` with the objects that run. Any difference may replace machines.");
    } else {
        let message = "a Cluster that exists without a class cannot be given one";
        finding = UPDATE_REFUSED.finding(field, message.into());
        finding.fix(format!(
            "Create a new Cluster. To go ahead anyway, give it the annotation {MAY_GAIN_CLASS}."
        ));
    }
    vec![finding]
}
