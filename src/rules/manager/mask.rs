//! Node masks, which kubeadm and the controller manager read in different ways.

use super::Manager;
use super::mask_flags::NODE_MASK_FLAGS;
use crate::distro::kubeadm::{Spec, mask_flag};
use crate::net::{Family, Range};
use crate::network::{Input, Source};
use crate::rules::origin::Origin;
use crate::rules::range_flag::RangeFlag;
use crate::rules::{Check, Cited, Facts, Harm, Report, Rule, Severity};
use crate::text::go_integer;

pub(in crate::rules) const RULES: &[Rule] = &[
    NODE_MASK_FIT,
    NODE_MASK_FLAGS,
    NODE_MASK_UNUSUAL,
    NODE_MASK_UNUSED,
];

pub(super) const ALLOCATE: &str = "allocate-node-cidrs";

/// How much longer than the pod range's prefix a mask may be.
const MAX_EXTRA_BITS: i64 = 16;

/// `allocate-node-cidrs`, if it is set to something that Go reads as a Boolean.
pub(in crate::rules) fn allocation_flag(manager: Manager<'_>) -> Option<bool> {
    match manager.flag(ALLOCATE)? {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Whether the controller manager deals pod blocks to nodes.
pub(in crate::rules) fn allocates(facts: &Facts, manager: Manager<'_>) -> bool {
    allocation_flag(manager).unwrap_or(!facts.runs.pods.is_empty())
}

/// kubeadm drops its check for this one spelling only.
pub(super) fn kubeadm_checks(manager: Manager<'_>) -> bool {
    manager.is_kubeadms() && manager.flag(ALLOCATE) != Some("false")
}

/// Where a family's mask was set. `fallback` stands in if the network has none.
pub(super) fn mask_origin(facts: &Facts, family: Family, fallback: Source) -> Origin<'_> {
    let source = match &facts.runs.node_mask_size[family] {
        Some(mask) => mask.origin,
        None => fallback,
    };
    facts.origin(Input::NodeMask(family), source)
}

fn default_mask<'a>(facts: &'a Facts, manager: Manager<'_>, family: Family) -> Cited<'a, i64> {
    mask_origin(facts, family, Source::Fallback).cite(manager.default_mask(family).into())
}

/// The text from which the controller manager takes a family's mask.
fn mask_text(manager: Manager<'_>, family: Family) -> Option<&str> {
    manager
        .flag(mask_flag(family))
        .or(manager.flag(Spec::PLAIN_MASK_FLAG))
}

/// The mask with which the controller manager deals blocks, if it does.
pub(in crate::rules) fn node_mask<'a>(
    facts: &'a Facts,
    manager: Manager<'_>,
    family: Family,
) -> Option<Cited<'a, i64>> {
    if !allocates(facts, manager) {
        return None;
    }
    let Some(text) = mask_text(manager, family) else {
        return Some(default_mask(facts, manager, family));
    };
    let mask = go_integer(text)?;
    Some(mask_origin(facts, family, Source::Template).cite(mask))
}

/// The mask that kubeadm checks, if it does. It ignores the plain flag, and reads only decimals.
fn kubeadm_mask<'a>(
    facts: &'a Facts,
    manager: Manager<'_>,
    family: Family,
) -> Option<Cited<'a, i64>> {
    if !kubeadm_checks(manager) {
        return None;
    }
    let text = manager.flag(mask_flag(family)).unwrap_or_default();
    if text.is_empty() {
        return Some(default_mask(facts, manager, family));
    }
    let mask = text.parse().ok()?;
    Some(mask_origin(facts, family, Source::Template).cite(mask))
}

const NODE_MASK_FIT: Rule = Rule {
    name: "node-mask-fit",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The node mask is shorter than the pod range's prefix, more than 16 bits longer, or leaves a node no addresses.",
    why: "kubeadm refuses the first two, or the controller manager exits. With the third the control plane runs, but no pod can get an address. kubeadm ignores the plain flag `node-cidr-mask-size`, and judges by the default mask instead.",
    example: "pods: [10.244.0.0/25]  # smaller than one node's default /24",
    fix: "Change the size of the pod range, or set networking.nodeMaskSize.",
    checks: &[Check::Manager(mask_does_not_fit)],
};

fn mask_does_not_fit(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let mut refused = Vec::new();
    for range in facts.ranges(Input::Pods) {
        refused.extend(mask_refused_by_kubeadm(facts, manager, range.value).map(|it| (range, it)));
    }
    for range in facts.given_ranges(RangeFlag::Pods) {
        if refused.iter().all(|(other, _)| other.value != range.value) {
            let mask = mask_refused_by_manager(facts, manager, range.value);
            refused.extend(mask.map(|it| (range, it)));
        }
    }
    for (range, mask) in refused {
        let message = format!("{range} cannot be cut into blocks with {mask}");
        report
            .add(range.nearer_field(&mask), message)
            .cites(&range)
            .cites(&mask)
            .fix(fit_fix(range.value, mask.origin.source));
    }
}

