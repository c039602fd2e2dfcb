//! The ways in which a value can violate a schema.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use super::node::Schema;
use crate::json::text;
use crate::text::list;

/// One step of a path.
#[derive(Clone, Copy, Debug)]
pub enum Segment<'a> {
    Field(&'a str),
    /// A key of a map.
    Key(&'a str),
    /// A list item's index, and its `name` or `class` if it has one.
    Index(usize, Option<&'a str>),
}

/// `path` as in `files[0].owner`.
pub fn format_path(path: &[Segment<'_>]) -> String {
    let mut formatted = String::new();
    for segment in path {
        match segment {
            Segment::Field(name) if formatted.is_empty() => formatted += name,
            Segment::Field(name) => formatted.extend([".", name]),
            Segment::Key(key) => formatted.extend(["[", key, "]"]),
            Segment::Index(index, _) => _ = write!(formatted, "[{index}]"),
        }
    }
    formatted
}

/// One violated constraint.
pub struct Violation<'a> {
    /// The path of `value`. For `Missing` and `UnknownField`, that is the enclosing object.
    pub path: Vec<Segment<'a>>,
    pub value: &'a Value,
    pub schema: &'a Schema,
    pub kind: ViolationKind<'a>,
}

/// The constraint that is violated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViolationKind<'a> {
    /// With the expected type.
    Type(&'a str),
    Enum,
    Minimum(i64),
    ExclusiveMinimum(i64),
    Maximum(i64),
    ExclusiveMaximum(i64),
    Format,
    Pattern(&'a str),
    TooShort {
        size: usize,
        minimum: i64,
    },
    TooLong {
        size: usize,
        maximum: i64,
    },
    /// With the repeated list item.
    Duplicate(&'a Value),
    Missing(&'a str),
    UnknownField(&'a str),
    ExactlyOneOf {
        present_count: usize,
    },
    AnyOf,
    OneOf {
        match_count: usize,
    },
    Not,
}

impl<'a> Violation<'a> {
    /// The path of the field that the user would edit.
    pub fn field_path(&self) -> Vec<Segment<'a>> {
        let mut path = self.path.clone();
        if let ViolationKind::Missing(name) | ViolationKind::UnknownField(name) = self.kind {
            path.push(Segment::Field(name));
        }
        path
    }

    /// Whether the cause is an empty string, list or object. A `null` field counts as absent.
    pub fn is_empty_value(&self) -> bool {
        let is_empty = match self.value {
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(fields) => fields.values().all(Value::is_null),
            _ => false,
        };
        is_empty
            && !matches!(
                self.kind,
                ViolationKind::Type(_) | ViolationKind::UnknownField(_)
            )
    }

    /// What `TooShort` and `TooLong` count.
    pub fn size_unit(&self) -> &'static str {
        match self.value {
            Value::String(_) => "character",
            Value::Array(_) => "item",
            _ => "field",
        }
    }

    /// The cause, as a predicate of the field, and the fix. Neither quotes the field's value, which may be a secret.
    pub fn describe(&self) -> (String, &'static str) {
        const CORRECT_VALUE: &str = "Correct the value.";
        let unit = self.size_unit();
        let alternatives = &self.schema.exactly_one_of;
        match self.kind {
            ViolationKind::TooShort { size: 0, .. } => {
                ("is empty".into(), "Leave it out, or give it a value.")
            }
            ViolationKind::TooShort { minimum, .. } => {
                (format!("has fewer than {minimum} {unit}s"), CORRECT_VALUE)
            }
            ViolationKind::TooLong { size, maximum } => (
                format!("has {size} {unit}s, and may have {maximum}"),
                "Shorten it, or split it.",
            ),
            ViolationKind::Pattern(pattern) => (format!("must match {pattern}"), CORRECT_VALUE),
            ViolationKind::Missing(_) => ("is required".into(), "Add the field."),
            ViolationKind::UnknownField(_) => ("is not a field".into(), "Remove it."),
            ViolationKind::Duplicate(item) => {
                let describe_key = |key: &String| format!("the {key} {}", text(&item[key]));
                let keys = self
                    .schema
                    .unique_keys
                    .iter()
                    .map(describe_key)
                    .join(" with ");
                (format!("repeats {keys}"), "Remove one of the two.")
            }
            ViolationKind::ExactlyOneOf { present_count: 0 } => (
                format!("has no {}", alternatives.join(" or ")),
                "Set one of them.",
            ),
            ViolationKind::ExactlyOneOf { .. } => (
                format!("has both {}", alternatives.join(" and ")),
                "Keep one of them.",
            ),
            ViolationKind::Not => {
                let excluded = self.schema.not.iter().flat_map(|not| &not.choices);
                (
                    format!("must not be any of {}", list(excluded.map(text))),
                    CORRECT_VALUE,
                )
            }
            kind => {
                let is_unquoted = kind == ViolationKind::Type("string")
                    && (self.value.is_number() || self.value.is_boolean());
                let fix = if is_unquoted {
                    "Put it in quotes."
                } else {
                    CORRECT_VALUE
                };
                (format!("must be {}", describe_values(self.schema)), fix)
            }
        }
    }
}

/// The values that `schema` allows, to follow "must be".
fn describe_values(schema: &Schema) -> String {
    if !schema.choices.is_empty() {
        return schema.choices.iter().map(text).join(" or ");
    }
    let description = match (schema.kind.as_str(), schema.format.as_str()) {
        _ if schema.is_int_or_string => "a whole number or text",
        _ if schema.is_duration => "a duration such as 5m30s",
        ("integer", format) => {
            let (lowest, highest) = match format {
                "int32" => (i32::MIN.into(), i32::MAX.into()),
                _ => (i64::MIN, i64::MAX),
            };
            let minimum = schema.minimum.unwrap_or(lowest);
            return format!(
                "a whole number from {minimum} to {}",
                schema.maximum.unwrap_or(highest)
            );
        }
        ("string", "byte") => "base64",
        ("string", "date-time") => "a time such as 2030-01-31T12:00:00Z",
        ("string", _) => "text",
        ("boolean", _) => "true or false",
        ("array", _) => "a list",
        _ => "an object",
    };
    description.into()
}
