//! The domain that a cluster really has, and the names in its certificate.

use itertools::Itertools;

use crate::distro::kubeadm::{Spec, is_filled_on_node};
use crate::neighbours::Workload;
use crate::net::San;
use crate::network::{Input, Source};
use crate::rules::{Check, Facts, Harm, Report, Rule, Severity};
use crate::text::list;

pub(super) const RUNNING_DOMAIN: Rule = Rule {
    name: "running-domain",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "CoreDNS does not serve the Cluster's DNS domain. Without a Corefile, the domain in the API server's certificate counts.",
    why: "Pods search the domain that kubelet was given, and then find no Service.",
    example: "dnsDomain: blue.example  # and the Corefile has: kubernetes cluster.local",
    fix: "Put the Cluster's domain in the Corefile's kubernetes line.",
    checks: &[Check::Workload(domain_differs)],
};

fn domain_differs(facts: &Facts, workload: &Workload, report: &mut Report) {
    let real = workload.domains();
    if let Some(domain) = facts.domain()
        && !real.is_empty()
        && !real.contains(&domain.value.as_str())
    {
        let message = format!(
            "the {domain} is not what runs: the workload cluster has {}",
            list(real)
        );
        report.add(domain.field(), message).cites(&domain);
    }
}

pub(super) const RUNNING_CERTIFICATE: Rule = Rule {
    name: "running-certificate",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The certificate that the API server shows lacks an endpoint, or a name that the Cluster or its class asks for.",
    why: "Clients that dial that name refuse the server. A new name arrives only as control-plane machines are replaced.",
    example: "certSANs: [api.blue.example]  # added while the Cluster was paused",
    fix: "Let the control plane's rollout finish, or find out why it has not started.",
    checks: &[Check::Workload(certificate_lacks_names)],
};

fn certificate_lacks_names(facts: &Facts, workload: &Workload, report: &mut Report) {
    let is_covered = |wanted: &San| match wanted.as_str().parse() {
        Ok(host) => workload.certificate.iter().any(|it| it.covers(&host)),
        // A wildcard is no host.
        Err(_) => workload.certificate.contains(wanted),
    };
    let wanted = wanted_names(facts).into_iter().unique();
    let wanted = wanted.filter_map(|name| name.parse::<San>().ok());
    let missing = wanted.filter(|it| !is_covered(it)).collect_vec();
    if !missing.is_empty() {
        let mut asked = facts.desired.cert_sans.iter();
        let asked = asked.find(|it| missing.contains(&it.value));
        let source = asked.map_or(Source::Template, |it| it.origin);
        let names = list(missing);
        let message = format!("the API server's certificate lacks {names}");
        report
            .add(facts.origin(Input::CertSans, source).field(), message)
            .about(names);
    }
}

fn wanted_names(facts: &Facts) -> Vec<String> {
    let mut names = facts.hosts().map(|it| it.value.to_string()).collect_vec();
    if let Some(view) = &facts.view {
        names.extend(view.cert_sans().into_iter().map(String::from));
    }
    if let Some(template) = facts.control_plane() {
        names.extend(template.spec.texts(Spec::CERT_SANS).map(String::from));
    }
    names.retain(|name| !is_filled_on_node(name));
    names
}