fn mask_refused_by_kubeadm<'a>(
    facts: &'a Facts,
    manager: Manager<'_>,
    range: Range,
) -> Option<Cited<'a, i64>> {
    let mask = kubeadm_mask(facts, manager, range.family())?;
    let extra_bits = mask.value.saturating_sub(range.written_prefix().into());
    (!(0..=MAX_EXTRA_BITS).contains(&extra_bits)).then_some(mask)
}

fn mask_refused_by_manager<'a>(
    facts: &'a Facts,
    manager: Manager<'_>,
    range: Range,
) -> Option<Cited<'a, i64>> {
    let family = range.family();
    let mask = node_mask(facts, manager, family)?;
    // It limits the extra bits for IPv6 only.
    let longest = family.pick(longest_mask(family), longest_mask_in(range));
    (!(i64::from(range.prefix())..=longest).contains(&mask.value)).then_some(mask)
}

/// The longest mask that leaves a node addresses.
fn longest_mask(family: Family) -> i64 {
    i64::from(family.bits()) - 2
}

fn longest_mask_in(range: Range) -> i64 {
    longest_mask(range.family()).min(i64::from(range.prefix()) + MAX_EXTRA_BITS)
}

fn fit_fix(range: Range, mask_source: Source) -> String {
    if range.written_prefix() != range.prefix() {
        return format!("Write the range as {}.", range.network());
    }
    let key = range.family().pick("ipv4", "ipv6");
    let place = match mask_source {
        // The variable would add a second flag, on which the controller manager exits.
        Source::Template => "the mask in the template".into(),
        _ => format!("networking.nodeMaskSize.{key}"),
    };
    let shortest = i64::from(range.prefix());
    let longest = longest_mask_in(range).max(shortest);
    format!("Set {place} to a value from {shortest} to {longest}, or resize the pod range.")
}

const NODE_MASK_UNUSUAL: Rule = Rule {
    name: "node-mask-unusual",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A node mask is outside 16 to 28 for IPv4 or 64 to 124 for IPv6, or has a leading zero.",
    why: "Such blocks waste the range or hold only a few pods. The controller manager reads `024` as octal, so as 20.",
    example: "nodeMaskSize: {ipv4: 29}",
    fix: "Use a mask such as 24 for IPv4 or 64 for IPv6, without leading zeros.",
    checks: &[Check::Manager(unusual_mask)],
};

fn unusual_mask(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    for range in facts.given_ranges(RangeFlag::Pods) {
        let family = range.value.family();
        let Some(mask) = node_mask(facts, manager, family) else {
            continue;
        };
        if let Some(text) = mask_text(manager, family)
            && let Ok(decimal) = text.parse::<i64>()
            && decimal != mask.value
        {
            let message = format!("{text:?} is read as octal, which makes it {mask}");
            report.add(mask.field(), message).cites(&mask).about(text);
        } else if is_unusual(family, mask.value) {
            report
                .add(mask.field(), format!("{mask} is unusual"))
                .cites(&mask);
        }
    }
}

fn is_unusual(family: Family, mask: i64) -> bool {
    match family {
        Family::V4 => matches!(mask, 1..=15 | 29..=30),
        Family::V6 => matches!(mask, 1..=63 | 125..=126),
    }
}

const NODE_MASK_UNUSED: Rule = Rule {
    name: "node-mask-unused",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The Cluster sets a node mask, but the controller manager deals no blocks.",
    why: "Without a pod range, or with `allocate-node-cidrs` off, the mask has no effect.",
    example: "nodeMaskSize: {ipv4: 25}  # allocate-node-cidrs: \"false\" in the template",
    fix: "Remove the mask, and size node blocks in the network plugin.",
    checks: &[Check::Manager(unused_mask)],
};

fn unused_mask(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let is_unused = match allocation_flag(manager) {
        Some(is_on) => !is_on,
        None => facts.runs.pods.is_empty() && facts.defaults().pods.leave_unset,
    };
    if !is_unused {
        return;
    }
    for (family, mask) in facts.desired.stated.variable.node_mask_size.iter() {
        let origin = facts.origin(Input::NodeMask(family), mask.origin);
        let mask = origin.cite(mask.value);
        let message =
            format!("{mask} has no effect, because the controller manager deals no node blocks");
        report.add(mask.field(), message).cites(&mask);
    }
}
