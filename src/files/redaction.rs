//! Results without sensitive values.
//!
//! Input with sensitive values is evaluated twice. The *unmasked* evaluation has the values, and
//! determines each finding and change. The *masked* evaluation has `${NAME}` in their place, so its
//! text cannot depend on them, whatever a Go template or kubeadm computes. Text of the unmasked
//! evaluation is printed only if the masked one produced it too.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::placeholder::Sensitive;
use super::{Skipped, Source};
use crate::plan::Unchecked;
use crate::rules::{self, Field, Finding};
use crate::text::list;

/// Printed for a value that was computed from a sensitive one.
pub const REDACTED: &str = "<sensitive>";

const MAX_LISTED_PLACEHOLDERS: usize = 5;
/// A shorter word of a value occurs in unrelated text too often.
const MIN_WORD_LENGTH: usize = 4;

/// The sensitive values that must not be printed, by placeholder. It is displayed as the placeholders.
#[derive(Clone, Debug, Default)]
pub struct SensitiveValues(BTreeMap<String, BTreeSet<Sensitive>>);

impl SensitiveValues {
    pub(super) fn from_sources(sources: &[Source]) -> Self {
        Self::from_pairs(sources.iter().flat_map(|source| &source.masked_values))
    }

    fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a String, &'a Sensitive)>) -> Self {
        let mut values = Self::default();
        for (placeholder, value) in pairs {
            values
                .0
                .entry(placeholder.clone())
                .or_default()
                .insert(value.clone());
        }
        values
    }

    fn iter(&self) -> impl Iterator<Item = (&String, &Sensitive)> {
        self.0
            .iter()
            .flat_map(|(placeholder, values)| values.iter().map(move |value| (placeholder, value)))
    }

    /// Returns the values of both.
    pub fn union(&self, other: &Self) -> Self {
        Self::from_pairs(self.iter().chain(other.iter()))
    }

    /// Returns the values of the placeholders that have other values in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        let entries = self
            .0
            .iter()
            .filter(|(placeholder, values)| other.0.get(*placeholder) != Some(values));
        Self(
            entries
                .map(|(placeholder, values)| (placeholder.clone(), values.clone()))
                .collect(),
        )
    }

    /// Returns the parts of the values that YAML quoting and folding leave unchanged.
    fn split_words(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(|(_, value)| {
            let words = value
                .expose()
                .split(|c: char| c.is_whitespace() || "\"'\\,[]{}".contains(c));
            let words = words
                .map(|word| word.trim_end_matches(':'))
                .filter(|word| !word.is_empty());
            words.max_set_by_key(|word| word.len().min(MIN_WORD_LENGTH))
        })
    }

    /// Whether `text` contains a part of a value. It cannot detect a transformed value, so it is for
    /// text that is only copied from the input, such as names and keys.
    pub fn occur_in(&self, text: &str) -> bool {
        self.split_words().any(|word| text.contains(word))
    }

    /// Whether `text` contains a part of a value that `public_text` does not.
    pub fn occur_only_in(&self, text: &str, public_text: &str) -> bool {
        self.split_words()
            .any(|word| text.contains(word) && !public_text.contains(word))
    }

    /// Returns the message that is printed in place of one that may contain a value.
    pub fn describe_omission(&self, summary: &str) -> String {
        format!(
            "{summary} (the details may contain the sensitive value of {self}; pass it with --set to print them)"
        )
    }

    /// Returns the errors of `unmasked` for the lines that have none in `masked`.
    pub(super) fn redact_skipped(&self, unmasked: &[Skipped], masked: &[Skipped]) -> Vec<Skipped> {
        let reported: BTreeSet<_> = masked
            .iter()
            .map(|skipped| (&skipped.path, skipped.line))
            .collect();
        let errors = unmasked.iter().filter(|skipped| {
            skipped.stops_gates && !reported.contains(&(&skipped.path, skipped.line))
        });
        let reason = self.describe_omission("the document is not valid after substitution");
        errors
            .map(|skipped| Skipped {
                reason: reason.clone(),
                ..skipped.clone()
            })
            .collect()
    }

    /// Gives each of `findings` the text of its counterpart in `masked`, or else that of its rule.
    pub fn redact_findings<'a>(
        &self,
        findings: impl Iterator<Item = &'a mut Finding>,
        masked: impl Iterator<Item = &'a Finding>,
    ) {
        let mut counterparts =
            masked.into_group_map_by(|finding| (finding.rule, finding.field.to_string()));
        let mut unmatched = Vec::new();
        for finding in findings {
            let candidates = counterparts
                .entry((finding.rule, finding.field.to_string()))
                .or_default();
            match candidates
                .iter()
                .position(|other| other.message == finding.message && other.fix == finding.fix)
            {
                Some(index) => _ = candidates.remove(index),
                None => unmatched.push(finding),
            }
        }
        for finding in unmatched {
            let candidates = counterparts
                .entry((finding.rule, finding.field.to_string()))
                .or_default();
            // One that quotes no placeholder may be about the placeholder's type, and not about the value.
            if let Some(index) = candidates
                .iter()
                .position(|other| other.message.contains("${"))
            {
                let counterpart = candidates.remove(index);
                finding.message.clone_from(&counterpart.message);
                finding.fix.clone_from(&counterpart.fix);
                continue;
            }
            let (summary, fix) =
                rules::find(finding.rule).map_or_default(|rule| (rule.what, rule.fix));
            finding.message = self.describe_omission(summary.trim_end_matches('.'));
            finding.fix = fix.into();
            if self.occur_in(&finding.field.to_string()) {
                finding.field = Field::cluster("spec");
            }
        }
    }

    /// Replaces each reason in `unchecked` that `masked` does not have.
    pub fn redact_unchecked(&self, unchecked: &mut Vec<Unchecked>, masked: &[Unchecked]) {
        for entry in unchecked.iter_mut().filter(|entry| !masked.contains(entry)) {
            entry.reason =
                self.describe_omission(&format!("a part of {} was not evaluated", entry.what));
        }
        unchecked.dedup();
    }

    /// Replaces `name` if it contains a value.
    pub fn redact_name(&self, name: &mut String) {
        if self.occur_in(name) {
            *name = REDACTED.into();
        }
    }
}

