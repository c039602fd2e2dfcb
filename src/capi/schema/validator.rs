//! Validates a value against a schema as Kubernetes does, except for CEL rules.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::formats;
use super::node::Schema;
use super::violation::{Segment, Violation, ViolationKind};
use crate::capi::Capi;

/// Validates a variable's value as Cluster API's webhook does in the version `capi`.
pub fn validate_variable<'a>(
    schema: &'a Schema,
    value: &'a Value,
    capi: Capi,
) -> Vec<Violation<'a>> {
    Validator::new(Subject::Variable(capi), &[]).run(schema, value)
}

/// Validates the part of a custom resource that is at `path`, as the API server does.
pub(super) fn validate_resource<'a>(
    schema: &'a Schema,
    path: &[Segment<'a>],
    value: &'a Value,
) -> Vec<Violation<'a>> {
    Validator::new(Subject::Resource, path).run(schema, value)
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    /// The API server drops its `null` fields before it validates.
    Resource,
    Variable(Capi),
}

struct Validator<'a> {
    subject: Subject,
    /// `allOf`, `anyOf`, `oneOf` and `not` do not restrict which fields exist.
    is_in_branch: bool,
    path: Vec<Segment<'a>>,
    violations: Vec<Violation<'a>>,
}

impl<'a> Validator<'a> {
    fn new(subject: Subject, path: &[Segment<'a>]) -> Self {
        Self {
            subject,
            is_in_branch: false,
            path: path.to_vec(),
            violations: Vec::new(),
        }
    }

    fn run(mut self, schema: &'a Schema, value: &'a Value) -> Vec<Violation<'a>> {
        self.validate_value(schema, value, false);
        self.violations
    }

    fn report(&mut self, schema: &'a Schema, value: &'a Value, kind: ViolationKind<'a>) {
        let path = self.path.clone();
        self.violations.push(Violation {
            path,
            value,
            schema,
            kind,
        });
    }

    /// `list_preserves_unknown` is `true` for an item of a list with `x-kubernetes-preserve-unknown-fields`.
    fn validate_value(
        &mut self,
        schema: &'a Schema,
        value: &'a Value,
        list_preserves_unknown: bool,
    ) {
        if let Some(expected) = find_type_mismatch(schema, value) {
            return self.report(schema, value, ViolationKind::Type(expected));
        }
        if !schema.choices.is_empty() && !schema.choices.contains(value) {
            self.report(schema, value, ViolationKind::Enum);
        }
        let preserves_unknown =
            list_preserves_unknown || schema.keeps_unknown_fields || self.is_in_branch;
        match value {
            Value::Null => return,
            Value::Bool(_) => {}
            Value::Number(_) => self.validate_number(schema, value),
            Value::String(text) => self.validate_string(schema, value, text),
            Value::Array(items) => self.validate_list(schema, value, items, preserves_unknown),
            Value::Object(fields) => self.validate_object(schema, value, fields, preserves_unknown),
        }
        self.validate_branches(schema, value);
    }

    fn validate_number(&mut self, schema: &'a Schema, value: &'a Value) {
        let number = value.as_f64().unwrap_or_default();
        if let Some(minimum) = schema.minimum {
            if number < minimum as f64 {
                self.report(schema, value, ViolationKind::Minimum(minimum));
            } else if schema.exclusive_minimum && number == minimum as f64 {
                self.report(schema, value, ViolationKind::ExclusiveMinimum(minimum));
            }
        }
        if let Some(maximum) = schema.maximum {
            if number > maximum as f64 {
                self.report(schema, value, ViolationKind::Maximum(maximum));
            } else if schema.exclusive_maximum && number == maximum as f64 {
                self.report(schema, value, ViolationKind::ExclusiveMaximum(maximum));
            }
        }
        let checks_int32 = !matches!(self.subject, Subject::Variable(capi) if !capi.is_from(14));
        let is_int32 = schema.kind == "integer" && schema.format == "int32";
        if checks_int32 && is_int32 && !(i32::MIN.into()..=i32::MAX.into()).contains(&number) {
            self.report(schema, value, ViolationKind::Format);
        }
    }

    fn validate_string(&mut self, schema: &'a Schema, value: &'a Value, text: &str) {
        let limits = [schema.min_length, schema.max_length];
        self.validate_size(schema, value, text.chars().count(), limits);
        if let Some(pattern) = &schema.pattern
            && pattern
                .compile()
                .as_ref()
                .is_ok_and(|regex| !regex.is_match(text))
        {
            self.report(schema, value, ViolationKind::Pattern(&pattern.text));
        }
        let capi = match self.subject {
            Subject::Resource => Capi::NEWEST,
            Subject::Variable(capi) => capi,
        };
        let is_invalid_duration = schema.is_duration && !formats::is_go_duration(text);
        if is_invalid_duration || !formats::allows(&schema.format, text, capi) {
            self.report(schema, value, ViolationKind::Format);
        }
    }

