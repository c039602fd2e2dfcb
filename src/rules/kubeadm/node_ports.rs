//! The ports that Services may take on every node.

use std::ops::RangeInclusive;

use super::Template;
use super::flags::Flag;
use crate::distro::kubeadm::{Section, Spec};
use crate::rules::{Check, Facts, Harm, Report, Rule, Severity};
use crate::text::list;

const FLAG: &str = "service-node-port-range";
const DEFAULT_PORTS: RangeInclusive<u16> = 30_000..=32_767;

pub(super) const NODE_PORT_RANGE: Rule = Rule {
    name: "node-port-range",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "`service-node-port-range` is not a range of ports.",
    why: "kubeadm passes it on unread, and the API server exits.",
    example: "apiServer: {extraArgs: {service-node-port-range: \"30000:32767\"}}",
    fix: "Write first-last, as in 30000-32767.",
    checks: &[Check::KubeadmControlPlane(malformed_port_range)],
};

fn malformed_port_range(_: &Facts, template: Template<'_>, report: &mut Report) {
    let Some(flag) = Flag::find(template, Spec::API_SERVER_ARGS, FLAG) else {
        return;
    };
    let text = flag.text.trim();
    if !text.is_empty() && parse_ports(text).is_none() {
        let message = format!("{FLAG} {text:?} ({template}) is not a range of ports");
        flag.report(report, message);
    }
}

/// The API server reads `port`, `first-last` and `first+offset`.
fn parse_ports(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, second) = text.split_once(['-', '+']).unwrap_or((text, text));
    let (first, mut last): (u16, u16) = (first.parse().ok()?, second.parse().ok()?);
    if text.contains('+') {
        last = first.checked_add(last)?;
    }
    (first <= last).then_some(first..=last)
}

pub(super) const NODE_PORT_OVERLAP: Rule = Rule {
    name: "node-port-overlap",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The range of node ports covers the port of the API server, etcd or kubelet.",
    why: "A Service can be given that port, and kube-proxy then captures its traffic on every node.",
    example: "apiServer: {extraArgs: {service-node-port-range: 1000-65535}}",
    fix: "Choose node ports that leave those out, such as 20000-32767.",
    checks: &[Check::KubeadmControlPlane(node_ports_cover_components)],
};

fn node_ports_cover_components(_: &Facts, template: Template<'_>, report: &mut Report) {
    let bind_port = template.spec.bind_port().get();
    let Some(flag) = Flag::find(template, Spec::API_SERVER_ARGS, FLAG) else {
        let is_default = template.spec.arg(Spec::API_SERVER_ARGS, FLAG).is_none();
        if is_default && DEFAULT_PORTS.contains(&bind_port) {
            let field = template.field(&[Section::INIT, "localAPIEndpoint", "bindPort"]);
            let message = format!("bindPort {bind_port} ({template}) is among the node ports");
            let finding = report.add(field, message).cites(&template).about(bind_port);
            finding.fix("Use a port outside 30000-32767.");
        }
        return;
    };
    let Some(ports) = parse_ports(flag.text.trim()) else {
        return;
    };
    let mut taken = vec![(bind_port, "the API server"), (10_250, "kubelet")];
    if template.spec.has_local_etcd() {
        taken.extend([(2379, "etcd"), (2380, "etcd's peers")]);
    }
    taken.retain(|(port, _)| ports.contains(port));
    if !taken.is_empty() {
        let named = list(
            taken
                .iter()
                .map(|(port, owner)| format!("{port} ({owner})")),
        );
        flag.report(report, format!("{flag} covers {named}"));
    }
}
