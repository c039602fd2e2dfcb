//! Add-ons that do kube-proxy's work, and so cannot reach the API server through a Service.

use super::{Said, fix};
use crate::distro::kubeadm::Addon as BuiltIn;
use crate::neighbours::addons::{Addon, Meaning};
use crate::net::{Endpoint, Host};
use crate::network::Command;
use crate::rules::{Check, Facts, Harm, Report, Rule, Severity};
use crate::text::list;

pub(super) const ADDON_KUBE_PROXY: Rule = Rule {
    name: "addon-kube-proxy",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "kube-proxy is left out, and the network plugin does not replace it or is not told where the API server is. Or it is told another address or port than the endpoint's.",
    why: "Without kube-proxy the API server's Service does not work yet, so the plugin never starts and no node becomes ready.",
    example: "skipPhases.init: addon/kube-proxy  # and Cilium has no k8sServiceHost",
    fix: "Turn the replacement on, and give it the endpoint.",
    checks: &[
        Check::Addons(nothing_replaces_it),
        Check::Addons(replacement_is_incomplete),
        Check::Addons(api_address_differs),
    ],
};

pub(in crate::rules) fn lacks_kube_proxy(facts: &Facts) -> bool {
    match (&facts.view, facts.control_plane()) {
        (Some(view), _) => view
            .layout
            .kube_proxy
            .as_ref()
            .is_some_and(|it| it.is_off(&view.settings)),
        (_, Some(template)) => {
            BuiltIn::KUBE_PROXY.is_skipped_by(template.spec.skipped(Command::Init))
        }
        _ => false,
    }
}

fn nothing_replaces_it(facts: &Facts, addons: &[Addon], report: &mut Report) {
    if !lacks_kube_proxy(facts) || Said::all(addons, Meaning::ReplacesProxy).next().is_some() {
        return;
    }
    if let Some(said) = Said::all(addons, Meaning::PodCover).find(|it| it.addon.needs_kube_proxy) {
        let message = format!(
            "kube-proxy is left out, and {} cannot replace it",
            said.addon.name
        );
        said.report(facts, message, report)
            .fix("Keep kube-proxy, or use a network plugin that replaces it.");
    }
}

fn replacement_is_incomplete(facts: &Facts, addons: &[Addon], report: &mut Report) {
    let switches = || Said::all(addons, Meaning::ReplacesProxy);
    let Some(switch) = switches()
        .find(|it| it.setting.is_on())
        .or(switches().next())
    else {
        return;
    };
    if !lacks_kube_proxy(facts) {
        return;
    }
    let of_plugin =
        |means| Said::all(addons, means).filter(|it| it.addon.name == switch.addon.name);
    let has_host = of_plugin(Meaning::ApiHost).any(|it| !it.setting.texts.is_empty());
    let host = of_plugin(Meaning::ApiHost).next().filter(|_| !has_host);
    let (said, message) = match host {
        _ if !switch.setting.is_on() => (
            switch,
            format!("kube-proxy is left out, and {switch} does not replace it"),
        ),
        Some(host) => (
            host,
            format!("kube-proxy is left out, and {host} does not say where the API server is"),
        ),
        None => return,
    };
    let lacking = [
        Some(switch).filter(|it| !it.setting.is_on()),
        host,
        host.and(of_plugin(Meaning::ApiPort).next()),
    ];
    let changes = lacking
        .into_iter()
        .flatten()
        .filter_map(|it| Some((it.setting, fix::value(facts, it)?)));
    let sentence = fix::sentence(said, &changes.collect::<Vec<_>>());
    said.report(facts, message, report).fix(sentence);
}

fn api_address_differs(facts: &Facts, addons: &[Addon], report: &mut Report) {
    let endpoints = facts.endpoints();
    let Some(dialled) = endpoints.first() else {
        return;
    };
    for said in Said::all(addons, Meaning::ApiHost) {
        let [text] = &said.setting.texts[..] else {
            continue;
        };
        // Cilium takes `auto` from an address that it splits at each colon.
        if text == "auto" && dialled.host.ip().is_some_and(|it| it.is_ipv6()) {
            said.report(
                facts,
                format!("{said} cannot read the IPv6 endpoint {dialled}"),
                report,
            );
        }
        let Ok(Endpoint { host, .. }) = text.trim_start_matches("https://").parse() else {
            continue;
        };
        // A name may stand for any address, and a node may run a proxy of its own.
        let is_address = |host: &Host| host.ip().is_some();
        let is_comparable = is_address(&host)
            && !host.is_loopback()
            && endpoints.iter().all(|it| is_address(&it.host));
        let same = endpoints.iter().find(|it| it.host == host);
        let port = said
            .addon
            .meaning(Meaning::ApiPort)
            .find(|it| !it.texts.is_empty());
        let said = match (same, port) {
            (None, _) if is_comparable => said,
            (Some(same), Some(setting)) if list(&setting.texts) != list(same.port) => {
                Said { setting, ..said }
            }
            _ => continue,
        };
        said.report(
            facts,
            format!("{said} is not that of the endpoint {dialled}"),
            report,
        );
    }
}
