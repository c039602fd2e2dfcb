//! Proxies: classnet's own, and those that a class sets itself.

use itertools::Itertools;

use crate::capi::{Item, Role};
use crate::distro::Machines;
use crate::json::text;
use crate::neighbours::{ExpectedEndpoint, OwnProxy, Target};
use crate::net::{Addresses, Host};
use crate::network::{Direct, EndpointPool, Input, Proxy, Source, Sourced};
use crate::rules::{Basis, Check, Facts, Field, Harm, Report, Rule, Severity};
use crate::text::list;

/// Node pools whose bootstrap template is a placeholder.
const MANAGED_POOL_KINDS: [&str; 3] = [
    "AzureASOManagedMachinePoolTemplate",
    "AzureManagedMachinePoolTemplate",
    "GCPManagedMachinePoolTemplate",
];

pub(super) const NO_PROXY_INCOMPLETE: Rule = Rule {
    name: "no-proxy-incomplete",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A template sets a proxy, and its `NO_PROXY` lacks the pods, the Services, their names, the nodes or an endpoint. Or the provider assigns the endpoint later, and no range is listed for it.",
    why: "Calls to webhooks, to kubelets or to the API server then go to the proxy, and time out.",
    example: "NO_PROXY=localhost,10.96.0.0/12  # the class now gives services 172.25.0.0/16",
    fix: "In an inline patch, set NO_PROXY to {{ index .builtin.cluster.metadata.annotations \"classnet.dev/no-proxy\" }}. Or leave the proxy to the settings proxy.http and proxy.https.",
    checks: &[
        Check::Neighbours(list_lacks_entries),
        Check::Neighbours(check_unknown_endpoint),
    ],
};

/// The list is fixed at creation, before the provider assigns the endpoint.
fn check_unknown_endpoint(facts: &Facts, report: &mut Report) {
    let Some(proxy) = &facts.desired.proxy else {
        return;
    };
    let is_known = facts.hosts().next().is_some()
        || ExpectedEndpoint::from_topology(&facts.topology).is_some();
    let own_lists = facts
        .desired
        .stated
        .proxy
        .iter()
        .chain([&facts.defaults().proxy]);
    let mut own_entries = own_lists
        .flat_map(|proxy| &proxy.no_proxy)
        .map(Direct::to_string);
    let may_be_covered =
        own_entries.any(|entry| entry == "*" || entry.parse::<Addresses>().is_ok());
    if is_known || may_be_covered || proxy.value.https.is_none() {
        return;
    }
    let message = "the provider assigns the endpoint after NO_PROXY is fixed, so kubelets will send its requests to the proxy";
    report
        .add(find_proxy_field(facts, proxy), message.into())
        .about("endpoint")
        .fix("Add the range that the endpoint comes from to proxy.noProxy, or state the endpoint. If a domain in the list covers it, or the proxy reaches it, waive this rule.");
}

fn find_proxy_field(facts: &Facts, proxy: &Sourced<Proxy>) -> Field {
    match proxy.origin {
        Source::Variable => facts.origin(Input::Proxy, Source::Variable).field(),
        _ => facts.policy().proxy_field(&proxy.value),
    }
}

fn list_lacks_entries(facts: &Facts, report: &mut Report) {
    let mut reported = Vec::new();
    for item in facts
        .topology
        .items
        .iter()
        .filter(|it| it.role.configures_machines())
    {
        for proxy in OwnProxy::all_in(&item.object)
            .into_iter()
            .filter(|it| !it.is_open())
        {
            let lacking = targets(facts)
                .into_iter()
                .filter(|(target, _)| !proxy.spares(target));
            let lacking = lacking.map(|(_, entry)| entry).unique().join(",");
            // One list is mostly copied into every file and template.
            if lacking.is_empty() || reported.contains(&lacking) {
                continue;
            }
            let is_ours = facts.desired.proxy.as_ref().is_some_and(|it| {
                let ours = Direct::join(&it.value.no_proxy).to_ascii_lowercase();
                proxy.no_proxy.iter().unique().join(",") == ours
            });
            let finding = if is_ours {
                let field = facts.origin(Input::Proxy, Source::Variable).field();
                let message =
                    format!("the list that the proxy was given at creation lacks {lacking}");
                report
                    .add(field, message)
                    .fix("Add that to networking.proxy.noProxy, which replaces all machines.")
            } else {
                let message = format!("NO_PROXY ({}) lacks {lacking}", item.title());
                report.add(Field::template(item, proxy.path), message)
            };
            finding.about(&lacking);
            if facts.context.basis == Basis::Objects {
                finding.fix(format!("Add {lacking} to it."));
            }
            reported.push(lacking);
        }
    }
}

