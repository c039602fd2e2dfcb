//! Values that take effect only when a cluster is created.

mod control_plane;

use super::manager::mask::node_mask;
use super::{Check, Comparison, Facts, Field, Finding, Harm, Report, Rule, Severity, Update};
use crate::capi::{ApiEndpoint, Role};
use crate::net::Endpoint;
use crate::network::{Command, Input, Network, NetworkValue, Source, Sourced};
use crate::text::list;

pub(super) const CREATE_ONLY_CHANGED: Rule = Rule {
    name: "create-only-changed",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "A provisioned Cluster's range, DNS domain, node mask, endpoint, endpoint override or init phases change, whether through the Cluster, a template or a patch.",
    why: "Those take effect when the cluster is created. A later change is ignored, half applied, or wedges the control plane.",
    example: "pods: [10.244.0.0/16, fd00:244::/56]  # was [10.244.0.0/16]",
    fix: "Undo the change, or create a new Cluster. To go ahead anyway, waive this rule.",
    checks: &[
        Check::Cluster(differs_from_record),
        Check::Update(port_changes),
        Check::Update(own_endpoint_changes),
        Check::Update(spec_changes),
        Check::Update(what_runs_changes),
        Check::Update(control_plane::check_create_only_values),
        Check::Update(control_plane::check_dns_address),
    ],
};

/// Adds the finding, unless the report has one about the same new value.
fn changed(
    report: &mut Report,
    field: Field,
    input: Input,
    from: Option<NetworkValue>,
    to: Option<NetworkValue>,
) -> Option<&mut Finding> {
    let key = [input.noun().to_owned(), list(&to)];
    if report
        .findings
        .iter()
        .any(|finding| finding.identity() == (report.rule.name, &key))
    {
        return None;
    }
    let why = match input {
        Input::Phases(Command::Init) => "kubeadm init does not run again",
        Input::Endpoint => "the control plane refuses a new endpoint",
        _ => "it would not reach the machines and Services that exist",
    };
    let [noun, to] = &key;
    let from = list(from);
    let message =
        format!("the {noun} cannot change from {from} to {to} on a provisioned Cluster: {why}");
    Some(report.add(field, message).about(noun).about(to))
}

fn differs_from_record(facts: &Facts, report: &mut Report) {
    let Some(delivered) = facts.desired.record.known() else {
        return;
    };
    if !facts.is_running() {
        return;
    }
    let variable = &facts.desired.stated.variable;
    let fallback = facts.distro().fallback();
    for input in Network::INPUTS {
        let recorded = delivered.network.value(input);
        // An adopted Cluster may run with its template's ranges, and with its control plane's own.
        let is_intact = facts.runs.value(input) == recorded
            || facts.spec.value(input) == recorded
            || (recorded.is_none() && facts.runs.value(input) == fallback.value(input));
        let is_fallback = facts.runs.origin(input) == Some(Source::Fallback);
        let set = facts.runs.value(input).filter(|_| !is_fallback);
        if Network::IN_SPEC.contains(&input) && !is_intact && set != recorded {
            let field = facts.origin(input, Source::Cluster).field();
            let in_spec = facts
                .spec
                .value(input)
                .filter(|it| facts.view.is_some() && Some(it) != recorded.as_ref());
            changed(report, field, input, recorded.clone(), in_spec.or(set));
        }
        if variable.get(input).is_some() && variable.value(input) != recorded {
            let field = facts.origin(input, Source::Variable).field();
            let finding = changed(report, field, input, recorded, variable.value(input));
            if let (Some(finding), Some(_), Input::Phases(_)) = (finding, &facts.view, input) {
                finding.message = "the skipped add-ons are fixed when a Cluster is created".into();
                finding.fix(
                    "Undo the change, and turn the add-on off in the control plane's template.",
                );
            }
        }
    }
}

fn port_changes(update: &Update<'_>, report: &mut Report) {
    let to = update.new.topology.cluster.network.api_server_port;
    if let Some(from) = update.old.topology.cluster.network.api_server_port
        && to != Some(from)
    {
        let to = list(to);
        let message =
            format!("apiServerPort cannot change from {from} to {to} on a provisioned Cluster");
        report.add(Field::cluster("spec.clusterNetwork.apiServerPort"), message);
    }
}

/// Cluster API copies the provider's endpoint to a Cluster that has none, and never again.
fn own_endpoint_changes(update: &Update<'_>, report: &mut Report) {
    let [old_spec, new_spec] = [update.old, update.new].map(|it| it.context.own_endpoint.parsed());
    let [old_template, new_template] = [update.old, update.new].map(|facts| {
        ApiEndpoint::of_template(&facts.topology.item(Role::Infrastructure)?.object).parsed()
    });
    let Some(from) = old_spec.or(old_template.clone()) else {
        return;
    };
    let moves = |to: &Endpoint| {
        to.host != from.host || (from.port.is_some() && to.port.is_some() && to.port != from.port)
    };
    let (source, to) = match (new_spec, new_template) {
        (Some(to), _) if moves(&to) => (Source::Cluster, to),
        (_, Some(to)) if moves(&to) && Some(&to) != old_template.as_ref() => (Source::Template, to),
        _ => return,
    };
    let message = format!(
        "the Cluster's endpoint cannot change from {from} to {to} on a provisioned Cluster: \
         nothing reissues its certificates or kubeconfigs"
    );
    let field = update.new.origin(Input::OwnEndpoint, source).field();
    let finding = report
        .add(field, message)
        .about(Input::OwnEndpoint.noun())
        .about(&to);
    finding.is_unsure = source == Source::Template && update.comparison != Comparison::Exact;
}

