//! Addresses that are claimed twice.

use std::fmt::Display;

use super::address_overlap::{ADDRESS_OVERLAP, check_virtual_ip_against_reserved};
use super::kubeadm::Template;
use super::kubeadm::advertise::advertised;
use super::range_flag::RangeFlag;
use super::{Check, Cited, Facts, Harm, Report, Rule, Severity, workload};
use crate::net::{Addresses, Range, RangeMap, Span};
use crate::network::Input;
use crate::text::list;

pub(super) const RULES: &[Rule] = &[
    POD_SERVICE_OVERLAP,
    POD_NODE_OVERLAP,
    SERVICE_NODE_OVERLAP,
    RESERVED_OVERLAP,
    ENDPOINT_OVERLAP,
    ADDRESS_OVERLAP,
    NODES_UNKNOWN,
];

/// The most overlaps that a rule reports for one range, and the most ranges that a fix lists.
const MAX_NAMED: usize = 10;

/// The first few of what a range overlaps, each with the end of its message.
fn first_few<T>(overlapped: impl Iterator<Item = T>) -> impl Iterator<Item = (T, &'static str)> {
    let mut overlapped = overlapped.peekable();
    (1..=MAX_NAMED).map_while(move |number| {
        let other = overlapped.next()?;
        let hides_more = number == MAX_NAMED && overlapped.peek().is_some();
        Some((
            other,
            if hides_more {
                ", and there are more such overlaps"
            } else {
                ""
            },
        ))
    })
}

/// Reports the pod or the service ranges that overlap the others.
fn report_overlaps<'a, T: Display + Copy>(
    facts: &Facts,
    input: Input,
    others: impl IntoIterator<Item = Cited<'a, T>>,
    span_of: fn(T) -> Span,
    report: &mut Report,
) {
    let ranges: RangeMap<_> = facts.used_ranges(input).map(|it| (it.value, it)).collect();
    for other in others {
        for (range, more) in first_few(ranges.overlapping(span_of(other.value))) {
            let message = format!("{range} overlaps {other}{more}");
            report
                .add(range.nearer_field(&other), message)
                .cites(range)
                .cites(&other)
                .between(range.value.span(), span_of(other.value));
        }
    }
}

const POD_SERVICE_OVERLAP: Rule = Rule {
    name: "pod-service-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The pod range and the service range share addresses.",
    why: "With the pods inside the services, no node gets a pod block. The other way round the control plane runs, but a network plugin that deals addresses itself can give a pod a Service's address. kubeadm and Cluster API accept both.",
    example: "pods: [10.100.0.0/16]  # inside the default service range, 10.96.0.0/12",
    fix: "Move the pod range or the service range.",
    checks: &[Check::Cluster(pods_overlap_services)],
};

fn pods_overlap_services(facts: &Facts, report: &mut Report) {
    let for_manager = facts.ranges_added_by(RangeFlag::ManagerServices);
    let services = facts.used_ranges(Input::Services).chain(for_manager);
    report_overlaps(facts, Input::Pods, services, Range::span, report);
}

const POD_NODE_OVERLAP: Rule = Rule {
    name: "pod-node-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The pod range covers addresses of the machines.",
    why: "Traffic for a machine is routed to a pod now and then, and nothing reports it.",
    example: "pods: [192.168.0.0/16]\nnodes: [192.168.1.0/24]",
    fix: "Choose a pod range outside the node network.",
    checks: &[
        Check::Cluster(pods_overlap_nodes),
        Check::Workload(workload::nodes_in_pod_range),
    ],
};

fn pods_overlap_nodes(facts: &Facts, report: &mut Report) {
    report_overlaps(facts, Input::Pods, facts.nodes(), Addresses::span, report);
}

const SERVICE_NODE_OVERLAP: Rule = Rule {
    name: "service-node-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The service range covers addresses of the machines.",
    why: "A Service can take a machine's address, and kube-proxy then captures that machine's traffic.",
    example: "services: [10.96.0.0/12]\nnodes: [10.100.0.0/24]",
    fix: "Choose a service range outside the node network.",
    checks: &[
        Check::Cluster(services_overlap_nodes),
        Check::Workload(workload::nodes_in_service_range),
    ],
};

fn services_overlap_nodes(facts: &Facts, report: &mut Report) {
    report_overlaps(
        facts,
        Input::Services,
        facts.nodes(),
        Addresses::span,
        report,
    );
}

