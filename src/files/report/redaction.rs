//! A report of the unmasked evaluation, with the text of the masked one.

use std::collections::{BTreeMap, VecDeque};

use serde_json::json;

use super::{ClassReport, ClusterReport, Located, PlannedPatch, Report};
use crate::files::{Label, REDACTED, SensitiveValues, redact_value};
use crate::network::{Command, Input};

impl SensitiveValues {
    /// Redacts `findings`. Their locations quote the files as they were written, and so stay.
    pub fn redact_located(&self, findings: &mut [Located], masked: &[Located]) {
        let findings = findings.iter_mut().map(|located| &mut located.finding);
        self.redact_findings(findings, masked.iter().map(|located| &located.finding));
    }

    /// Redacts the findings of `classes`.
    pub fn redact_classes(&self, classes: &mut Vec<ClassReport>, masked: Vec<ClassReport>) {
        pair_by_label(
            classes,
            masked,
            |class| &class.label,
            |class, masked| {
                self.redact_located(&mut class.findings, &masked.findings);
            },
        );
    }
}

/// Calls `redact` with each of `items` and the item of `masked` that has its label.
///
/// An item without one is removed: its masked document could not be read, which is reported as skipped.
pub fn pair_by_label<T>(
    items: &mut Vec<T>,
    masked: Vec<T>,
    get_label: fn(&T) -> &Label,
    redact: impl Fn(&mut T, T),
) {
    let mut counterparts = BTreeMap::<Label, VecDeque<T>>::new();
    for item in masked {
        counterparts
            .entry(get_label(&item).clone())
            .or_default()
            .push_back(item);
    }
    items.retain_mut(|item| {
        let counterpart = counterparts
            .get_mut(get_label(item))
            .and_then(VecDeque::pop_front);
        counterpart
            .map(|counterpart| redact(item, counterpart))
            .is_some()
    });
}

impl Report {
    pub(super) fn redact(mut self, masked: Self, values: &SensitiveValues) -> Self {
        pair_by_label(
            &mut self.clusters,
            masked.clusters,
            |cluster| &cluster.label,
            |cluster, masked| {
                redact_cluster(cluster, masked, values);
            },
        );
        values.redact_classes(&mut self.classes, masked.classes);
        Self {
            skipped: masked.skipped,
            ..self
        }
    }
}

/// Ranges, domains and endpoints stay, since each has been parsed as the type that its field takes.
fn redact_cluster(cluster: &mut ClusterReport, masked: ClusterReport, values: &SensitiveValues) {
    values.redact_located(&mut cluster.findings, &masked.findings);
    values.redact_unchecked(&mut cluster.unchecked, &masked.unchecked);
    (cluster.class, cluster.class_key, cluster.control_plane) =
        (masked.class, masked.class_key, masked.control_plane);
    for area in cluster
        .areas
        .iter_mut()
        .filter(|area| !masked.areas.contains(area))
    {
        values.redact_name(&mut area.purpose);
    }
    let untyped_names = [
        Input::Phases(Command::Init).key(),
        Input::Phases(Command::Join).key(),
        "proxy.http",
        "proxy.https",
    ];
    for planned in cluster.values.iter_mut().flatten() {
        let counterparts = || {
            masked
                .values
                .iter()
                .flatten()
                .filter(|other| other.name == planned.name)
        };
        if untyped_names.contains(&planned.name)
            && counterparts().all(|other| other.value != planned.value)
        {
            planned.value = REDACTED.into();
        }
        if counterparts().all(|other| other.origin != planned.origin) {
            values.redact_name(&mut planned.origin);
        }
    }
    for patch in cluster.patches.iter_mut().flatten() {
        let mut counterparts = masked.patches.iter().flatten();
        let counterpart = counterparts.find(|other| {
            (other.role, &other.group, &other.template)
                == (patch.role, &patch.group, &patch.template)
        });
        redact_patch(patch, counterpart, values);
    }
}

fn redact_patch(patch: &mut PlannedPatch, masked: Option<&PlannedPatch>, values: &SensitiveValues) {
    if masked.is_none() {
        patch
            .group
            .iter_mut()
            .chain([&mut patch.template, &mut patch.kind])
            .for_each(|name| values.redact_name(name));
    }
    let masked_operations = masked.map_or(&[][..], |masked| &masked.patch.0);
    for operation in &mut patch.patch.0 {
        if masked_operations.contains(operation) {
            continue;
        }
        let counterpart = masked_operations
            .iter()
            .find(|other| other.path() == operation.path());
        if let json_patch::PatchOperation::Add(json_patch::AddOperation { value, .. })
        | json_patch::PatchOperation::Replace(json_patch::ReplaceOperation { value, .. }) =
            operation
        {
            *value = redact_value(value, &json!(counterpart)["value"]);
        }
    }
}
