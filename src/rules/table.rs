//! The limits of the control planes that a table describes.

use std::net::IpAddr;

use super::{Check, Comparison, Facts, Field, Harm, Report, Rule, Severity, Update};
use crate::capi::{Item, Role};
use crate::distro::table::{About, Breach, Limits, View};
use crate::distro::{Distro, Effect, talos};
use crate::json::Difference;
use crate::network::{Input, NetworkValue};

pub(super) const RULES: &[Rule] = &[
    CONTROL_PLANE_LIMIT,
    CONTROL_PLANE_DOUBT,
    DNS_ADDRESS,
    CHANGE_CAVEAT,
];

/// The field at a place in a control plane's template, or all of its settings.
pub(super) fn field_at(item: &Item, place: Option<&str>) -> Field {
    let mut path = String::from("spec.template.spec");
    for key in place.unwrap_or_default().split('/').skip(1) {
        path += &match key.parse::<usize>() {
            Ok(index) => format!("[{index}]"),
            Err(_) => format!(".{key}"),
        };
    }
    Field::template(item, path)
}

const CONTROL_PLANE_LIMIT: Rule = Rule {
    name: "control-plane-limit",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The network breaks a limit of its own control plane or managed service.",
    why: "Most providers check none of these, so the failure shows only on a booted machine or in the cloud's own log.",
    example: "services: [100.64.0.0/16]  # on EKS, which takes only private ranges",
    fix: "Keep to the limit that the message names.",
    checks: &[Check::Table(|facts, view, report| {
        report_breaches(facts, view, true, report)
    })],
};

const CONTROL_PLANE_DOUBT: Rule = Rule {
    name: "control-plane-doubt",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A setting of the control plane has no effect, or only a part of the one that it seems to have.",
    why: "The provider accepts it, and the cluster runs otherwise than its files say.",
    example: "disableComponents: [kube-proxy]  # k3s runs it all the same",
    fix: "Set it in the way that the message names.",
    checks: &[
        Check::Table(|facts, view, report| report_breaches(facts, view, false, report)),
        Check::Neighbours(check_talos_workers),
    ],
};

/// A Talos worker takes its DNS address, its domain and its routes from its own configuration.
fn check_talos_workers(facts: &Facts, report: &mut Report) {
    if facts
        .topology
        .item(Role::ControlPlane)
        .is_some_and(Item::is_stand_in)
    {
        return;
    }
    for item in &facts.topology.items {
        for (input, value) in talos::read_worker_values(item, &facts.spec) {
            if let Some(expected) = facts.cite(&facts.runs, input)
                && expected.value != value
            {
                let message = format!(
                    "the workers' configuration has {} {value} ({}), but the cluster has {expected}",
                    input.noun(),
                    item.title()
                );
                report
                    .add(field_at(item, None), message)
                    .cites(&expected)
                    .about(value)
                    .fix("Give the control plane and the workers the same value, best in spec.clusterNetwork alone.");
            }
        }
    }
}

fn report_breaches(facts: &Facts, view: &View, is_sure: bool, report: &mut Report) {
    let mut limits = Limits {
        view,
        topology: &facts.topology,
        spec: &facts.spec,
        runs: &facts.runs,
        breaches: Vec::new(),
    };
    (view.table.limits)(&mut limits);
    for breach in limits.breaches.iter().filter(|it| it.is_sure == is_sure) {
        report_breach(facts, breach, report);
    }
}

fn report_breach(facts: &Facts, breach: &Breach, report: &mut Report) -> Option<()> {
    let Breach {
        about, why, fix, ..
    } = breach;
    let value = match about {
        About::Range(input, range) => facts
            .origin(*input, range.origin)
            .cite(NetworkValue::Ranges(vec![range.value])),
        About::Spec(input) => facts.cite(&facts.spec, *input)?,
        About::Value(input) => facts.cite(&facts.runs, *input)?,
        About::Field(place) => {
            let item = facts.topology.item(Role::ControlPlane)?;
            let name = place.rsplit('/').next()?;
            let message = format!("{name} ({}) {why}", item.title());
            report
                .add(field_at(item, Some(place)), message)
                .about(place)
                .about(why)
                .fix(fix);
            return Some(());
        }
    };
    report
        .add(value.field(), format!("{value} {why}"))
        .cites(&value)
        .about(why)
        .fix(fix);
    Some(())
}

