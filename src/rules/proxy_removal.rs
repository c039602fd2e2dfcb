//! A template's own proxy that is removed in favour of the class's settings, which a running Cluster does not take.

use std::collections::BTreeMap;

use super::{Check, Facts, Field, Harm, Report, Rule, Severity, Update};
use crate::capi::Item;
use crate::distro::Machines;
use crate::neighbours::OwnProxy;

pub(super) const PROXY_REMOVED: Rule = Rule {
    name: "proxy-removed",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "A template loses its own proxy while the class has the setting `proxy.http` or `proxy.https`, and a running Cluster does not take that setting. It is a warning where the files do not show the Cluster's network record.",
    why: "The class's proxy reaches only Clusters that were created with it. The new machines of any other, such as an adopted one, would have no proxy.",
    example: "a class that drops its http-proxy.conf after `classnet adopt`",
    fix: "First give each running Cluster the variable networking.proxy with the class's URLs. Then remove the proxy from the templates.",
    checks: &[Check::Update(check_proxy_removal)],
};

fn check_proxy_removal(Update { old, new, .. }: &Update<'_>, report: &mut Report) {
    if !new.defaults().proxy.is_set() || new.desired.stated.proxy.is_some() {
        return;
    }
    // A file without a UID was given the record that a new Cluster would get.
    let has_class_proxy = new.desired.proxy.is_some();
    if has_class_proxy && !old.topology.cluster.uid.is_empty() {
        return;
    }
    let earlier = old
        .topology
        .items
        .iter()
        .filter(|item| item.role.configures_machines());
    let earlier: BTreeMap<_, _> = earlier
        .map(|item| ((item.role, &item.group), item))
        .collect();
    let loses_proxy = |item: &&Item| {
        let before = earlier.get(&(item.role, &item.group));
        before.is_some_and(|before| count_own_proxies(new, item) < count_own_proxies(old, before))
    };
    let Some(item) = new
        .topology
        .items
        .iter()
        .filter(|item| !item.is_stand_in())
        .find(loses_proxy)
    else {
        return;
    };
    let consequence = match has_class_proxy {
        true => {
            "unless the Cluster was created with the class's proxy, which its file does not show, its new machines have none"
        }
        false => {
            "the Cluster was not created with the class's proxy, so its new machines would have none"
        }
    };
    let message = format!("{} loses its own proxy, and {consequence}", item.title());
    let finding = report.add(Field::template(item, "spec.template.spec"), message);
    finding.about("proxy").is_unsure = has_class_proxy;
}

/// The number of files, command lists and environments of `item` that set a proxy, without classnet's drop-ins.
fn count_own_proxies(facts: &Facts, item: &Item) -> usize {
    let drop_in_count = Machines::of(&item.object)
        .zip(facts.desired.proxy.as_ref())
        .map_or(0, |(machines, proxy)| {
            let is_present = |drop_in: &&serde_json::Value| {
                machines.files().iter().any(|file| {
                    file["path"] == drop_in["path"] && file["content"] == drop_in["content"]
                })
            };
            machines
                .drop_ins(&proxy.value)
                .iter()
                .filter(is_present)
                .count()
        });
    OwnProxy::all_in(&item.object)
        .len()
        .saturating_sub(drop_in_count)
}
