//! What Cluster API's own webhooks refuse of a change, beyond the control plane's fields.

mod class;
mod version;

pub use class::class_refusals;

use super::Change;
use super::compare::State;
use crate::capi::{Class, Cluster, GroupKind};
use crate::distro::Effect;
use crate::json::Difference;
use crate::plan::Plan;
use crate::rules::twin::PATCH_TARGET_MISSING;
use crate::rules::{Field, Finding, Severity, TEMPLATE_REFUSED, UPDATE_REFUSED};
use crate::twin::admission::misfits;

/// The findings about going from one state of a running Cluster to the other.
///
/// `of_class` are the `class_refusals` between its two classes.
pub fn refusals(
    changes: &[Change],
    old: State<'_>,
    new: State<'_>,
    of_class: Vec<Finding>,
) -> Vec<Finding> {
    let mut findings = of_class;
    if !findings.iter().any(Finding::is_error) {
        findings.extend(changes.iter().filter_map(refused_change));
    }
    findings.extend(version::step(old.cluster, new));
    findings.append(&mut version::check_worker_steps(
        old.cluster,
        new.cluster,
        new.ready.compiled.options.capi,
    ));
    findings.append(&mut class_comes_first(old, new));
    findings.append(&mut new_doubts(old.plan, new.plan));
    findings.extend(first_taints(old, new));
    let class = new.ready.compiled;
    findings.append(&mut class.variable_transitions(old.cluster, new.cluster));
    let policy = &new.ready.compiled.policy;
    policy.settle(findings, new.cluster.metadata.waived())
}

/// The refused changes that are not in the `spec` of a template, which the rules judge.
fn refused_change(change: &Change) -> Option<Finding> {
    let Difference { field, old, new } = &change.difference;
    let target = change.target();
    let (message, fix) = match field.as_str() {
        _ if change.effect != Effect::Refused => return None,
        "kind" => (
            format!("{target} cannot change from a {old} to a {new}"),
            "Keep the kind of template. For workers, add a new group and remove the old one.",
        ),
        "readinessGates" => (
            format!("{target} would refuse other readiness gates"),
            "Keep them as they are until the management cluster has Cluster API v1.11.",
        ),
        _ => return None,
    };
    let mut finding = UPDATE_REFUSED.finding(Field::class("spec"), message);
    finding.about(&target).about(field).fix(fix);
    Some(finding)
}

/// A class's webhook judges it by its Clusters as they are, before their own edits arrive.
fn class_comes_first(old: State<'_>, new: State<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if old.cluster.class() != new.cluster.class() {
        return findings;
    }
    let capi = new.ready.compiled.options.capi;
    let before = old.ready.compiled.class();
    let after = new.ready.compiled.class();
    let mut said = misfits(old.cluster, before, capi);
    said.append(&mut misfits(new.cluster, after, capi));
    for misfit in misfits(old.cluster, after, capi) {
        if said.iter().any(|other| other.path == misfit.path) {
            continue;
        }
        let message = format!(
            "Cluster API checks the new class against the Cluster before that is edited, and finds that {}",
            misfit.message
        );
        let finding = findings.push_mut(UPDATE_REFUSED.finding(Field::class("spec"), message));
        finding
            .about(&misfit.path)
            .fix("Take three steps: add to the class what the Cluster will need, edit the Cluster, and then remove the rest from the class.");
    }
    findings
}

/// Some warnings are about what Cluster API refuses unless a provider or a feature gate steps in. A Cluster that
/// has been running with one shows that they do, and nothing shows that of a new one.
fn new_doubts(old: &Plan, new: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for finding in new
        .findings
        .iter()
        .filter(|it| !it.is_error() && it.nature == Severity::Warning && new.is_exact)
    {
        let is_doubt = [PATCH_TARGET_MISSING.name, TEMPLATE_REFUSED.name].contains(&finding.rule);
        let is_same = |other: &Finding| other.identity() == finding.identity();
        if is_doubt && !old.findings.iter().any(is_same) {
            let finding = findings.push_mut(finding.clone());
            finding.severity = Severity::Error;
            finding.fix += " If you know that your management cluster takes it, waive this rule.";
        }
    }
    findings
}

/// Taints that were there before show that the management cluster allows them.
fn first_taints(old: State<'_>, new: State<'_>) -> Option<Finding> {
    let is_enabled = new.ready.compiled.options.capi.enables_machine_taints();
    if is_enabled || tainted_place(old.cluster, old.ready.compiled.class()).is_some() {
        return None;
    }
    let field = tainted_place(new.cluster, new.ready.compiled.class())?;
    let message =
        "Cluster API refuses taints unless its feature gate MachineTaintPropagation is on";
    let mut finding = UPDATE_REFUSED.finding(field, message.into());
    finding.fix("It is off by default before Cluster API 1.15. If yours is on, waive update-refused on the Cluster for this one change.");
    Some(finding)
}

fn tainted_place(cluster: &Cluster, class: &Class) -> Option<Field> {
    let topology = &cluster.spec.topology;
    let mut groups = vec![
        (
            Field::class("spec.controlPlane"),
            &class.spec.control_plane.passed_on,
        ),
        (
            Field::cluster("spec.topology.controlPlane"),
            &topology.control_plane.passed_on,
        ),
    ];
    let kind = GroupKind::MachineDeployment;
    for worker in class.workers(kind) {
        groups.push((Field::class(worker.field(kind)), &worker.passed_on));
    }
    for machines in &topology.workers.machine_deployments {
        groups.push((Field::cluster(machines.field(kind)), &machines.passed_on));
    }
    let (mut field, _) = groups
        .into_iter()
        .find(|(_, fields)| fields["taints"].is_array())?;
    field.path += ".taints";
    Some(field)
}
