//! What an edit of a class, or of the settings under it, does to the class and to its running Clusters.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::template_changes;
use super::review::review;
use crate::capi::{Cluster, GroupKind, Key};
use crate::distro::Effect;
use crate::plan::CompiledClass;
use crate::rules::twin::{NOT_EVALUATED, VARIABLE_INVALID};
use crate::rules::{self, Comparison, Field, Finding, Harm, Occasion, REACHES_CLUSTERS, Severity};
use crate::text::count;

/// Tells the user how to list the affected Clusters with their own rights.
const LIST_COMMAND: &str =
    "`classnet diff --old OLD.yaml --new NEW.yaml --kubeconfig FILE` lists the Clusters.";

/// The judged findings of a class alone.
pub fn review_class(old: Option<&CompiledClass>, new: &CompiledClass) -> Vec<Finding> {
    let mut findings = new.probe();
    if let Some(old) = old.filter(|old| old.is_attached()) {
        rules::mark_known(&mut findings, &old.probe());
    }
    rules::judge(findings, Occasion::ClassEdit)
}

/// Turns into warnings the errors that the waiver on a class or on the ExtensionConfig names.
pub fn waive(findings: &mut [Finding], waived: &str) {
    for finding in findings.iter_mut() {
        if !finding.is_error() || !rules::waivers(waived).any(|name| name == finding.rule) {
            continue;
        }
        finding.severity = Severity::Warning;
        if finding.stalls() {
            finding.message += ". The waiver lets this in, and running Clusters then stall";
        }
    }
    findings.sort();
}

/// An edit of a class, or of the settings under it.
pub struct ClassEdit {
    old: CompiledClass,
    new: CompiledClass,
}

/// One effect of an edit on a running Cluster. It contains no value of that Cluster, so it may be shown to anyone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClusterImpact {
    /// An error that denies the edit, or a warning if it is not certain.
    Error {
        rule: &'static str,
        severity: Severity,
        stalls: bool,
    },
    /// A rule that the Cluster starts to violate, which affects only new Clusters.
    Violation {
        rule: &'static str,
    },
    /// The Cluster sets this variable of classnet's, which the class no longer defines.
    UndefinedVariable(String),
    ReplacesMachines,
    UpdatesInPlace,
    /// The Cluster cannot be parsed.
    NotEvaluated,
}

/// The affected Clusters, by impact.
pub type ImpactedClusters = BTreeMap<ClusterImpact, Vec<Key>>;

impl ClassEdit {
    /// The edit from `old` to `new`.
    pub fn new(old: CompiledClass, new: CompiledClass) -> Self {
        Self { old, new }
    }

    /// Where the class is.
    pub fn class(&self) -> Key {
        self.new.class().metadata.key()
    }

    /// Whether the impact may depend on a Cluster's name, namespace, UID, labels or annotations, or on its objects' names.
    pub fn reads_cluster_identity(&self) -> bool {
        const IDENTITY_FIELDS: [&str; 7] = [
            "name",
            "namespace",
            "uid",
            "metadata",
            "bootstrap",
            "infrastructureRef",
            "machineTemplate",
        ];
        let builtins = ["cluster", "controlPlane"]
            .into_iter()
            .chain(GroupKind::ALL.map(GroupKind::builtin));
        let mut paths = itertools::iproduct!([&self.old, &self.new], builtins, IDENTITY_FIELDS);
        paths.any(|(class, builtin, field)| class.reads_path(&["builtin", builtin, field]))
            || [&self.old, &self.new]
                .into_iter()
                .any(has_per_cluster_settings)
    }

    /// Evaluates one running Cluster before and after the edit.
    pub fn evaluate_cluster(&self, cluster: &Cluster) -> BTreeSet<ClusterImpact> {
        let old = self.old.plan_alone(cluster);
        let new = self.new.plan_alone(cluster);
        let mut impacts: BTreeSet<_> = review(&old, &new)
            .into_iter()
            .filter_map(classify_finding)
            .collect();
        impacts.extend(self.find_undefined_variables(cluster));
        if old.comparison().max(new.comparison()) != Comparison::Impossible {
            let changes = template_changes(&old, &new);
            let has_effect = |effect| changes.iter().any(|change| change.effect == effect);
            if has_effect(Effect::Replaces) {
                impacts.insert(ClusterImpact::ReplacesMachines);
            } else if has_effect(Effect::InPlace) {
                impacts.insert(ClusterImpact::UpdatesInPlace);
            }
        }
        impacts
    }

