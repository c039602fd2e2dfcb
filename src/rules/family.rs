//! IPv4 and IPv6 that do not fit together.

use super::kubeadm::advertise;
use super::{Check, Facts, Harm, Report, Rule, Severity};
use crate::network::{Input, Source};

pub(super) const RULES: &[Rule] = &[
    FAMILY_MISMATCH,
    FAMILY_ORDER,
    advertise::ADVERTISE_ADDRESS,
    advertise::PRIMARY_FAMILY,
];

const FAMILY_MISMATCH: Rule = Rule {
    name: "family-mismatch",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "Pods lack the family of the first service range, or the ranges are not those that `ipFamily` asks for.",
    why: "The control plane runs, but the `kubernetes` and DNS Services take their addresses from the first service range, so pods could reach neither.",
    example: "pods: [10.244.0.0/16]\nservices: [fd00:96::/112]",
    fix: "Give pods and services the same families, in the same order.",
    checks: &[
        Check::Network(pods_lack_service_family),
        Check::Cluster(ranges_contradict_ip_family),
    ],
};

fn pods_lack_service_family(facts: &Facts, report: &mut Report) {
    let Some(pods) = facts.ranges(Input::Pods).next() else {
        return;
    };
    let Some(services) = facts.ranges(Input::Services).next() else {
        return;
    };
    let service_family = services.value.family();
    if facts
        .ranges(Input::Pods)
        .any(|range| range.value.family() == service_family)
    {
        return;
    }
    let pod_family = pods.value.family();
    let message = format!("{pods} is {pod_family}, but the first {services} is {service_family}");
    report
        .add(pods.nearer_field(&services), message)
        .cites(&pods)
        .cites(&services);
}

fn ranges_contradict_ip_family(facts: &Facts, report: &mut Report) {
    let Some(asked) = facts.desired.stated.family else {
        return;
    };
    let asked = facts.origin(Input::IpFamily, Source::Variable).cite(asked);
    for input in [Input::Pods, Input::Services] {
        let Some(actual) = facts.runs.family(input) else {
            continue;
        };
        // Where a second block does not arrive, `value-not-delivered` speaks.
        let is_undelivered = facts.view.is_some() && facts.spec.family(input) == Some(asked.value);
        if actual != asked.value
            && !is_undelivered
            && let Some(ranges) = facts.cite(&facts.runs, input)
        {
            let message = format!("{asked} does not fit the {ranges}, which is {actual}");
            report
                .add(asked.field(), message)
                .cites(&asked)
                .cites(&ranges)
                .fix("Change the ranges, or leave ipFamily out.");
        }
    }
}

const FAMILY_ORDER: Rule = Rule {
    name: "family-order",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "Pods and services have their families in another order, or only one of them is dual-stack.",
    why: "It runs, but a pod's primary address and a Service's default family then differ, or one family is half there.",
    example: "pods: [10.244.0.0/16, fd00:244::/56]\nservices: [fd00:96::/112, 10.96.0.0/16]",
    fix: "Give pods and services the same families, in the same order.",
    checks: &[Check::Network(families_differ)],
};

fn families_differ(facts: &Facts, report: &mut Report) {
    let Some(pod_family) = facts.runs.family(Input::Pods) else {
        return;
    };
    let Some(service_family) = facts.runs.family(Input::Services) else {
        return;
    };
    // If they do not, `family-mismatch` speaks.
    let pods_reach_services = pod_family
        .families()
        .contains(&service_family.families()[0]);
    if pod_family == service_family || !pods_reach_services {
        return;
    }
    if let Some(pods) = facts.cite(&facts.runs, Input::Pods)
        && let Some(services) = facts.cite(&facts.runs, Input::Services)
    {
        let message = format!("{pods} is {pod_family}, but {services} is {service_family}");
        report
            .add(pods.nearer_field(&services), message)
            .cites(&pods)
            .cites(&services);
    }
}
