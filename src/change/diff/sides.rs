//! Both sides of a change, and what it does to each Cluster and class.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::cause::{Causes, SharedEdits};
use super::identity::{Id, Identities};
use super::unknown::UnknownBlocks;
use super::{Allow, Before, ClusterDiff, LocatedChange, Status, allow, block, classless, update};
use crate::capi::{Class, Cluster};
use crate::change::class_edit::review_class;
use crate::change::refusals::class_refusals;
use crate::files::report::Located;
use crate::files::{ClasslessCluster, Entry, Locator, ReadyCluster, Workspace};
use crate::network::Source;
use crate::plan::CompiledClass;
use crate::rules::twin::NOT_ATTACHED;
use crate::rules::{Field, Finding, Occasion};

/// Both sides, ready to compare.
pub(super) struct Sides<'a> {
    pub old: &'a Workspace,
    pub new: &'a Workspace,
    pub before: BTreeMap<Id, Before<'a>>,
    after: BTreeMap<Id, ReadyCluster<'a>>,
    classless_before: BTreeMap<Id, ClasslessCluster<'a>>,
    classless_after: BTreeMap<Id, ClasslessCluster<'a>>,
    pub unknown_blocks: UnknownBlocks,
    shared_edits: SharedEdits,
    /// Each class that the change leaves as it is: its address on the old side, and on the new.
    kept_classes: BTreeSet<[usize; 2]>,
    pub allow: &'a [Allow],
}

/// One for each side.
pub(super) struct Locators<'a> {
    pub old: Locator<'a>,
    pub new: Locator<'a>,
}