    /// Cluster API neither reconciles, pauses nor deletes a Cluster that sets a variable which its class lacks.
    fn find_undefined_variables(&self, cluster: &Cluster) -> Vec<ClusterImpact> {
        let inline = &self.new.class().spec.variables;
        let is_undefined = |name: &String| {
            cluster.sets_variable(name)
                && !self.new.defaults.variable_names().contains(name)
                && inline.iter().all(|variable| variable.name != *name)
        };
        let names = self.old.defaults.variable_names().into_iter();
        names
            .filter(is_undefined)
            .map(ClusterImpact::UndefinedVariable)
            .collect()
    }

    /// The judged findings of the class alone.
    pub fn review_class(&self) -> Vec<Finding> {
        match self.new.is_attached() {
            true => review_class(Some(&self.old), &self.new),
            false => Vec::new(),
        }
    }

    /// The same without the warnings that the class had before.
    pub fn review_class_changes(&self) -> Vec<Finding> {
        let before = self.old.probe();
        let mut findings = self.review_class();
        findings.retain(|finding| {
            finding.is_error()
                || before
                    .iter()
                    .all(|old| old.identity() != finding.identity())
        });
        findings
    }
}

/// Whether a setting selects Clusters by label, or may expand `{cluster}` or `{namespace}`.
fn has_per_cluster_settings(class: &CompiledClass) -> bool {
    let own = class
        .class()
        .classnet()
        .into_iter()
        .flat_map(|(_, entry)| entry.settings.values());
    class.defaults.pool_selector.is_some()
        || own
            .chain(class.options.settings.values())
            .any(|value| value.contains('{'))
}

fn classify_finding(mut finding: Finding) -> Option<ClusterImpact> {
    let rule = finding.rule;
    // One that would be fatal if it were sure is still worth a warning.
    let severity = match std::mem::take(&mut finding.is_unsure) {
        true => Severity::Warning,
        false => Severity::Error,
    };
    if rules::gate(&finding, Occasion::ClassEditOnCluster) {
        let stalls = finding.stalls();
        return Some(ClusterImpact::Error {
            rule,
            severity,
            stalls,
        });
    }
    rules::gate(&finding, Occasion::Edit).then_some(ClusterImpact::Violation { rule })
}

impl ClusterImpact {
    /// The judged finding for `cluster_count` Clusters with this impact.
    pub fn to_finding(&self, cluster_count: usize) -> Finding {
        let clusters = count(cluster_count, "Cluster");
        let field = Field::class("spec");
        let report_rule = |name, message: &str| {
            let rule = rules::find(name).unwrap_or(&NOT_EVALUATED);
            rule.finding(
                field.clone(),
                format!("{message} {}", rule.what.trim_end_matches('.')),
            )
        };
        let report_rollout = |effect| Finding {
            fix: "Nothing, if that is meant.".into(),
            ..REACHES_CLUSTERS.finding(field.clone(), format!("this edit {effect} {clusters}"))
        };
        let mut finding = match self {
            &Self::Error { rule, severity, stalls } => Finding {
                severity,
                harm: if stalls { Harm::Patches } else { Harm::Apply },
                ..report_rule(rule, &format!("this edit violates the rule on {clusters}."))
            },
            &Self::Violation { rule } => Finding {
                severity: Severity::Warning,
                harm: Harm::Creation,
                fix: "A running Cluster keeps its values and is still reconciled. If it must comply, \
                      create a replacement; otherwise narrow the setting."
                    .into(),
                ..report_rule(rule, &format!("after this edit the rule is violated by {clusters} already running."))
            },
            Self::UndefinedVariable(name) => Finding {
                fix: "Keep classnet's entry and its variablePrefix. To leave classnet, run `classnet eject`.".into(),
                ..VARIABLE_INVALID.finding(
                    field,
                    format!("on {clusters}, the variable {name} would be left without a definition"),
                )
            },
            Self::ReplacesMachines => report_rollout("replaces machines of"),
            Self::UpdatesInPlace => report_rollout("updates in place"),
            Self::NotEvaluated => Finding {
                fix: "The server's log has the parse error.".into(),
                ..NOT_EVALUATED.finding(field, format!("the edit was not checked on {clusters} that cannot be parsed"))
            },
        };
        finding.fix = format!("{} {LIST_COMMAND}", finding.fix);
        finding
    }
}