impl fmt::Display for SensitiveValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&list(self.0.keys().take(MAX_LISTED_PLACEHOLDERS)))?;
        match self.0.len().saturating_sub(MAX_LISTED_PLACEHOLDERS) {
            0 => Ok(()),
            count => write!(f, " and {count} more"),
        }
    }
}

/// Replaces each byte of the password in each URL of the user's `text` with `*`, so that offsets stay valid.
pub fn mask_url_passwords(text: &str) -> Cow<'_, str> {
    static URL_PASSWORD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(://[^\s/:@"']*:)([^\s/"']+)@"#).ok());
    if !text.contains('@') {
        return text.into();
    }
    let mask = |groups: &Captures<'_>| match groups[2].starts_with("${") && groups[2].ends_with('}')
    {
        true => groups[0].to_owned(),
        false => format!("{}{}@", &groups[1], "*".repeat(groups[2].len())),
    };
    URL_PASSWORD
        .as_ref()
        .map_or(text.into(), |pattern| pattern.replace_all(text, mask))
}

/// Calls `visit` with each string in `value`.
pub fn visit_strings(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_strings(item, visit)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| visit_strings(field, visit)),
        _ => {}
    }
}

/// Returns `unmasked` with each part that differs from `masked` replaced: by that part of `masked`
/// if it shows a placeholder, and otherwise by [`REDACTED`].
pub fn redact_value(unmasked: &Value, masked: &Value) -> Value {
    match (unmasked, masked) {
        _ if unmasked == masked || unmasked.is_null() => unmasked.clone(),
        (_, Value::String(text)) if text.contains("${") => masked.clone(),
        (Value::Array(items), Value::Array(masked_items)) => {
            let redact_item = |(index, item): (usize, &Value)| match items.len()
                != masked_items.len()
                && masked_items.contains(item)
            {
                true => item.clone(),
                false => redact_value(item, &masked[index]),
            };
            items.iter().enumerate().map(redact_item).collect()
        }
        (Value::Object(fields), Value::Object(masked_fields)) => {
            let redact_field = |(key, field): (&String, &Value)| match masked_fields.get(key) {
                Some(masked_field) => (key.clone(), redact_value(field, masked_field)),
                None => (REDACTED.into(), REDACTED.into()),
            };
            fields.iter().map(redact_field).collect()
        }
        _ => REDACTED.into(),
    }
}
