//! When a finding is fatal. Hooks, webhooks and commands all ask here.

use std::collections::BTreeMap;

use super::finding::History;
use super::{Finding, Harm, INVALID_SETTING, Rule, Severity};
use crate::network::Source;

/// What is happening when a finding turns up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// A Cluster is created, or waits to be provisioned.
    Create,
    /// A Cluster that runs already is created, by a move or from a backup.
    Restore,
    /// A Cluster is edited.
    Edit,
    /// A running Cluster is reconciled.
    Reconcile,
    /// A standalone server is called, which cannot tell whether the Cluster runs.
    Standalone,
    /// A running Cluster is about to take one step of an upgrade.
    Upgrade,
    /// A class or the ExtensionConfig is edited, and the finding is about the class.
    ClassEdit,
    /// The same, and the finding is about one of the class's running Clusters.
    ClassEditOnCluster,
    /// The file of a running Cluster is checked, with no earlier one to compare it to.
    CheckRunning,
    /// Nothing depends on the answer, so every error is shown as one.
    Audit,
}

/// Whether a finding is fatal on this occasion.
pub fn gate(finding: &Finding, occasion: Occasion) -> bool {
    if !finding.is_error() || finding.is_unsure {
        return false;
    }
    let is_new = finding.history == History::New;
    let stalls = finding.stalls();
    let starts_to_stall = stalls && finding.history != History::Stalled;
    let cannot_work = finding.nature == Severity::Error;
    match occasion {
        Occasion::Create | Occasion::Audit => true,
        Occasion::Restore => false,
        Occasion::Edit => is_new || starts_to_stall,
        Occasion::Reconcile => stalls,
        // Its Clusters have passed this hook before, so only a setting can have gone wrong under them all.
        Occasion::Standalone => stalls || finding.rule != INVALID_SETTING.name,
        Occasion::Upgrade => stalls || (is_new && cannot_work && finding.harm >= Harm::Upgrade),
        Occasion::ClassEdit => is_new,
        Occasion::ClassEditOnCluster => {
            let breaks_it = matches!(finding.harm, Harm::Apply | Harm::Machines);
            starts_to_stall || (is_new && cannot_work && breaks_it)
        }
        Occasion::CheckRunning => finding.harm > Harm::Creation,
    }
}

/// The findings as users see them on this occasion: only the fatal ones are errors.
pub fn judge(mut findings: Vec<Finding>, occasion: Occasion) -> Vec<Finding> {
    for finding in &mut findings {
        if !gate(finding, occasion) {
            finding.severity = Severity::Warning;
        }
    }
    findings.sort();
    findings
}

/// Notes on each finding whether it was among the errors before an edit.
pub fn mark_known(findings: &mut [Finding], before: &[Finding]) {
    let mut known = BTreeMap::new();
    for earlier in before.iter().filter(|finding| finding.is_error()) {
        let history = known.entry(earlier.identity()).or_insert(History::Known);
        if earlier.stalls() && !earlier.is_unsure {
            *history = History::Stalled;
        }
    }
    for finding in findings {
        finding.history = known
            .get(&finding.identity())
            .copied()
            .unwrap_or(History::New);
    }
}

impl Finding {
    /// Whether it fails every reconcile of a running Cluster: classnet cannot patch, or would itself
    /// write a value that breaks the next machine.
    pub fn stalls(&self) -> bool {
        let is_ours = |source: &Source| {
            !matches!(
                source,
                Source::Cluster | Source::Template | Source::Fallback
            )
        };
        match self.harm {
            Harm::Patches => true,
            Harm::Machines => self.nature == Severity::Error && self.sources.iter().any(is_ours),
            Harm::Creation | Harm::Apply | Harm::Upgrade => false,
        }
    }
}

impl Rule {
    /// Whether one of its findings can stop a running Cluster's reconciles, or hold its upgrade.
    pub fn can_stall(&self) -> bool {
        self.severity == Severity::Error && self.harm >= Harm::Upgrade
    }
}

#[cfg(test)]
mod tests {
    use super::Occasion::*;
    use super::*;
    use crate::rules::{Field, find};

    const OCCASIONS: [Occasion; 10] = [
        Create,
        Restore,
        Edit,
        Reconcile,
        Standalone,
        Upgrade,
        ClassEdit,
        ClassEditOnCluster,
        CheckRunning,
        Audit,
    ];

    /// `X` is fatal. The columns are those of `OCCASIONS`, and the last word says what is special about the finding.
    const TABLE: &str = "
        pod-service-overlap  X . X . X . X . . X  new
        pod-service-overlap  X . . . X . . . . X  known
        pod-service-overlap  . . . . . . . . . .  unsure
        pod-service-overlap  . . . . . . . . . .  lowered
        host-bits            . . . . . . . . . .  new
        host-bits            X . X . X . X . . X  raised
        phase-skips-nothing  X . X . X . X . . X  raised
        create-only-changed  X . X . X . X X X X  new
        create-only-changed  X . . . X . . . X X  known
        kubernetes-version   X . X . X X X . X X  new
        kubernetes-version   X . . . X . . . X X  known
        unknown-phase        X . X X X X X X X X  new
        unknown-phase        X . X X X X . X X X  known
        unknown-phase        X . . X X X . . X X  stalled
        unknown-phase        . . . . . . . . . .  lowered
        unknown-phase        X . X . X X X X X X  template
        unknown-phase        X . . . X . . . X X  template,known
        invalid-setting      X . X X X X X X X X  new
        invalid-setting      X . X . . . X X X X  unread
        invalid-setting      X . . . . . . . X X  unread,known
        record-unreadable    X . . X X X . . X X  stalled
        record-missing       X . X . X . X . . X  new";

    fn finding(rule: &str, traits: &str) -> Finding {
        let mut finding = find(rule)
            .unwrap()
            .finding(Field::cluster("spec"), String::new());
        finding.sources = [Source::Variable].into();
        for word in traits.split(',') {
            match word {
                "new" => {}
                "known" => finding.history = History::Known,
                "stalled" => finding.history = History::Stalled,
                "unsure" => finding.is_unsure = true,
                "lowered" => finding.severity = Severity::Warning,
                "raised" => finding.severity = Severity::Error,
                "template" => finding.sources = [Source::Template].into(),
                "unread" => finding.harm = Harm::Apply,
                other => panic!("{other}"),
            }
        }
        finding
    }

    #[test]
    fn each_kind_of_finding_on_each_occasion() {
        for row in TABLE.trim().lines() {
            let words: Vec<_> = row.split_whitespace().collect();
            let finding = finding(words[0], words[11]);
            let fatal = OCCASIONS.map(|occasion| if gate(&finding, occasion) { "X" } else { "." });
            assert_eq!(fatal, words[1..11], "{row}");
        }
    }

    #[test]
    fn a_mistake_that_moves_from_a_template_into_a_variable_starts_to_stall() {
        let mut after = [finding("essential-phase", "new")];
        mark_known(&mut after, &[finding("essential-phase", "template")]);
        assert!(gate(&after[0], Edit));
        mark_known(&mut after, &[finding("essential-phase", "new")]);
        assert!(!gate(&after[0], Edit));
    }
}
