//! Endpoints and names that other machines cannot use.

mod load_balancer;

use std::net::IpAddr;

use super::kubeadm::{certificate, port};
use super::manager::Manager;
use super::{Check, Facts, Harm, Report, Rule, Severity};
use crate::net::Host;
use crate::network::Input;

pub(super) const RULES: &[Rule] = &[
    certificate::ENDPOINT_NOT_IN_CERTIFICATE,
    ENDPOINT_UNUSABLE,
    ENDPOINT_DOUBTFUL,
    port::BIND_PORT,
    port::PORT_MISMATCH,
    load_balancer::LOAD_BALANCER_PORT,
    load_balancer::LOAD_BALANCER_ADDRESS,
    NAME_TOO_LONG,
    certificate::SAN_REDUNDANT,
];

const ENDPOINT_UNUSABLE: Rule = Rule {
    name: "endpoint-unusable",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "An endpoint is an unspecified or multicast address, an override is a loopback one, or an IPv6 address has swallowed its port.",
    why: "kubeadm accepts all of these, and no node can join. Waive it where every node runs a local proxy to the API server.",
    example: "controlPlaneEndpoint: 2001:db8::1:6443  # read as one address",
    fix: "Use an address or a name that every machine can reach.",
    checks: &[
        Check::Manager(unreachable_host),
        Check::Manager(swallowed_port),
    ],
};

fn unreachable_host(facts: &Facts, _: Manager<'_>, report: &mut Report) {
    for host in facts.hosts() {
        let is_own = facts.own_host().is_some_and(|own| own.value == host.value);
        let is_local_override = host.value.is_loopback() && !is_own;
        if is_local_override || names_no_machine(&host.value) {
            let message = format!("other machines cannot reach the {host}");
            report.add(host.field(), message).cites(&host);
        }
    }
}

fn names_no_machine(host: &Host) -> bool {
    host.ip()
        .is_some_and(|address| address.is_unspecified() || address.is_multicast())
}

fn swallowed_port(facts: &Facts, _: Manager<'_>, report: &mut Report) {
    let Some(endpoint) = facts.endpoint() else {
        return;
    };
    let Host::Ip(IpAddr::V6(address)) = endpoint.value.host else {
        return;
    };
    let address = address.to_string();
    let Some((host, port)) = address.rsplit_once(':') else {
        return;
    };
    if endpoint.value.port.is_none() && matches!(port, "443" | "6443" | "8443") {
        let message = format!("{endpoint} is read as one address, without a port");
        let fix =
            format!("Write [{host}]:{port}, or give the port as well if the address is right.");
        report
            .add(endpoint.field(), message)
            .cites(&endpoint)
            .fix(fix);
    }
}

const ENDPOINT_DOUBTFUL: Rule = Rule {
    name: "endpoint-doubtful",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The Cluster's own endpoint is a loopback address, a host looks like a mistyped IP address, or a template's own override may leave the certificate short.",
    why: "Each works in some set-ups, such as a test on one machine, and is a mistake in most.",
    example: "controlPlaneEndpoint: {host: 192.0.2.300}  # a valid DNS name",
    fix: "Check the address.",
    checks: &[
        Check::Manager(doubtful_host),
        Check::KubeadmControlPlane(certificate::may_lack_own_endpoint),
    ],
};

fn doubtful_host(facts: &Facts, _: Manager<'_>, report: &mut Report) {
    for host in facts.hosts() {
        if host.value.is_loopback() && host.origin.input == Input::OwnEndpoint {
            let message = format!("the {host} is a loopback address");
            report.add(host.field(), message).cites(&host);
        } else if looks_like_address(&host.value) {
            let message =
                format!("the {host} is no valid IP address, so it is looked up as a name");
            report.add(host.field(), message).cites(&host);
        }
    }
}

fn looks_like_address(host: &Host) -> bool {
    let Host::Name(name) = host else {
        return false;
    };
    name.as_str()
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

const NAME_TOO_LONG: Rule = Rule {
    name: "name-too-long",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The DNS domain or an endpoint has a label over 63 characters, or the domain has over 230.",
    why: "kubeadm accepts it, but DNS cannot carry such a label, nor `kubernetes.default.svc.` before such a domain.",
    example: "dnsDomain: \"{namespace}-{cluster}.example\"  # with long names",
    fix: "Use a shorter name.",
    checks: &[
        Check::Network(domain_too_long),
        Check::Network(host_too_long),
    ],
};

fn domain_too_long(facts: &Facts, report: &mut Report) {
    let Some(domain) = facts.domain() else {
        return;
    };
    let name = domain.value.as_str();
    if name.len() > 230 || has_long_label(name) {
        let message = format!("{domain} is too long for DNS");
        report.add(domain.field(), message).cites(&domain);
    }
}

fn host_too_long(facts: &Facts, report: &mut Report) {
    for host in facts.hosts() {
        if let Host::Name(name) = &host.value
            && has_long_label(name.as_str())
        {
            let message = format!("{host} has a label that is too long for DNS");
            report.add(host.field(), message).cites(&host);
        }
    }
}

fn has_long_label(name: &str) -> bool {
    name.split('.').any(|label| label.len() > 63)
}