const DNS_ADDRESS: Rule = Rule {
    name: "dns-address",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "A control plane's template gives the cluster DNS an address outside the service range.",
    why: "The DNS Service cannot be created with it, and every pod is told to ask there.",
    example: "clusterDNS: 10.43.0.10  # services is 10.96.0.0/12",
    fix: "Remove it, and the tenth address of the service range is used.",
    checks: &[Check::Table(dns_outside_services)],
};

fn dns_outside_services(facts: &Facts, view: &View, report: &mut Report) {
    let dns = view.layout.dns.as_ref().filter(|dns| !dns.may_be_elsewhere);
    let services = facts.cite(&facts.runs, Input::Services);
    let (Some(dns), Some(services), Some(item)) =
        (dns, services, facts.topology.item(Role::ControlPlane))
    else {
        return;
    };
    let ranges = facts.runs.ranges(Input::Services);
    let is_service = |address: IpAddr| ranges.iter().any(|it| it.span().contains(address.into()));
    for text in view.texts(Some(&dns.place)) {
        if !text.trim().parse().is_ok_and(is_service) {
            let message = format!(
                "DNS address {text} ({}) is not in the {services}",
                item.title()
            );
            report
                .add(field_at(item, Some(&dns.place)), message)
                .about(text)
                .cites(&services);
        }
    }
}

const CHANGE_CAVEAT: Rule = Rule {
    name: "change-caveat",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "An edit replaces no machine, but does less or more to the running cluster than it seems to.",
    why: "k0s gives a new certificate name only to new machines. Kamaji uninstalls an add-on that leaves its template.",
    example: "certSANs: [api.example.com]  # added to a running k0s Cluster",
    fix: "Nothing, if you mean it. On k0s, a rollout brings it to every machine.",
    checks: &[Check::Update(changes_with_caveats)],
};

fn changes_with_caveats(update: &Update<'_>, report: &mut Report) {
    for (field, change, effect) in changes(update) {
        let table = update
            .new
            .distro()
            .table()
            .filter(|_| effect != Effect::Refused);
        if let Some(caveat) = table.and_then(|table| table.caveat(&change.field)) {
            report
                .add(field, format!("the change of {} {caveat}", change.field))
                .about(&change.field)
                .about(&change.new);
        }
    }
}

/// The check of `update-refused` for these control planes.
pub(super) fn change_is_refused(update: &Update<'_>, report: &mut Report) {
    for (field, change, effect) in changes(update) {
        if effect == Effect::Refused {
            let message = format!(
                "the running control plane would refuse another {}",
                change.field
            );
            let finding = report
                .add(field, message)
                .about(&change.field)
                .fix("Keep the field as it is.");
            finding.is_unsure = update.comparison == Comparison::Partial;
        }
    }
}

fn changes(update: &Update<'_>) -> Vec<(Field, Difference, Effect)> {
    let (Some(_), Some(view), Some(item)) = (
        &update.old.view,
        &update.new.view,
        update.new.topology.item(Role::ControlPlane),
    ) else {
        return Vec::new();
    };
    if update.comparison == Comparison::Impossible {
        return Vec::new();
    }
    let found = view.table.changes(
        update.old.topology.control_plane(),
        &item.object,
        update.new.topology.capi,
    );
    let with_field = |(change, effect): (Difference, Effect)| {
        (
            Field::template(item, format!("spec.template.{}", change.field)),
            change,
            effect,
        )
    };
    found.into_iter().map(with_field).collect()
}
