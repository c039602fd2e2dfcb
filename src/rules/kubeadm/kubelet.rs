//! The domain and the resolver that kubelet gives to pods.

use std::net::IpAddr;

use super::Template;
use super::flags::Flag;
use crate::distro::kubeadm::{KubeletKey, is_filled_on_node};
use crate::network::Input;
use crate::rules::{Check, Facts, Harm, Report, Rule, Severity};

/// Each value that the template's machines get for a setting, if it is known before boot.
fn settings(template: Template<'_>, key: KubeletKey) -> Vec<Flag<'_>> {
    let mut settings = Vec::new();
    for kubelet in template.kubelets() {
        let Some(value) = kubelet.value(key).filter(|it| !is_filled_on_node(&it.text)) else {
            continue;
        };
        let field = match value.file {
            Some(index) => template.field(&[&format!("files[{index}]"), "content"]),
            None => template.flag_field(&kubelet.args(), value.name),
        };
        settings.push(Flag {
            template,
            field,
            name: value.name,
            text: value.text,
        });
    }
    settings
}

pub(super) const KUBELET_DNS: Rule = Rule {
    name: "kubelet-dns",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "kubelet's `cluster-domain` is not the cluster's DNS domain, or its `cluster-dns` is not a list of IP addresses. Flags and kubeadm's patch files both count.",
    why: "kubelet starts all the same, and its pods cannot resolve Services.",
    example: "kubeletExtraArgs: {cluster-domain: cluster.local}  # dnsDomain is blue.example",
    fix: "Remove the setting: kubeadm gives kubelet the right value.",
    checks: &[
        Check::KubeadmTemplate(cluster_domain_differs),
        Check::KubeadmTemplate(malformed_cluster_dns),
    ],
};

fn cluster_domain_differs(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let Some(domain) = facts.domain() else {
        return;
    };
    for flag in settings(template, KubeletKey::DOMAIN) {
        let name = flag.text.trim_end_matches('.');
        if !name.eq_ignore_ascii_case(domain.value.as_str()) {
            let message = format!("{flag} is not the {domain}");
            flag.report(report, message).cites(&domain);
        }
    }
}

fn malformed_cluster_dns(_: &Facts, template: Template<'_>, report: &mut Report) {
    for flag in settings(template, KubeletKey::DNS) {
        let (name, text) = (flag.name, &flag.text);
        let mut entries = text.split(',');
        if entries.any(|entry| entry.trim().parse::<IpAddr>().is_err()) {
            let message = format!("{name} {text:?} ({template}) is not a list of IP addresses");
            flag.report(report, message);
        }
    }
}

pub(super) const KUBELET_DNS_ADDRESS: Rule = Rule {
    name: "kubelet-dns-address",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "kubelet's `cluster-dns` is neither the DNS Service's address nor a link-local one for node-local DNS. Flags and kubeadm's patch files both count.",
    why: "kubeadm puts the DNS Service at the tenth address of the first service range. Any other needs a resolver of your own.",
    example: "kubeletExtraArgs: {cluster-dns: 10.96.0.10}  # services is 172.20.0.0/16",
    fix: "Remove the setting, unless another resolver listens at that address.",
    checks: &[Check::KubeadmTemplate(cluster_dns_differs)],
};

fn cluster_dns_differs(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for services in facts.ranges(Input::Services) {
        let Some(dns) = services.value.dns_address() else {
            continue;
        };
        for flag in settings(template, KubeletKey::DNS) {
            if names_only_other_resolvers(&flag.text, dns) {
                let message = format!("{flag} is not {dns}, the DNS address in {services}");
                flag.report(report, message).cites(&services);
            }
        }
        // There is only one DNS Service.
        return;
    }
}

fn names_only_other_resolvers(text: &str, dns: IpAddr) -> bool {
    let mut names_other = false;
    for entry in text.split(',') {
        let Ok(address) = entry.trim().parse::<IpAddr>() else {
            continue;
        };
        let is_node_local = matches!(address, IpAddr::V4(address) if address.is_link_local());
        if address == dns || is_node_local {
            return false;
        }
        names_other = true;
    }
    names_other
}
