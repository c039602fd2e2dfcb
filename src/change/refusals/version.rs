//! The steps from one Kubernetes version to another that Cluster API does not take.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::capi::{Capi, Cluster, Minor, Version};
use crate::change::compare::State;
use crate::rules::{Field, Finding, Severity, UPDATE_REFUSED};

/// With this annotation, the Cluster's webhook lets any step in.
const UNCHECKED: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";

/// The finding about the step from the running version, if Cluster API objects to it.
pub fn step(running: &Cluster, new: State<'_>) -> Option<Finding> {
    let from: Version = running.spec.topology.version.parse().ok()?;
    let to: Version = new.cluster.spec.topology.version.parse().ok()?;
    let capi = new.ready.compiled.options.capi;
    let class = &new.ready.class.object.spec;
    let has_planner = class.upgrade["external"]["generateUpgradePlanExtension"].is_string();
    let has_list = !class.kubernetes_versions.is_empty() && !has_planner;

    // v1.11 alone looks at nothing but the three numbers.
    let order = if capi.is_from(11) && !capi.is_from(12) {
        to.release().order(&from.release())
    } else {
        to.order(&from)
    };
    let is_other_build = from != to && from.0.cmp_precedence(&to.0).is_eq();
    let (what, fix) = if order == Some(Ordering::Less) {
        ("go back", "Keep the version.")
    } else if to.skips_a_minor_from(&from) && !has_list && !has_planner {
        ("skip a minor", "Upgrade one minor at a time.")
    } else if is_other_build && has_list {
        let fix =
            "Take a later patch release: a plan from kubernetesVersions passes over other builds.";
        ("change only its build", fix)
    } else {
        return None;
    };
    let message = format!("the version cannot {what} from {from} to {to}");
    let mut finding = UPDATE_REFUSED.finding(Field::cluster("spec.topology.version"), message);
    finding.fix(fix);
    // Its use is to take back a version that never reached the control plane, which files do not show.
    if new.cluster.metadata.annotations.contains_key(UNCHECKED) {
        finding.message += ". The annotation that disables this check lets it in, \
            but the Cluster may then stall if its control plane really has the first version";
        finding.severity = Severity::Warning;
    }
    Some(finding)
}

/// What the Cluster's webhook refuses of the changes to worker groups' own versions, from Cluster API v1.15.
pub fn check_worker_steps(running: &Cluster, new: &Cluster, capi: Capi) -> Vec<Finding> {
    let mut findings = Vec::new();
    let versions = [running, new].map(|cluster| cluster.spec.topology.version.parse::<Version>());
    let [Ok(control_plane), Ok(target)] = versions else {
        return findings;
    };
    if new.metadata.annotations.contains_key(UNCHECKED) {
        return findings;
    }
    let mut refuse = |path: String, message: String, fix: &str| {
        findings
            .push_mut(UPDATE_REFUSED.finding(Field::cluster(path), message))
            .fix(fix);
    };
    let mut previous_versions = BTreeMap::new();
    let mut changes_a_version = control_plane != target;
    for (kind, machines) in running.workers() {
        let version = machines.own_version();
        if let Some(version) = &version
            && target.minor() > control_plane.minor()
            && !version.is_within_kubelet_skew_of(&target)
        {
            let message = format!(
                "{target} is more than three minors newer than {version}, the version of {}",
                machines.name
            );
            refuse(
                "spec.topology.version".into(),
                message,
                "Raise the group's version first, in a separate edit.",
            );
        }
        previous_versions.insert((kind, &machines.name), version);
    }
    for (kind, machines) in new.workers() {
        let name = &machines.name;
        let previous = previous_versions.get(&(kind, name));
        changes_a_version |= machines
            .own_version()
            .is_some_and(|to| previous != Some(&Some(to)));
        let is_older = |one: &Version, other| one.order(other) == Some(Ordering::Less);
        let (message, fix) = match (previous, machines.own_version()) {
            (Some(from), to) if *from == to => continue,
            (Some(Some(from)), None) if *from != target => (
                format!(
                    "the version of {name} cannot be removed while it is {from} and the Cluster's is {target}"
                ),
                "Raise it to the Cluster's version first, in a separate edit.",
            ),
            (Some(from), Some(to)) if is_older(&to, from.as_ref().unwrap_or(&control_plane)) => (
                format!(
                    "the version of {name} cannot go back from {} to {to}",
                    from.as_ref().unwrap_or(&control_plane)
                ),
                "Keep the version.",
            ),
            (_, Some(to)) if control_plane.order(&to) == Some(Ordering::Less) => (
                format!(
                    "the version of {name} cannot be {to} while the control plane runs {control_plane}"
                ),
                "Upgrade the control plane first, in a separate edit.",
            ),
            _ => continue,
        };
        refuse(format!("{}.version", machines.field(kind)), message, fix);
    }
    if changes_a_version && findings.is_empty() {
        findings.extend(check_unapplied_version(running, &control_plane, capi));
    }
    findings
}

/// v1.15 never applies a group's own version, so its webhook takes a group whose version differs from `control_plane` to
/// be upgrading, and rejects every further change of a version. A later release is to apply it.
fn check_unapplied_version(
    running: &Cluster,
    control_plane: &Version,
    capi: Capi,
) -> Option<Finding> {
    let mut groups = running.workers();
    let (kind, machines) = groups.find(|(_, machines)| {
        machines
            .own_version()
            .is_some_and(|version| version != *control_plane)
    })?;
    let message = format!(
        "Cluster API 1.15 rejects every change of a version, because {} never reaches its own version",
        machines.name
    );
    let field = Field::cluster(format!("{}.version", machines.field(kind)));
    let mut finding = UPDATE_REFUSED.finding(field, message);
    finding.fix(format!(
        "Remove the group's version first, in an edit that also sets the annotation {UNCHECKED}."
    ));
    if capi != Capi::exact(Minor(15)) {
        finding.severity = Severity::Warning;
    }
    Some(finding)
}
