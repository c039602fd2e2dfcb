//! Mask flags with which the controller manager does not start.

use itertools::Itertools;

use super::Manager;
use super::mask::{ALLOCATE, allocates, allocation_flag, kubeadm_checks, mask_origin};
use crate::capi::Minor;
use crate::distro::kubeadm::{Spec, is_filled_on_node, mask_flag};
use crate::net::Family;
use crate::network::{Input, Source};
use crate::rules::range_flag::RangeFlag;
use crate::rules::{Check, Facts, Harm, Report, Rule, Severity};
use crate::text::go_integer;

/// The first minor whose controller manager takes a family's mask flag with a single stack.
const FAMILY_FLAGS_SINCE: Minor = Minor(23);

pub(super) const NODE_MASK_FLAGS: Rule = Rule {
    name: "node-mask-flags",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The controller manager's mask flags are not numbers, mix spellings, or name a family that the pods lack. Kubernetes 1.22 also takes a family's flag only with dual stack.",
    why: "kubeadm accepts most of these, and the controller manager then exits at start.",
    example: "nodeMaskSize: {ipv6: 64}  # in an IPv4 cluster",
    fix: "Set only node-cidr-mask-size-ipv4 and -ipv6, as plain numbers, for the families that the pods have.",
    checks: &[
        Check::Manager(mask_is_no_number),
        Check::Manager(allocation_is_no_boolean),
        Check::Manager(allocation_without_pods),
        Check::Manager(plain_flag_combined),
        Check::Manager(mask_without_pods),
        Check::Manager(family_flag_too_early),
    ],
};

/// A flag whose text is known before boot.
fn known_flag<'a>(manager: Manager<'a>, name: &str) -> Option<&'a str> {
    manager.flag(name).filter(|text| !is_filled_on_node(text))
}

fn mask_is_no_number(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    for name in [
        mask_flag(Family::V4),
        mask_flag(Family::V6),
        Spec::PLAIN_MASK_FLAG,
    ] {
        let Some(text) = known_flag(manager, name) else {
            continue;
        };
        let mut pods = facts.ranges(Input::Pods);
        let is_for_pods = pods.any(|range| mask_flag(range.value.family()) == name);
        let kubeadm_refuses =
            is_for_pods && kubeadm_checks(manager) && text.parse::<i64>().is_err();
        if kubeadm_refuses || go_integer(text).is_none() {
            let message = format!("{name} ({manager}) is {text:?}, which is not a plain number");
            report
                .add(manager.flag_field(name), message)
                .cites(&manager)
                .about(name)
                .about(text);
        }
    }
}

fn allocation_is_no_boolean(_: &Facts, manager: Manager<'_>, report: &mut Report) {
    let Some(text) = known_flag(manager, ALLOCATE) else {
        return;
    };
    if allocation_flag(manager).is_none() {
        let message = format!("{ALLOCATE} ({manager}) is {text:?}");
        report
            .add(manager.flag_field(ALLOCATE), message)
            .cites(&manager)
            .about(ALLOCATE)
            .about(text)
            .fix("Write true or false.");
    }
}

fn allocation_without_pods(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let names_pods = !facts.runs.pods.is_empty()
        || manager.flag("cluster-cidr").is_some()
        || facts.has_problem(Input::Pods);
    if allocates(facts, manager) && !names_pods {
        let message = format!("{ALLOCATE} ({manager}) is on, but there is no pod range");
        report
            .add(manager.flag_field(ALLOCATE), message)
            .cites(&manager)
            .fix("Give the Cluster a pod range, or remove the flag.");
    }
}

fn plain_flag_combined(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let name = Spec::PLAIN_MASK_FLAG;
    let families = pod_families(facts);
    if !allocates(facts, manager) || families.is_empty() || manager.flag(name).is_none() {
        return;
    }
    let other = match masked_families(manager).first() {
        Some(family) => mask_flag(*family),
        None if families.len() > 1 => "a dual-stack pod range",
        None => return,
    };
    let message = format!("{name} ({manager}) cannot be combined with {other}");
    report
        .add(manager.flag_field(name), message)
        .cites(&manager)
        .about(name)
        .about(other);
}

fn mask_without_pods(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let families = pod_families(facts);
    if !allocates(facts, manager) || families.is_empty() {
        return;
    }
    for family in masked_families(manager) {
        if families.contains(&family) {
            continue;
        }
        let origin = mask_origin(facts, family, Source::Template);
        let message =
            format!("there is an {family} node mask ({origin}), but no {family} pod range");
        report
            .add(origin.field(), message)
            .cites(&origin)
            .about(family)
            .fix("Remove that mask.");
    }
}

fn family_flag_too_early(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    if manager.minor() >= FAMILY_FLAGS_SINCE || !allocates(facts, manager) {
        return;
    }
    if let [family] = pod_families(facts)[..]
        && manager.flag(mask_flag(family)).is_some()
    {
        let origin = mask_origin(facts, family, Source::Template);
        let minor = manager.minor();
        let message = format!(
            "Kubernetes {minor} takes an {family} node mask ({origin}) only with dual stack"
        );
        report
            .add(origin.field(), message)
            .cites(&origin)
            .about(minor)
            .fix(format!(
                "Remove that mask, and set the flag {} in the template. Or use Kubernetes {FAMILY_FLAGS_SINCE} or later.",
                Spec::PLAIN_MASK_FLAG
            ));
    }
}

/// The families of the ranges that the controller manager gets.
fn pod_families(facts: &Facts) -> Vec<Family> {
    let ranges = facts.given_ranges(RangeFlag::Pods).into_iter();
    ranges.map(|range| range.value.family()).dedup().collect()
}

/// The families that have a mask flag of their own.
fn masked_families(manager: Manager<'_>) -> Vec<Family> {
    let mut families = Family::ALL.to_vec();
    families.retain(|family| manager.flag(mask_flag(*family)).is_some());
    families
}
