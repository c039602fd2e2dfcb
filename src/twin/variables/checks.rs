//! What Cluster API refuses in the definitions of a class's variables.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cel::Rules;
use super::cel_checks::{Nesting, check_rule};
use super::mismatch::{Mismatch, mismatches};
use crate::capi::names::{is_label_key, is_label_value};
use crate::capi::schema::{Pattern, Schema};
use crate::capi::{self, Capi, Metadata};
use crate::twin::Trouble;
use crate::twin::TroubleKind::Skipped;
use crate::twin::trouble::refused_class;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];

struct Checker<'a> {
    capi: Capi,
    troubles: &'a mut Vec<Trouble>,
}

/// `variables` is `spec.variables` as it was written.
pub fn check_variables(variables: &Value, capi: Capi, troubles: &mut Vec<Trouble>) {
    let mut checker = Checker { capi, troubles };
    let mut names = BTreeSet::new();
    for variable in variables.as_array().into_iter().flatten() {
        let name = variable["name"].as_str().unwrap_or_default();
        let field = format!("spec.variables[{name}]");
        let rename = "Give the variable another name.";
        if !names.insert(name) {
            checker.refuse(&field, "two variables have this name", rename);
        } else if name == "builtin" {
            checker.refuse(&field, "this name is Cluster API's own", rename);
        } else if name.contains('.') {
            checker.refuse(&field, "a variable's name cannot have a dot", rename);
        }
        for key in ["metadata", "deprecatedV1Beta1Metadata"] {
            if let Ok(metadata) = capi::read(variable[key].clone()) {
                checker.metadata(&metadata, &format!("{field}.{key}"));
            }
        }
        let written = &variable["schema"]["openAPIV3Schema"];
        if !written.is_null() {
            checker.root(written, &format!("{field}.schema.openAPIV3Schema"));
        }
    }
}

