//! The violations of the Cluster and ClusterClass CRDs that `capi::shape` does not report when it reads a file.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Checked;
use crate::capi::schema::{
    Crd, CrdKind, Segment, UnknownField, Violation, ViolationKind, format_path,
};
use crate::capi::shape::is_in_patch_or_variable;
use crate::capi::{ApiVersion, GroupKind};
use crate::json::below;
use crate::twin::TroubleKind;

/// The path of a group of machines in a Cluster. `None` is the control plane.
pub(super) fn get_group_path(kind: Option<GroupKind>) -> &'static [Segment<'static>] {
    use Segment::{Field, Index};
    match kind {
        None => &[Field("spec"), Field("topology"), Field("controlPlane")],
        Some(GroupKind::MachineDeployment) => &[
            Field("spec"),
            Field("topology"),
            Field("workers"),
            Field("machineDeployments"),
            Index(0, None),
        ],
        Some(GroupKind::MachinePool) => &[
            Field("spec"),
            Field("topology"),
            Field("workers"),
            Field("machinePools"),
            Index(0, None),
        ],
    }
}

impl Checked<'_> {
    /// Validates a whole class. Skips the fields that the webhook's checks have reported, whose messages are more specific.
    pub(super) fn validate_class_schema(&mut self, class: &Value) {
        let crd = Crd::new(CrdKind::ClusterClass, self.api, self.capi.0);
        let mut reported: BTreeSet<String> = self
            .troubles
            .iter()
            .map(|trouble| trouble.path.clone())
            .collect();
        for violation in crd.validate(&[Segment::Field("spec")], &class["spec"]) {
            let mut segments = violation.field_path();
            for segment in &mut segments {
                if let Segment::Index(_, Some(name)) = *segment
                    && !name.is_empty()
                {
                    *segment = Segment::Key(name);
                }
            }
            let path = format_path(&segments);
            let is_repeated_name = matches!(violation.kind, ViolationKind::Duplicate(item) if item["class"].is_string());
            if !is_repeated_name && reported.insert(path.clone()) {
                self.report_violation(crd, &path, &violation);
            }
        }
    }

    /// Validates `fields`, which are some of those of the Cluster's object at `root`. `path` names that object.
    pub(super) fn validate_cluster_fields(
        &mut self,
        root: &[Segment<'_>],
        path: &str,
        fields: &Value,
    ) {
        if fields.as_object().is_none_or(serde_json::Map::is_empty) {
            return;
        }
        let crd = Crd::new(CrdKind::Cluster, self.api, self.capi.0);
        for violation in crd.validate(root, fields) {
            let is_unknown_field = matches!(violation.kind, ViolationKind::UnknownField(_));
            if is_unknown_field || violation.path.len() > root.len() {
                let path = below(path, &format_path(&violation.field_path()[root.len()..]));
                self.report_violation(crd, &path, &violation);
            }
        }
    }

    fn report_violation(&mut self, crd: Crd, path: &str, violation: &Violation<'_>) {
        if let ViolationKind::UnknownField(name) = violation.kind {
            let unknown = UnknownField::classify(crd, &violation.path, name);
            if matches!(unknown, UnknownField::OtherMinor(_)) {
                let message = format!("Cluster API v{} has no field {name} there", self.capi.0);
                self.add(
                    TroubleKind::WrongApiVersion,
                    path,
                    message,
                    unknown.describe_fix(crd, &violation.path),
                );
            }
            return;
        }
        // `capi::shape` reports an empty value in v1beta2. In v1beta1 the defaulting webhook drops an optional one.
        let is_dropped =
            self.api == ApiVersion::V1Beta2 || !matches!(violation.kind, ViolationKind::Missing(_));
        if violation.is_empty_value() && is_dropped && !is_in_patch_or_variable(violation) {
            return;
        }
        let (cause, fix) = violation.describe();
        self.refuse(path, format!("{path}: it {cause}"), fix);
        if let Some(trouble) = self.troubles.last_mut() {
            trouble.accepted_by = crd.find_minor_without_field(self.capi, &violation.path);
        }
    }
}
