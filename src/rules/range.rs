//! Ranges, each on its own.

use std::ops::RangeInclusive;

use super::kubeadm;
use super::{Check, Facts, Harm, Report, Rule, Severity};
use crate::capi::{Minor, Role};
use crate::net::{Family, Range};
use crate::network::Input;
use crate::text::list;

pub(super) const RULES: &[Rule] = &[
    RANGE_COUNT,
    SERVICE_RANGE_SIZE,
    kubeadm::range::POD_RANGE_SIZE,
    SPECIAL_RANGE,
    PUBLIC_RANGE,
    HOST_BITS,
    kubeadm::range::POD_RANGE_MISSING,
];

const RANGE_COUNT: Rule = Rule {
    name: "range-count",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "Pods or services have two ranges of one family.",
    why: "Cluster API takes up to 100 blocks; kubeadm and the components take one of each family.",
    example: "services: [10.96.0.0/16, 10.97.0.0/16]",
    fix: "Keep one IPv4 range, one IPv6 range, or one of each.",
    checks: &[Check::Network(two_ranges_of_one_family)],
};

fn two_ranges_of_one_family(facts: &Facts, report: &mut Report) {
    for input in [Input::Pods, Input::Services] {
        let ranges = facts.runs.ranges(input);
        if let Some(family) = repeated_family(&ranges)
            && let Some(first) = facts.ranges(input).next()
        {
            let listed = first.origin.cite(list(ranges));
            let message = format!("{listed} has more than one {family} block");
            report.add(listed.field(), message).cites(&listed);
        }
    }
}

fn repeated_family(ranges: &[Range]) -> Option<Family> {
    for family in Family::ALL {
        let of_family = ranges.iter().filter(|range| range.family() == family);
        if of_family.count() > 1 {
            return Some(family);
        }
    }
    None
}

const SERVICE_RANGE_SIZE: Rule = Rule {
    name: "service-range-size",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The service range is too large or too small for kubeadm or the API server.",
    why: "kubeadm wants room for the DNS address and at most 20 host bits. The API server wants eight addresses, and at most 20 host bits before Kubernetes 1.34 and 64 since.",
    example: "services: [fd00:96::/64]",
    fix: "Use a prefix length of /12 to /28 for IPv4, or /108 to /124 for IPv6.",
    checks: &[Check::Network(service_range_refused)],
};

/// The sizes of service range that the API server takes.
pub(super) fn api_server_host_bits(minor: Minor) -> RangeInclusive<u8> {
    if minor < Minor(34) { 3..=20 } else { 3..=64 }
}

fn service_range_refused(facts: &Facts, report: &mut Report) {
    let Some(control_plane) = facts.topology.item(Role::ControlPlane) else {
        return;
    };
    let minor = control_plane
        .version
        .as_ref()
        .map_or(Minor::NEWEST, |it| it.minor());
    let (judge, host_bits) = match facts.control_plane() {
        Some(_) => ("kubeadm", 4..=20),
        None => ("the API server", api_server_host_bits(minor)),
    };
    for range in facts.ranges(Input::Services) {
        if host_bits.contains(&range.value.host_bits()) {
            continue;
        }
        let size = if range.value.host_bits() < *host_bits.start() {
            "small"
        } else {
            "large"
        };
        let bits = range.value.family().bits();
        let fix = format!("Use a prefix length from /{} to /{}.", bits - 20, bits - 4);
        report
            .add(range.field(), format!("{range} is too {size} for {judge}"))
            .cites(&range)
            .fix(fix);
    }
}

/// Addresses that are not routed between machines.
struct Special {
    range: Range,
    kind: &'static str,
}