impl<'a> Sides<'a> {
    pub fn new(
        old: &'a Workspace,
        new: &'a Workspace,
        before: BTreeMap<Id, Before<'a>>,
        identities: &Identities,
        allow: &'a [Allow],
    ) -> Self {
        let classless = |side: &'a Workspace| {
            let clusters = side.classless_clusters().into_iter();
            clusters.map(|it| (identities.of(it.entry), it)).collect()
        };
        let kept = new.classes().filter_map(|(entry, class)| {
            let before = old.same_class(entry).filter(|it| it.equals(class))?;
            Some([before, class].map(address))
        });
        Self {
            kept_classes: kept.collect(),
            old,
            new,
            after: BTreeMap::from_iter(identities.ready_in(new)),
            classless_before: classless(old),
            classless_after: classless(new),
            unknown_blocks: UnknownBlocks::of(before.values()),
            shared_edits: SharedEdits::between(&old.inventory, &new.inventory),
            before,
            allow,
        }
    }

    /// Whether a Cluster has the same class, templates and settings on both sides.
    pub fn keeps_class(&self, before: ReadyCluster<'_>, after: ReadyCluster<'_>) -> bool {
        self.kept_classes
            .contains(&[before.compiled, after.compiled].map(address))
    }

    /// What takes long to free.
    pub fn into_running(self) -> impl Send + use<> {
        self.before
            .into_values()
            .map(|it| it.running)
            .collect::<Vec<_>>()
    }

    /// Every Cluster of either side, in order.
    pub fn ids(&self) -> Vec<&Id> {
        let with_class = self.before.keys().merge(self.after.keys());
        let classless = self
            .classless_before
            .keys()
            .merge(self.classless_after.keys());
        with_class.merge(classless).dedup().collect()
    }

    /// What the change adds to the findings of a class without Clusters.
    pub fn class(&self, entry: &Entry<Class>, class: &CompiledClass) -> Vec<Finding> {
        let before = self.old.same_class(entry);
        let mut findings = review_class(before, class);
        if let Some(before) = before {
            findings.extend(class.policy.settle(class_refusals(before, class), ""));
        }
        update::waive_for_class(&mut findings, entry, self.new);
        if let Some(before) = before {
            let had = before.probe();
            let has = class.probe();
            findings.retain(|finding| update::is_added(finding, &had, &has));
        }
        findings
    }

    pub fn cluster(&self, id: &Id, locators: &mut Locators<'_>) -> ClusterDiff {
        let mut diff = ClusterDiff::default();
        let before = self.before.get(id);
        let was_classless = self.classless_before.get(id).copied();
        if let Some(&after) = self.after.get(id) {
            let findings = match (before, was_classless) {
                (Some(before), _) => self.edited(&mut diff, before, after, &mut locators.new),
                (None, Some(_)) => classless::gains_class(&mut diff, after.cluster()),
                (None, None) => self.added(&mut diff, after),
            };
            place(
                &mut diff,
                findings,
                Some(after.class),
                after.entry,
                &mut locators.new,
            );
        } else if let Some(&after) = self.classless_after.get(id) {
            let findings = match (before, was_classless) {
                (Some(_), _) => classless::loses_class(&mut diff),
                (None, Some(before)) => {
                    classless::edited(&mut diff, before, after, self.allow, &mut locators.new)
                }
                (None, None) => classless::added(&mut diff, after),
            };
            place(&mut diff, findings, None, after.entry, &mut locators.new);
        } else if let Some(entry) = before
            .map(|it| it.ready.entry)
            .or(was_classless.map(|it| it.entry))
        {
            diff.status = Status::Removed;
            diff.removes.cluster = true;
            place(&mut diff, Vec::new(), None, entry, &mut locators.old);
        }
        allow::mark(&mut diff, self.allow);
        diff
    }

    fn added(&self, diff: &mut ClusterDiff, after: ReadyCluster<'_>) -> Vec<Finding> {
        diff.status = Status::Added;
        let plan = after.plan();
        let mut findings = plan.judged(Occasion::Create);
        diff.unchecked = plan.unchecked();
        for block in block::blocks(&plan.facts.runs, plan.facts.defaults()) {
            for finding in &mut findings {
                if !plan.facts.is_running() && finding.sources.contains(&Source::Pool) {
                    block.hide_in(finding);
                }
            }
        }
        self.doubt_other_clusters(&mut findings, &plan, after, None);
        findings
    }

    fn edited(
        &self,
        diff: &mut ClusterDiff,
        before: &Before<'_>,
        after: ReadyCluster<'_>,
        locator: &mut Locator<'_>,
    ) -> Vec<Finding> {
        let update = self.update(before, after);
        let mut causes = Causes::new(&self.shared_edits, before.ready, after, &update);
        // Spare capacity adds up over a large fleet.
        diff.changes.reserve_exact(update.changes.len());
        for (index, mut change) in update.changes.iter().cloned().enumerate() {
            let cause = causes.locate(&change, locator);
            before.guesses.hide_in(&mut change);
            diff.changes.push(LocatedChange {
                change,
                allowed: update.upgrading.contains(&index),
                cause,
            });
        }
        diff.unchecked.extend(update.unchecked);
        diff.unchecked.sort();
        diff.unchecked.dedup();
        let adds_group = after.cluster().workers().any(|(kind, group)| {
            let mut earlier = before.running.workers();
            !earlier.any(|(other_kind, other)| other_kind == kind && other.name == group.name)
        });
        diff.sum_up(adds_group);
        update.findings
    }
}

fn address(class: &CompiledClass) -> usize {
    std::ptr::from_ref(class).addr()
}

/// Names the Cluster, and gives it these findings with their places.
fn place(
    diff: &mut ClusterDiff,
    findings: Vec<Finding>,
    class: Option<&Entry<Class>>,
    entry: &Entry<Cluster>,
    locator: &mut Locator<'_>,
) {
    diff.label = entry.home.label(entry.object.metadata.key());
    diff.findings.reserve_exact(findings.len());
    for finding in findings {
        if finding.rule != NOT_ATTACHED.name {
            let location = locator.find(&finding.field, class, Some(entry));
            diff.findings.push(Located { finding, location });
        }
    }
    if diff.is_affected() {
        diff.location = locator.find(&Field::cluster("metadata.name"), class, Some(entry));
    }
}
