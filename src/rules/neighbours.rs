//! The network around a cluster: its provider's subnets, its virtual IP and its proxy.

mod endpoint;
mod proxy;

pub(super) use self::endpoint::ENDPOINT_PENDING;
pub use self::endpoint::{ENDPOINT_SHARED, report_shared_address, shared_endpoint, shortage};
pub(super) use self::proxy::proxy_does_not_arrive;
use super::{Check, Facts, Harm, Report, Rule, Severity};
use crate::neighbours::Found;
use crate::net::Addresses;

pub(super) const RULES: &[Rule] = &[
    PROVIDER_OVERLAP,
    endpoint::ENDPOINT_SHARED,
    endpoint::ENDPOINT_AMONG_MACHINES,
    endpoint::KUBE_VIP_MISMATCH,
    proxy::NO_PROXY_INCOMPLETE,
];

const PROVIDER_OVERLAP: Rule = Rule {
    name: "provider-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The pod or service range, or a reserved one, overlaps a node subnet that the provider's templates or their IPAM pools state. A Cluster cannot waive an overlap with a reserved range. It is a warning for the provider's default subnets, and for a subnet without machine addresses in a class that sets `nodes` or `nodesFrom`.",
    why: "Traffic for a machine may go to a pod or a Service, or the machines cannot reach the reserved network. The first is meant only where pods take the cloud's own addresses.",
    example: "managedSubnets: [{cidr: 192.168.10.0/24}]  # OpenStack\npods: [192.168.0.0/16]",
    fix: "Choose a range outside the subnet, or move the subnet. Waive this rule if pods take the cloud's own addresses.",
    checks: &[
        Check::Neighbours(ranges_overlap_subnets),
        Check::Neighbours(subnets_overlap_reserved),
    ],
};

/// An overlap with `subnet` is an error if machines are known to be in it.
fn get_severity(facts: &Facts, subnet: &Found<Addresses>) -> Severity {
    let network = &facts.node_network;
    let has_machines = || {
        network
            .dealt
            .iter()
            .any(|pool| pool.value.overlaps(subnet.value.span()))
    };
    if network.is_provider_default || (facts.policy().names_nodes() && !has_machines()) {
        Severity::Warning
    } else {
        Severity::Error
    }
}

fn ranges_overlap_subnets(facts: &Facts, report: &mut Report) {
    let subnets = facts.provider_nodes();
    for range in facts.all_used_ranges() {
        let span = range.value.span();
        let overlapping = subnets.iter().filter(|it| it.value.span().overlaps(span));
        if let Some(subnet) = overlapping.min_by_key(|subnet| get_severity(facts, subnet)) {
            let message = format!(
                "{range} overlaps node subnet {} ({})",
                subnet.value, subnet.owner
            );
            let finding = report.add(range.field(), message).cites(&range);
            finding
                .about(subnet.value)
                .between(span, subnet.value.span())
                .severity = get_severity(facts, subnet);
        }
    }
}

fn subnets_overlap_reserved(facts: &Facts, report: &mut Report) {
    let policy = facts.policy();
    for subnet in facts.provider_nodes() {
        let span = subnet.value.span();
        if let Some(reserved) = policy.reserved_in(span).next() {
            let message = format!(
                "node subnet {} ({}) overlaps {}",
                subnet.value,
                subnet.owner,
                policy.reserved_title(reserved)
            );
            let finding = report
                .add(policy.reserved_field(reserved), message)
                .about(subnet.value)
                .about(reserved.range)
                .between(span, reserved.range.span())
                .fix("Move the subnet out of the reserved range.");
            finding.severity = get_severity(facts, subnet);
            finding.is_waivable = !finding.is_error();
        }
    }
}