/// Each with the entry that would spare it.
fn targets(facts: &Facts) -> Vec<(Target, String)> {
    let mut ranges: Vec<_> = facts.all_ranges().map(|it| it.value.network()).collect();
    ranges.extend(
        facts
            .all_nodes()
            .into_iter()
            .flat_map(|nodes| nodes.ranges()),
    );
    let mut targets: Vec<_> = ranges
        .iter()
        .map(|it| (Target::Addresses(it.span()), it.to_string()))
        .collect();
    let domain = facts
        .domain()
        .map(|domain| format!(".svc.{}", domain.value));
    for suffix in [".svc".to_owned()].into_iter().chain(domain) {
        targets.push((Target::Name(format!("webhook.example{suffix}")), suffix));
    }
    let known = facts
        .hosts()
        .map(|host| (host.value.to_string(), host.value));
    let expected = ExpectedEndpoint::from_topology(&facts.topology)
        .filter(|_| facts.own_host().is_none())
        .map(|endpoint| (endpoint.no_proxy_entry, endpoint.sample_host));
    for (entry, host) in known
        .chain(expected)
        .filter(|(_, host)| !host.is_loopback())
    {
        let target = match &host {
            Host::Ip(address) if EndpointPool::is_stand_in(*address) => continue,
            Host::Ip(address) => Target::Addresses((*address).into()),
            Host::Name(name) => Target::Name(name.to_string()),
        };
        targets.push((target, entry));
    }
    targets
}

pub(in crate::rules) fn proxy_does_not_arrive(facts: &Facts, report: &mut Report) {
    let Some(proxy) = &facts.desired.proxy else {
        return;
    };
    let has_control_plane_machines = facts.topology.item(Role::ControlPlaneMachine).is_some();
    for item in &facts.topology.items {
        let has_machines = item.role == Role::Bootstrap
            || (item.role == Role::ControlPlane && has_control_plane_machines);
        if !has_machines || item.is_stand_in() {
            continue;
        }
        let Some((why, fix)) = obstacle(facts, item, &proxy.value) else {
            continue;
        };
        let field = find_proxy_field(facts, proxy);
        let message = format!(
            "the proxy does not reach the machines of {} {}: {why}",
            item.kind(),
            item.name()
        );
        let finding = report
            .add(field, message)
            .about("proxy")
            .about(item.kind())
            .fix(fix);
        // This is the first of two steps from a template's own proxy to classnet's.
        let class = &facts.defaults().proxy;
        let follows_class = facts.is_running()
            && (&class.http, &class.https) == (&proxy.value.http, &proxy.value.https);
        if !proxy.origin.is_user() || follows_class {
            finding.severity = Severity::Warning;
        }
    }
}

/// Why, and the fix.
fn obstacle(facts: &Facts, item: &Item, proxy: &Proxy) -> Option<(String, &'static str)> {
    const BY_HAND: &str = "Give those machines the proxy in their template, with the list in the annotation classnet.dev/no-proxy.";
    let is_managed_pool =
        |other: &Item| other.group == item.group && MANAGED_POOL_KINDS.contains(&other.kind());
    if facts.topology.items.iter().any(is_managed_pool) {
        let fix = "Set the proxy in the managed service, such as AKS's httpProxyConfig.";
        return Some(("the cloud boots them without that template".into(), fix));
    }
    let Some(machines) = Machines::of(&item.object) else {
        return Some(("classnet cannot add files to that kind".into(), BY_HAND));
    };
    let drop_ins = machines.drop_ins(proxy);
    if drop_ins.is_empty() {
        return Some(("they run Windows".into(), BY_HAND));
    }
    let is_in_the_way = |file: &&serde_json::Value| {
        drop_ins
            .iter()
            .any(|ours| ours["path"] == file["path"] && ours["content"] != file["content"])
    };
    let in_the_way: Vec<_> = machines
        .files()
        .iter()
        .filter(is_in_the_way)
        .map(|it| text(&it["path"]))
        .collect();
    if !in_the_way.is_empty() {
        let why = format!("it has its own {}", list(in_the_way));
        return Some((
            why,
            "Remove that file, or the proxy that classnet was given. A running Cluster that was not created with the class's proxy \
             depends on the file: first give it the variable networking.proxy with the class's URLs.",
        ));
    }
    let runtime = facts
        .policy()
        .container_runtime
        .filter(|it| it.name != "containerd")?;
    (machines.runtime() == Some("containerd")).then(|| {
        let why = format!(
            "it goes to containerd, and the setting containerRuntime is {}",
            runtime.name
        );
        (
            why,
            "Name the runtime's socket in the template's nodeRegistration.criSocket.",
        )
    })
}
