//! The schema violations of a Cluster or a class that hold in every version of Cluster API, and may hide what classnet
//! reads. `twin::admission` reports the others.

use serde_json::Value;

use super::schema::{Crd, CrdKind, Segment, UnknownField, Violation, ViolationKind, format_path};
use super::{ApiVersion, Capi};
use crate::json::text;

/// The kind whose schema an object must have.
pub type Shape = CrdKind;
/// That of a Cluster.
pub const CLUSTER: Shape = CrdKind::Cluster;
/// That of a ClusterClass.
pub const CLASS: Shape = CrdKind::ClusterClass;

/// A field that Cluster API does not have there, or a list where it has an object.
#[derive(Clone, Debug)]
pub struct Stray {
    pub path: String,
    pub message: String,
    pub fix: String,
    pub kind: StrayKind,
}

/// What is wrong with a stray field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StrayKind {
    /// A slip for this field.
    Misspelt(&'static str),
    Misplaced,
    /// Only another API version or another object has the field.
    Unsupported,
    List,
    /// Two fields that exclude each other, such as `templateRef` and `template`.
    Conflict,
    /// An empty object, list or text, which v1beta2 does not take.
    Empty,
    /// It may be from a newer Cluster API.
    Unknown,
    /// The same in an export, where an API server seems to have accepted it.
    Stored,
}

/// The stray fields of an object.
pub fn strays(shape: Shape, object: &Value) -> Vec<Stray> {
    let api_version = text(&object["apiVersion"]);
    let crd = Crd::new(shape, ApiVersion::of(api_version), Capi::NEWEST.0);
    let violations = crd.validate(&[], object);
    let mut found: Vec<Stray> = violations
        .iter()
        .filter_map(|violation| to_stray(crd, violation))
        .collect();
    found.dedup_by(|one, other| one.path == other.path);
    found.extend(unserved_version(api_version));
    // An API server has accepted the empty and the unknown fields of an export.
    if !object["metadata"]["resourceVersion"].is_null() {
        found.retain(|stray| stray.kind != StrayKind::Empty);
        for stray in found
            .iter_mut()
            .filter(|stray| stray.kind == StrayKind::Unknown)
        {
            stray.kind = StrayKind::Stored;
        }
    }
    found
}

/// Whether `violation` is in one of a class's patches or variable definitions.
pub fn is_in_patch_or_variable(violation: &Violation<'_>) -> bool {
    matches!(
        violation.path[..],
        [_, Segment::Field("patches"), ..] | [_, Segment::Field("variables"), _, ..]
    )
}

fn to_stray(crd: Crd, violation: &Violation<'_>) -> Option<Stray> {
    let parent_path = format_path(&violation.path);
    let subject = if parent_path.is_empty() {
        "the object"
    } else {
        &parent_path
    };
    let (kind, path, message, fix) = match violation.kind {
        ViolationKind::UnknownField(name) => {
            let unknown = UnknownField::classify(crd, &violation.path, name);
            let kind = match unknown {
                UnknownField::OtherMinor(_) => return None,
                UnknownField::Typo(meant) => StrayKind::Misspelt(meant),
                UnknownField::Misindented(_) => StrayKind::Misplaced,
                UnknownField::OtherApiVersion(_) | UnknownField::OtherLocation => {
                    StrayKind::Unsupported
                }
                UnknownField::Unrecognized => StrayKind::Unknown,
            };
            let path = format_path(&violation.field_path());
            let fix = unknown.describe_fix(crd, &violation.path);
            (kind, path, format!("{subject} has no field {name}"), fix)
        }
        ViolationKind::Type("object")
            if violation.value.is_array() && !violation.schema.properties.is_empty() =>
        {
            let message = format!("{subject} is a list, but must be an object");
            let fix = UnknownField::Unrecognized.describe_fix(crd, &violation.path);
            (StrayKind::List, parent_path, message, fix)
        }
        ViolationKind::ExactlyOneOf { present_count: 2.. } => {
            let (cause, fix) = violation.describe();
            let message = format!("{subject} {cause}");
            (StrayKind::Conflict, parent_path, message, fix.into())
        }
        _ if violation.is_empty_value()
            && crd.api == ApiVersion::V1Beta2
            && !is_in_patch_or_variable(violation) =>
        {
            let message = format!("{subject} is empty, which v1beta2 does not allow");
            (
                StrayKind::Empty,
                parent_path,
                message,
                "Leave the field out.".into(),
            )
        }
        _ => return None,
    };
    Some(Stray {
        path,
        message,
        fix,
        kind,
    })
}

fn unserved_version(api_version: &str) -> Option<Stray> {
    let (_, version) = api_version.split_once('/').unwrap_or_default();
    let kind = match version {
        "v1beta1" | "v1beta2" => return None,
        "v1alpha3" | "v1alpha4" | "v1beta3" | "v1" => StrayKind::Unknown,
        _ => StrayKind::Misspelt("v1beta2"),
    };
    Some(Stray {
        path: "apiVersion".into(),
        message: format!("no Cluster API that classnet knows serves {api_version}"),
        fix: "Use cluster.x-k8s.io/v1beta2, or v1beta1.".into(),
        kind,
    })
}
