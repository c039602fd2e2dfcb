//! The record, and the updates that Cluster API refuses once a Cluster is provisioned.

use super::create_only::{CREATE_ONLY_CHANGED, CREATE_ONLY_KEPT, NETWORK_FILLED_IN};
use super::kubeadm::update::{templates_are_refused, upgrade_needs_registry};
use super::proxy_removal::PROXY_REMOVED;
use super::{Basis, Check, Facts, Field, Harm, Report, Rule, Severity, Stage};
use crate::capi::RECORD_ANNOTATION;
use crate::network::{Input, Network, Record, Source, Unreadable};
use crate::text::list;

pub(super) const RULES: &[Rule] = &[
    CREATE_ONLY_CHANGED,
    CREATE_ONLY_KEPT,
    NETWORK_FILLED_IN,
    RECORD_CHANGED,
    RECORD_ADDED,
    RECORD_MISSING,
    UPDATE_REFUSED,
    PROXY_REMOVED,
];

/// A change to a provisioned Cluster.
pub struct Update<'a> {
    pub old: &'a Facts,
    pub new: &'a Facts,
    pub comparison: Comparison,
    /// If the record or a published value changes, the groups of machines whose templates differ afterwards.
    pub changed_templates: &'a [String],
    /// The class gains classnet's entry.
    pub attaches: bool,
}

/// How far the templates before and after a change can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    Exact,
    /// A template was not read, or a patch did not run.
    Partial,
    /// On one side Cluster API gets no templates at all, because classnet cannot patch.
    Impossible,
}

impl Update<'_> {
    /// Whether classnet's entry comes back and gives the value that the record says was delivered.
    ///
    /// The control plane has refused to lose that value in between, so it still has it.
    pub(super) fn restores(&self, input: Input) -> bool {
        let recorded = self
            .new
            .desired
            .record
            .known()
            .and_then(|it| it.network.value(input));
        self.attaches && recorded.is_some() && recorded == self.new.runs.value(input)
    }
}

pub const RECORD_CHANGED: Rule = Rule {
    name: "record-changed",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "The record of a provisioned Cluster or one of its published annotations is removed or edited, or a first one would change its templates.",
    why: "The patches come from these, so this replaces machines or wedges the control plane.",
    example: "kubectl annotate cluster blue classnet.dev/record-",
    fix: "Leave the annotation as it is. `classnet adopt` and `classnet eject` are the safe ways in and out.",
    checks: &[
        Check::Update(record_changes),
        Check::Update(published_value_changes),
    ],
};

fn record_changes(
    Update {
        old,
        new,
        changed_templates,
        ..
    }: &Update<'_>,
    report: &mut Report,
) {
    if old.topology.cluster.record == new.topology.cluster.record {
        return;
    }
    let message = match (&old.desired.record, &new.desired.record) {
        (_, Record::Absent) => "the record was removed".into(),
        (Record::Known(_), Record::Known(_))
            if changed_templates.is_empty() && is_correction(old, new) =>
        {
            return;
        }
        (before @ Record::Known(_), after) if before != after => "the record was edited".into(),
        (Record::Unreadable(Unreadable::UnknownFormat(_)), _) => {
            "the record of a newer classnet was overwritten".into()
        }
        (Record::Absent, Record::Known(_)) if !changed_templates.is_empty() => {
            format!(
                "this first record changes the templates of {}",
                list(*changed_templates)
            )
        }
        _ => return,
    };
    report.add(Field::annotation(RECORD_ANNOTATION), message);
}

fn published_value_changes(update: &Update<'_>, report: &mut Report) {
    let [old, new] = [update.old, update.new].map(|facts| &facts.topology.cluster);
    // Whatever is wrong with a new record has been said of that.
    if old.record.is_none() || report.findings.iter().any(|it| it.rule == report.rule.name) {
        return;
    }
    for ((name, before), (_, after)) in old.published.entries().zip(new.published.entries()) {
        let message = match (before, after) {
            _ if before == after => continue,
            (Some(_), None) => format!("{name} was removed"),
            (Some(_), Some(_)) => format!("{name} was edited"),
            (None, _) if update.changed_templates.is_empty() || old.record != new.record => {
                continue;
            }
            (None, _) => format!(
                "adding {name} changes the templates of {}",
                list(update.changed_templates)
            ),
        };
        report.add(Field::annotation(name), message);
    }
}

