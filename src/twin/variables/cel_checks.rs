//! What Cluster API refuses in an entry of `x-kubernetes-validations`.

use super::cel::parse_limit;
use super::cel_types::compile;
use super::cel_values::most_in_a_request;
use crate::capi::schema::{Rule, Schema};
use crate::twin::Trouble;
use crate::twin::trouble::refused_class;

const REASONS: [&str; 4] = [
    "FieldValueInvalid",
    "FieldValueForbidden",
    "FieldValueRequired",
    "FieldValueDuplicate",
];
/// Kubernetes' limit on the estimated cost of one rule.
const MAX_COST: u64 = 10_000_000;

/// `schema` is the one that has the rule.
pub fn check_rule(rule: &Rule, schema: &Schema, field: &str, nesting: Nesting) -> Option<Trouble> {
    if let Some((cause, fix)) = rule_fault(rule, schema) {
        return Some(refused_class(field, cause, fix));
    }
    let runs = nesting.values.unwrap_or(most_in_a_request(schema));
    for (key, text, wanted, runs) in [
        ("rule", &rule.rule, "boolean", runs),
        ("messageExpression", &rule.message_expression, "string", 1),
    ] {
        // A rule that classnet cannot parse shows as skipped when it has a value to run on.
        if text.is_empty() || parse_limit(text).is_err() {
            continue;
        }
        let refuse = |cause: &str, fix| Some(refused_class(&format!("{field}.{key}"), cause, fix));
        let fix = "Correct the CEL expression.";
        let compiled = match compile(text, schema) {
            Ok(compiled) => compiled,
            Err(why) => return refuse(&why, fix),
        };
        if let Some(kind) = compiled.result.kind.filter(|kind| *kind != wanted) {
            return refuse(&format!("its type is {kind}, not {wanted}"), fix);
        }
        if compiled.reads_old_self && nesting.in_list && key == "rule" {
            let fix = "Move the rule to the list itself.";
            return refuse("the items of a list have no oldSelf", fix);
        }
        if compiled.cost.saturating_mul(runs) > MAX_COST {
            let fix = "Set maxItems, maxProperties and maxLength on what the rule reads.";
            return refuse("its estimated cost is over Kubernetes' limit", fix);
        }
    }
    None
}

/// The cause and the fix.
fn rule_fault(rule: &Rule, schema: &Schema) -> Option<(&'static str, &'static str)> {
    let has_lines = |text: &str| text.trim().contains(['\n', '\r']);
    let is_blank = |text: &str| !text.is_empty() && text.trim().is_empty();
    if rule.rule.trim().is_empty() {
        Some(("the rule is empty", "Write a CEL expression in `rule`."))
    } else if schema.kind.is_empty() && !schema.is_int_or_string {
        Some(("a schema without a type has no rules", "Give it a type."))
    } else if is_blank(&rule.message) || has_lines(&rule.message) || rule.message.len() > 2048 {
        Some(("the message is not one short line", "Write it on one line."))
    } else if has_lines(&rule.rule) && rule.message.is_empty() {
        Some(("a rule of several lines has no message", "Add `message`."))
    } else if !rule.reason.is_empty() && !REASONS.contains(&rule.reason.as_str()) {
        let fix = "Use FieldValueInvalid, FieldValueForbidden, FieldValueRequired or FieldValueDuplicate.";
        Some(("Kubernetes has no such reason", fix))
    } else if !is_field_path(&rule.field_path, schema) {
        let fix = "Write it as .name or ['name'], with fields of the schema.";
        Some(("fieldPath leads to no field", fix))
    } else {
        None
    }
}

fn is_field_path(path: &str, schema: &Schema) -> bool {
    let step = if let Some(quoted) = path.strip_prefix("['") {
        quoted.split_once("']")
    } else if let Some(plain) = path.strip_prefix('.') {
        Some(plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len())))
    } else {
        return path.is_empty();
    };
    let Some((name, rest)) = step else {
        return false;
    };
    let field = schema.field(name);
    field.is_some_and(|field| is_field_path(rest, field))
}

/// Where a schema is within that of its variable.
#[derive(Clone, Copy)]
pub struct Nesting {
    pub in_list: bool,
    pub in_map: bool,
    /// How many values it can have, if every list and map around it has a limit.
    pub values: Option<u64>,
}
