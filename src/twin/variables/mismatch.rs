//! Describes how a variable's value violates its schema.

use serde_json::Value;

use crate::capi::Capi;
use crate::capi::schema::{Schema, Segment, Violation, ViolationKind, validate_variable};
use crate::text::{count, list, misspelling_of};

/// One way in which a value fails its schema.
pub struct Mismatch {
    /// From the whole value, such as `.disks[0].size`.
    pub path: String,
    pub cause: String,
    pub is_unknown_field: bool,
}

/// All violations but those of CEL rules.
pub fn mismatches(schema: &Schema, value: &Value, capi: Capi) -> Vec<Mismatch> {
    let to_mismatch = |violation: Violation<'_>| {
        let is_unknown_field = matches!(violation.kind, ViolationKind::UnknownField(_));
        let cause = describe_cause(&violation);
        let segments = if is_unknown_field {
            violation.field_path()
        } else {
            violation.path
        };
        let format_segment = |segment: &Segment<'_>| match segment {
            Segment::Field(name) | Segment::Key(name) => format!(".{name}"),
            Segment::Index(index, _) => format!("[{index}]"),
        };
        let path = segments.iter().map(format_segment).collect();
        Mismatch {
            path,
            cause,
            is_unknown_field,
        }
    };
    validate_variable(schema, value, capi)
        .into_iter()
        .map(to_mismatch)
        .collect()
}

fn describe_cause(violation: &Violation<'_>) -> String {
    let Violation { value, schema, .. } = violation;
    let size_of = |size| count(size, violation.size_unit());
    match violation.kind {
        ViolationKind::Type(expected) => format!("{value} is not of type {expected}"),
        ViolationKind::Enum => format!("{value} is not one of {}", list(&schema.choices)),
        ViolationKind::Minimum(minimum) => format!("{value} is less than the minimum of {minimum}"),
        ViolationKind::ExclusiveMinimum(minimum) => format!("{value} must be more than {minimum}"),
        ViolationKind::Maximum(maximum) => {
            format!("{value} is greater than the maximum of {maximum}")
        }
        ViolationKind::ExclusiveMaximum(maximum) => format!("{value} must be less than {maximum}"),
        ViolationKind::Format => format!("{value} does not have the format {}", schema.format),
        ViolationKind::Pattern(pattern) => format!("{value} does not match {pattern}"),
        ViolationKind::TooShort { size, minimum } => {
            format!("it has {}, and needs at least {minimum}", size_of(size))
        }
        ViolationKind::TooLong { size, maximum } => {
            format!("it has {}, and may have at most {maximum}", size_of(size))
        }
        ViolationKind::Duplicate(item) => format!("{item} is there more than once"),
        ViolationKind::Missing(name) => format!("the field {name} is required"),
        ViolationKind::UnknownField(name) => {
            match misspelling_of(name, schema.properties.keys().map(String::as_str)) {
                Some(meant) => format!("the schema has no such field, but has {meant}"),
                None => "the schema has no such field".into(),
            }
        }
        ViolationKind::ExactlyOneOf { .. } => format!("it {}", violation.describe().0),
        ViolationKind::AnyOf => format!("{value} fits no schema in anyOf"),
        ViolationKind::OneOf { match_count } => {
            format!("{value} must fit one schema in oneOf, and fits {match_count}")
        }
        ViolationKind::Not => format!("{value} fits the schema in not"),
    }
}