fn spec_changes(Update { old, new, .. }: &Update<'_>, report: &mut Report) {
    for input in Network::IN_SPEC {
        let from = old.spec.value(input);
        let to = new.spec.value(input);
        let recorded = new
            .desired
            .record
            .known()
            .and_then(|it| it.network.value(input));
        // `migrate` corrects the field to what the template made kubeadm use.
        let is_correction = match (&to, &old.view) {
            (Some(_), _) => to == recorded || to == old.runs.value(input),
            // What never arrived may go.
            (None, Some(_)) => {
                old.runs.value(input) == new.runs.value(input) && old.runs.value(input) != from
            }
            (None, None) => false,
        };
        if from.is_some() && from != to && !is_correction {
            changed(
                report,
                new.origin(input, Source::Cluster).field(),
                input,
                from,
                to,
            );
        }
    }
}

fn what_runs_changes(update: &Update<'_>, report: &mut Report) {
    let Update {
        old,
        new,
        comparison,
        ..
    } = update;
    if *comparison == Comparison::Impossible {
        return;
    }
    for input in Network::INPUTS {
        // A table says what ran before a field was filled in, so that edit is judged here too.
        let is_filled_in = old.spec.value(input).is_none() && old.view.is_some();
        let is_edit_of_spec = old.spec.value(input) != new.spec.value(input) && !is_filled_in;
        // These control planes follow their template in both.
        let may_change = new.view.is_some() && matches!(input, Input::Endpoint | Input::Phases(_));
        if is_edit_of_spec
            || may_change
            || old.has_problem(input)
            || new.has_problem(input)
            || update.restores(input)
        {
            continue;
        }
        let from = in_force(old, input);
        let to = in_force(new, input);
        // A mask counts only while there are blocks to cut, and other rules speak of the pod range.
        let lacks_mask = matches!(input, Input::NodeMask(_)) && (from.is_none() || to.is_none());
        if lacks_mask || from.as_ref().map(|it| &it.value) == to.as_ref().map(|it| &it.value) {
            continue;
        }
        let origins = [&to, &from].into_iter().flatten().map(|value| value.origin);
        let origin = origins.clone().find(|origin| *origin != Source::Fallback);
        let is_in_templates = origins
            .into_iter()
            .all(|origin| matches!(origin, Source::Template | Source::Fallback));
        let field = new
            .origin(input, origin.unwrap_or(Source::Template))
            .field();
        let from = from.map(|it| it.value);
        if let Some(finding) = changed(report, field, input, from, to.map(|it| it.value)) {
            if is_in_templates {
                finding.fix(
                    "Undo the change, or make it only for new Clusters: in a new class, if they have one. \
                     To go ahead anyway, waive this rule.",
                );
            }
            finding.is_unsure = is_in_templates && *comparison == Comparison::Partial;
        }
    }
}

/// The value that the cluster runs. For a mask, that is whichever flag or default the controller manager goes by.
fn in_force(facts: &Facts, input: Input) -> Option<Sourced<NetworkValue>> {
    let Input::NodeMask(family) = input else {
        return facts.runs.get(input);
    };
    facts
        .ranges(Input::Pods)
        .find(|range| range.value.family() == family)?;
    let mask = node_mask(facts, facts.manager()?, family)?;
    Some(
        mask.origin
            .source
            .gives(NetworkValue::Mask(mask.value.try_into().ok()?)),
    )
}

pub(super) const CREATE_ONLY_KEPT: Rule = Rule {
    name: "create-only-kept",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A create-only value is removed from a variable of a provisioned Cluster.",
    why: "The Cluster keeps the value, from its record. It does not go back to the class's default.",
    example: "skipPhases: {}  # was {init: [addon/kube-proxy]}",
    fix: "Put the value back, so that the file says what runs.",
    checks: &[Check::Update(value_is_removed)],
};

fn value_is_removed(Update { old, new, .. }: &Update<'_>, report: &mut Report) {
    let Some(delivered) = new.desired.record.known() else {
        return;
    };
    for input in Network::INPUTS {
        if let Some(removed) = old.cite(&old.desired.stated.variable, input)
            && new.desired.stated.variable.get(input).is_none()
            && delivered.network.value(input).as_ref() == Some(&removed.value)
        {
            let message = format!("{removed} is gone from the variable, but the Cluster keeps it");
            report.add(removed.field(), message).cites(&removed);
        }
    }
}

pub(super) const NETWORK_FILLED_IN: Rule = Rule {
    name: "network-filled-in",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A running Cluster without a record gets a `spec.clusterNetwork` field that it lacked.",
    why: "That is right if it is the value that the cluster was built with, and classnet cannot know that it is.",
    example: "clusterNetwork: {pods: {cidrBlocks: [10.64.0.0/16]}}  # added to a running Cluster",
    fix: "Compare it with the ConfigMap kube-system/kubeadm-config in the workload cluster.",
    checks: &[Check::Update(field_is_added)],
};

fn field_is_added(Update { old, new, .. }: &Update<'_>, report: &mut Report) {
    if old.desired.record.known().is_some() || old.view.is_some() {
        return;
    }
    for input in Network::IN_SPEC {
        if let Some(filled) = new.cite(&new.desired.stated.spec, input)
            && old.spec.get(input).is_none()
        {
            let message = format!("{filled} is new on a running Cluster");
            report.add(filled.field(), message).cites(&filled);
        }
    }
}