    fn validate_list(
        &mut self,
        schema: &'a Schema,
        value: &'a Value,
        items: &'a [Value],
        preserves_unknown: bool,
    ) {
        self.validate_size(
            schema,
            value,
            items.len(),
            [schema.min_items, schema.max_items],
        );
        if schema.unique_items
            && let Some(item) = items.iter().duplicates().next()
        {
            self.report(schema, value, ViolationKind::Duplicate(item));
        }
        if !schema.unique_keys.is_empty() && items.len() > 1 {
            let get_keys = |item: &&'a Value| {
                schema
                    .unique_keys
                    .iter()
                    .map(|key| &item[key])
                    .collect_vec()
            };
            for item in items.iter().duplicates_by(get_keys) {
                self.report(schema, value, ViolationKind::Duplicate(item));
            }
        }
        let Some(item_schema) = &schema.items else {
            return;
        };
        for (index, item) in items.iter().enumerate() {
            let name = item["name"].as_str().or_else(|| item["class"].as_str());
            self.path.push(Segment::Index(index, name));
            self.validate_value(item_schema, item, preserves_unknown);
            self.path.pop();
        }
    }

    fn validate_object(
        &mut self,
        schema: &'a Schema,
        value: &'a Value,
        fields: &'a Map<String, Value>,
        preserves_unknown: bool,
    ) {
        let drops_nulls = self.subject == Subject::Resource;
        let is_kept = |field: &&Value| !(drops_nulls && field.is_null());
        let is_present = |name: &&String| fields.get(*name).filter(is_kept).is_some();
        let limits = [schema.min_properties, schema.max_properties];
        self.validate_size(
            schema,
            value,
            fields.values().filter(is_kept).count(),
            limits,
        );
        for name in schema.required.iter().filter(|name| !is_present(name)) {
            self.report(schema, value, ViolationKind::Missing(name));
        }
        let present_count = schema.exactly_one_of.iter().filter(is_present).count();
        if !schema.exactly_one_of.is_empty() && present_count != 1 {
            self.report(schema, value, ViolationKind::ExactlyOneOf { present_count });
        }
        for (name, field) in fields {
            let (segment, field_schema) =
                match (schema.properties.get(name), &schema.additional_properties) {
                    (Some(property), _) => (Segment::Field(name), property),
                    (None, Some(entry)) => (Segment::Key(name), entry),
                    (None, None) if preserves_unknown => continue,
                    (None, None) => {
                        self.report(schema, value, ViolationKind::UnknownField(name));
                        continue;
                    }
                };
            if is_kept(&field) {
                self.path.push(segment);
                self.validate_value(field_schema, field, false);
                self.path.pop();
            }
        }
    }

    fn validate_size(
        &mut self,
        schema: &'a Schema,
        value: &'a Value,
        size: usize,
        limits: [Option<i64>; 2],
    ) {
        let kind = match limits {
            [Some(minimum), _] if (size as i64) < minimum => {
                ViolationKind::TooShort { size, minimum }
            }
            [_, Some(maximum)] if (size as i64) > maximum => {
                ViolationKind::TooLong { size, maximum }
            }
            _ => return,
        };
        self.report(schema, value, kind);
    }

    fn validate_branch(&self, branch: &'a Schema, value: &'a Value) -> Vec<Violation<'a>> {
        let mut validator = Self::new(self.subject, &self.path);
        validator.is_in_branch = true;
        validator.run(branch, value)
    }

    fn validate_branches(&mut self, schema: &'a Schema, value: &'a Value) {
        for branch in &schema.all_of {
            self.violations
                .append(&mut self.validate_branch(branch, value));
        }
        let matches = |branch: &'a Schema| self.validate_branch(branch, value).is_empty();
        let fails_any_of = !schema.any_of.is_empty() && !schema.any_of.iter().any(matches);
        let match_count = schema
            .one_of
            .iter()
            .filter(|branch| matches(branch))
            .count();
        let fails_not = schema.not.as_deref().is_some_and(matches);
        if fails_any_of {
            self.report(schema, value, ViolationKind::AnyOf);
        }
        if !schema.one_of.is_empty() && match_count != 1 {
            self.report(schema, value, ViolationKind::OneOf { match_count });
        }
        if fails_not {
            self.report(schema, value, ViolationKind::Not);
        }
    }
}

/// The type that `schema` expects, if `value` has another.
fn find_type_mismatch<'a>(schema: &'a Schema, value: &Value) -> Option<&'a str> {
    let is_integer = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    if schema.is_int_or_string {
        return (!is_integer && !value.is_string()).then_some("integer or string");
    }
    let has_type = match schema.kind.as_str() {
        "boolean" => value.is_boolean(),
        "integer" => is_integer,
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    };
    (!has_type).then_some(&schema.kind)
}
