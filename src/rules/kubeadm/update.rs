//! The changes to kubeadm templates that Cluster API refuses of a running Cluster.

use std::collections::BTreeMap;

use super::Template;
use crate::capi::Capi;
use crate::distro::kubeadm::{Section, Spec, coredns, is_emptied};
use crate::distro::{self, Effect};
use crate::json::Difference;
use crate::network::Input;
use crate::rules::{Comparison, Field, Report, Update};

pub(in crate::rules) fn templates_are_refused(update: &Update<'_>, report: &mut Report) {
    if update.comparison == Comparison::Impossible {
        return;
    }
    let mut earlier = BTreeMap::new();
    for template in update.old.templates() {
        earlier.insert(&template.item.group, &template.item.object);
    }
    for template in update.new.templates() {
        let Some(old) = earlier.get(&template.item.group) else {
            continue;
        };
        let new = &template.item.object;
        for (change, effect) in distro::of(new).changes(old, new, update.new.topology.capi) {
            let is_restored =
                change.field == Spec::ENDPOINT.join(".") && update.restores(Input::Endpoint);
            if effect == Effect::Refused && !is_restored {
                report_refusal(update, template, &change, report);
            } else if let Some(release) =
                coredns::find_unverified_upgrade(&change, update.new.topology.capi)
                && new["spec"]["template"]["metadata"]["annotations"][coredns::SKIP_ANNOTATION]
                    .is_null()
            {
                let message = format!(
                    "no Cluster API that this classnet knows can migrate CoreDNS {release}"
                );
                let finding = report.add(template.field(&[&change.field]), message);
                finding.fix("Check that your Cluster API's release notes list that version.");
                finding.is_unsure = true;
            }
        }
    }
}

/// Up to v1.10 a control plane refuses a version whose kubeadm pulls from the frozen k8s.gcr.io.
pub(in crate::rules) fn upgrade_needs_registry(update: &Update<'_>, report: &mut Report) {
    let (Some(before), Some(after)) = (update.old.control_plane(), update.new.control_plane())
    else {
        return;
    };
    let Some(version) = &after.item.version else {
        return;
    };
    let first_good_patch = match version.minor().0 {
        22 => 17,
        23 => 15,
        24 => 9,
        _ => return,
    };
    let is_checked = update.new.context.is_command && update.new.topology.capi == Capi::OLDEST;
    let has_own_registry = after
        .spec
        .text(&[Section::CLUSTER, "imageRepository"])
        .is_some();
    let changes = before.item.version != after.item.version;
    if is_checked && changes && !has_own_registry && version.0.patch < first_good_patch {
        let message = format!(
            "the control plane would refuse {version}, whose kubeadm pulls from k8s.gcr.io"
        );
        let finding = report.add(Field::cluster("spec.topology.version"), message);
        finding.is_unsure = update.comparison != Comparison::Exact;
        finding.about(version).fix(format!(
            "Upgrade to v{}.{first_good_patch} or later, or set imageRepository.",
            version.minor()
        ));
    }
}

fn report_refusal(
    update: &Update<'_>,
    template: Template<'_>,
    change: &Difference,
    report: &mut Report,
) {
    let field = match change.field.strip_prefix("spec.") {
        Some(beside) => Field::template(template.item, format!("spec.template.spec.{beside}")),
        None => template.field(&[&change.field]),
    };
    let finding = report.add(field, describe(change));
    finding.is_unsure = update.comparison == Comparison::Partial;
    if let Some(obstacle) = coredns::obstacle(change, update.new.topology.capi) {
        finding.message = format!("{}: {obstacle}", finding.message);
        finding.fix(format!(
            "Keep the version, or manage CoreDNS yourself and annotate the control plane with {}.",
            coredns::SKIP_ANNOTATION
        ));
    } else if is_emptied(change) {
        finding.message = format!(
            "{} would lose its last field, and the API server refuses the null that is left",
            change.field
        );
        finding.fix("Keep a field in it. Or, in a v1beta2 template, leave it out altogether.");
    } else {
        return;
    }
    // These two depend on what others wrote to the running object, which the server does not read.
    finding.is_unsure |= !update.new.context.is_command;
}

fn describe(Difference { field, old, new }: &Difference) -> String {
    let what = if new.is_null() {
        "to lose".into()
    } else {
        format!("{new} for")
    };
    let was = if old.is_null() {
        "unset".into()
    } else {
        old.to_string()
    };
    format!("the running control plane would refuse {what} {field}, which is {was}")
}