impl Checker<'_> {
    fn refuse(&mut self, field: &str, cause: &str, fix: &str) {
        self.troubles.push(refused_class(field, cause, fix));
    }

    fn metadata(&mut self, metadata: &Metadata, field: &str) {
        let fix =
            "Use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end.";
        for (key, value) in &metadata.labels {
            if !is_label_key(key) || !is_label_value(value) {
                self.refuse(field, &format!("{key}={value} is not a valid label"), fix);
            }
        }
        for key in metadata.annotations.keys() {
            if !is_label_key(&key.to_lowercase()) {
                self.refuse(field, &format!("{key:?} is not a valid annotation"), fix);
            }
        }
    }

    fn root(&mut self, written: &Value, field: &str) {
        let nesting = Nesting {
            in_list: false,
            in_map: false,
            values: Some(1),
        };
        match capi::read::<Schema>(written.clone()) {
            Ok(schema) if schema.kind == "array" && !schema.rules.is_empty() => self.refuse(
                &format!("{field}.x-kubernetes-validations"),
                "Cluster API cannot compile a rule on a variable that is a list",
                "Put the rule on the items, or make the list a field of an object.",
            ),
            Ok(schema) => self.schema(&schema, written, field, nesting),
            Err(why) => self.refuse(
                &format!("{field}.{}", why.path()),
                &why.inner().to_string(),
                "Give the keyword a value of that type. Limits are whole numbers.",
            ),
        }
    }

    fn schema(&mut self, schema: &Schema, written: &Value, field: &str, nesting: Nesting) {
        if let Some((cause, fix)) = structural_fault(schema) {
            return self.refuse(field, cause, fix);
        }
        let before = self.troubles.len();
        self.metadata(&schema.metadata, &format!("{field}.x-metadata"));
        self.constraints(schema, field);
        for (index, rule) in schema.rules.iter().enumerate() {
            let field = format!("{field}.x-kubernetes-validations[{index}]");
            self.troubles
                .extend(check_rule(rule, schema, &field, nesting));
        }
        let times = |limit: Option<i64>| {
            let limit = limit?.max(0).unsigned_abs();
            Some(nesting.values?.saturating_mul(limit))
        };
        for (name, property) in &schema.properties {
            let field = format!("{field}.properties.{name}");
            self.schema(property, &written["properties"][name], &field, nesting);
        }
        if let Some(items) = &schema.items {
            let nesting = Nesting {
                in_list: true,
                values: times(schema.max_items),
                ..nesting
            };
            self.schema(items, &written["items"], &format!("{field}.items"), nesting);
        }
        if let Some(values) = &schema.additional_properties {
            let nesting = Nesting {
                in_map: true,
                values: times(schema.max_properties),
                ..nesting
            };
            let field = format!("{field}.additionalProperties");
            self.schema(values, &written["additionalProperties"], &field, nesting);
        }
        if self.troubles.len() == before {
            self.samples(schema, written, field, nesting);
        }
    }

    /// The pattern, and the schemas in `allOf` and its kin.
    fn constraints(&mut self, schema: &Schema, field: &str) {
        if let Some(pattern) = &schema.pattern {
            self.pattern(pattern, &format!("{field}.pattern"));
        }
        let kinds = schema.any_of.iter().map(|branch| branch.kind.as_str());
        let spells_out_int_or_string = kinds.eq(["integer", "string"]);
        for (path, branch) in schema.branches() {
            if !(spells_out_int_or_string && path.starts_with("anyOf")) {
                self.branch(branch, &format!("{field}.{path}"));
            }
        }
    }

    fn branch(&mut self, schema: &Schema, field: &str) {
        for (keyword, is_set) in [
            ("type", !schema.kind.is_empty()),
            ("default", schema.default.is_some()),
            (
                "additionalProperties",
                schema.additional_properties.is_some(),
            ),
            (
                "properties.metadata",
                schema.properties.contains_key("metadata"),
            ),
            (
                "x-kubernetes-preserve-unknown-fields",
                schema.keeps_unknown_fields,
            ),
            ("x-kubernetes-int-or-string", schema.is_int_or_string),
            ("x-kubernetes-validations", !schema.rules.is_empty()),
        ] {
            if is_set {
                let cause = "this cannot be inside allOf, anyOf, oneOf or not";
                let fix = "Move it to the schema around them.";
                self.refuse(&format!("{field}.{keyword}"), cause, fix);
            }
        }
        self.constraints(schema, field);
        for (name, property) in &schema.properties {
            self.branch(property, &format!("{field}.properties.{name}"));
        }
        if let Some(items) = &schema.items {
            self.branch(items, &format!("{field}.items"));
        }
    }

    fn pattern(&mut self, pattern: &Pattern, field: &str) {
        let fix = "Write a regular expression in Go's syntax.";
        if pattern.repeats_too_much() {
            let cause = "Go repeats at most 1000 times, and does not repeat a repetition";
            return self.refuse(field, cause, fix);
        }
        let Err(why) = pattern.compile() else { return };
        let only_go_reads_it = [r"\Q", r"\0", r"\C"]
            .iter()
            .any(|it| pattern.text.contains(it));
        if let (regex::Error::Syntax(why), false) = (why, only_go_reads_it) {
            let cause = why.rsplit("error: ").next().unwrap_or_default();
            self.refuse(field, cause, fix);
        } else {
            let message = format!("the pattern {} was skipped", pattern.text);
            self.troubles.push(Skipped.in_class(field, message));
        }
    }

    /// The default, the example and the values of `enum` must pass their own schema.
    fn samples(&mut self, schema: &Schema, written: &Value, field: &str, nesting: Nesting) {
        let mut samples = Vec::new();
        // Kubernetes does not look at the defaults below a map.
        if let Some(default) = schema.default.as_ref().filter(|_| !nesting.in_map) {
            samples.push(("default".to_owned(), default));
        }
        if let Some(example) = &schema.example {
            samples.push(("example".to_owned(), example));
        }
        for (index, choice) in schema.choices.iter().enumerate() {
            samples.push((format!("enum[{index}]"), choice));
        }
        if samples.is_empty() {
            return;
        }
        let rules = Rules::new(written);
        for (key, value) in samples.into_iter().filter(|(_, value)| !value.is_null()) {
            let is_default = key == "default";
            let mut found = mismatches(schema, value, self.capi);
            found.retain(|mismatch| is_default || !mismatch.is_unknown_field);
            if found.is_empty() && (is_default || !schema.rules.is_empty()) {
                let failures = rules.failures(value, is_default.then_some(value));
                for failure in failures.into_iter().filter(|it| it.is_certain) {
                    found.push(Mismatch {
                        path: failure.path,
                        cause: failure.message,
                        is_unknown_field: false,
                    });
                }
            }
            for Mismatch { path, cause, .. } in found {
                let fix = "Change the value, or the schema that it fails.";
                self.refuse(&format!("{field}.{key}{path}"), &cause, fix);
            }
        }
    }
}

/// The cause and the fix.
fn structural_fault(schema: &Schema) -> Option<(&'static str, &'static str)> {
    let has_valid_type = match schema.kind.as_str() {
        "" => schema.is_int_or_string || schema.keeps_unknown_fields,
        kind => TYPES.contains(&kind),
    };
    if !has_valid_type {
        let fix = "Set type to object, array, string, integer, number or boolean.";
        Some(("the schema has no valid type", fix))
    } else if schema.kind == "array" && schema.items.is_none() {
        Some(("the array has no items", "Describe its items in `items`."))
    } else if schema.is_int_or_string && schema.keeps_unknown_fields {
        let fix = "Remove x-kubernetes-preserve-unknown-fields.";
        Some(("an integer or string has no fields to preserve", fix))
    } else if schema.additional_properties.is_some() && !schema.properties.is_empty() {
        let cause = "the schema has both properties and additionalProperties";
        Some((cause, "Keep one of them."))
    } else {
        None
    }
}
