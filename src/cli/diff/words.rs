//! What every form of `diff`'s output says, in the same words.

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::capi::yaml;
use crate::change::{ClusterDiff, Diff, LocatedChange, NewDefault, Status};
use crate::distro::Effect;
use crate::text::{count, list};

/// Unchanged lines around a changed one.
const CONTEXT_LINES: usize = 2;

pub const CLASSES_ONLY: &str =
    "The new side has no Cluster, so the old Clusters of its classes are taken to stay.";

/// Makes a user's text safe for one form of output.
pub type Quote = fn(&str) -> String;

/// How much attention a Cluster needs, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    Refused,
    /// Machines go, or nobody knows whether they do.
    Machines,
    Harmless,
    Neutral,
}

/// What happens to a Cluster, in one line.
pub fn verdict(cluster: &ClusterDiff, quote: Quote) -> (Concern, String) {
    if cluster.has_errors() {
        let text = if cluster.is_classless {
            "has errors"
        } else {
            "refused"
        };
        return (Concern::Refused, text.into());
    }
    let parts = losses(cluster, quote);
    if !parts.is_empty() {
        let mark = if cluster.allowed { " (allowed)" } else { "" };
        return (Concern::Machines, parts.join("; ") + mark);
    }
    let status = cluster.status;
    match status {
        Status::Changed if cluster.has_gaps() => {
            let text = "no machine is replaced, as far as could be checked";
            (Concern::Machines, text.into())
        }
        Status::Changed => (Concern::Harmless, "no machine is replaced".into()),
        _ => (Concern::Neutral, status.to_string()),
    }
}

/// Each way in which the Cluster loses machines.
fn losses(cluster: &ClusterDiff, quote: Quote) -> Vec<String> {
    if cluster.status == Status::Removed {
        return vec!["removed, with all its machines".into()];
    }
    if cluster.removes.cluster {
        let deleted = cluster.changes.iter().filter(|it| it.costs_machines());
        let deleted = list(deleted.map(|it| quote(&it.change.difference.field)));
        return vec![format!("goes down, since it loses its {deleted}")];
    }
    let deleted = &cluster.removes.workers;
    let mut replaced = cluster.replaces.workers.clone();
    replaced.retain(|group| !deleted.contains(group));
    let names = |groups: &[String]| list(groups.iter().map(|group| quote(group)));
    let workers = names(&replaced);
    let mut parts = Vec::new();
    match (cluster.replaces.control_plane, replaced.is_empty()) {
        (false, true) => {}
        (true, true) if !deleted.is_empty() => parts.push("the control plane is replaced".into()),
        (true, true) => parts.push("the control plane is replaced, workers are not".into()),
        (true, false) => parts.push(format!(
            "the control plane and workers {workers} are replaced"
        )),
        (false, false) => parts.push(format!(
            "workers {workers} are replaced, the control plane is not"
        )),
    }
    if !deleted.is_empty() {
        let is_rename = replaced.len() < cluster.replaces.workers.len();
        let then = if is_rename {
            " and replaced by a new group"
        } else {
            ""
        };
        parts.push(format!("workers {} are deleted{then}", names(deleted)));
    }
    for located in cluster.changes.iter().filter(|it| it.scales_down()) {
        parts.push(match &located.change.group {
            Some(group) => format!("workers {} are scaled down", quote(group)),
            None => "the control plane is scaled down".into(),
        });
    }
    parts
}

/// What one change does.
pub fn effect(located: &LocatedChange) -> String {
    let effect = match located.change.effect {
        Effect::InPlace => "in place",
        Effect::Replaces => "replaces machines",
        Effect::Deletes => "deletes machines",
        Effect::Refused => "refused",
    };
    let mark = if located.allowed { " (allowed)" } else { "" };
    format!("{effect}{mark}")
}

/// The old and the new value as YAML, with a sign before each line.
pub fn lines(located: &LocatedChange) -> Vec<(ChangeTag, String)> {
    let old = as_yaml(&located.change.difference.old);
    let new = as_yaml(&located.change.difference.new);
    let compared = TextDiff::from_lines(&old, &new);
    let mut lines = Vec::new();
    for operation in compared.grouped_ops(CONTEXT_LINES).iter().flatten() {
        for line in compared.iter_changes(operation) {
            let text = format!("{} {}", line.tag(), line.value().trim_end());
            lines.push((line.tag(), text));
        }
    }
    lines
}

/// A missing field has no lines.
fn as_yaml(value: &Value) -> String {
    if value.is_null() {
        return String::new();
    }
    yaml::print(value).unwrap_or_default()
}

pub fn new_default(default: &NewDefault, quote: Quote) -> String {
    let value = |text: &Option<String>| text.as_deref().map_or("unset".into(), quote);
    let what = if default.setting.starts_with("spec.") {
        "the default of"
    } else {
        "the setting"
    };
    format!(
        "{what} {} changes from {} to {}, which affects new Clusters only",
        quote(&default.setting),
        value(&default.from),
        value(&default.to)
    )
}

/// The numbers of Clusters. A refused one counts only as that.
pub fn summary(diff: &Diff) -> String {
    let (refused, others): (Vec<_>, Vec<_>) = diff.clusters.iter().partition(|it| it.has_errors());
    let classless = refused.iter().filter(|it| it.is_classless).count();
    let number = |is_counted: fn(&ClusterDiff) -> bool| {
        others.iter().filter(|cluster| is_counted(cluster)).count()
    };
    let mut text = format!(
        "{}: {} unchanged, {} with machines replaced, {} refused",
        count(diff.clusters.len(), "Cluster"),
        number(|it| it.status == Status::Unchanged),
        number(ClusterDiff::rolls_out),
        refused.len() - classless
    );
    for (number, what) in [
        (classless, "without a class and with errors"),
        (
            number(|it| it.status == Status::Changed && !it.rolls_out() && !it.has_removal()),
            "changed in place",
        ),
        (number(|it| it.status == Status::Added), "added"),
        (number(|it| it.removes.cluster), "removed"),
        (
            number(|it| !it.removes.workers.is_empty()),
            "with workers deleted",
        ),
        (number(|it| it.allowed), "allowed"),
        (number(ClusterDiff::has_gaps), "not fully checked"),
    ] {
        if number > 0 {
            text += &format!(", {number} {what}");
        }
    }
    let refused_classes = diff.classes.iter().filter(|class| {
        let mut findings = class.findings.iter();
        findings.any(|located| located.finding.is_error())
    });
    let refused_classes = refused_classes.count();
    if refused_classes > 0 {
        text += &format!("; {} refused", count(refused_classes, "class"));
    }
    if !diff.skipped.is_empty() {
        text += &format!("; {} skipped", count(diff.skipped.len(), "input"));
    }
    text
}
