//! The addresses that Services, pods and Nodes really have.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::net::IpAddr;

use itertools::Itertools;

use crate::neighbours::{Held, Workload};
use crate::net::{Family, Range, Span};
use crate::network::Input;
use crate::rules::manager::mask::node_mask;
use crate::rules::range_flag::RangeFlag;
use crate::rules::{Check, Cited, Facts, Harm, Report, Rule, Severity};
use crate::text::list;

/// Names the first that `is_wrong` picks, as in `pod a/b has 10.0.0.1 (the first of 3)`.
fn first_of<T: Display + Copy>(
    noun: &str,
    all: &[Held<T>],
    is_wrong: impl Fn(T) -> bool,
) -> Option<String> {
    let mut wrong = all.iter().filter(|held| is_wrong(held.value));
    let Held { value, holder } = wrong.next()?;
    Some(match wrong.count() {
        0 => format!("{noun} {holder} has {value}"),
        more => format!("{noun} {holder} has {value} (the first of {})", more + 1),
    })
}

fn is_outside(span: Span, ranges: &[Cited<'_, Range>]) -> bool {
    !ranges.iter().any(|range| range.value.span().contains(span))
}

pub(super) const RUNNING_SERVICES: Rule = Rule {
    name: "running-services",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The workload cluster has another service range than the Cluster, a Service outside it, or its DNS Service at another address.",
    why: "Every other rule, the pools and `NO_PROXY` go by the Cluster's range, so they say nothing about the addresses that are in use.",
    example: "services: [10.96.0.0/16]  # and the Service kubernetes has 172.20.0.1",
    fix: "Find what changed the range, such as a command in a template or a ServiceCIDR, and check the real range against your other networks.",
    checks: &[
        Check::Workload(service_range_differs),
        Check::Workload(dns_address_differs),
    ],
};

fn service_range_differs(facts: &Facts, workload: &Workload, report: &mut Report) {
    let ranges = facts.given_ranges(RangeFlag::Services);
    let Some(first) = ranges.first() else {
        return;
    };
    let real = &workload.service_ranges;
    let stated: BTreeSet<_> = ranges.iter().map(|it| it.value.span()).collect();
    let evidence = if !real.is_empty() && stated != real.iter().map(|it| it.span()).collect() {
        Some(format!("the API server has {}", list(real)))
    } else if let Some(address) = workload.api_address
        && Some(address) != first.value.nth(1)
    {
        Some(format!("Service default/kubernetes has {address}"))
    } else {
        first_of("Service", &workload.services, |it| {
            is_outside(it.into(), &ranges)
        })
    };
    if let Some(evidence) = evidence {
        let all = first.origin.cite(list(ranges.iter().map(|it| it.value)));
        let message = format!("the {all} is not what runs: {evidence}");
        report.add(all.field(), message).cites(&all);
    }
}

fn dns_address_differs(facts: &Facts, workload: &Workload, report: &mut Report) {
    let real = &workload.dns_addresses;
    if let Some(range) = facts.ranges(Input::Services).next()
        && let Some(address) = facts.dns_address()
        && !real.is_empty()
        && !real.contains(&address)
    {
        let message = format!(
            "the DNS address for {range} is {address}, but the DNS Service has {}",
            list(real)
        );
        report
            .add(range.field(), message)
            .about(address)
            .fix("Check that kubelet's clusterDNS names the DNS Service's real address.");
    }
}

pub(super) const RUNNING_PODS: Rule = Rule {
    name: "running-pods",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A pod's address or a Node's pod block is outside the Cluster's pod range, or a block has another size than the node mask gives.",
    why: "A network plugin that was installed by other means often keeps a default range of its own. The other rules and the pools have not judged that range.",
    example: "pods: [10.32.0.0/14]  # and Calico gives out 192.168.0.0/16",
    fix: "Give the network plugin the Cluster's pod range. Pods get new addresses when they are made again.",
    checks: &[
        Check::Workload(pods_outside_range),
        Check::Workload(blocks_have_other_size),
    ],
};

fn pods_outside_range(facts: &Facts, workload: &Workload, report: &mut Report) {
    let ranges = facts.used_ranges(Input::Pods).collect_vec();
    let Some(first) = ranges.first() else {
        return;
    };
    let all = first.origin.cite(list(ranges.iter().map(|it| it.value)));
    let pods = first_of("pod", &workload.pods, |it| is_outside(it.into(), &ranges));
    if let Some(pods) = pods {
        let message = format!("{pods}, outside the {all}");
        report.add(all.field(), message).cites(&all).about("pods");
    }
    let blocks = &workload.node_blocks;
    if let Some(nodes) = first_of("Node", blocks, |it| is_outside(it.span(), &ranges)) {
        let message = format!("{nodes} for its pods, outside the {all}");
        report
            .add(all.field(), message)
            .cites(&all)
            .fix("Find what gave the controller manager another cluster-cidr, and check that range against your other networks.");
    }
}

fn blocks_have_other_size(facts: &Facts, workload: &Workload, report: &mut Report) {
    for family in Family::ALL {
        let Some(mask) = facts.manager().and_then(|it| node_mask(facts, it, family)) else {
            continue;
        };
        let differs = |it: Range| it.family() == family && i64::from(it.prefix()) != mask.value;
        if let Some(nodes) = first_of("Node", &workload.node_blocks, differs) {
            let message = format!("{nodes} for its pods, which does not fit the {mask}");
            report
                .add(mask.field(), message)
                .cites(&mask)
                .fix("Find what gave the controller manager another mask. A Node keeps its block until it is replaced.");
        }
    }
}

pub(super) const RUNNING_NODES: Rule = Rule {
    name: "running-nodes",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A Node's address is outside the node ranges that classnet knows for its family.",
    why: "Ranges for new Clusters are then compared with a network that the machines are not in.",
    example: "nodes: 172.18.0.0/16  # and a Node has 192.168.1.20",
    fix: "Add the machines' real subnet to the setting nodes, or to networking.nodes.",
    checks: &[Check::Workload(nodes_outside_subnets)],
};

fn nodes_outside_subnets(facts: &Facts, workload: &Workload, report: &mut Report) {
    let subnets = facts.all_nodes();
    let is_elsewhere = |address: IpAddr| {
        let spans = subnets.iter().map(|it| it.span());
        let mut of_family = spans
            .filter(|it| it.family == Family::of(address))
            .peekable();
        of_family.peek().is_some() && !of_family.any(|it| it.contains(address.into()))
    };
    if let Some(nodes) = first_of("Node", &workload.node_addresses, is_elsewhere) {
        let field = match facts.nodes().first() {
            Some(named) => named.field(),
            None => facts.policy().setting_field("nodes"),
        };
        let message = format!("{nodes}, outside the node ranges {}", list(&subnets));
        report.add(field, message);
    }
}

pub(in crate::rules) fn nodes_in_pod_range(
    facts: &Facts,
    workload: &Workload,
    report: &mut Report,
) {
    nodes_in_range(facts, Input::Pods, workload, report);
}

pub(in crate::rules) fn nodes_in_service_range(
    facts: &Facts,
    workload: &Workload,
    report: &mut Report,
) {
    nodes_in_range(facts, Input::Services, workload, report);
}

fn nodes_in_range(facts: &Facts, input: Input, workload: &Workload, report: &mut Report) {
    for range in facts.used_ranges(input) {
        let span = range.value.span();
        // A provider's own subnets are judged by `provider-overlap`, since pods may be meant to share them.
        let is_judged = facts.all_nodes().iter().any(|it| it.span().overlaps(span));
        let is_inside = |address: IpAddr| !is_judged && span.contains(address.into());
        if let Some(nodes) = first_of("Node", &workload.node_addresses, is_inside) {
            let message = format!("{nodes}, inside the {range}");
            report.add(range.field(), message).cites(&range);
        }
    }
}

/// Only addresses outside the Cluster's own ranges, which the rule has judged already.
pub(in crate::rules) fn reserved_in_use(facts: &Facts, workload: &Workload, report: &mut Report) {
    let own = facts.all_used_ranges().collect_vec();
    let policy = facts.policy();
    let reserved_at = |address: IpAddr| {
        let found = policy.reserved_in(address.into()).next();
        found.filter(|_| is_outside(address.into(), &own))
    };
    for (noun, all) in [("pod", &workload.pods), ("Service", &workload.services)] {
        let Some(reserved) = all.iter().find_map(|it| reserved_at(it.value)) else {
            continue;
        };
        let is_there = |it| reserved_at(it).is_some_and(|at| at.range == reserved.range);
        if let Some(holders) = first_of(noun, all, is_there) {
            let (label, range) = (&reserved.label, reserved.range);
            let message = format!("{holders}, inside reserved range {label}={range}");
            report
                .add(policy.setting_field("reserved"), message)
                .about(noun)
                .about(range)
                .fix("Move what gives out these addresses, such as the network plugin, to the Cluster's own range.");
        }
    }
}
