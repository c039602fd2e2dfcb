//! The checks of `malformed-endpoint` and `malformed-san` for what only kubeadm reads.

use crate::distro::kubeadm::{Spec, is_filled_on_node};
use crate::net::{Endpoint, Host, Malformed, San};
use crate::network::Input;
use crate::rules::kubeadm::Template;
use crate::rules::{Facts, Harm, Report};

pub(in crate::rules) fn malformed_own_endpoint(
    facts: &Facts,
    template: Template<'_>,
    report: &mut Report,
) {
    let Some(own) = &facts.own_endpoint else {
        return;
    };
    let host = &own.value.host;
    let port = own.value.port;
    let is_overridden = template.spec.text(Spec::ENDPOINT).is_some();
    if is_overridden || is_filled_on_node(host) {
        return;
    }
    let why = if let Err(Malformed(why)) = host.parse::<Host>() {
        why
    } else if u16::try_from(port).is_err() {
        "the port must be a number from 1 to 65535".into()
    } else {
        return;
    };
    let origin = facts.origin(Input::OwnEndpoint, own.origin);
    let endpoint = origin.cite(format!("{host}:{port}"));
    let message = format!("{endpoint} is not valid: {why}");
    report
        .add(endpoint.field(), message)
        .cites(&endpoint)
        .only(Harm::Creation);
}

pub(in crate::rules) fn malformed_join_endpoint(
    _: &Facts,
    template: Template<'_>,
    report: &mut Report,
) {
    let Some(text) = template.spec.text(Spec::JOIN_ENDPOINT) else {
        return;
    };
    if is_filled_on_node(text) {
        return;
    }
    // Here kubeadm lets any spelling of a name pass, and DNS ignores case and a final dot.
    let normalised = text.to_ascii_lowercase().replace(".:", ":");
    let why = match normalised.parse::<Endpoint>() {
        Ok(endpoint) if endpoint.port.is_some() => return,
        Ok(_) => "it must have a port".into(),
        Err(Malformed(why)) => why,
    };
    let message = format!("join endpoint {text:?} ({template}) is not valid: {why}");
    report
        .add(template.field(Spec::JOIN_ENDPOINT), message)
        .cites(&template)
        .about(text)
        .only(Harm::Creation);
}

pub(in crate::rules) fn malformed_san(_: &Facts, template: Template<'_>, report: &mut Report) {
    for text in template.spec.texts(Spec::CERT_SANS) {
        if !is_filled_on_node(text)
            && let Err(why) = text.parse::<San>()
        {
            let message = format!("certificate name {text:?} ({template}) is not valid: {why}");
            report
                .add(template.field(Spec::CERT_SANS), message)
                .cites(&template)
                .about(text)
                .only(Harm::Machines);
        }
    }
}
