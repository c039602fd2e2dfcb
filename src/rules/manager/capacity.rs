//! Ranges that run out.

use super::Manager;
use super::mask::node_mask;
use crate::capi::Scale;
use crate::distro::kubeadm::{KubeletKey, Spec};
use crate::net::Range;
use crate::rules::range_flag::RangeFlag;
use crate::rules::{Check, Cited, Facts, Harm, Report, Rule, Severity, workload};
use crate::text::count;

pub(in crate::rules) const RULES: &[Rule] =
    &[NODE_CAPACITY, NODE_HEADROOM, MAX_PODS, SERVICE_RANGE_SMALL];

/// So few node blocks are tight for any Cluster.
const FEW_BLOCKS: u64 = 8;
const DEFAULT_MAX_PODS: u64 = 110;

/// A pod range as the controller manager cuts it.
pub(in crate::rules) struct Cut<'a> {
    pub range: Cited<'a, Range>,
    pub mask: Cited<'a, i64>,
    /// The number of nodes that it serves.
    pub blocks: u64,
}

pub(in crate::rules) fn cuts<'a>(facts: &'a Facts, manager: Manager<'_>) -> Vec<Cut<'a>> {
    let mut cuts = Vec::new();
    for range in facts.given_ranges(RangeFlag::Pods) {
        let Some(mask) = node_mask(facts, manager, range.value.family()) else {
            continue;
        };
        let bits = mask.value.saturating_sub(range.value.prefix().into());
        if let Some(blocks) = power_of_two(bits) {
            cuts.push(Cut {
                range,
                mask,
                blocks,
            });
        }
    }
    cuts
}

/// Nothing if the exponent is negative or the result too large.
fn power_of_two(exponent: i64) -> Option<u64> {
    1u64.checked_shl(u32::try_from(exponent).ok()?)
}

pub(in crate::rules) fn machines(facts: &Facts) -> Scale {
    let mut sum = Scale::default();
    for item in &facts.topology.items {
        if item.role.configures_machines() {
            sum.replicas = sum.replicas.saturating_add(item.scale.replicas);
            sum.peak = sum.peak.saturating_add(item.scale.peak);
        }
    }
    sum
}

const NODE_CAPACITY: Rule = Rule {
    name: "node-capacity",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The pod range has fewer node blocks than the Cluster has replicas.",
    why: "The nodes that come last never get a pod range.",
    example: "pods: [10.244.0.0/23]  # two /24 blocks, for three machines",
    fix: "Use a larger pod range, a longer networking.nodeMaskSize, or fewer replicas.",
    checks: &[
        Check::Manager(too_few_blocks),
        Check::Workload(workload::nodes_lack_blocks),
    ],
};

fn too_few_blocks(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let replicas = machines(facts).replicas;
    for Cut {
        range,
        mask,
        blocks,
    } in cuts(facts, manager)
    {
        if blocks >= replicas {
            continue;
        }
        let room = count(blocks as usize, "node");
        let message = format!(
            "{range} with {mask} has room for {room}, too few for the replicas ({replicas})"
        );
        report
            .add(range.nearer_field(&mask), message)
            .cites(&range)
            .cites(&mask);
    }
}

const NODE_HEADROOM: Rule = Rule {
    name: "node-headroom",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The pod range has no node blocks for a rollout's extra machines or the autoscaler's maximum, or has eight at most.",
    why: "The cluster works until it grows or is upgraded, and by then the range cannot be changed.",
    example: "pods: [10.244.0.0/20]  # 16 blocks; autoscaler maximum 20",
    fix: "Use a larger pod range or a longer networking.nodeMaskSize.",
    checks: &[
        Check::Manager(no_spare_blocks),
        Check::Workload(workload::blocks_run_low),
    ],
};

fn no_spare_blocks(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let Scale { replicas, peak } = machines(facts);
    for Cut {
        range,
        mask,
        blocks,
    } in cuts(facts, manager)
    {
        let is_tight = blocks < peak || blocks <= FEW_BLOCKS;
        // With fewer blocks than replicas, `node-capacity` speaks.
        if blocks < replicas || !is_tight {
            continue;
        }
        let room = count(blocks as usize, "node");
        let mut message = format!("{range} with {mask} has room for only {room}");
        if blocks < peak {
            message += &format!(", too few for rollouts and autoscaling ({peak})");
        }
        report
            .add(range.nearer_field(&mask), message)
            .cites(&range)
            .cites(&mask);
    }
}

const MAX_PODS: Rule = Rule {
    name: "max-pods",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A node's block, less two addresses, is smaller than kubelet's `max-pods` (110 unless set).",
    why: "The scheduler fills the node, and the last pods never get an address.",
    example: "nodeMaskSize: {ipv4: 26}  # 62 addresses",
    fix: "Use a shorter node mask, or lower kubelet's max-pods.",
    checks: &[Check::Manager(block_smaller_than_max_pods)],
};

fn block_smaller_than_max_pods(facts: &Facts, manager: Manager<'_>, report: &mut Report) {
    let max_pods = highest_max_pods(facts);
    for Cut { range, mask, .. } in cuts(facts, manager) {
        let host_bits = i64::from(range.value.family().bits()) - mask.value;
        // Such a block has no usable address, which `node-mask-fit` reports.
        if host_bits < 2 {
            continue;
        }
        let Some(block_size) = power_of_two(host_bits) else {
            continue;
        };
        let addresses = block_size - 2;
        if addresses < max_pods {
            let message = format!(
                "{mask} gives each node {addresses} addresses, but kubelet admits {max_pods} pods"
            );
            report
                .add(mask.field(), message)
                .cites(&mask)
                .about(max_pods);
        }
    }
}

fn highest_max_pods(facts: &Facts) -> u64 {
    let mut highest = 0;
    for kubelet in facts.kubelets() {
        let value = kubelet.value(KubeletKey::MAX_PODS);
        let max_pods = value.and_then(|it| it.text.parse().ok());
        highest = highest.max(max_pods.unwrap_or(DEFAULT_MAX_PODS));
    }
    for item in &facts.topology.items {
        if item.role.configures_machines() && Spec::of(&item.object).is_none() {
            let max_pods = stated_max_pods(&item.object.to_string());
            highest = highest.max(max_pods.unwrap_or(DEFAULT_MAX_PODS));
        }
    }
    highest
}

/// Each provider has its own place for kubelet's flag or setting, so this looks for it in a template's text.
fn stated_max_pods(text: &str) -> Option<u64> {
    let (_, rest) = text.split_once("max-pods").or(text.split_once("maxPods"))?;
    let rest = rest.trim_start_matches(['"', ':', '=', ' ']);
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

const SERVICE_RANGE_SMALL: Rule = Rule {
    name: "service-range-small",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The service range has 256 addresses or fewer.",
    why: "Each Service takes one, and the range cannot be changed later.",
    example: "services: [10.96.0.0/24]",
    fix: "Use a larger range, such as a /20 for IPv4 or a /112 for IPv6.",
    checks: &[Check::Manager(few_service_addresses)],
};

fn few_service_addresses(facts: &Facts, _: Manager<'_>, report: &mut Report) {
    for range in facts.given_ranges(RangeFlag::Services) {
        let host_bits = range.value.host_bits();
        if (4..=8).contains(&host_bits) {
            let room = (1u32 << host_bits) - 2;
            let message = format!("{range} has room for only {room} Services");
            report.add(range.field(), message).cites(&range);
        }
    }
}