impl Special {
    const ALL: [Self; 7] = [
        Self::new(Range::v4([0, 0, 0, 0], 8), "unspecified"),
        Self::new(Range::v4([127, 0, 0, 0], 8), "loopback"),
        Self::new(Range::v4([169, 254, 0, 0], 16), "link-local"),
        Self::new(Range::v4([224, 0, 0, 0], 4), "multicast"),
        Self::new(Range::v6([0, 0, 0], 127), "unspecified and loopback"),
        Self::new(Range::v6([0xfe80, 0, 0], 10), "link-local"),
        Self::new(Range::v6([0xff00, 0, 0], 8), "multicast"),
    ];

    const fn new(range: Range, kind: &'static str) -> Self {
        Self { range, kind }
    }

    fn overlapping(range: Range) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|special| special.range.span().overlaps(range.span()))
    }
}

const SPECIAL_RANGE: Rule = Rule {
    name: "special-range",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "A range covers loopback, link-local, multicast or unspecified addresses.",
    why: "kubeadm accepts it, but such addresses are not routed between machines.",
    example: "services: [127.0.0.0/16]",
    fix: "Use private space, such as part of 10.0.0.0/8 or fd00::/8.",
    checks: &[Check::Network(covers_special_addresses)],
};

fn covers_special_addresses(facts: &Facts, report: &mut Report) {
    for range in facts.all_used_ranges() {
        if let Some(special) = Special::overlapping(range.value) {
            let kind = special.kind;
            let message = format!("{range} overlaps the {kind} addresses {}", special.range);
            report.add(range.field(), message).cites(&range);
        }
    }
}

/// Private, shared, benchmarking, documentation and reserved space.
const NOT_PUBLIC: [Range; 9] = [
    Range::v4([10, 0, 0, 0], 8),
    Range::v4([172, 16, 0, 0], 12),
    Range::v4([192, 168, 0, 0], 16),
    Range::v4([100, 64, 0, 0], 10),
    Range::v4([198, 18, 0, 0], 15),
    Range::v4([192, 0, 2, 0], 24),
    Range::v4([198, 51, 100, 0], 24),
    Range::v4([203, 0, 113, 0], 24),
    Range::v4([240, 0, 0, 0], 4),
];
const SITE_LOCAL: Range = Range::v6([0xfec0, 0, 0], 10);

const PUBLIC_RANGE: Rule = Rule {
    name: "public-range",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "An IPv4 range covers public addresses, or an IPv6 range is in the deprecated `fec0::/10`.",
    why: "Pods cannot reach the real owners of those addresses. It is often a slip, such as 172.32 for 172.31.",
    example: "pods: [172.32.0.0/16]",
    fix: "Use private space, unless the addresses are yours.",
    checks: &[Check::Network(covers_public_addresses)],
};

fn covers_public_addresses(facts: &Facts, report: &mut Report) {
    for range in facts.all_used_ranges() {
        if Special::overlapping(range.value).is_some() {
            continue;
        }
        let span = range.value.span();
        let is_private = NOT_PUBLIC.iter().any(|space| space.span().contains(span));
        if span.family == Family::V4 && !is_private {
            let message = format!("{range} covers public addresses");
            report.add(range.field(), message).cites(&range);
        } else if SITE_LOCAL.span().overlaps(span) {
            let message = format!("{range} is site-local, which is deprecated");
            report
                .add(range.field(), message)
                .cites(&range)
                .fix("Use part of fd00::/8.");
        }
    }
}

const HOST_BITS: Rule = Rule {
    name: "host-bits",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A range does not start at its network address.",
    why: "The components mask it, so the range may begin far below the address that was written.",
    example: "services: [10.100.0.5/12]  # really 10.96.0.0/12",
    fix: "Write the network address, or a longer prefix.",
    checks: &[Check::Network(has_host_bits)],
};

fn has_host_bits(facts: &Facts, report: &mut Report) {
    for range in facts.all_ranges() {
        if range.value.has_host_bits() {
            let network = range.value.network();
            report
                .add(range.field(), format!("{range} is really {network}"))
                .cites(&range)
                .fix(format!("Write {network}, or a longer prefix."));
        }
    }
}
