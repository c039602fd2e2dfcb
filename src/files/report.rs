//! Results as data. The command line prints these, and gRPC sends them.

mod baseline;
mod cluster;
mod planned;
mod redaction;

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

pub use self::cluster::{ClusterReport, NetworkReport};
pub use self::planned::{Area, PlannedPatch, PlannedValue, areas};
pub use self::redaction::pair_by_label;
use super::{ClasslessCluster, Entry, Label, Location, Locator, Skipped, Workspace, judge_each};
use crate::capi::Class;
use crate::plan::{CompiledClass, Plan};
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{self, Field, Finding, Occasion};

/// What `plan`, `check` and `audit` found.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// By namespace and name.
    pub clusters: Vec<ClusterReport>,
    /// The classes that no Cluster among the inputs uses. A class's findings are otherwise among its Clusters'.
    pub classes: Vec<ClassReport>,
    pub skipped: Vec<Skipped>,
    /// How many findings are left out because a baseline has them too.
    #[serde(rename = "inBaseline", skip_serializing_if = "Option::is_none")]
    pub in_baseline: Option<usize>,
}

/// One class without Clusters.
#[derive(Debug, Serialize)]
pub struct ClassReport {
    #[serde(flatten)]
    pub label: Label,
    pub findings: Vec<Located>,
}

/// A finding, with its place if it has one in a file.
#[derive(Debug, Serialize)]
pub struct Located {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// Whose a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner<'a> {
    Cluster(&'a Label),
    Class(&'a Label),
}

/// Makes the report of one Cluster from its plan.
pub type Judge<'a> = &'a (dyn Fn(Plan) -> ClusterReport + Sync);

/// A Cluster of a workspace.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// By its index in the inventory.
    WithClass(usize),
    Classless(ClasslessCluster<'a>),
}

impl ClassReport {
    /// Judges each class that has no Cluster.
    pub fn of_unused(
        workspace: &Workspace,
        judge: impl Fn(&Entry<Class>, &CompiledClass) -> Vec<Finding>,
    ) -> Vec<Self> {
        let inventory = &workspace.inventory;
        let label = |class: &Entry<Class>| class.home.label(class.object.metadata.key());
        let clusters = inventory.clusters.par_iter();
        let indices: BTreeSet<_> = clusters.filter_map(|it| inventory.class_of(it)).collect();
        let used: BTreeSet<_> = indices
            .into_iter()
            .map(|index| label(&inventory.classes[index]))
            .collect();
        let mut locator = Locator::new(inventory);
        let mut reports = Vec::new();
        let mut add = |class: &Entry<Class>, findings: Vec<Finding>| {
            let locate = |finding: Finding| Located {
                location: locator.find(&finding.field, Some(class), None),
                finding,
            };
            let findings = findings.into_iter();
            let findings =
                findings.filter(|finding| !inventory.is_about_unknown(finding, None, Some(class)));
            let findings = findings.map(locate).collect();
            let label = label(class);
            reports.push(Self { label, findings });
        };
        for (class, compiled) in workspace.classes() {
            if !used.contains(&label(class)) {
                add(class, judge(class, compiled));
            }
        }
        for (class, why) in workspace.unusable_classes() {
            if !used.contains(&label(class)) {
                let mut finding = NOT_EVALUATED.finding(Field::class("spec"), why.clone());
                finding.fix("Check the reference, and give the template's file too.");
                add(class, vec![finding]);
            }
        }
        reports
    }
}

impl Report {
    /// Judges each Cluster with `judge`, in parallel, and each class that has none.
    ///
    /// `go_on` is asked before each Cluster.
    pub fn of(workspace: &Workspace, judge: Judge<'_>, go_on: &(dyn Fn() -> bool + Sync)) -> Self {
        let report = Self::evaluate_workspace(workspace, judge, go_on);
        match &workspace.unmasked {
            Some(unmasked) => Self::evaluate_workspace(unmasked, judge, go_on)
                .redact(report, &workspace.inventory.sensitive_values),
            None => report,
        }
    }

    fn evaluate_workspace(
        workspace: &Workspace,
        judge: Judge<'_>,
        go_on: &(dyn Fn() -> bool + Sync),
    ) -> Self {
        let inventory = &workspace.inventory;
        let mut subjects: Vec<_> = (0..inventory.clusters.len())
            .map(Subject::WithClass)
            .collect();
        subjects.extend(
            workspace
                .classless_clusters()
                .into_iter()
                .map(Subject::Classless),
        );
        let mut clusters = judge_each(
            &subjects,
            || Locator::new(inventory),
            |subject, locator| subject.report(workspace, judge, locator),
            go_on,
        );
        tell_namesakes_apart(&mut clusters);
        Self {
            clusters,
            classes: ClassReport::of_unused(workspace, |_, class| judge_class(class)),
            skipped: inventory.skipped.clone(),
            in_baseline: None,
        }
    }

    /// Every finding, with what it is about.
    pub fn findings(&self) -> impl Iterator<Item = (Owner<'_>, &Located)> {
        let clusters = self.clusters.iter();
        let clusters = clusters.map(|it| (Owner::Cluster(&it.label), &it.findings));
        let classes = self.classes.iter();
        let classes = classes.map(|it| (Owner::Class(&it.label), &it.findings));
        let all = clusters.chain(classes);
        all.flat_map(|(owner, findings)| findings.iter().map(move |finding| (owner, finding)))
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings()
            .any(|(_, located)| located.finding.is_error())
    }
}

impl Subject<'_> {
    fn report(
        self,
        workspace: &Workspace,
        judge: Judge<'_>,
        locator: &mut Locator<'_>,
    ) -> ClusterReport {
        let (entry, class, plan) = match self {
            Self::Classless(classless) => (classless.entry, None, classless.plan()),
            Self::WithClass(index) => {
                let entry = &workspace.inventory.clusters[index];
                match workspace.ready(index) {
                    Ok(ready) => (entry, Some(ready.class), ready.plan()),
                    Err(why) => (entry, None, workspace.plan_without_class(entry, &why)),
                }
            }
        };
        let mut report = judge(plan);
        report.describe(entry, class);
        report.label.file = workspace
            .inventory
            .file_of(entry)
            .map(|name| name.trim_start_matches("./").into());
        for located in &mut report.findings {
            located.location = locator.find(&located.finding.field, class, Some(entry));
        }
        report
    }
}

impl<'a> Owner<'a> {
    /// Its name.
    pub fn label(self) -> &'a Label {
        match self {
            Self::Cluster(label) | Self::Class(label) => label,
        }
    }
}

impl std::fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cluster(label) => write!(f, "Cluster {label}"),
            Self::Class(label) => write!(f, "ClusterClass {label}"),
        }
    }
}

/// Sorts them, and leaves a file in a label only where the rest is the same as another's.
fn tell_namesakes_apart(clusters: &mut [ClusterReport]) {
    clusters.sort_by(|a, b| a.label.cmp(&b.label));
    let is_namesake = |a: &ClusterReport, b: &ClusterReport| {
        a.label.key == b.label.key && a.label.build == b.label.build
    };
    for namesakes in clusters.chunk_by_mut(is_namesake) {
        if let [only] = namesakes {
            only.label.file = None;
        }
    }
}

fn judge_class(class: &CompiledClass) -> Vec<Finding> {
    rules::judge(class.probe(), Occasion::ClassEdit)
}
