//! The address that the API server advertises.

use std::net::IpAddr;

use crate::distro::kubeadm::{Section, Spec, is_filled_on_node};
use crate::net::Family;
use crate::network::Input;
use crate::rules::kubeadm::Template;
use crate::rules::{Check, Facts, Field, Harm, Report, Rule, Severity};
use crate::text::list;

const INIT_ADDRESS: &[&str] = &[Section::INIT, "localAPIEndpoint", "advertiseAddress"];
const JOIN_ADDRESS: &[&str] = &[
    Section::JOIN,
    "controlPlane",
    "localAPIEndpoint",
    "advertiseAddress",
];
const FLAG: &str = "advertise-address";

/// A place that sets the advertise address.
struct Setting<'a> {
    field: Field,
    text: &'a str,
}

fn settings(template: Template<'_>) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    for path in [INIT_ADDRESS, JOIN_ADDRESS] {
        if let Some(text) = template.spec.text(path) {
            let field = template.field(path);
            settings.push(Setting { field, text });
        }
    }
    if let Some(text) = template.spec.arg(Spec::API_SERVER_ARGS, FLAG) {
        let field = template.flag_field(Spec::API_SERVER_ARGS, FLAG);
        settings.push(Setting { field, text });
    }
    settings
}

/// The advertise addresses that are known before boot. An unspecified one means "find it yourself".
pub(in crate::rules) fn advertised(template: Template<'_>) -> Vec<IpAddr> {
    let mut addresses = Vec::new();
    for setting in settings(template) {
        if let Ok(address) = setting.text.parse::<IpAddr>()
            && !address.is_unspecified()
        {
            addresses.push(address);
        }
    }
    addresses
}

pub(in crate::rules) const ADVERTISE_ADDRESS: Rule = Rule {
    name: "advertise-address",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The API server's advertise address is malformed, not a routable address, or not of the first service range's family.",
    why: "kubeadm refuses the first two. With the third it accepts the file, and the API server exits.",
    example: "advertiseAddress: 192.0.2.5  # template\nservices: [fd00:96::/112]",
    fix: "Advertise the machine's own address, in the family of the first service range.",
    checks: &[Check::KubeadmControlPlane(unusable_address)],
};

fn unusable_address(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for Setting { field, text } in settings(template) {
        if is_filled_on_node(text) {
            continue;
        }
        let subject = format!("advertise address {text} ({template})");
        let Ok(address) = text.parse::<IpAddr>() else {
            let message = format!("{subject} is not an IP address");
            report.add(field, message).cites(&template).about(text);
            continue;
        };
        if address.is_unspecified() {
            continue;
        }
        if address.is_loopback() || address.is_multicast() {
            let message = format!("{subject} cannot be reached from other machines");
            report.add(field, message).cites(&template).about(text);
        } else if let Some(first) = facts.ranges(Input::Services).next()
            && first.value.family() != Family::of(address)
        {
            let message = format!("{subject} is not of the family of the first {first}");
            report
                .add(field, message)
                .cites(&template)
                .about(text)
                .cites(&first);
        }
    }
}

pub(in crate::rules) const PRIMARY_FAMILY: Rule = Rule {
    name: "primary-family",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The machines may not advertise an address of the first service range's family.",
    why: "Left alone, kubeadm takes the IPv4 address of a machine that has both kinds, and with `::` the IPv6 one. The API server exits if that is not the family of the first service range. Machines count as having both if the node ranges or the cluster's own do.",
    example: "ipFamily: DualStackIPv6First  # and no advertiseAddress in the template",
    fix: "Set advertiseAddress in the init and the join configuration of the control-plane template, to \"::\" for IPv6 or \"0.0.0.0\" for IPv4.",
    checks: &[Check::KubeadmControlPlane(may_advertise_other_family)],
};

fn may_advertise_other_family(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let Some(first) = facts.ranges(Input::Services).next() else {
        return;
    };
    let family = first.value.family();
    let nodes = facts.nodes();
    let nodes_have_family = nodes
        .iter()
        .any(|range| range.value.span().family == family);
    if !nodes.is_empty() && !nodes_have_family {
        let listed = list(&nodes);
        let message = format!("the first {first} is {family}, but no node range is: {listed}");
        let finding = report.add(first.field(), message).cites(&first);
        finding.fix(format!(
            "Add the machines' {family} subnet to the node ranges. If they have none, use another ipFamily."
        ));
        for range in &nodes {
            finding.cites(range);
        }
        return;
    }
    let mut at_risk = Vec::new();
    for (machines, path) in [("the first", INIT_ADDRESS), ("a joining", JOIN_ADDRESS)] {
        let is_wrong = |preferred| preferred != family && machines_have(facts, preferred);
        if preferred_family(template, path).is_some_and(is_wrong) {
            at_risk.push((machines, path));
        }
    }
    let (field, problem) = match at_risk[..] {
        [] => return,
        _ if settings(template).is_empty() => (
            first.field(),
            format!("{template} sets no advertise address"),
        ),
        [(machines, path), ..] => (
            template.field(path),
            format!(
                "{machines} control-plane machine ({template}) would advertise an {} address",
                family.pick(Family::V6, Family::V4)
            ),
        ),
    };
    let message = format!("the first {first} is {family}, but {problem}");
    report.add(field, message).cites(&first).cites(&template);
}

/// The family that a machine with both advertises. Nothing if it is told an address.
fn preferred_family(template: Template<'_>, path: &[&str]) -> Option<Family> {
    let flag = |name| template.spec.arg(Spec::API_SERVER_ARGS, name);
    let hint = match flag(FLAG) {
        // The API server then chooses for itself, by the address that it listens on.
        Some(text) if text.parse::<IpAddr>().ok()?.is_unspecified() => flag("bind-address"),
        Some(_) => return None,
        None => template.spec.text(path),
    };
    let hint: IpAddr = hint.unwrap_or("0.0.0.0").parse().ok()?;
    hint.is_unspecified().then(|| Family::of(hint))
}

fn machines_have(facts: &Facts, family: Family) -> bool {
    let mut own = facts.all_ranges().map(|range| range.value.family());
    let nodes = facts.all_nodes();
    own.any(|it| it == family) || nodes.iter().any(|it| it.span().family == family)
}
