//! `check --baseline`: leaving out the findings that other files have already.

use std::collections::{BTreeMap, BTreeSet};

use super::{ClusterReport, Judge, Located, NetworkReport, Report, judge_class};
use crate::capi::Key;
use crate::files::Workspace;
use crate::network::{Input, Source};
use crate::rules::{Finding, Object, Severity};

/// The findings of one Cluster or class, each at its most severe.
#[derive(Default)]
struct Known(BTreeMap<(&'static str, Vec<String>), Severity>);

impl Known {
    fn add(&mut self, finding: &Finding, network: &NetworkReport) {
        let known = self.0.entry(identity(finding, network));
        let severity = known.or_insert(finding.severity);
        *severity = finding.severity.min(*severity);
    }

    fn has(&self, finding: &Finding, network: &NetworkReport) -> bool {
        let known = self.0.get(&identity(finding, network));
        known.is_some_and(|severity| *severity <= finding.severity)
    }
}

/// A finding's identity without provisional blocks, which shift whenever a Cluster is added.
fn identity(finding: &Finding, network: &NetworkReport) -> (&'static str, Vec<String>) {
    let (rule, key) = finding.identity();
    let mut key = key.to_vec();
    if network.provisional && finding.sources.contains(&Source::Pool) {
        for (input, ranges) in [
            (Input::Pods, &network.pods),
            (Input::Services, &network.services),
        ] {
            for range in ranges {
                let is_cited = |part: &String| *part == format!("{} {range}", input.noun());
                if let Some(part) = key.iter_mut().find(|part| is_cited(part)) {
                    *part = format!("{} /{}", input.noun(), range.prefix());
                }
            }
        }
    }
    (rule, key)
}

impl Report {
    /// Leaves out each finding that the same Cluster or class has in `baseline`, unless it is more severe here.
    ///
    /// `judge` is the one that this report was made with.
    pub fn leave_out(&mut self, baseline: &Workspace, judge: Judge<'_>) {
        let no_network = NetworkReport::default();
        let baseline_clusters = Self::of(baseline, judge, &|| true).clusters;
        // A Cluster with a unique key stays the same Cluster when its file moves.
        let sides = [&baseline_clusters, &self.clusters];
        let repeated_keys = sides.map(|side| {
            side.array_windows()
                .filter(|[first, next]| first.label.key == next.label.key)
                .map(|[first, _]| first.label.key.clone())
        });
        let repeated_keys: BTreeSet<Key> = repeated_keys.into_iter().flatten().collect();
        let get_id = |cluster: &ClusterReport| {
            let key = cluster.label.key.clone();
            (
                repeated_keys
                    .contains(&key)
                    .then(|| cluster.origin_id.clone()),
                key,
            )
        };
        let mut of_clusters = BTreeMap::<_, Known>::new();
        for cluster in baseline_clusters {
            let known = of_clusters.entry(get_id(&cluster)).or_default();
            for located in &cluster.findings {
                known.add(&located.finding, &cluster.network);
            }
        }
        let mut of_classes = BTreeMap::<Key, Known>::new();
        for (entry, class) in baseline.unmasked.as_deref().unwrap_or(baseline).classes() {
            let known = of_classes.entry(entry.object.metadata.key()).or_default();
            for finding in judge_class(class) {
                known.add(&finding, &no_network);
            }
        }

        let before = self.findings().count();
        for cluster in &mut self.clusters {
            let own = of_clusters.get(&get_id(cluster));
            let class = cluster.class_key.as_ref();
            let of_class = class.and_then(|class| of_classes.get(class));
            cluster.findings.retain(|Located { finding, .. }| {
                let is_in = |known: &Known| known.has(finding, &cluster.network);
                // An error of the class is news for a Cluster that it has not refused before.
                let is_shared = finding.field.object != Object::Cluster && !finding.is_error();
                !(own.is_some_and(is_in) || (is_shared && of_class.is_some_and(is_in)))
            });
        }
        for class in &mut self.classes {
            if let Some(known) = of_classes.get(&class.label.key) {
                let findings = &mut class.findings;
                findings.retain(|located| !known.has(&located.finding, &no_network));
            }
        }
        self.in_baseline = Some(before - self.findings().count());
    }
}
