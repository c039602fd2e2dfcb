//! The check of `value-not-delivered` for control planes other than kubeadm's.

use super::{Basis, Cited, Facts, Finding, Report, Severity};
use crate::capi::{Item, Role};
use crate::distro::kubeadm::Addon;
use crate::distro::table::{Blocks, Override};
use crate::net::IpFamily;
use crate::network::{
    Command, Input, Network, NetworkValue, Phase, Preset, Source, Stated, resolve,
};
use crate::text::list;

/// A control plane, and what the Cluster and its class want of it.
struct Judge<'a> {
    facts: &'a Facts,
    item: &'a Item,
    report: &'a mut Report,
}

pub(super) fn values_do_not_arrive(facts: &Facts, report: &mut Report) {
    let item = facts.topology.item(Role::ControlPlane);
    let is_unread = |item: &Item| item.is_stand_in() && facts.distro().table().is_some();
    let Some(item) = item.filter(|it| facts.control_plane().is_none() && !is_unread(it)) else {
        return;
    };
    let mut judge = Judge {
        facts,
        item,
        report,
    };
    let desired = &facts.desired;
    let mut wanted = facts
        .spec
        .clone()
        .or(desired.stated.variable.clone())
        .or(desired.network.clone());
    if !facts.is_running() && facts.context.basis == Basis::Class {
        wanted = judge.add_class_defaults(wanted);
    }
    for input in Network::INPUTS
        .into_iter()
        .filter(|it| !facts.has_problem(*it))
    {
        judge.value(&wanted, input);
    }
    judge.cert_sans();
    judge.join_phases();
}

