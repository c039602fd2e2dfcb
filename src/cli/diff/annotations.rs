//! `diff -o github`: each outcome on the line that causes it.

use itertools::Itertools;

use super::{Gate, words};
use crate::change::{ClusterDiff, Diff, Status};
use crate::cli::coverage::Coverage;
use crate::cli::fold::{self, fold};
use crate::cli::github::Annotation;
use crate::cli::output::Page;
use crate::distro::Effect;
use crate::text::list;

pub fn write(page: &mut Page, diff: &Diff, gate: Gate) {
    let mut of_clusters = Vec::new();
    for cluster in &diff.clusters {
        for annotation in annotations(cluster, gate) {
            of_clusters.push((annotation, &cluster.label));
        }
    }
    for (annotation, clusters) in fold(of_clusters) {
        annotation.write(page, &fold::clusters(&clusters));
    }
    for class in &diff.classes {
        for finding in &class.findings {
            Annotation::of_finding(finding).write(page, &format!("ClusterClass {}", class.label));
        }
    }
    for default in &diff.new_defaults {
        let annotation = Annotation {
            level: "notice",
            location: default.location.as_ref(),
            title: "new Clusters only",
            message: words::new_default(default, str::to_owned) + ".",
        };
        annotation.write(page, &format!("ClusterClass {}", default.class));
    }
    Coverage::of_diff(diff).annotate(page);
    if diff.classes_only {
        page.line(words::CLASSES_ONLY);
    }
    page.line(words::summary(diff));
}

/// What makes the command fail is an error, and what is allowed only a notice.
fn level(fails: bool, is_allowed: bool) -> &'static str {
    if fails {
        "error"
    } else if is_allowed {
        "notice"
    } else {
        "warning"
    }
}

fn annotations(cluster: &ClusterDiff, gate: Gate) -> Vec<Annotation<'_>> {
    let mut all = Vec::new();
    for finding in &cluster.findings {
        let mut annotation = Annotation::of_finding(finding);
        annotation.location = annotation.location.or(cluster.location.as_ref());
        all.push(annotation);
    }
    if cluster.status == Status::Removed {
        let (_, verdict) = words::verdict(cluster, str::to_owned);
        all.push(Annotation {
            level: level(gate.stops(cluster), cluster.allowed),
            location: cluster.location.as_ref(),
            title: "removal",
            message: verdict + ".",
        });
    }
    // One line often causes several changes, as the version does for each group of machines.
    let mut causes = Vec::new();
    for located in cluster.changes.iter().filter(|it| it.costs_machines()) {
        let change = &located.change;
        let is_removal = change.effect == Effect::Deletes;
        let annotation = Annotation {
            level: level(gate.stops_change(cluster, located), located.allowed),
            location: located.cause.as_ref(),
            title: if is_removal { "removal" } else { "rollout" },
            message: format!("this {}", words::effect(located)),
        };
        let what = match is_removal {
            true => change.target(),
            false => format!("{} ({})", change.target(), change.difference.field),
        };
        causes.push((annotation, what));
    }
    for (mut annotation, targets) in fold(causes) {
        annotation.message += &format!(": {}.", list(targets.iter().dedup()));
        all.push(annotation);
    }
    all
}
