//! The names in the API server's certificate.

use itertools::Itertools;

use crate::distro::kubeadm::INERT_SAN;
use crate::distro::kubeadm::Spec;
use crate::net::{Endpoint, Host, San};
use crate::network::{Input, Source};
use crate::rules::kubeadm::Template;
use crate::rules::{Check, Cited, Facts, Harm, Report, Rule, Severity};

pub(in crate::rules) const ENDPOINT_NOT_IN_CERTIFICATE: Rule = Rule {
    name: "endpoint-not-in-certificate",
    severity: Severity::Error,
    harm: Harm::Machines,
    what: "kubeadm's endpoint is overridden, and the certificate would not cover the Cluster's own endpoint.",
    why: "Cluster API dials the Cluster's own endpoint, and kubeadm puts only the override in the certificate.",
    example: "controlPlaneEndpoint: {host: 192.0.2.10}  # no certSANs, and the provider picks the Cluster's endpoint later",
    fix: "Add the host that Cluster API will dial to networking.certSANs, or set spec.controlPlaneEndpoint on the Cluster.",
    checks: &[Check::KubeadmControlPlane(lacks_own_endpoint)],
};

fn lacks_own_endpoint(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let Some(endpoint) = facts.endpoint() else {
        return;
    };
    let field = facts.origin(Input::CertSans, Source::Variable).field();
    let is_ours = endpoint.origin.source != Source::Template;
    let is_bare_override = is_ours && has_no_other_san(template, endpoint.value);
    let Some(own) = facts.own_host() else {
        if is_bare_override {
            let message = format!(
                "with {endpoint}, the certificate will lack the Cluster's own endpoint, \
                 which is not known yet"
            );
            report.add(field, message).cites(&endpoint);
        }
        return;
    };
    if own.value == endpoint.value.host || may_cover(template, &own.value) {
        return;
    }
    let message = format!("with {endpoint}, the certificate lacks the {own}");
    let finding = report.add(field, message).cites(&endpoint).cites(&own);
    // Only dropping the last name stops a running Cluster. Other gaps it may already run with.
    if !is_bare_override {
        finding.only(Harm::Creation);
    }
}

/// The check of `endpoint-doubtful` for a template's own override.
pub(in crate::rules) fn may_lack_own_endpoint(
    facts: &Facts,
    template: Template<'_>,
    report: &mut Report,
) {
    let Some(endpoint) = facts.endpoint() else {
        return;
    };
    if endpoint.origin.source == Source::Template
        && facts.own_host().is_none()
        && has_no_other_san(template, endpoint.value)
    {
        let message = format!(
            "with {endpoint}, the certificate covers the Cluster's own endpoint \
             only if that has the same host"
        );
        report
            .add(endpoint.field(), message)
            .cites(&endpoint)
            .fix("Add the host that Cluster API will dial to networking.certSANs.");
    }
}

/// Whether the certificate names nothing but the endpoint and what kubeadm adds anyway.
fn has_no_other_san(template: Template<'_>, endpoint: &Endpoint) -> bool {
    let host = endpoint.host.to_string();
    let mut sans = template.spec.texts(Spec::CERT_SANS);
    sans.all(|san| san == INERT_SAN || san == host)
}

/// A name that cannot be read counts too, since the machine may fill it in.
fn may_cover(template: Template<'_>, host: &Host) -> bool {
    for text in template.spec.texts(Spec::CERT_SANS) {
        let Ok(san) = text.parse::<San>() else {
            return true;
        };
        if san.covers(host) {
            return true;
        }
    }
    false
}

pub(in crate::rules) const SAN_REDUNDANT: Rule = Rule {
    name: "san-redundant",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A certificate name is listed twice, or has upper-case letters.",
    why: "It does no harm, but often stands where another name was meant, and tidying it later replaces the control plane.",
    example: "certSANs: [API.example.com, api.example.com]",
    fix: "List each name once, in lower case.",
    checks: &[
        Check::KubeadmControlPlane(repeated_san),
        Check::KubeadmControlPlane(upper_case_san),
    ],
};

fn repeated_san(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let texts = template.spec.texts(Spec::CERT_SANS);
    let repeated = texts.duplicates_by(|text| text.to_ascii_lowercase());
    for san in repeated.filter_map(|text| valid_san(facts, text)) {
        let message = format!("{san} is listed twice");
        report.add(san.field(), message).cites(&san).about("twice");
    }
}

fn upper_case_san(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for text in template.spec.texts(Spec::CERT_SANS) {
        let is_ipv6 = text.contains(':');
        if !is_ipv6
            && text.bytes().any(|byte| byte.is_ascii_uppercase())
            && let Some(san) = valid_san(facts, text)
        {
            let message = format!("{san} has upper-case letters");
            report.add(san.field(), message).cites(&san);
        }
    }
}

fn valid_san<'a>(facts: &'a Facts, text: &'a str) -> Option<Cited<'a, &'a str>> {
    text.parse::<San>().ok()?;
    let desired = &facts.desired.cert_sans;
    let asked = desired.iter().find(|san| san.value.as_str() == text);
    let source = asked.map_or(Source::Template, |san| san.origin);
    Some(facts.origin(Input::CertSans, source).cite(text))
}