pub(super) const RESERVED_OVERLAP: Rule = Rule {
    name: "reserved-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "A pod, service or node range, or a virtual IP, overlaps one of the `reserved` ranges of the class or the ExtensionConfig. A Cluster cannot waive this.",
    why: "The cluster would shadow a network that its machines must reach, such as a VPN or a hosting cluster's Services.",
    example: "reserved: vpn=10.8.0.0/16  # class\npods: [10.8.0.0/14]",
    fix: "Choose a range outside the reserved ones.",
    checks: &[
        Check::Cluster(ranges_overlap_reserved),
        Check::Neighbours(check_virtual_ip_against_reserved),
        Check::Workload(workload::reserved_in_use),
    ],
};

fn ranges_overlap_reserved(facts: &Facts, report: &mut Report) {
    for range in facts.all_used_ranges() {
        span_overlaps_reserved(facts, &range, range.value.span(), report);
    }
    for range in facts.ranges_beyond_the_control_plane() {
        span_overlaps_reserved(facts, &range, range.value.span(), report);
    }
    for nodes in facts.nodes() {
        span_overlaps_reserved(facts, &nodes, nodes.value.span(), report);
    }
}

fn span_overlaps_reserved(
    facts: &Facts,
    range: &Cited<'_, impl Display>,
    span: Span,
    report: &mut Report,
) {
    let policy = facts.policy();
    for (reserved, more) in first_few(policy.reserved_in(span)) {
        let message = format!("{range} overlaps {}{more}", policy.reserved_title(reserved));
        let finding = report.add(range.field(), message);
        finding.cites(range).about(reserved.range);
        finding.between(span, reserved.range.span());
        if policy.reserved.len() <= MAX_NAMED {
            let listed = list(policy.reserved.iter().map(|reserved| reserved.range));
            finding.fix(format!("Choose a range outside {listed}."));
        }
    }
}

const ENDPOINT_OVERLAP: Rule = Rule {
    name: "endpoint-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "An endpoint or the API server's advertise address lies inside the pod or service range.",
    why: "Once the network plugin or kube-proxy starts, nodes lose the API server.",
    example: "pods: [192.168.0.0/16]\ncontrolPlaneEndpoint: {host: 192.168.1.10}",
    fix: "Choose ranges that do not cover the address.",
    checks: &[
        Check::Cluster(range_covers_endpoint),
        Check::KubeadmControlPlane(range_covers_advertise_address),
    ],
};

fn range_covers_endpoint(facts: &Facts, report: &mut Report) {
    for host in facts.hosts() {
        let Some(address) = host.value.ip() else {
            continue;
        };
        for range in facts.all_used_ranges() {
            if range.value.span().contains(address.into()) {
                let message = format!("{range} covers the {host}");
                report
                    .add(range.nearer_field(&host), message)
                    .cites(&range)
                    .cites(&host)
                    .between(range.value.span(), address.into());
            }
        }
    }
}

fn range_covers_advertise_address(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for address in advertised(template) {
        for range in facts.all_used_ranges() {
            if range.value.span().contains(address.into()) {
                let message =
                    format!("{range} covers the advertise address {address} ({template})");
                report
                    .add(range.field(), message)
                    .cites(&range)
                    .cites(&template)
                    .about(address)
                    .between(range.value.span(), address.into());
            }
        }
    }
}

const NODES_UNKNOWN: Rule = Rule {
    name: "nodes-unknown",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "`nodesFrom` finds nothing, and no other node range is given.",
    why: "The overlap rules then pass without having seen the node network.",
    example: "nodesFrom: variable:nodeCidr  # the variable is called nodeCIDR",
    fix: "Correct the path, or set networking.nodes on the Cluster.",
    checks: &[Check::Cluster(nodes_from_finds_nothing)],
};

fn nodes_from_finds_nothing(facts: &Facts, report: &mut Report) {
    let settings = facts.policy();
    if settings.nodes_from.is_empty() || !facts.nodes().is_empty() {
        return;
    }
    if facts.has_problem(Input::Nodes) {
        return;
    }
    let field = settings.setting_field("nodesFrom");
    let places = list(&settings.nodes_from);
    let message = format!("there are no node addresses at {places}");
    report.add(field, message).about(places);
}
