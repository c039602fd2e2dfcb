//! Create-only values in the own fields of a control plane that a table describes.

use crate::capi::{Item, Role};
use crate::distro::table::{DnsForm, View};
use crate::network::Input;
use crate::rules::table::field_at;
use crate::rules::{Comparison, Report, Severity, Update};

/// Returns the old and the new view with the new template, if both sides can be compared.
fn find_views<'a>(update: &Update<'a>) -> Option<(&'a View, &'a View, &'a Item)> {
    let (old, new) = (update.old.view.as_ref()?, update.new.view.as_ref()?);
    let item = update.new.topology.item(Role::ControlPlane)?;
    let is_comparable =
        update.comparison != Comparison::Impossible && old.table.name == new.table.name;
    is_comparable.then_some((old, new, item))
}

pub(super) fn check_create_only_values(update: &Update<'_>, report: &mut Report) {
    let Some((old_view, new_view, item)) = find_views(update) else {
        return;
    };
    let old_values = (old_view.table.read_create_only_values)(old_view);
    for new in (new_view.table.read_create_only_values)(new_view) {
        let old = old_values.iter().find(|old| old.name == new.name);
        let Some(old) = old.filter(|old| old.value != new.value) else {
            continue;
        };
        if let (None, Some(host)) | (Some(host), None) = (&old.value, &new.value)
            && is_current_host(update, host)
        {
            continue;
        }
        let [from, to] =
            [old, &new].map(|side| side.value.as_deref().unwrap_or("the assigned value"));
        let (subject, reason) = match new.is_endpoint {
            true => (
                "endpoint's ",
                "the endpoint moves, and nodes and kubeconfigs keep the old one",
            ),
            false => ("", "the provider applies it only at creation"),
        };
        let message = format!(
            "the {subject}{} cannot change from {from} to {to} on a provisioned Cluster: {reason}",
            new.name
        );
        let finding = report
            .add(field_at(item, Some(&new.pointer)), message)
            .about(new.name)
            .about(to);
        finding.is_unsure = update.comparison == Comparison::Partial;
        // The edit may only spell out the value that was assigned.
        let has_other_host =
            new.is_endpoint && new.value.is_some() && update.old.own_host().is_some();
        if (old.value.is_none() || new.value.is_none()) && !has_other_host {
            (finding.severity, finding.nature) = (Severity::Warning, Severity::Warning);
        }
    }
}

/// Whether nodes or Cluster API connect to `host` before the update.
fn is_current_host(update: &Update<'_>, host: &str) -> bool {
    let recorded = update.old.desired.network.endpoint.iter();
    let recorded = recorded.map(|endpoint| endpoint.value.host.clone());
    let mut hosts = recorded.chain(update.old.own_host().map(|own| own.value));
    hosts.any(|current| current.to_string() == host)
}

/// RKE2 and k3s reject a joining server with another DNS address, and Azure keeps the one that it has.
pub(super) fn check_dns_address(update: &Update<'_>, report: &mut Report) {
    let Some((_, view, item)) = find_views(update) else {
        return;
    };
    let [old, new] = [update.old, update.new];
    if let Some(dns) = view
        .layout
        .dns
        .as_ref()
        .filter(|dns| dns.form == DnsForm::Text)
        && old.runs.value(Input::Services) == new.runs.value(Input::Services)
        && let (Some(from), Some(to)) = (old.dns_address(), new.dns_address())
        && from != to
    {
        let message = format!(
            "the DNS address cannot change from {from} to {to} on a provisioned Cluster: \
             the DNS Service keeps its address"
        );
        let finding = report.add(field_at(item, Some(&dns.place)), message);
        finding.about("DNS address").about(to).is_unsure = update.comparison == Comparison::Partial;
    }
}