/// Whether a record with values that never reached its control plane gives way to one of what runs.
fn is_correction(old: &Facts, new: &Facts) -> bool {
    let (Some(before), Some(after)) = (old.desired.record.known(), new.desired.record.known())
    else {
        return false;
    };
    let is_right = |input| {
        let [was, is] = [before, after].map(|record| record.network.value(input));
        let runs = old.runs.value(input);
        let may_be_left_out = was != runs || old.runs.origin(input) == Some(Source::Fallback);
        is == was || is == runs || (is.is_none() && may_be_left_out)
    };
    old.view.is_some()
        && before.control_plane.is_none()
        && before.uid == after.uid
        && before.pool_endpoint == after.pool_endpoint
        && before.proxy == after.proxy
        && Network::INPUTS.into_iter().all(is_right)
}

const RECORD_ADDED: Rule = Rule {
    name: "record-added",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A running Cluster gets its first record, and no template changes. Or a damaged record is replaced.",
    why: "From now on it follows the class's `certSANs` and join phases, and its create-only values are fixed.",
    example: "classnet adopt --apply",
    fix: "Nothing, if you are adopting the Cluster.",
    checks: &[Check::Update(record_is_added)],
};

fn record_is_added(
    Update {
        old,
        new,
        changed_templates,
        ..
    }: &Update<'_>,
    report: &mut Report,
) {
    let message = match (&old.desired.record, &new.desired.record) {
        (Record::Absent, Record::Known(_)) if changed_templates.is_empty() => {
            "the Cluster now takes its class's defaults"
        }
        (Record::Unreadable(Unreadable::Damaged(_)), Record::Known(_)) => {
            "a damaged record is replaced; only `classnet adopt` compares the new one with what runs"
        }
        _ => return,
    };
    report.add(Field::annotation(RECORD_ANNOTATION), message.into());
}

pub const RECORD_MISSING: Rule = Rule {
    name: "record-missing",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "In `validate-v1` and the webhook: a Cluster is about to be provisioned, and `before-create` has not written it yet, or its spec, network record and claim disagree. It is a warning for a new Cluster that has `controlPlaneRef` or `infrastructureRef`, which `before-create` never writes.",
    why: "It would be built without its network. This happens when a server leaves standalone mode, until Cluster API discovers its new handlers.",
    example: "a Cluster that is created just after the chart's standalone value went to false",
    fix: "Wait. If it lasts, edit any annotation of the ExtensionConfig, so that Cluster API discovers before-create.",
    checks: &[Check::Cluster(new_cluster_lacks_record)],
};

fn new_cluster_lacks_record(facts: &Facts, report: &mut Report) {
    let has_its_own = facts
        .desired
        .record
        .made_for(&facts.topology.cluster.uid)
        .is_some();
    let gets_one = facts.context.basis == Basis::Class && !facts.context.standalone;
    if !gets_one || has_its_own {
        return;
    }
    match facts.context.stage {
        Stage::Running => {}
        Stage::New => {
            let message = "classnet has not written the network of this new Cluster yet";
            report.add(Field::annotation(RECORD_ANNOTATION), message.into());
        }
        Stage::Unverified => {
            let message = "the Cluster has controlPlaneRef or infrastructureRef without evidence of a move or a restore, \
                so it is validated as a new Cluster and gets none of its class's defaults";
            let finding = report.add(Field::cluster("spec"), message.into());
            finding.severity = Severity::Warning;
            finding.fix(
                "Remove the references from a new Cluster. For a running one, use an export that has metadata.uid, \
                 and restore it paused, as a user who may update its ClusterClass.",
            );
        }
    }
}

pub const UPDATE_REFUSED: Rule = Rule {
    name: "update-refused",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "Cluster API would refuse the change: a fixed field of the control plane, a lost or emptied section of its configuration, a step of CoreDNS, another kind of template, or a version step.",
    why: "A refused control plane stalls the whole Cluster, scaling and upgrades included, until the change is undone.",
    example: "a change to a class that sets no controlPlaneEndpoint",
    fix: "Keep the field as it is. To leave classnet, run `classnet eject` first.",
    checks: &[
        Check::Update(templates_are_refused),
        Check::Update(upgrade_needs_registry),
        Check::Update(super::table::change_is_refused),
    ],
};
