//! Flags in a template that say something else than the network does.

use std::fmt;

use super::{kubelet, node_ports};
use crate::capi::Minor;
use crate::distro::kubeadm::is_filled_on_node;
use crate::net::{IpFamily, Range};
use crate::network::Input;
use crate::rules::kubeadm::Template;
use crate::rules::manager::Manager;
use crate::rules::manager::mask::allocation_flag;
use crate::rules::range::api_server_host_bits;
use crate::rules::range_flag::{RangeFlag, parse_ranges};
use crate::rules::{Check, Facts, Field, Finding, Harm, Report, Rule, Severity};

pub(in crate::rules) const RULES: &[Rule] = &[
    FLAG_CONTRADICTS_NETWORK,
    SERVICE_FLAG_DIFFERS,
    node_ports::NODE_PORT_RANGE,
    node_ports::NODE_PORT_OVERLAP,
    kubelet::KUBELET_DNS,
    kubelet::KUBELET_DNS_ADDRESS,
];

/// A flag whose text is known before boot. It prints as `name text (template t)`.
pub(super) struct Flag<'a> {
    pub template: Template<'a>,
    pub field: Field,
    pub name: &'static str,
    pub text: String,
}

impl<'a> Flag<'a> {
    pub fn find(template: Template<'a>, args: &[&str], name: &'static str) -> Option<Self> {
        let text = template.spec.arg(args, name)?;
        if is_filled_on_node(text) {
            return None;
        }
        Some(Self {
            template,
            field: template.flag_field(args, name),
            name,
            text: text.into(),
        })
    }

    fn of_range(template: Template<'a>, flag: RangeFlag) -> Option<Self> {
        Self::find(template, flag.args(), flag.name())
    }

    /// Adds a finding about this flag and its text.
    pub fn report<'r>(&self, report: &'r mut Report, message: String) -> &'r mut Finding {
        report
            .add(self.field.clone(), message)
            .cites(&self.template)
            .about(self.name)
            .about(&self.text)
    }
}

impl fmt::Display for Flag<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.name, self.text, self.template)
    }
}

const FLAG_CONTRADICTS_NETWORK: Rule = Rule {
    name: "flag-contradicts-network",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "`cluster-cidr` is outside the pod range, the API server's `service-cluster-ip-range` lacks the first or the DNS address of the service range, or a component cannot read such a flag.",
    why: "The flag wins in one component only. The certificate, the DNS Service and kube-proxy keep the other range.",
    example: "apiServer: {extraArgs: {service-cluster-ip-range: 172.20.0.0/16}}",
    fix: "Remove the flag, and state the range in the class's settings or on the Cluster.",
    checks: &[
        Check::KubeadmControlPlane(service_flag_breaks),
        Check::KubeadmControlPlane(cluster_cidr_outside_pods),
    ],
};

/// What comes of a flag for the service range.
enum Outcome {
    Same,
    Runs,
    Breaks,
    Refused(String),
}

fn service_flags<'a>(facts: &Facts, template: Template<'a>) -> Vec<(Flag<'a>, Outcome)> {
    let mut flags = Vec::new();
    for which in [RangeFlag::Services, RangeFlag::ManagerServices] {
        let Some(flag) = Flag::of_range(template, which) else {
            continue;
        };
        let services = facts.runs.ranges(Input::Services);
        let outcome = match readable_ranges(&flag.text) {
            Err(why) => Outcome::Refused(why),
            Ok(ranges) if ranges == services => Outcome::Same,
            Ok(_) if which == RangeFlag::ManagerServices => Outcome::Runs,
            Ok(ranges) => api_server_outcome(&ranges, &services, template.minor()),
        };
        flags.push((flag, outcome));
    }
    flags
}

fn readable_ranges(text: &str) -> Result<Vec<Range>, String> {
    let ranges = parse_ranges(text).map_err(|why| why.to_string())?;
    let families = IpFamily::of(&ranges).map_or(0, |it| it.families().len());
    if ranges.len() > families {
        return Err("it has more than one block of a family".into());
    }
    Ok(ranges)
}

/// kubeadm puts the first address of the service range in the certificate, and gives the tenth to the DNS Service.
fn api_server_outcome(flagged: &[Range], services: &[Range], minor: Minor) -> Outcome {
    let host_bits = api_server_host_bits(minor);
    if flagged
        .iter()
        .any(|it| !host_bits.contains(&it.host_bits()))
    {
        return Outcome::Refused("the API server refuses a range of that size".into());
    }
    let (Some(own), Some(kubeadms)) = (flagged.first(), services.first()) else {
        return Outcome::Same;
    };
    if own.nth(1) == kubeadms.nth(1) && own.dns_address() == kubeadms.dns_address() {
        Outcome::Runs
    } else {
        Outcome::Breaks
    }
}

fn service_flag_breaks(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for (flag, outcome) in service_flags(facts, template) {
        match outcome {
            Outcome::Breaks => report_against(facts, &flag, "contradicts", Input::Services, report),
            Outcome::Refused(why) => {
                flag.report(report, format!("{flag} is not valid: {why}"));
            }
            Outcome::Same | Outcome::Runs => {}
        }
    }
}

fn cluster_cidr_outside_pods(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let Some(flag) = Flag::of_range(template, RangeFlag::Pods) else {
        return;
    };
    match readable_ranges(&flag.text) {
        Ok(ranges) if ranges.iter().all(|range| is_inside_pods(facts, *range)) => {}
        Ok(_) => report_against(facts, &flag, "contradicts", Input::Pods, report),
        Err(_) if allocation_flag(Manager::Kubeadm(template)) == Some(false) => {}
        Err(why) => {
            flag.report(report, format!("{flag} is not valid: {why}"));
        }
    }
}

fn is_inside_pods(facts: &Facts, range: Range) -> bool {
    let pods = facts.runs.ranges(Input::Pods);
    pods.iter().any(|pods| pods.span().contains(range.span()))
}

fn report_against(facts: &Facts, flag: &Flag<'_>, verb: &str, input: Input, report: &mut Report) {
    if let Some(ranges) = facts.cite(&facts.runs, input) {
        let message = format!("{flag} {verb} the {ranges}");
        flag.report(report, message).cites(&ranges);
    }
}

const SERVICE_FLAG_DIFFERS: Rule = Rule {
    name: "service-flag-differs",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "`service-cluster-ip-range` is not the service range, but the cluster runs: the flag is the controller manager's, or it keeps the range's first address and its DNS address.",
    why: "Services take their addresses from the API server's flag, while the Cluster, its add-ons and the pools go by the service range.",
    example: "apiServer: {extraArgs: {service-cluster-ip-range: 10.96.0.0/20}}  # services is 10.96.0.0/16",
    fix: "Remove the flag, and state the range in the class's settings or on the Cluster.",
    checks: &[Check::KubeadmControlPlane(service_flag_differs)],
};

fn service_flag_differs(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for (flag, outcome) in service_flags(facts, template) {
        if matches!(outcome, Outcome::Runs) {
            report_against(facts, &flag, "differs from", Input::Services, report);
        }
    }
}
