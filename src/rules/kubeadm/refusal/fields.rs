//! What the API server refuses of a template, by the schema of its CRD.

use serde_json::Value;

use super::Judge;
use crate::capi::Capi;
use crate::capi::schema::{
    Crd, CrdKind, Segment, UnknownField, Violation, ViolationKind, format_path,
};
use crate::distro::kubeadm::SpecKind;
use crate::rules::Severity;
use crate::rules::twin::mark_version_dependent;

const TEMPLATE_ROOT: [Segment<'_>; 3] = [
    Segment::Field("spec"),
    Segment::Field("template"),
    Segment::Field("spec"),
];

/// The fields of a control plane that the topology controller sets or adds to.
const SET_BY_TOPOLOGY: [&str; 7] = [
    "",
    "machineTemplate",
    "machineTemplate.infrastructureRef",
    "machineTemplate.metadata",
    "machineTemplate.spec",
    "machineTemplate.spec.infrastructureRef",
    "version",
];

/// The optional strings that are pointers in v1.10, so that its defaulting webhook keeps an empty one.
const POINTER_FIELDS: &str =
    "gecos groups homeDir partition passwd primaryGroup replaceFS shell sudo tableType";

impl Judge<'_> {
    pub(super) fn check_fields(&mut self) {
        let spec = &self.template["spec"]["template"]["spec"];
        if spec.is_null() {
            return;
        }
        let (kind, root) = match (self.spec.kind, self.replicas) {
            (SpecKind::Worker, _) => (CrdKind::KubeadmConfigTemplate, &TEMPLATE_ROOT[..]),
            (SpecKind::ControlPlane, None) => {
                (CrdKind::KubeadmControlPlaneTemplate, &TEMPLATE_ROOT[..])
            }
            (SpecKind::ControlPlane, Some(_)) => {
                (CrdKind::KubeadmControlPlane, &TEMPLATE_ROOT[..1])
            }
        };
        let crd = Crd::new(kind, self.spec.api, self.capi.0);
        let mut violations = crd.validate(root, spec);
        violations.retain(|violation| {
            self.capi != Capi::OLDEST || !is_repaired_by_v1_10_webhook(crd, violation)
        });
        let mut reported_path = None;
        for violation in violations {
            let path = format_path(&violation.field_path()[root.len()..]);
            let is_absent =
                matches!(violation.kind, ViolationKind::Missing(_)) || violation.is_empty_value();
            let is_set_later = kind == CrdKind::KubeadmControlPlane
                && is_absent
                && SET_BY_TOPOLOGY.contains(&path.as_str());
            if !is_set_later && reported_path.as_ref() != Some(&path) {
                self.report_violation(crd, &path, &violation);
                reported_path = Some(path);
            }
        }
    }

    fn report_violation(&mut self, crd: Crd, path: &str, violation: &Violation<'_>) {
        let (cause, fix) = match violation.kind {
            ViolationKind::UnknownField(name) => {
                return self.report_unknown_field(crd, path, violation, name);
            }
            ViolationKind::Missing(_) => ("is missing".into(), "Set it."),
            ViolationKind::Duplicate(flag) if violation.schema.unique_keys == ["name"] => (
                format!("repeats the flag {}", crate::json::text(&flag["name"])),
                "Set each flag once. A patch that appends it must not find it there.",
            ),
            _ => violation.describe(),
        };
        let is_patched = self.replicas.is_some();
        let minor_without_field = crd.find_minor_without_field(self.capi, &violation.path);
        let finding = self.refuse(path, &cause, fix);
        if let Some(minor) = minor_without_field {
            mark_version_dependent(finding, minor);
        }
        // Providers ship classes that start a list for their users' own patches to fill.
        if is_patched && violation.is_empty_value() && violation.value.is_array() {
            finding.severity = Severity::Warning;
            finding.nature = Severity::Warning;
        }
    }

    fn report_unknown_field(
        &mut self,
        crd: Crd,
        path: &str,
        violation: &Violation<'_>,
        name: &str,
    ) {
        let unknown = UnknownField::classify(crd, &violation.path, name);
        let fix = unknown.describe_fix(crd, &violation.path);
        // Only the newest minor and its successors can gain a field.
        let may_be_newer = unknown == UnknownField::Unrecognized && self.capi.0 >= Capi::NEWEST.0;
        let cause = match may_be_newer {
            true => format!(
                "is not a field of {} up to Cluster API {}",
                crd.api, crd.minor
            ),
            false => format!("is not a field of {}", crd.api),
        };
        let finding = self.refuse(path, &cause, &fix);
        if may_be_newer {
            finding.severity = Severity::Warning;
        }
    }
}

/// Before the schema is applied, v1.10's webhook drops an optional field that is empty, and adds a required one that is
/// missing with its zero value.
fn is_repaired_by_v1_10_webhook(crd: Crd, violation: &Violation<'_>) -> bool {
    if let ViolationKind::Missing(name) = violation.kind {
        let schema = violation.schema.field(name);
        return name == "kubeadmConfigSpec"
            || schema.is_some_and(|schema| schema.kind == "string" && schema.min_length.is_none());
    }
    let Some((Segment::Field(name), parent_path)) = violation.path.split_last() else {
        return false;
    };
    let parent = crd.find_schema(parent_path);
    let is_required =
        parent.is_some_and(|parent| parent.required.iter().any(|field| field == name));
    let is_pointer =
        violation.schema.is_duration || POINTER_FIELDS.split(' ').any(|field| field == *name);
    let is_kept = matches!(violation.value, Value::String(_)) && is_pointer;
    violation.is_empty_value() && !is_required && !is_kept
}