impl Judge<'_> {
    /// A new Cluster is given no default that its control plane would ignore, so those are in no record.
    fn add_class_defaults(&mut self, mut wanted: Network) -> Network {
        let facts = self.facts;
        let anything = Preset {
            takes_masks: true,
            ..Preset::default()
        };
        let stated = Stated {
            family: facts.runs.family(Input::Pods),
            ..Stated::default()
        };
        let mut defaults = resolve(
            &stated,
            &anything,
            facts.defaults(),
            &facts.topology.cluster,
            &[],
        );
        for (input, pool) in defaults
            .pools
            .iter()
            .filter(|(input, _)| wanted.get(*input).is_none())
        {
            if facts
                .view
                .as_ref()
                .is_some_and(|view| !view.layout.takes(*input))
            {
                self.lose(
                    facts
                        .origin(*input, Source::Pool)
                        .cite(format!("from {pool}")),
                    None,
                );
            }
        }
        for input in Network::INPUTS {
            let yields_to_template = facts.runs.origin(input) == Some(Source::Template)
                && !matches!(input, Input::Phases(_));
            if defaults.network.origin(input) != Some(Source::Class) || yields_to_template {
                defaults.network.clear(input);
            }
        }
        let is_from_class = |input| wanted.origin(input).is_none_or(|it| it > Source::Template);
        let is_ipv4_only = facts
            .view
            .as_ref()
            .is_some_and(|view| view.layout.is_ipv4_only);
        if let Some(family) = facts
            .defaults()
            .ip_family
            .filter(|it| *it != IpFamily::IPv4)
            && is_ipv4_only
            && facts.desired.stated.family.is_none()
            && Network::RANGES.into_iter().all(is_from_class)
        {
            self.lose(
                facts.origin(Input::IpFamily, Source::Class).cite(family),
                None,
            );
        }
        if is_from_class(Input::Phases(Command::Init)) {
            wanted.init_phases = None;
        }
        wanted.or(defaults.network)
    }

    fn value(&mut self, wanted: &Network, input: Input) {
        let facts = self.facts;
        let Some(wanted) = facts
            .cite(wanted, input)
            .filter(|it| it.origin.source != Source::Template)
        else {
            return;
        };
        let runs = facts.runs.value(input);
        if let NetworkValue::Phases(phases) = &wanted.value {
            let lost: Vec<_> = phases.iter().filter(|phase| !self.skips(phase)).collect();
            if !lost.is_empty() {
                self.lose(wanted.origin.cite(list(lost)), None);
            }
        } else if runs.as_ref() != Some(&wanted.value) {
            let is_in_spec = wanted.origin.source == Source::Cluster;
            let view = facts.view.as_ref();
            let uses_cloud_addresses = view.is_some_and(|it| {
                it.layout.pods.from_spec == Blocks::None && it.layout.manager_flags.is_none()
            });
            let is_asked_by_family =
                facts.desired.stated.family.is_some() && Network::RANGES.contains(&input);
            let exact_fix = self.exact_fix(&wanted.value, runs.as_ref());
            // The host of an override may be classnet's own patch, with only the port lost.
            let instead = facts
                .cite(&facts.runs, input)
                .filter(|_| input != Input::Endpoint || exact_fix.is_none());
            let finding = self.lose(wanted, instead);
            if let Some(fix) = exact_fix {
                finding.fix(fix);
                if is_asked_by_family {
                    (finding.severity, finding.nature) = (Severity::Error, Severity::Error);
                }
            }
            // Providers' own examples have one, and a network plugin that replaces the cloud's may read it.
            if input == Input::Pods && is_in_spec && uses_cloud_addresses {
                soften(finding);
            }
        }
    }

    /// For a value of which a part arrives.
    fn exact_fix(&self, wanted: &NetworkValue, runs: Option<&NetworkValue>) -> Option<String> {
        match (wanted, runs?, &self.facts.view.as_ref()?.layout.endpoint) {
            (NetworkValue::Ranges(wanted), NetworkValue::Ranges(runs), _)
                if wanted.starts_with(runs) =>
            {
                Some(format!(
                    "Keep only {}. If your provider takes every block, waive this rule.",
                    list(runs)
                ))
            }
            (
                NetworkValue::Endpoint(wanted),
                NetworkValue::Endpoint(runs),
                Override::Host { ports, .. },
            ) if wanted.host == runs.host => Some(format!(
                "Leave the port out. Nodes dial the control plane's own: {}.",
                list(ports)
            )),
            _ => None,
        }
    }

    fn skips(&self, phase: &Phase) -> bool {
        let skipped = self.facts.runs.init_phases.iter().flat_map(|it| &it.value);
        let mut addons = Addon::ALL
            .into_iter()
            .filter(|addon| phase.includes(addon.phase))
            .peekable();
        addons.peek().is_some()
            && addons.all(|addon| skipped.clone().any(|it| it.as_str() == addon.phase))
    }

    fn cert_sans(&mut self) {
        let facts = self.facts;
        for source in [Source::Variable, Source::Class] {
            let sans = facts
                .desired
                .cert_sans
                .iter()
                .filter(|san| san.origin == source);
            let lost: Vec<_> = sans
                .map(|san| san.value.as_str())
                .filter(|it| !facts.delivers_san(it))
                .collect();
            if !lost.is_empty() {
                self.lose(facts.origin(Input::CertSans, source).cite(list(lost)), None);
            }
        }
    }

    fn join_phases(&mut self) {
        let facts = self.facts;
        for (index, item) in facts.topology.items.iter().enumerate() {
            let phases = facts.desired.phases(Command::Join, index);
            if item.role.configures_machines() && !phases.value.is_empty() && !facts.has_kubeadm() {
                let origin = facts
                    .origin(Input::Phases(Command::Join), phases.origin)
                    .for_item(Some(index));
                self.lose(origin.cite(list(phases.value)), None);
            }
        }
    }

    fn lose(
        &mut self,
        wanted: Cited<'_, impl std::fmt::Display>,
        runs: Option<Cited<'_, NetworkValue>>,
    ) -> &mut Finding {
        let name = match self.facts.distro().table() {
            Some(table) => table.name,
            None => self.item.kind().trim_end_matches("Template"),
        };
        let instead = runs
            .map(|it| format!(", which runs {it}"))
            .unwrap_or_default();
        let fix = self.fix(wanted.origin.input, name);
        let finding = self.report.add(
            wanted.field(),
            format!("{wanted} does not reach {name}{instead}"),
        );
        finding.cites(&wanted).fix(fix);
        if !wanted.origin.source.is_user() {
            soften(finding);
        }
        finding
    }

    fn fix(&self, input: Input, name: &str) -> String {
        let facts = self.facts;
        let Some(view) = &facts.view else {
            return "Remove it, and use that provider's own field.".into();
        };
        let has_place = view.layout.takes(input) || input == Input::Phases(Command::Init);
        let is_patched = facts.desired.record.is_for(self.item.kind());
        let is_limited_mask =
            view.layout.patches_first_range_only && matches!(input, Input::NodeMask(_));
        if !has_place && input == Input::DnsDomain && view.layout.place(input).is_some() {
            let field = facts.origin(input, Source::Template).field();
            format!("Remove it, or set the same value in {field}.")
        } else if has_place && is_limited_mask && !facts.is_running() {
            let field = facts.origin(input, Source::Template).field();
            format!(
                "{name} gets only the first pod range's mask. Remove it, or add its flag to {field}."
            )
        } else if !has_place {
            format!("Remove it: {name} has no place for it.")
        } else if facts.context.basis == Basis::Objects {
            let field = facts.origin(input, Source::Template).field();
            match facts.runs.origin(input) {
                Some(Source::Template) => format!(
                    "Make it agree with {field}. If the Cluster runs, change the Cluster and not that."
                ),
                _ => format!(
                    "Remove it from the Cluster. To give a new Cluster the value, add it as {field}."
                ),
            }
        } else if facts.context.standalone {
            "Set it in the template, or run classnet with API access.".into()
        } else if facts.is_running() && is_patched && input != Input::CertSans {
            "It is fixed at creation. Undo the change.".into()
        } else if !facts.is_running() || is_patched {
            format!(
                "Ask only for what {name} takes, which `classnet support` lists, and let no template or patch set another value."
            )
        } else if input == Input::CertSans {
            "The Cluster is older than this delivery. `classnet adopt --allow-rollout` gives it the names.".into()
        } else {
            "The Cluster was created without it, and cannot take it now. Remove it where you wrote it, and run `classnet adopt`.".into()
        }
    }
}

fn soften(finding: &mut Finding) {
    finding.severity = Severity::Warning;
    finding.nature = Severity::Warning;
}
